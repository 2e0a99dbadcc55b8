"""Intervals for rates that are estimated from a stratified sample.

Resampling sees no doubt in a stratum where no error turned up, though it may stand for most of the file. So each
limit allows for one more labelled row, of the kind and in the stratum that would move the rate most (Fay and Feuer).
The limit is the rate at which a three-moment approximation stops fitting the counts (Fieller).
"""

from dataclasses import replace

import numpy as np
from scipy import special

from modaudit.stats.design import Allocation, Strata
from modaudit.stats.intervals.bootstrap import Interval, difference_interval
from modaudit.stats.judged import Judged

KINDS = (
    *("rightly passed", "missed", "wrongly flagged", "caught", "caught as another class"),
    *("harmless with no verdict", "harmful with no verdict"),
)
RATES = {
    name: np.array(parts, dtype=float)
    for name, parts in {
        "accuracy": ([1, 0, 0, 1, 0, 0, 0], [1, 1, 1, 1, 1, 1, 1]),
        "f1": ([0, 0, 0, 2, 2, 0, 0], [0, 1, 1, 2, 2, 0, 0]),
        "precision": ([0, 0, 0, 1, 1, 0, 0], [0, 0, 1, 1, 1, 0, 0]),
        "recall": ([0, 0, 0, 1, 1, 0, 0], [0, 1, 0, 1, 1, 0, 0]),
        "false_negative_rate": ([0, 1, 0, 0, 0, 0, 0], [0, 1, 0, 1, 1, 0, 0]),
        "false_positive_rate": ([0, 0, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0, 0]),
        "prevalence": ([0, 1, 0, 1, 1, 0, 1], [1, 1, 1, 1, 1, 1, 1]),
    }.items()
}
"""What a row of each of the `KINDS` adds above and below the line."""
_KINDS_BY_VERDICT = np.array([[1, 1, 0, 0, 0, 0, 0], [0, 0, 1, 1, 1, 0, 0], [0, 0, 0, 0, 0, 1, 1]], dtype=bool)
_COARSE_STEPS = np.concatenate([[0], np.geomspace(1e-6, 1, 40)])
_FINE_STEPS = np.linspace(0, 1, 12)
_AREA_LEVELS = np.linspace(0, 1, 11)
Estimate = tuple[float, Interval]


class Tally:
    """The labelled rows of one group, counted by stratum and kind."""

    def __init__(self, allocation: Allocation, counts: np.ndarray, strays: float) -> None:
        self.allocation, self.shares, self.strays = allocation, counts / allocation.labelled[:, None], strays
        self.room = np.where(counts.any(axis=1), np.inf, strays)
        self.possible = (
            np.full(counts.shape, True) if allocation.verdicts is None else _KINDS_BY_VERDICT[allocation.verdicts]
        )

    @classmethod
    def of(cls, judged: Judged, which: np.ndarray | None = None) -> "Tally":
        strata = judged.design.strata
        assert strata is not None
        kinds = judged.harmful + 2 * judged.flagged + (judged.harmful & judged.flagged & ~judged.correct)
        kinds += KINDS.index("harmless with no verdict") * ~judged.answered
        if which is not None:
            strata, kinds = strata[which], kinds[which]
        counts = np.bincount(strata.of_row * len(KINDS) + kinds, minlength=len(strata.allocation.sizes) * len(KINDS))
        return cls(strata.allocation, counts.reshape(-1, len(KINDS)), strata.strays)

    def estimate(self, figure: str, alpha: float) -> Estimate | None:
        """One of the `RATES` with its interval, or None where no labelled row is in its denominator."""
        above, below = RATES[figure]
        return self.ratio(above, below, alpha)

    def ratio(self, above: np.ndarray, below: np.ndarray, alpha: float) -> Estimate | None:
        totals = self.allocation.sizes @ self.shares
        if not totals @ below:
            return None
        rate, z = float(totals @ above / (totals @ below)), float(special.ndtri(1 - alpha / 2))
        low, high = 1 - self._limit(below - above, below, 1 - rate, z), self._limit(above, below, rate, z)
        return rate, Interval(min(low, rate), max(high, rate))

    def _limit(self, above: np.ndarray, below: np.ndarray, rate: float, z: float) -> float:
        # The file is itself a sample of traffic, so the strata's sizes vary too.
        means = self.shares @ (above - rate * below)
        of_file = (self.allocation.sizes @ means**2, 2 * self.allocation.sizes @ means**3)
        low, high = rate, 1.0
        for steps in (_COARSE_STEPS, _FINE_STEPS):
            rates = low + (high - low) * steps
            excess = self._most_excess(above[:, None] - below[:, None] * rates, of_file, z)
            last = int(np.flatnonzero(excess >= 0).max(initial=0))
            if last == len(rates) - 1:
                return float(rates[-1])
            low, high = rates[last], rates[last + 1]
        return float(np.interp(0, -excess[last : last + 2], [low, high]))

    def _most_excess(self, values: np.ndarray, of_file: tuple[float, float], z: float) -> np.ndarray:
        """The upper limit of the file's total, for each column of `values`, which has a row per kind."""
        allocation = self.allocation
        sizes, labelled = allocation.sizes, allocation.labelled
        mean, square, cube = (self.shares @ values**power for power in (1, 2, 3))
        top = np.where(self.possible[:, :, None], values, -np.inf).max(axis=1)
        bottom = np.where(self.possible[:, :, None], values, np.inf).min(axis=1)
        # One label shows no spread, so the largest possible is assumed.
        lone = (labelled == 1) & (sizes > 1) & (self.room > 0)
        spread = np.where(lone[:, None], (top - bottom) ** 2 / 4, np.maximum(square - mean**2, 0))
        rise, rise_of_any = np.maximum(top - mean, 0), np.maximum(values.max(axis=0), 0)
        unseen = np.maximum((np.minimum(sizes / (labelled + 1), self.room)[:, None] * rise).max(axis=0), rise_of_any)
        # Rows for which no label speaks are taken at their worst.
        unknown = (
            np.minimum(allocation.borrowed, self.room) @ rise + min(allocation.unrepresented, self.strays) * rise_of_any
        )

        variance = sizes**2 / np.maximum(labelled - 1, 1) @ spread + of_file[0] + unseen**2
        third = 2 * sizes**3 / labelled**2 @ (cube - 3 * mean * square + 2 * mean**3) + of_file[1] + 2 * unseen**3
        skew = np.clip(third / np.maximum(variance, 1e-30) ** 1.5, -2, 2)
        # Wilson and Hilferty's quantile of a gamma distribution, written so that it holds at no skew too.
        step = z / 6 - skew / 36
        quantile = 2 * step * (3 + 3 * skew * step + (skew * step) ** 2)
        return sizes @ mean + unseen + unknown + np.sqrt(variance) * quantile


def gap_interval(group: Tally, rest: Tally, figure: str, alpha: float) -> Interval | None:
    """Newcombe's interval for a group's rate minus the rest's, or None where either is undefined."""
    first, second = group.estimate(figure, alpha), rest.estimate(figure, alpha)
    if first is None or second is None:
        return None
    return difference_interval(np.array(first[:1]), first[1], np.array(second[:1]), second[1])


def group_gap_interval(judged: Judged, at: np.ndarray, pool: np.ndarray, figure: str, alpha: float) -> Interval | None:
    """The `gap_interval` of the rows `at` against the rest of the `pool`."""
    rest = np.setdiff1d(np.flatnonzero(pool), at)
    return gap_interval(Tally.of(judged, at[pool[at]]), Tally.of(judged, rest), figure, alpha)


def area_interval(strata: Strata, harmful: np.ndarray, outranked: np.ndarray, alpha: float) -> Interval:
    """The interval of ROC AUC.

    `outranked` is, for each row, the share of the other label's rows that it is rightly ordered with.

    Over either label its mean is the area. So each label gives limits, with its rows' shares as the kinds.
    """
    allocation, reaches = replace(strata.allocation, verdicts=None), []
    # A row is split between the two nearest levels, which keeps the mean. The last kind is the other label.
    levels = np.maximum(1 - np.abs(outranked[:, None] - _AREA_LEVELS) * (len(_AREA_LEVELS) - 1), 0)
    above, below = np.append(_AREA_LEVELS, 0), np.append(np.ones_like(_AREA_LEVELS), 0)
    for side in (harmful, ~harmful):
        counts = np.zeros((len(allocation.sizes), len(above)))
        np.add.at(counts, strata.of_row, np.column_stack([levels * side[:, None], ~side]))
        found = Tally(allocation, counts, strata.strays).ratio(above, below, alpha)
        assert found
        area, limits = found
        reaches.append(np.subtract(limits, area))
    down, up = np.hypot(*reaches)
    return Interval(max(float(area - down), 0.0), min(float(area + up), 1.0))
