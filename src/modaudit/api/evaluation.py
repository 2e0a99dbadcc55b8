"""A finished evaluation: its files, its figures as a tidy frame, and the rows behind them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from modaudit.audit.figures import figure_table
from modaudit.audit.results import Fitted, FlagResult, Result
from modaudit.audit.run import Audit
from modaudit.audit.storage.folder import prediction_table, read_saved, table_header
from modaudit.audit.storage.metrics_json import to_stored
from modaudit.core.errors import InputError, suggest
from modaudit.core.files import check_output, read_json, replacing, to_json
from modaudit.core.git import ignore
from modaudit.reading.meaning.other_columns import OTHER_COLUMN
from modaudit.reading.tables.table import as_cell
from modaudit.sets.storage import write_parquet
from modaudit.sets.textset import ANY, STORED_PREDICTION
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.judged import Judged, positions
from modaudit.stats.metrics import METRICS
from modaudit.stats.results import NotMeasured

OUTPUTS = ("predictions.parquet", "metrics.json", "report.html", "record.md")
SUITE_FILE, SUITE_TABLES = "suite.json", "tables.json"
MOST_UNPARSED = 0.05
"""The share of a complete run's replies that may be unreadable."""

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


@dataclass(frozen=True, repr=False)
class Evaluation:
    metrics: dict[str, Any]
    """What metrics.json holds."""
    predictions: pd.DataFrame
    """A row per moderator and judged text."""
    _audit: Audit
    _inputs: Sequence[Path] = ()
    """The files that were read, which `save` must not replace."""

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `save` or `modaudit evaluate --out` wrote. Nothing is scored or measured again."""
        audit, predictions = read_saved(Path(folder))
        return cls(read_json(Path(folder, "metrics.json")), predictions, audit)

    @property
    def complete(self) -> bool:
        """Whether every moderator was measured, on every category, with no failed row and few unparsed replies."""
        results = [r for audit in (self._audit, *self._audit.categories.values()) for r in audit.results.values()]
        return not any(isinstance(result, NotMeasured) or lacks_verdicts(result) for result in results)

    def figures(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """A row per moderator, category, slice and figure, with its interval. `by` keeps only those columns' slices."""
        return figure_frame(self._audit, by)

    def rows(
        self,
        kind: str = "all",
        *,
        moderator: str | None = None,
        category: str = ANY,
        where: Mapping[str, object] | None = None,
        fitted: bool = False,
    ) -> pd.DataFrame:
        """The rows behind a figure, as in `rows("false_positives", where={"group": "cyclists"})`.

        `kind` is `all`, `flagged`, `unanswered`, `errors`, `false_positives`, `false_negatives`, `true_positives`
        or `true_negatives`. With `fitted`, rows are flagged from the fitted threshold.
        """
        return rows_behind(self._audit, kind, moderator, category, where or {}, fitted)

    def __repr__(self) -> str:
        """Without the texts, since a notebook stores it."""
        return f"<Evaluation of {', '.join(self.metrics)} on {self._audit.name}>"

    def _repr_html_(self) -> str:
        from modaudit.report.outputs import notebook_html

        return notebook_html(self._audit)

    def save(self, folder: str | Path, *, show_text: bool = False) -> None:
        """Write the outputs. None replaces an input, nor an earlier output until all are written."""
        from modaudit.report.outputs import render_page, render_record

        documents = {
            "report.html": render_page(self._audit, show_text=show_text),
            "record.md": render_record(self._audit),
        }
        self.save_with(Path(folder), documents, show_text=show_text)

    def save_with(self, folder: Path, files: Mapping[str, str], *, show_text: bool) -> None:
        """Write the predictions and the figures, and beside them these texts, by the names of their files."""
        files = {"metrics.json": to_json(self.metrics), **files}
        check_output(folder, ["predictions.parquet", *files], self._inputs)
        was_suite = all((folder / name).is_file() for name in (SUITE_FILE, *OUTPUTS[:2]))
        for file in ["predictions.parquet", *["report.html"] * show_text]:  # They hold texts.
            ignore(folder / file)
        with ExitStack() as stack:
            scratch = {name: stack.enter_context(replacing(folder / name)) for name in ("predictions.parquet", *files)}
            write_parquet(scratch["predictions.parquet"], self.predictions, "evaluation", table_header(self._audit))
            for name, text in files.items():
                scratch[name].write_text(text, encoding="utf-8")
        for name in {SUITE_FILE, SUITE_TABLES} - files.keys() if was_suite else ():
            (folder / name).unlink(missing_ok=True)  # Their figures are of the audit that was just replaced.


def lacks_verdicts(result: Result | FlagResult) -> bool:
    """Whether a row failed, or too many replies could not be read."""
    return bool(result.outcomes["failed"] or result.outcomes["unparsed"] > MOST_UNPARSED * result.n)


def evaluation_of(audit: Audit, inputs: Sequence[Path] = ()) -> Evaluation:
    return Evaluation(to_stored(audit.results), prediction_table(audit), audit, [path.absolute() for path in inputs])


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
