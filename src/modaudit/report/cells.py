"""A figure or a threshold as text. Every output takes it from here, so that it is rounded once and reads alike."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Self

import numpy as np

from modaudit.audit.results import FileUnits, Fitted, Measured, Result, Review
from modaudit.core.formats import decimals, percent, rate_text
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.report.document import EstimateText, Link, Span
from modaudit.sets.scales import UNIT, Scale
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import METRICS
from modaudit.stats.results import MIN_ROWS, Estimates, Summary
from modaudit.stats.thresholds.curves import EITHER_WAY, short_threshold
from modaudit.stats.thresholds.goals import Goal

_BEHIND = {
    "accuracy": ("errors", "all"),
    "recall": ("missed", "harmful"),
    "false_positive_rate": ("wrongly flagged", "harmless"),
    "precision": ("wrongly flagged", "flagged"),
    "flag_rate": ("flagged", "all"),
}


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


@dataclass(frozen=True)
class Counts:
    """Shares as counts of 1,000 posts, or of more where that would round one away. As text it is that number."""

    base: int

    @classmethod
    def fitting(cls, *shares: float | None) -> Self:
        least = min(
            (min(share / 2, 2 * (1 - share)) for share in shares if share and 1e-12 < share < 1 - 1e-12), default=1
        )
        return cls(next((base for base in (1000, 10_000, 100_000) if base * least >= 1), 1_000_000))

    def __str__(self) -> str:
        return f"{self.base:,}"

    def of(self, share: float) -> str:
        return f"{share * self.base:z,.0f}"

    def at_most(self, share: float) -> str:
        return f"{math.ceil(share * self.base - 1e-6):,}"

    def _ends(self, interval: Sequence[float], between: str) -> str:
        """Rounded outwards, so that the counts claim no more than the interval."""
        return f"{math.floor(interval[0] * self.base + 1e-6):,}{between}{self.at_most(interval[1])}"

    def likely(self, interval: Sequence[float]) -> str:
        return f"likely {self._ends(interval, ' to ')}"

    def spans(self, share: float | None, interval: Sequence[float] | None, link: Link = None) -> list[Span]:
        """The count, and after it the likely range. Where only that is known, it stands in the count's place."""
        if interval is None:
            return [Span("an unknown number")]
        if share is None:
            return [Span(f"between {self._ends(interval, ' and ')}", "strong", link)]
        return [Span(self.of(share), "strong", link), Span(" "), Span(f"({self.likely(interval)})", "likely")]

    def cell(self, share: float | None, interval: Sequence[float]) -> EstimateText:
        ends = self._ends(interval, " to " if share is None else "–")
        return word_cell(ends if share is None else f"{self.of(share)} ({ends})")


def too_few(metric: str, part: Estimates | None = None) -> EstimateText:
    """Such as "too few harmful rows", since a slice of many rows may have few of those that a figure rests on."""
    kind: str = "answered" if metric == "flag_rate" else METRICS[metric].rests_on if metric in METRICS else "all"
    if kind == "both labels":
        few = part.too_few_rows if part else ()
        kind = "harmful" if "recall" in few else "harmless" if "false_positive_rate" in few else "scored"
        kind = kind if part else "harmful or harmless"
    return word_cell(TOO_FEW_ROWS if kind == "all" else f"too few {kind.removesuffix(' or flagged')} rows")


def errors_of(
    metric: str, rate: float | None, interval: Sequence[float] | None
) -> tuple[float | None, Interval | None]:
    """A rate and its interval as a share of errors, so misses in the place of recall. A flag rate stays as it is."""
    if metric == "flag_rate" or METRICS[metric].lower_is_better:
        return rate, Interval(*interval) if interval else None
    return None if rate is None else 1 - rate, Interval(1 - interval[1], 1 - interval[0]) if interval else None


def kind_behind(metric: str, part: Estimates) -> str | None:
    """The kind of rows behind a rate: its errors, or if it has none, the rows that it is a share of."""
    if metric not in _BEHIND:
        return None
    return _BEHIND[metric][errors_of(metric, part.figure(metric), None)[0] == 0]


def figure_text(part: Estimates, figure: str) -> EstimateText:
    """A figure that the table of figures does not hold, such as one class's recall, with its interval."""
    if figure in part.too_few_rows:
        return too_few(figure, part) if isinstance(part, Summary) else word_cell(TOO_FEW_ROWS)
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
    short, units = shortened(fit, judged), fit.in_file_units
    return _in_file_units(units.model_copy(update={"threshold": short})) if units else f"score of {short!r} or more"


def shortened(fit: Fitted | Review, judged: Judged | None = None) -> float:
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
