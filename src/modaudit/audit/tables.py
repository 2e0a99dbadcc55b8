"""Results as flat tables and headline figures."""

from collections.abc import Mapping

from modaudit.audit.results import AnyResult, Fitted, Result, SliceResult, each_slice
from modaudit.core.tables import NOT_MEASURED, OVERALL, TOO_FEW_ROWS, Row, flat, rounded
from modaudit.stats.records import NotMeasured
from modaudit.stats.results import Summary

_RATES = ("accuracy", "recall", "false_positive_rate")
_OVERALL_ONLY = ("precision", "calibration_error")
_CHANGE_COUNTS = ("value", "seeds", "n", "significant", "unanswered")
SIDE_ROWS = ("(fitted threshold)", "(before the judge)")
"""In the column `slice`, like `OVERALL`: rows that are no slice of the set."""


def slice_rows(results: Mapping[str, AnyResult]) -> list[Row]:
    """A row per moderator for all rows, for a fitted threshold, and for each slice."""
    rows: list[Row] = []
    for moderator, result in results.items():
        if not isinstance(result, Result):
            rows.append({"moderator": moderator, "slice": OVERALL, "value": "", "note": NOT_MEASURED})
            continue
        parts: list[tuple[str, str, Summary]] = [(OVERALL, "", result)]
        if result.before_judge:
            parts.append((SIDE_ROWS[1], "", result.before_judge))
        if isinstance(fitted := result.fitted, Fitted):
            parts.append((SIDE_ROWS[0], f"{fitted.goal} at {fitted.threshold:.4g}", fitted))
        parts += each_slice(result.slices)
        rows += [{"moderator": moderator} | _slice_row(*part) for part in parts]
    return rows


def _slice_row(column: str, value: str, part: Summary) -> Row:
    note = "too small" if isinstance(part, SliceResult) and part.too_small else ""
    row: Row = {"slice": column, "value": value, "note": note, "n": part.n, "n_harmful": part.n_harmful}
    for figure in (*_RATES, "f1", "macro_f1", "roc_auc", *(_OVERALL_ONLY if column == OVERALL else ())):
        row[figure] = part.shown(figure)
        if figure in _RATES or column == OVERALL:
            interval = None if figure in part.too_few_rows else part.intervals[figure]
            row[f"{figure}_low"], row[f"{figure}_high"] = interval or (None, None)
    return row


def main_rates(result: AnyResult) -> Row:
    if isinstance(result, NotMeasured):
        return {"accuracy": NOT_MEASURED}
    figures = _RATES if isinstance(result, Result) else ("flag_rate",)
    return rounded({figure: result.shown(figure) for figure in figures if result.figure(figure) is not None})


def headline(result: AnyResult) -> Row:
    figures = main_rates(result)
    if isinstance(result, Result) and (counter := result.slices.get("speech", {}).get("counter-speech")):
        figures["counter_speech_accuracy"] = counter.shown("accuracy")
    return rounded(figures)


def change_rows(results: Mapping[str, AnyResult], min_rows: int) -> list[Row]:
    rows = []
    for name, result in results.items():
        for change in result.stored().get("changes", []) if isinstance(result, Result) else ():
            row = flat(change)
            if row["n"] < min_rows:
                row = {key: cell if key in _CHANGE_COUNTS else TOO_FEW_ROWS for key, cell in row.items()}
            rows.append({"moderator": name} | row)
    return rows
