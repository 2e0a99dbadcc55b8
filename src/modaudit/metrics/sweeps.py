"""The share of rows that is flagged as a threshold moves. Its stops follow the scores, however they crowd."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from modaudit.metrics.bootstrap import Bootstrap, Interval, interval_on
from modaudit.metrics.decisions import Judged
from modaudit.metrics.figures import ratio, score_levels
from modaudit.metrics.records import Record
from modaudit.metrics.separation import standing_scores
from modaudit.sets.scales import UNIT, Scale

_ERROR_RATES = np.array([0, 1, 2, 5, *range(10, 100, 10), *range(100, 5000, 100), *range(5000, 10001, 500)]) / 10_000
"""There is a stop for each of these shares of false positives, and of misses."""
_MOST_DIGITS = 17
EITHER_WAY = (ROUND_FLOOR, ROUND_CEILING)


class Sweep(Record):
    """The share of some rows that is flagged: as audited, and at each stop."""

    n: int
    effective_rows: float
    audited: float
    at_stops: list[float]
    intervals: list[Interval | None] = []
    """At each stop, where they were asked for."""


def short_threshold(
    threshold: float, scores: np.ndarray, least_digits: int, scale: Scale = UNIT, roundings: Sequence[str] = EITHER_WAY
) -> float:
    """The threshold that flags the same scores and has the fewest significant digits on the user's `scale`."""
    below, above = scores[scores < threshold].max(initial=-np.inf), scores[scores >= threshold].min(initial=np.inf)
    written = repr(scale.original(float(threshold)))
    for digits in range(least_digits, _MOST_DIGITS):
        for rounding in roundings:
            short = scale.share(float(Context(digits, rounding).create_decimal(written)))
            if below < short <= above:
                return short
    return threshold


def threshold_stops(judged: Judged, cutoff: float | None, scale: Scale = UNIT) -> list[float]:
    """Rising from one that flags every score to one that flags none, maybe infinity. The `cutoff` is among them."""
    scores = standing_scores(judged)
    scored = np.isfinite(scores)
    levels, place = score_levels(scores[scored])
    counts = {0, len(levels)}  # A stop flags so many of the highest levels.
    for side in (judged.answered_with(harmful=label) for label in (True, False)):
        if side.any():
            share = judged.units.each * side / (judged.units.each @ side)
            flagged = share @ (scores == np.inf) + np.cumsum(np.append(0, np.bincount(place, share[scored])))
            if side is judged.harmful:
                found = np.searchsorted(flagged, 1 - _ERROR_RATES - 1e-9)
            else:
                found = np.searchsorted(flagged, _ERROR_RATES + 1e-9, "right") - 1
            counts |= set(found.clip(0, len(levels)).tolist())
    stops = {n: short_threshold(levels[n - 1], levels[n - 1 : n + 1], 2, scale) if n else np.inf for n in counts}
    if cutoff is not None:
        stops[int((levels >= cutoff).sum())] = cutoff
    return sorted(map(float, stops.values()))


class Sweeper:
    def __init__(self, judged: Judged, stops: list[float]) -> None:
        self._judged, self._size = judged, len(stops) + 1
        self._stops_passed = np.searchsorted(stops, standing_scores(judged), "right")

    def sweep(self, at: np.ndarray) -> Sweep:
        units = self._judged.units[at]
        shares = _flagged(np.bincount(self._stops_passed[at], units.each, self._size)[None])[0]
        audited = units.mean(self._judged.flagged[at])
        return Sweep(n=len(at), effective_rows=units.effective_rows, audited=audited, at_stops=shares.tolist())

    def with_intervals(self, side: np.ndarray, bootstrap: Bootstrap) -> Sweep:
        """For all rows of one label. Each interval takes its threshold as given."""
        units = self._judged.units.of_label(side)
        draws = _flagged(bootstrap.count(units, self._stops_passed[side], self._size))
        intervals = [interval_on(units, at_stop, bootstrap.alpha) for at_stop in draws.T]
        return self.sweep(np.flatnonzero(side)).model_copy(update={"intervals": intervals})


def _flagged(counts: np.ndarray) -> np.ndarray:
    """From rows shaped (draw, number of stops passed) to shares shaped (draw, stop)."""
    passing = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1]
    return ratio(passing[:, 1:], passing[:, :1])
