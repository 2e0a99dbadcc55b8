"""Train one moderator on the pooled training rows."""

import argparse

from modaudit.files import read_json, write_json
from modaudit.hub import locate
from modaudit.project import MODELS, NOT_BUILT, STATUS, TRAINING, stage
from modaudit.schema import at_size
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet
from modaudit.training.tfidf import train_tfidf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("name", choices=["tfidf", "minilm"])
name = parser.parse_args().name

with stage() as settings:
    pool, folder = TextSet.load(TRAINING), MODELS / name
    if name == "tfidf":
        train_tfidf(pool, settings.train.tfidf, folder)
        write_json(folder / "training.json", {"format_version": 1, **pool.about, "rows": len(pool.rows)})
    elif "missing" in (base := read_json(STATUS / "models" / "minilm.json")):
        write_json(folder / NOT_BUILT, {"reason": base["missing"]})
    else:
        from modaudit.training.finetune import fine_tune

        recipe = settings.train.minilm
        pool = sample_set(pool, at_size(recipe.rows, settings.size), settings.seed)
        files = locate(recipe.base, base["revision"])
        fine_tune(pool, files, recipe, folder, epochs=at_size(recipe.epochs, settings.size), seed=settings.seed)
        origin = {"base": recipe.base, "base_revision": files.revision}
        write_json(folder / "training.json", {"format_version": 1, **pool.about, "rows": len(pool.rows), **origin})
