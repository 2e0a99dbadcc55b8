"""Which options exclude or need each other, and what they need of the set. All is checked before a text is scored."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path

from modaudit.api.options import Options
from modaudit.core.errors import InputError
from modaudit.core.options import flag_of, given_options
from modaudit.labelling.sheet import check_new_sheet
from modaudit.reading.meaning.other_columns import columns_to_adjust_for
from modaudit.sets.storage import stored_kind
from modaudit.sets.textset import CONTEXT, TextSet
from modaudit.stats.thresholds.goals import Goal

_EXCLUDED = [
    # An option, those that do not go with it, and why.
    (
        "labels",
        ("label_column", "category", "vote_columns", "vote_rows", "no_labels"),
        "They are the only truth, with one label a row.",
    ),
    ("labels", ("weight_column", "cluster_column", "sample"), "Their rows are drawn one by one from the whole file."),
    (
        "labels",
        ("discover", "adjust_for", "doubtful_labels"),
        "They are drawn to estimate the groups of --by. Use it on a file that has its own labels.",
    ),
    ("doubtful_labels", ("category",), "A review sheet has one label a row."),
    ("doubtful_labels", ("context_column",), "A review sheet shows each text alone."),
    ("fit_on", ("join",), "A join is about one file. Without --fit-on, --fit-threshold holds rows out."),
]
_NEED_LABELS = ("fit_threshold", "fit_on", "prevalence", "discover", "doubtful_labels")


def check_options(data: object, options: Options, *, drawing: bool = False) -> None:
    """What can be told before a file is read. `drawing` is for `modaudit sample`, which has the limits of --labels."""
    given = _given(options) | ({"labels"} if drawing else set())
    _check_excluded(given)
    goals = _goals(options)
    if options.review_threshold and not (options.fit_threshold and goals[-1].figure == "recall"):
        raise InputError(
            "--review-threshold takes a bound on recall, such as 'recall>=0.9', beside the --fit-threshold "
            "from which posts are removed."
        )
    if options.prevalence is not None and not 0 < options.prevalence < 1:
        raise InputError(f"--prevalence is a share between 0 and 1, such as 0.01, not {options.prevalence:g}.")
    if options.engine != "ray" and (options.ray_address or options.ray_actors):
        raise InputError("--ray-address and --ray-actors need --engine ray.")
    if options.doubtful_labels:
        check_new_sheet(options.doubtful_labels)
    if "labels" in given:
        _check_budget(data, options)


def check_labelled(options: Options, text_set: TextSet) -> None:
    if not text_set.labelled and (asked := [name for name in _NEED_LABELS if getattr(options, name)]):
        raise InputError(f"{text_set.name} has no labels, which {flag_of(asked[0])} needs.")


def check_set(options: Options, tested: TextSet) -> None:
    """The options against the rows to report on. A prepared set may bring categories and context of its own."""
    has_context = CONTEXT in tested.rows
    _check_excluded(_given(options) | ({"context_column"} if has_context else set()))
    for name in options.category_threshold:
        if name not in options.category:
            raise InputError(f"--category-threshold names {name!r}, which is no --category.")
    if tested.categories and not tested.fully_labelled.any():
        raise InputError(f"{tested.name}: none of the rows that are reported on is labelled for every category.")
    if options.doubtful_labels and tested.policy:
        raise InputError(
            "A policy's figures allow for the wrong labels in a random sample, and doubtful ones are no such sample. "
            "In place of --doubtful-labels, use `modaudit review export`."
        )
    for column in columns_bounded_by(options):
        if column not in tested.slices:
            raise InputError(f"A bound by {column!r} needs that column as a slice. Add --by {column}.")
    if options.adjust_for:
        columns = columns_to_adjust_for(tested, options.adjust_for)
        if not any(set(columns) - {name} for name in tested.slices):
            raise InputError(f"{tested.name} has no other groups whose gaps to adjust. Name their column with --by.")


def columns_bounded_by(options: Options) -> list[str]:
    """The columns in bounds such as `fpr<=0.01 by group`."""
    return list(dict.fromkeys(goal.column for goal in _goals(options) if goal.column))


def _goals(options: Options) -> list[Goal]:
    return [Goal.parse(goal) for goal in (options.fit_threshold, options.review_threshold) if goal]


def _given(options: Options) -> set[str]:
    return {option.name for option in given_options(options)}


def _check_excluded(given: Collection[str]) -> None:
    for name, others, reason in _EXCLUDED:
        if name in given and (found := [other for other in others if other in given]):
            what = "labels from `modaudit sample`" if name == "labels" else flag_of(name)
            raise InputError(f"{flag_of(found[0])} does not go with {what}. {reason}")


def _check_budget(data: object, options: Options) -> None:
    """A budget of labels is spent on a file that has none, and all of them go into the estimates."""
    if options.fits and not options.fit_on:
        raise InputError(
            "A drawn sample has no labels to spare for fitting a threshold. Fit it on other rows, with --fit-on."
        )
    if isinstance(data, str | PathLike):
        if not (path := Path(data)).exists():
            raise InputError(f"{data} does not exist. Rows to label are drawn from a file, not from a named set.")
        if path.is_file() and stored_kind(path) == "set":
            raise InputError(f"{data} is a set, and has its labels. `modaudit review` has people check them.")
