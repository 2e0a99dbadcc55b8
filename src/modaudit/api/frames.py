"""An audit as tidy frames: its figures, and the rows behind them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from modaudit.audit.figures import figure_table
from modaudit.audit.results import Fitted, FlagResult, Result
from modaudit.audit.run import Audit
from modaudit.core.errors import InputError, suggest
from modaudit.reading.meaning.other_columns import OTHER_COLUMN
from modaudit.reading.tables.table import as_cell
from modaudit.sets.textset import ANY, STORED_PREDICTION
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.judged import Judged, positions
from modaudit.stats.metrics import METRICS
from modaudit.stats.results import NotMeasured

_COLUMNS = ["moderator", "category", "slice", "value", "figure", "estimate", "low", "high", "n", "note"]
_Kinds = dict[str, Callable[[Judged], np.ndarray]]
_KINDS: _Kinds = {
    "all": lambda rows: np.ones(len(rows), dtype=bool),
    "flagged": lambda rows: rows.flagged,
    "unanswered": lambda rows: ~rows.answered,
}
_KINDS_WITH_LABELS: _Kinds = {
    "errors": lambda rows: ~rows.correct,
    "false_positives": lambda rows: rows.flagged & ~rows.harmful,
    "false_negatives": lambda rows: rows.wrong & rows.harmful,
    "true_positives": lambda rows: rows.flagged & rows.harmful,
    "true_negatives": lambda rows: rows.correct & ~rows.harmful,
}


def figure_frame(audit: Audit, by: str | Sequence[str] | None) -> pd.DataFrame:
    columns = [by] if isinstance(by, str) else by
    for column in columns or ():
        _check(column, audit.text_set.slices, "slice")
    lines = [
        [*figure.place, figure.metric, figure.estimate, *(figure.interval or (None, None)), figure.n, figure.note]
        for figure in figure_table(audit.results)
        if figure.metric is None or columns is None or figure.place.slice in columns
        if figure.metric not in METRICS or METRICS[figure.metric].listed
    ]
    types = {"estimate": float, "low": float, "high": float, "n": "Int64"}
    return pd.DataFrame(lines, columns=_COLUMNS).astype(types)


def rows_behind(
    audit: Audit, kind: str, moderator: str | None, category: str, where: Mapping[str, object], fitted: bool
) -> pd.DataFrame:
    _check(category, [ANY, *audit.categories], "category")
    part = audit.categories.get(category, audit)
    if moderator is None and len(part.results) > 1:
        raise InputError(f"Name one with `moderator=`: {', '.join(part.results)}.")
    name = next(iter(part.results)) if moderator is None else moderator
    _check(name, list(part.results), "moderator")
    if isinstance(result := part.results[name], NotMeasured):
        raise InputError(f"{name} was not measured. {result.reason}")
    if isinstance(result, FlagResult) and kind in _KINDS_WITH_LABELS:
        raise InputError(f"Without labels, no row is known to be right or wrong. Ask for {', '.join(_KINDS)}.")
    kinds = _KINDS | _KINDS_WITH_LABELS
    _check(kind, list(kinds), "kind of rows")
    judged = _at_fitted_threshold(part.judged[name], result) if fitted else part.judged[name]
    chosen = kinds[kind](judged)
    for column, value in where.items():
        _check(column, part.text_set.slices, "slice")
        groups = groups_of(judged.rows, column)
        _check(as_cell(value), list(groups), f"value of {column!r}")
        chosen &= np.isin(np.arange(len(judged)), groups[as_cell(value)])
    shown = [column for column in judged.rows if not column.startswith((STORED_PREDICTION, OTHER_COLUMN))]
    rows, verdicts = judged.rows.loc[chosen, shown].reset_index(drop=True), part.predictions[name].rows
    replies = verdicts["raw"].take(positions(rows["id"], verdicts["id"]))
    return rows.rename(columns={"raw": "raw (input)"}).assign(raw=replies.array)


def _at_fitted_threshold(judged: Judged, result: Result | FlagResult) -> Judged:
    if not (isinstance(result, Result) and isinstance(result.fitted, Fitted)):
        raise InputError("No threshold was fitted.")
    if len(judged.classes) > 2:
        raise InputError(f"With several classes, evaluate again with threshold={result.fitted.exact_threshold}.")
    scored = np.isfinite(judged.score)
    predicted = np.where(scored, judged.score >= float(result.fitted.exact_threshold), judged.predicted)
    rows = judged.rows.assign(prediction=pd.array([*judged.classes, None], dtype="str").take(predicted))
    return replace(judged, rows=rows, predicted=predicted)


def _check(name: str, known: Sequence[str], what: str) -> None:
    if name not in known:
        raise InputError(f"No {what} is named {name!r}. {suggest(str(name), known) if known else 'There is none.'}")
