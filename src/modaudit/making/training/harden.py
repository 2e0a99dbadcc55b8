"""Train a moderator that tells objecting from endorsing, and withstands small edits."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from modaudit.backends.hub import locate
from modaudit.core.errors import InputError
from modaudit.core.files import plain, write_json, write_text
from modaudit.core.labels import HATE
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.training.augment import INGREDIENTS, Augmenter
from modaudit.making.training.card import held_out_figures, model_card
from modaudit.making.training.pool import training_pool
from modaudit.making.training.recipe import HardenParams, HardenSettings
from modaudit.making.training.spelling import Lexicon
from modaudit.moderators import specs
from modaudit.scoring.runner import Runner
from modaudit.sets.splits import sample_set, split_set, without_leaks
from modaudit.sets.textset import TextSet

_PLACEHOLDERS = re.compile(r"\s*(?:\[(?:USER|URL)\]|@user\b|\bURL\b)")
"""Each set marks names and links in its own way, so the marks would tell a row's set, and with it the likely label."""


def _set_names(pool: TextSet) -> pd.Series:
    return pool.rows["id"].str.partition("/")[0]


def _chosen_rows(pool: TextSet, recipe: HardenSettings, seed: int) -> TextSet:
    """Short rows of the sets that have a limit, since time goes by tokens and a cut row may lose its hate."""
    pool = pool.with_rows(pool.rows.assign(text=pool.rows["text"].str.replace(_PLACEHOLDERS, "", regex=True)))
    words, names, parts = pool.rows["text"].str.split().str.len(), _set_names(pool), []
    for name in names.unique():
        limit = recipe.rows_by_set.get(name)
        fitting = words.between(1, recipe.longest_words) if limit else words > 0
        parts.append(sample_set(pool.where((names == name) & fitting), limit, seed).rows)
    return pool.with_rows(pd.concat(parts))


def hardening_rows(
    pool: TextSet, recipe: HardenSettings, catalogue: Catalogue, seed: int
) -> tuple[TextSet, dict[str, int]]:
    """The rows to train on, and how many each ingredient gave."""
    pool = _chosen_rows(pool, recipe, seed)
    original = sample_set(pool, recipe.rows, seed).rows
    parts = {"original": original}
    for name in INGREDIENTS:
        parts[name] = Augmenter(pool, catalogue, seed).rows(name, round(getattr(recipe, name) * len(original)))
    return pool.with_rows(pd.concat(parts.values())), {name: len(rows) for name, rows in parts.items()}


def harden(pool: TextSet, held_out: TextSet, settings: HardenParams, folder: Path) -> dict[str, Any]:
    """Train into `folder`, write the model card, and return the figures on `held_out`."""
    recipe, seed = settings.harden, settings.seed
    base, catalogue = locate(recipe.base, recipe.revision), Catalogue(settings.catalogues)
    from modaudit.making.training.finetune import fine_tune

    rows, counts = hardening_rows(pool, recipe, catalogue, seed)
    lexicon = Lexicon.of(pool.rows["text"], recipe.spelling if recipe.normalise else 0)
    fine_tune(rows, base, recipe, folder, epochs=recipe.epochs, seed=seed, normalise=recipe.normalise, lexicon=lexicon)
    trained_on = _set_names(rows).head(counts["original"]).value_counts(sort=False).to_dict()
    origin = {"base": recipe.base, "base_revision": base.revision}
    training = {"format_version": 1, "trained_on": trained_on, **origin, "rows": counts}
    training |= {"normaliser": recipe.normalise, "corrected_words": len(lexicon.corrected)}
    write_json(folder / "training.json", training)
    moderator = specs.build(
        specs.resolve(f"hf:{folder}#{pool.classes[0]}", {}).model_copy(update={"classes": pool.classes})
    )
    held_out = sample_set(held_out, recipe.held_out_rows, seed)
    with Runner(use_cache=False) as runner:
        figures = plain(held_out_figures(moderator, held_out, catalogue, runner, settings.bootstrap))
    write_text(folder / "README.md", model_card(training, pool.classes[0], figures))
    return figures


def training_split(text_set: TextSet, settings: HardenParams) -> tuple[TextSet, TextSet]:
    """Rows to train on and rows to hold out. A set that is split already keeps its test rows unseen."""
    if text_set.test_only:
        raise InputError(f"{text_set.name} is for testing only, and may not be trained on.")
    harmful = HATE if HATE in text_set.classes else text_set.classes[0]
    if harmful != HATE and len(text_set.classes) > 1:
        raise InputError(f"{text_set.name} has several harmful classes. Map them to one with --label-map.")
    if text_set.part("train").rows.empty or text_set.part("validation").rows.empty:
        usable = text_set.part("train") if len(text_set.part("train").rows) else text_set
        text_set = split_set(usable, train=0.9, validation=0.1, seed=settings.seed)
    text_set = replace(without_leaks([text_set])[0], name=Path(text_set.name).name)
    pool, held_out = (training_pool([text_set], harmful, "", split) for split in ("train", "validation"))
    return pool, held_out
