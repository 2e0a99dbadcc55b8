"""Turn the fetched files into sets, split them, and pool the training rows."""

import logging

from modaudit.core.errors import InputError
from modaudit.core.files import read_versioned
from modaudit.core.paths import (
    HARDENING_TRAINING,
    HARDENING_VALIDATION,
    RAW,
    REVIEWS,
    SETS,
    STATUS,
    TRAINING,
    VALIDATION,
)
from modaudit.making.training.pool import training_pool
from modaudit.making.training.settings import TrainParams
from modaudit.reading.corrections import corrected
from modaudit.reading.lookup import read_named_file, source_of
from modaudit.reading.public import prepare_set
from modaudit.reading.settings import SetParams, SetSettings
from modaudit.sets.census import counted
from modaudit.sets.splits import split_set, without_leaks
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)


class PrepareParams(SetParams, TrainParams):
    """The sets, and which of them are trained on."""


def _prepared(name: str, entry: SetSettings, *, strict: bool) -> TextSet:
    if reason := read_versioned(STATUS / "sets" / f"{name}.json").get("missing"):
        return TextSet.absent(name, reason)
    if entry.file:
        return counted(read_named_file(name, entry))
    source = source_of(name, entry)
    try:
        return prepare_set(name, source, RAW)
    except InputError:
        if source.layout_confirmed or strict:
            raise
        # The error may quote the file's first row, and this reason goes into logs and metrics.
        reason = f"Its files are not laid out as expected. `modaudit evaluate {name} --dry-run` says how."
        log.warning("%s is NOT MEASURED. %s", name, reason)
        return TextSet.absent(name, reason)


def run(settings: PrepareParams) -> None:
    text_sets = []
    for name, entry in settings.enabled_sets.items():
        text_set = corrected(_prepared(name, entry, strict=settings.strict), REVIEWS)
        text_sets.append(split_set(text_set, train=entry.train, validation=entry.validation, seed=settings.seed))
    text_sets = without_leaks(text_sets)
    for text_set in text_sets:
        text_set.save(SETS / "public" / f"{text_set.name}.parquet")
    train = settings.train
    plain = [text_set for text_set in text_sets if text_set.name not in train.only_hardened]
    for pooled, split, path in (
        (plain, "train", TRAINING),
        (plain, "validation", VALIDATION),
        (text_sets, "train", HARDENING_TRAINING),
        (text_sets, "validation", HARDENING_VALIDATION),
    ):
        training_pool(pooled, train.harmful_class, train.fallback_set, split).save(path)
