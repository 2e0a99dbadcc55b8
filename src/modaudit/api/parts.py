"""Which rows of the user's file or set are reported on, and which are held out to fit a threshold on."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from modaudit.api.options import Options
from modaudit.core.errors import InputError
from modaudit.core.labels import LabelMap
from modaudit.labelling.budget.answers import labelled_sample, read_answers
from modaudit.reading.lookup import open_set
from modaudit.reading.meaning.identities import TAGGED, with_identities
from modaudit.reading.tables.frames import Data
from modaudit.sets.splits import sample_set, split_set
from modaudit.sets.storage import stored_kind
from modaudit.sets.textset import REJECTED, REPEAT, TextSet, text_key
from modaudit.settings import Settings

log = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.3


def read_parts(
    data: str | Data, options: Options, settings: Settings, columns: Sequence[str]
) -> tuple[TextSet, TextSet]:
    """The rows to report on, and the held-out rows, with people's corrections. `columns` hold predictions."""
    if options.labels:
        whole = _labelled_sample(data, options, settings, columns)
    else:
        whole = open_set(data, options, settings, columns, needs_labels=False, reviewed=True)
    bounded_by = list(dict.fromkeys(goal.column for goal in options.goals if goal.column))
    if not whole.labelled and (options.fits or options.prevalence):
        raise InputError(f"{whole.name} has no labels, which --fit-threshold, --fit-on and --prevalence need.")
    held_out = whole.part("validation")
    if options.fits:
        origin = whole
        if options.fit_on:
            by = [column for column in bounded_by if column in whole.slices and column != TAGGED]
            origin = open_set(
                options.fit_on,
                replace(options, by=by, adjust_for=[], discover=False),
                settings,
                columns,
                reviewed=True,
            )
        if origin.test_only:
            raise InputError(f"{origin.name} is for testing only. Fit the threshold on other rows, with --fit-on.")
        if not options.fit_on and held_out.rows.empty:
            whole = origin = split_set(whole.part("test"), train=0, validation=_HELD_OUT_SHARE, seed=settings.seed)
        rows = origin.part("validation").rows
        held_out = origin.with_rows((origin.rows if rows.empty else rows).assign(split="validation"))
    if not held_out.rows.empty:
        held_out = sample_set(_without_tested(held_out, whole), options.sample, settings.seed)
    # The rows that a judge dropped give the figures before the judge. A sample is of the rows that it kept.
    tested = sample_set(whole.part("test", *(() if options.sample else [REJECTED])), options.sample, settings.seed)
    if not (count := int((tested.rows["split"] == "test").sum())):
        raise InputError(f"{whole.name} has no test rows.")
    if count < len(whole.rows):
        log.info("%s: reporting on %d of its %d rows.", whole.name, count, len(whole.rows))
    if aside := len(whole.rows) - len(tested.rows):
        tested = replace(tested, about=tested.about | {"rows_set_aside": aside})
    if not options.labels:
        tested = _annotated(tested, options)
    if unknown := [column for column in bounded_by if column not in tested.slices]:
        raise InputError(f"A bound by {unknown[0]!r} needs that column as a slice. Add --by {unknown[0]}.")
    return tested, _annotated(held_out, options) if bounded_by and len(held_out.rows) else held_out


def _without_tested(held_out: TextSet, whole: TextSet) -> TextSet:
    """Without the texts that are also reported on, but for those that repeat in a user's traffic."""
    rows, keys = held_out.rows, text_key(held_out.rows["text"])
    shared = keys.isin(set(text_key(whole.part("test").rows["text"])))
    dropped = shared & (rows[REPEAT] < 0) if REPEAT in rows else shared
    if held_out.name != whole.name and 2 * keys[shared].nunique() > keys.nunique():
        raise InputError(
            f"{held_out.name} shares most of its texts with {whole.name}, so a threshold that is fitted on it would "
            "flatter the moderator. Give --fit-on other rows, or leave it out to hold out a part of the file."
        )
    if dropped.any():
        log.info("%s: %d rows are not fitted on, since their texts are reported on.", held_out.name, dropped.sum())
    return held_out.with_rows(rows[~dropped])


def check_takes_a_budget(data: object, options: Options) -> None:
    """A budget of labels is spent on a file whose rows count alike and have no truth of their own."""
    flags = ("label_column", "category", "vote_columns", "vote_rows", "weight_column", "cluster_column", "sample")
    if given := [flag for flag in (*flags, "no_labels") if getattr(options, flag)]:
        raise InputError(f"--{given[0].replace('_', '-')} does not go with labels from `modaudit sample`.")
    if options.fits and not options.fit_on:
        raise InputError(
            "A drawn sample has no labels to spare for fitting a threshold. Fit it on other rows, with --fit-on."
        )
    if isinstance(data, str | PathLike):
        if not (path := Path(data)).exists():
            raise InputError(f"{data} does not exist. Rows to label are drawn from a file, not from a named set.")
        if path.is_file() and stored_kind(path) == "set":
            raise InputError(f"{data} is a set, and has its labels. `modaudit review` has people check them.")


def _labelled_sample(data: str | Data, options: Options, settings: Settings, columns: Sequence[str]) -> TextSet:
    check_takes_a_budget(data, options)
    whole = _annotated(open_set(data, options.without_labels(), settings, columns, needs_labels=False), options)
    answers = read_answers(list(map(Path, options.labels)), whole, LabelMap(options.label_map), options.label_threshold)
    return labelled_sample(whole, answers)


def _annotated(tested: TextSet, options: Options) -> TextSet:
    if options.tag_identities or options.identity_terms:
        return with_identities(tested, Path(options.identity_terms) if options.identity_terms else None)
    return tested
