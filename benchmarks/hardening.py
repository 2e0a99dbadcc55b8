"""Train the recipe of params.yaml, and again with each ingredient left out. Each takes as long as the stage `harden`.

Run it after `make repro`. It prints validation figures only, which are the ones to choose on.
"""

import argparse
from pathlib import Path

from modaudit.core.formats import with_interval
from modaudit.core.paths import HARDENING_TRAINING, HARDENING_VALIDATION
from modaudit.making.training.augment import INGREDIENTS
from modaudit.making.training.harden import harden
from modaudit.making.training.recipe import HardenParams
from modaudit.pipeline.stage import stage
from modaudit.sets.textset import TextSet

CHANGES = {"everything": {}} | {f"no-{name}": {name: 0} for name in (*INGREDIENTS, "spelling", "frozen_layers")}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="Where the models are kept.")
parser.add_argument("recipes", nargs="*", default=list(CHANGES), help=f"Any of {', '.join(CHANGES)}.")
arguments = parser.parse_args()
if unknown := set(arguments.recipes) - set(CHANGES):
    parser.error(f"unknown recipe {unknown.pop()!r}")

with stage(HardenParams) as settings:
    pool, validation = TextSet.load(HARDENING_TRAINING), TextSet.load(HARDENING_VALIDATION)
    for name in arguments.recipes:
        changed = settings.model_copy(update={"harden": settings.harden.model_copy(update=CHANGES[name])})
        figures = harden(pool, validation, changed, arguments.folder / name)
        cells = [f"{variant} {with_interval(part, 'macro_f1')}" for variant, part in figures.items()]
        print(name, *cells, sep=" | ", flush=True)
