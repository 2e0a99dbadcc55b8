"""Which rows of the user's file or set are reported on, and which are held out to fit a threshold on."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from modaudit.api.options import Options
from modaudit.core.errors import InputError
from modaudit.core.paths import REVIEWS
from modaudit.metrics.units import Units
from modaudit.sets.frames import Data
from modaudit.sets.identities import with_identities
from modaudit.sets.lookup import open_set
from modaudit.sets.splits import sample_set, split_set, without_leaks
from modaudit.sets.textset import REJECTED, TextSet
from modaudit.settings import Settings

log = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.3


def read_parts(
    data: str | Data, options: Options, settings: Settings, columns: Sequence[str]
) -> tuple[TextSet, TextSet]:
    """The rows to report on, and the held-out rows, with people's corrections. `columns` hold predictions."""
    whole = open_set(data, options, settings, columns, needs_labels=False, reviews=REVIEWS)
    if not whole.labelled and (options.fits or options.prevalence):
        raise InputError(f"{whole.name} has no labels, which --fit-threshold, --fit-on and --prevalence need.")
    held_out = whole.part("validation")
    if options.fits:
        origin = whole
        if options.fit_on:
            origin = open_set(options.fit_on, replace(options, by=()), settings, columns, reviews=REVIEWS)
        if origin.test_only:
            raise InputError(f"{origin.name} is for testing only. Fit the threshold on other rows, with --fit-on.")
        if not options.fit_on and held_out.rows.empty:
            whole = origin = split_set(whole.part("test"), train=0, validation=_HELD_OUT_SHARE, seed=settings.seed)
        rows = origin.part("validation").rows
        held_out = origin.with_rows((origin.rows if rows.empty else rows).assign(split="validation"))
    if not held_out.rows.empty:
        held_out = sample_set(without_leaks([held_out, whole])[0], options.sample, settings.seed)
    # The rows that a judge dropped give the figures before the judge. A sample is of the rows that it kept.
    tested = sample_set(whole.part("test", *(() if options.sample else [REJECTED])), options.sample, settings.seed)
    if not (count := int((tested.rows["split"] == "test").sum())):
        raise InputError(f"{whole.name} has no test rows.")
    if count < len(whole.rows):
        log.info("%s: reporting on %d of its %d rows.", whole.name, count, len(whole.rows))
    if aside := len(whole.rows) - len(tested.rows):
        tested = replace(tested, about=tested.about | {"rows_set_aside": aside})
    return _annotated(tested, options), held_out


def _annotated(tested: TextSet, options: Options) -> TextSet:
    if options.weight_column:
        weights = {"column": options.weight_column, "effective_rows": round(Units.of(tested.rows).effective_rows, 1)}
        tested = replace(tested, about=tested.about | {"weights": weights})
    if options.tag_identities or options.identity_terms:
        return with_identities(tested, Path(options.identity_terms) if options.identity_terms else None)
    return tested
