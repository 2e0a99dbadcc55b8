"""Which rows of the user's file or set are reported on, and which are held out to fit a threshold on."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from modaudit.api.checks import check_labelled, columns_bounded_by
from modaudit.api.options import Options
from modaudit.core.errors import InputError
from modaudit.core.labels import LabelMap
from modaudit.labelling.budget.answers import labelled_sample, read_answers
from modaudit.reading.lookup import open_set
from modaudit.reading.meaning.identities import TAGGED, with_identities
from modaudit.reading.tables.frames import Data
from modaudit.sets.splits import sample_set, split_set
from modaudit.sets.textset import REJECTED, REPEAT, TextSet, keys_among, text_key
from modaudit.settings import Settings

log = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.3


def read_rows(
    data: str | Data, options: Options, settings: Settings, columns: Sequence[str]
) -> tuple[TextSet, TextSet]:
    """The rows to report on, and the held-out rows, with people's corrections. `columns` hold predictions."""
    if options.labels:
        whole = _labelled_sample(data, options, settings, columns)
    else:
        whole = open_set(data, options, settings, columns, needs_labels=False, reviewed=True)
    check_labelled(options, whole)
    whole, held_out = (
        _hold_out(whole, options, settings, columns) if options.fits else (whole, whole.part("validation"))
    )
    if not held_out.rows.empty:
        held_out = sample_set(_without_tested(held_out, whole), options.sample, settings.seed)
    tested = _tested(whole, options.sample, settings.seed)
    return (
        tested if options.labels else _tagged(tested, options),
        _tagged(held_out, options) if columns_bounded_by(options) and len(held_out.rows) else held_out,
    )


def _hold_out(whole: TextSet, options: Options, settings: Settings, columns: Sequence[str]) -> tuple[TextSet, TextSet]:
    """The set, and the rows to fit on: those of --fit-on, else its validation rows, else a part that is split off."""
    origin = whole
    if options.fit_on:
        by = [column for column in columns_bounded_by(options) if column in whole.slices and column != TAGGED]
        needed = replace(options, by=by, adjust_for=[], discover=False)
        origin = open_set(options.fit_on, needed, settings, columns, reviewed=True)
    if origin.test_only:
        raise InputError(f"{origin.name} is for testing only. Fit the threshold on other rows, with --fit-on.")
    if not options.fit_on and whole.part("validation").rows.empty:
        whole = origin = split_set(whole.part("test"), train=0, validation=_HELD_OUT_SHARE, seed=settings.seed)
    rows = origin.part("validation").rows
    return whole, origin.with_rows((origin.rows if rows.empty else rows).assign(split="validation"))


def _tested(whole: TextSet, sample: int | None, seed: int) -> TextSet:
    """The test rows, or a sample. Without one, also those that a judge dropped, for the figures before the judge."""
    tested = sample_set(whole.part("test", *(() if sample else [REJECTED])), sample, seed)
    if not (count := int((tested.rows["split"] == "test").sum())):
        raise InputError(f"{whole.name} has no test rows.")
    if count < len(whole.rows):
        log.info("%s: reporting on %d of its %d rows.", whole.name, count, len(whole.rows))
    aside = len(whole.rows) - len(tested.rows)
    return replace(tested, about=tested.about | {"rows_set_aside": aside}) if aside else tested


def _without_tested(held_out: TextSet, whole: TextSet) -> TextSet:
    """Without the texts that are also reported on, but for those that repeat in a user's traffic."""
    rows, keys = held_out.rows, text_key(held_out.rows["text"])
    shared = keys_among(keys, set(text_key(whole.part("test").rows["text"])))
    dropped = shared & (rows[REPEAT] < 0) if REPEAT in rows else shared
    if held_out.name != whole.name and 2 * keys[shared].nunique() > keys.nunique():
        raise InputError(
            f"{held_out.name} shares most of its texts with {whole.name}, so a threshold that is fitted on it would "
            "flatter the moderator. Give --fit-on other rows, or leave it out to hold out a part of the file."
        )
    if dropped.any():
        log.info("%s: %d rows are not fitted on, since their texts are reported on.", held_out.name, dropped.sum())
    return held_out.with_rows(rows[~dropped])


def _labelled_sample(data: str | Data, options: Options, settings: Settings, columns: Sequence[str]) -> TextSet:
    """The rows of the file that the sheets label, weighted to stand for all of it."""
    whole = _tagged(open_set(data, options.without_labels(), settings, columns, needs_labels=False), options)
    answers = read_answers(options.labels, whole, LabelMap(options.label_map), options.label_threshold)
    return labelled_sample(whole, answers)


def _tagged(tested: TextSet, options: Options) -> TextSet:
    if options.tag_identities or options.identity_terms:
        return with_identities(tested, options.identity_terms)
    return tested
