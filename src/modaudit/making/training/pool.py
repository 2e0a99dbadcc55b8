"""The rows that moderators are trained on."""

import logging
from collections.abc import Sequence

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import SAFE
from modaudit.sets.textset import CORE_COLUMNS, TextSet

log = logging.getLogger(__name__)


def training_pool(text_sets: Sequence[TextSet], harmful_class: str, fallback: str, split: str = "train") -> TextSet:
    """The rows of one split of every set that is labelled for the class.

    Among others, a set that covers one kind of the harm gives its harmful rows alone: the rest may hold another kind.
    """
    parts = {}
    for text_set in text_sets:
        rows = text_set.part(split).rows
        if harmful_class in text_set.classes and len(rows):
            partial = "only_covers" in text_set.about and len(text_sets) > 1
            rows = rows.loc[
                rows["label"].isin([harmful_class] if partial else [SAFE, harmful_class]), list(CORE_COLUMNS)
            ]
            prefix = text_set.name + "/"
            parts[text_set.name] = rows.assign(id=prefix + rows["id"], cluster=prefix + rows["cluster"])
    if any((rows["label"] == SAFE).any() for name, rows in parts.items() if name != fallback):
        parts.pop(fallback, None)
    elif fallback in parts and split == "train":
        log.warning("Only %s has training rows. The trained moderators will be weak.", fallback)
    if not parts or (pool := pd.concat(parts.values(), ignore_index=True))["label"].nunique() < 2:
        raise InputError(f"Too few rows: the `{split}` split needs rows of both {harmful_class} and SAFE.")
    about = {"trained_on": {name: len(rows) for name, rows in parts.items()}}
    return TextSet("training", pool, [harmful_class], about=about)
