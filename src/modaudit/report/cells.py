"""A figure or a threshold as text. Every output takes it from here, so that it is rounded once and reads alike."""

import math
from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR

import numpy as np

from modaudit.audit.results import FileUnits, Fitted, Measured, Result, Review
from modaudit.core.formats import decimals, percent, rate_text
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.report.document import EstimateText
from modaudit.sets.scales import UNIT, Scale
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import METRICS
from modaudit.stats.results import MIN_ROWS, Estimates
from modaudit.stats.thresholds.curves import EITHER_WAY, short_threshold
from modaudit.stats.thresholds.goals import Goal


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


def threshold_text(result: Measured) -> str:
    """How the moderator's flags were decided."""
    if result.in_file_units:
        return _in_file_units(result.in_file_units)
    if isinstance(result, Result) and result.cutoff is None and Result in map(type, result.categories.values()):
        return "each category's own rule"
    return "its own labels" if result.cutoff is None else f"score of {result.cutoff!r} or more"


def fitted_threshold_text(fit: Fitted | Review, judged: Judged | None = None) -> str:
    """The fitted threshold, cut to the digits that matter on these rows."""
    short, units = _shortened(fit, judged), fit.in_file_units
    return _in_file_units(units.model_copy(update={"threshold": short})) if units else f"score of {short!r} or more"


def _shortened(fit: Fitted | Review, judged: Judged | None = None) -> float:
    """In the file's units, with four digits after any leading nines, or more where fewer would flag other test rows.

    Without those rows it has six. A bound is rounded only in the direction that keeps it.
    """
    exact, goal = float(fit.exact_threshold), Goal.parse(fit.goal)
    scale = Scale.parse(fit.in_file_units.scale) if fit.in_file_units else UNIT
    nines = int(-math.log10(1 - exact)) if 0 < exact < 1 and not scale.is_logit else 0
    scores, digits = (np.array([exact]), 6) if judged is None else (judged.score, 4)
    roundings = (
        [ROUND_FLOOR if (goal.figure == "recall") != scale.falls else ROUND_CEILING] if goal.bounded else EITHER_WAY
    )
    return scale.original(short_threshold(exact, scores, digits + nines, scale, roundings))


def _in_file_units(units: FileUnits) -> str:
    scale = Scale.parse(units.scale)
    if scale.is_logit:
        return f"logit of {units.threshold:.15g} or more"
    side = "less" if scale.falls else "more"
    return f"score of {units.threshold:.15g} or {side}, from {scale.low:.15g} to {scale.high:.15g}"
