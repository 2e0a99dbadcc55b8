"""A figure as text. The terminal, the page, its charts and its exports all take it from here, rounded once."""

from collections.abc import Mapping, Sequence
from typing import Self

from modaudit.core.formats import decimals, percent, rate_text
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.stats.results import MIN_ROWS, Estimates, Summary

TITLES = {
    "accuracy": "Accuracy",
    "recall": "Recall",
    "false_positive_rate": "False positives",
    "macro_f1": "Macro F1",
    "roc_auc": "ROC AUC",
}
RATES = {"accuracy": "Rows", "recall": "Harmful rows", "false_positive_rate": "Harmless rows"}
"""The three main rates, and what each is a share of."""
RATE_HEADERS = [header for rate, rows in RATES.items() for header in (rows, TITLES[rate])]


class EstimateText(str):
    """A figure with its interval. It reads as one cell, and an export gives each of its `parts` a column."""

    parts: tuple[str, str, str]

    @classmethod
    def of(cls, text: str, estimate: float | None = None, interval: Sequence[float] | None = None) -> Self:
        cell = cls(text)
        cell.parts = ("" if text == percent(None) else text, "", "")
        if interval:
            digits = max(decimals(interval), 1)
            shown = "" if estimate is None else percent(estimate, digits)
            cell.parts = (shown, percent(interval[0], digits), percent(interval[1], digits))
        return cell


def estimate_text(rate: float | None, interval: Sequence[float] | None) -> EstimateText:
    """For a share, in percent."""
    return EstimateText.of(rate_text(rate, interval), rate, interval)


def difference_text(difference: float, interval: Sequence[float]) -> EstimateText:
    """For a figure with a sign, in points, such as "+2.5 (-1.0 to 6.1)"."""
    digits = max(decimals(interval), 1)
    low, high = (percent(end, digits) for end in interval)
    return EstimateText.of(f"{100 * difference:+z.{digits}f} ({low} to {high})", difference, interval)


def figure_text(part: Estimates, figure: str) -> str:
    """With its interval."""
    if figure in part.too_few_rows:
        return EstimateText.of(TOO_FEW_ROWS)
    return estimate_text(part.figure(figure), part.intervals.get(figure))


def bare_text(part: Estimates, figure: str) -> str:
    if figure in part.too_few_rows or part.figure(figure) is None:
        return str(figure_text(part, figure))
    return percent(part.figure(figure))


def share_text(rate: float | None, interval: Sequence[float] | None, rows: int, min_rows: int = MIN_ROWS) -> str:
    """For a share of so many rows."""
    if rate is not None and rows < min_rows:
        return EstimateText.of(TOO_FEW_ROWS) if interval else TOO_FEW_ROWS
    return estimate_text(rate, interval) if interval else percent(rate)


def rate_cells(part: Summary) -> list[object]:
    """Under `RATE_HEADERS`: each rate after the count of the rows that it is a share of."""
    return [cell for rate in RATES for cell in (part.rows_behind(rate), figure_text(part, rate))]


def unanswered(outcomes: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in outcomes.items() if count and name != "ok")


def unanswered_rule(part: Summary) -> str:
    if part.counts_unanswered:
        return "This audit was stored with such rows counted as misses and false positives."
    return "Accuracy counts such rows as wrong, and the other figures leave them out."


def p_value_text(p_value: float) -> str:
    """A permutation test cannot tell smaller values apart."""
    return "< 0.001" if p_value < 0.001 else f"{p_value:.2g}"


def drawn(share: float) -> float:
    """For a chart that prints it as a percentage with one decimal, and so must not round it again."""
    return round(float(percent(share)) / 100, 3)
