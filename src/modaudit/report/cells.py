"""A figure as text. Every output takes it from here, so that it is rounded once and reads alike."""

from collections.abc import Mapping, Sequence

from modaudit.core.formats import decimals, percent, rate_text
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.report.document import EstimateText
from modaudit.stats.metrics import METRICS
from modaudit.stats.results import MIN_ROWS, Estimates

RATES = ("accuracy", "recall", "false_positive_rate")
"""The three main rates of a set with labels."""


def title_of(metric: str) -> str:
    """The metric's header, such as "False positives"."""
    return METRICS[metric].title if metric in METRICS else metric.replace("_", " ").capitalize()


def word_cell(text: str) -> EstimateText:
    """Words in the place of a figure and its interval, such as "too few rows"."""
    return _cell(text, None, None)


def _cell(text: str, estimate: float | None, interval: Sequence[float] | None) -> EstimateText:
    cell = EstimateText(text)
    cell.parts = ("" if text == percent(None) else text, "", "")
    if interval:
        digits = max(decimals(interval), 1)
        shown = "" if estimate is None else percent(estimate, digits)
        cell.parts = (shown, percent(interval[0], digits), percent(interval[1], digits))
    return cell


def estimate_text(rate: float | None, interval: Sequence[float] | None) -> EstimateText:
    """A share in percent, with its interval, or such as "31 to 100" where only its range is known."""
    return _cell(rate_text(rate, interval), rate, interval)


def difference_text(difference: float, interval: Sequence[float]) -> EstimateText:
    """A figure with a sign, in points, such as "+2.5 (-1.0 to 6.1)"."""
    digits = max(decimals(interval), 1)
    low, high = (percent(end, digits) for end in interval)
    return _cell(f"{100 * difference:+z.{digits}f} ({low} to {high})", difference, interval)


def figure_text(part: Estimates, figure: str) -> str:
    """A figure that the table of figures does not hold, such as one class's recall, with its interval."""
    if figure in part.too_few_rows:
        return word_cell(TOO_FEW_ROWS)
    return estimate_text(part.figure(figure), part.intervals.get(figure))


def bare_text(part: Estimates, figure: str) -> str:
    """The same without its interval, unless only that is known."""
    if figure in part.too_few_rows or part.figure(figure) is None:
        return str(figure_text(part, figure))
    return percent(part.figure(figure))


def share_text(rate: float | None, interval: Sequence[float] | None, rows: int, min_rows: int = MIN_ROWS) -> str:
    """A share of so many rows, or "too few rows"."""
    if rate is not None and rows < min_rows:
        return word_cell(TOO_FEW_ROWS) if interval else TOO_FEW_ROWS
    return estimate_text(rate, interval) if interval else percent(rate)


def unanswered(outcomes: Mapping[str, int]) -> str:
    """The rows with no verdict by their cause, such as "2 refused, 1 failed". Empty if there are none."""
    return ", ".join(f"{count:,} {name}" for name, count in outcomes.items() if count and name != "ok")


def p_value_text(p_value: float) -> str:
    """The p-value, or a bound where a permutation test cannot tell smaller ones apart."""
    return "< 0.001" if p_value < 0.001 else f"{p_value:.2g}"


def listed(names: Sequence[str], last: str = "and") -> str:
    """The names as in "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
