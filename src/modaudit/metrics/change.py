"""How a figure changed between two runs, and how many rows would settle what the interval leaves open."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from modaudit.metrics.bootstrap import Bootstrap, Interval, critical_value, difference_interval, interval_on
from modaudit.metrics.cluster_mean import change_interval, change_p_value
from modaudit.metrics.decisions import Judged
from modaudit.metrics.figures import label_figures
from modaudit.metrics.units import Units

RATES = ("accuracy", "recall", "false_positive_rate")
"""Figures that are a share of rows."""
COMPOUND_FIGURES = ("precision", "f1", "macro_f1")
_MOST_GROWTH = 1000


class Estimate(NamedTuple):
    value: float
    interval: Interval


@dataclass(frozen=True)
class Difference:
    """`value` minus `reference`: a new run against an earlier one, or one group against another."""

    reference: float
    value: float
    interval: Callable[[float], Interval]
    """At a given alpha."""
    broken: int | None = None
    """How many rows were right and are now wrong. None unless the same rows were compared."""
    mended: int | None = None
    rows: int | None = None
    """Like `p_value`, known only for a rate on the same rows."""
    p_value: Callable[[], float] | None = None

    @property
    def estimate(self) -> float:
        return self.value - self.reference


def rate_rows(judged: Judged, rate: str) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are in a rate's denominator, and which of those are in its numerator."""
    if rate == "accuracy":
        return np.ones(len(judged), dtype=bool), judged.correct
    return judged.harmful if rate == "recall" else ~judged.harmful, judged.flagged


def rate_of(judged: Judged, rate: str) -> float | None:
    counted, hits = rate_rows(judged, rate)
    return judged.units[counted].mean(hits[counted]) if counted.any() else None


class PairedRuns:
    """Two runs on the same rows in the same order."""

    def __init__(self, before: Judged, after: Judged, bootstrap: Bootstrap) -> None:
        self._before, self._after, self._bootstrap = before, after, bootstrap
        self._rates = {rate: (*rate_rows(before, rate), rate_rows(after, rate)[1]) for rate in RATES}

    def change(self, figure: str, at: np.ndarray | None = None) -> Difference | None:
        """On the rows at these positions, or on all. None for a figure that their verdicts do not define."""
        at = np.arange(len(self._after)) if at is None else at
        if figure in RATES:
            return self._rate_change(figure, at)
        return self._compound_change(figure, at) if figure in COMPOUND_FIGURES else None

    def _rate_change(self, rate: str, at: np.ndarray) -> Difference | None:
        counted, before, after = (rows[at] for rows in self._rates[rate])
        if not counted.any():
            return None
        units, before, after = self._after.units[at].of_label(counted), before[counted], after[counted]
        changes = after.astype(int) - before
        fell, rose = int((changes < 0).sum()), int((changes > 0).sum())
        broken, mended = (rose, fell) if rate == "false_positive_rate" else (fell, rose)
        interval, p_value = partial(change_interval, changes, units), partial(change_p_value, changes, units)
        return Difference(units.mean(before), units.mean(after), interval, broken, mended, len(changes), p_value)

    def _compound_change(self, figure: str, at: np.ndarray) -> Difference | None:
        runs, units, size = (self._before, self._after), self._after.units[at], len(self._after.classes)
        cells = np.concatenate(
            [(side * size + run.truth[at]) * (size + 1) + run.predicted[at] for side, run in enumerate(runs)]
        )
        per_row = sparse.csr_array(
            (np.ones(len(cells)), (np.tile(np.arange(len(at)), 2), cells)), shape=(len(at), 2 * size * (size + 1))
        )
        confusions = self._bootstrap.resample(units, per_row).reshape(-1, 2, size, size + 1)
        before, after = (label_figures(confusions[:, side])[figure] for side in (0, 1))
        if np.isnan(before[0] + after[0]):
            return None
        # A harmful row is better flagged under the wrong class than missed.
        was, now = (run.correct[at].astype(int) + (run.flagged[at] == run.harmful[at]) for run in runs)
        interval = partial(resampled_interval, (after, units), (before, units), plain_rate=False)
        return Difference(before[0], after[0], interval, int((now < was).sum()), int((now > was).sum()))


def resampled_interval(
    value: tuple[np.ndarray, Units], reference: tuple[np.ndarray, Units], alpha: float, *, plain_rate: bool = True
) -> Interval:
    """For the difference of two figures, each given as its draws from one joint resample and the rows it rests on."""
    first, second = (interval_on(units, draws, alpha, plain_rate=plain_rate) for draws, units in (value, reference))
    assert first and second
    return difference_interval(value[0], first, reference[0], second)


def independent_difference(reference: Estimate, other: Estimate, stated_alpha: float) -> Difference:
    """From two figures and their intervals at `stated_alpha` alone, as if they shared no row (Newcombe's method)."""
    down = math.hypot(other.value - other.interval.low, reference.interval.high - reference.value)
    up = math.hypot(other.interval.high - other.value, reference.value - reference.interval.low)
    estimate = other.value - reference.value

    def interval(alpha: float) -> Interval:
        widening = critical_value(alpha, np.inf) / critical_value(stated_alpha, np.inf)
        return Interval(max(estimate - widening * down, -1), min(estimate + widening * up, 1))

    return Difference(reference.value, other.value, interval)


def rows_needed(rows: int, estimate: float, interval: Interval, boundary: float) -> int | None:
    """About how many rows of the same kind would take the interval off `boundary`, if the estimate stayed as it is.

    An interval narrows with the square root of the rows. None where the estimate is too near the boundary to say.
    """
    reach = interval.high - estimate if boundary > estimate else estimate - interval.low
    room = abs(boundary - estimate)
    if reach**2 >= _MOST_GROWTH * room**2:
        return None
    needed = max(math.ceil(rows * (reach / room) ** 2), rows + 1)
    step = 10 ** max(len(str(needed)) - 2, 0)
    return math.ceil(needed / step) * step
