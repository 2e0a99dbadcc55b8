"""Train a moderator that tells objecting from endorsing, and withstands small edits."""

from pathlib import Path
from typing import Any

import pandas as pd

from modaudit.generation.catalogue import Catalogue
from modaudit.hub import ModelFiles
from modaudit.schema import at_size
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet
from modaudit.training.augment import INGREDIENTS, Augmenter
from modaudit.training.settings import HardenSettings


def hardening_rows(
    pool: TextSet, settings: HardenSettings, catalogue: Catalogue, size: str, seed: int
) -> tuple[TextSet, dict[str, int]]:
    """The rows to train on, and how many each ingredient gave."""
    own = sample_set(pool, at_size(settings.rows, size), seed).rows
    parts = {"original": own}
    for name in INGREDIENTS:
        parts[name] = Augmenter(pool, catalogue, seed).rows(name, round(getattr(settings, name) * len(own)))
    return pool.with_rows(pd.concat(parts.values())), {name: len(rows) for name, rows in parts.items()}


def harden(
    pool: TextSet,
    base: ModelFiles,
    settings: HardenSettings,
    catalogue: Catalogue,
    folder: Path,
    *,
    size: str,
    seed: int,
) -> dict[str, Any]:
    """Train into `folder`, and return what it was trained on."""
    from modaudit.training.finetune import fine_tune

    rows, counts = hardening_rows(pool, settings, catalogue, size, seed)
    epochs = at_size(settings.epochs, size)
    fine_tune(rows, base, settings, folder, epochs=epochs, seed=seed, normalise=settings.normalise)
    origin = {"base": settings.base, "base_revision": base.revision}
    return {
        "format_version": 1,
        **pool.about,
        **origin,
        "rows": counts,
        "epochs": epochs,
        "normaliser": settings.normalise,
    }
