"""Figures across thresholds: curves, and the stops of the threshold slider."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from modaudit.sets.scales import UNIT, Scale
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, interval_on
from modaudit.stats.intervals.delong import standing_scores
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import CALIBRATION_BINS, calibration_bin, ratio, score_levels
from modaudit.stats.results import Record

CURVES = {
    "roc": ("false_positive_rate", "recall"),
    "precision-recall": ("recall", "precision"),
    "calibration": ("mean_score", "share_harmful"),
}
"""What each curve has across and up."""
Curve = list[tuple[float, float]]
_POINTS = 40


def curves(judged: Judged, min_rows: int) -> dict[str, Curve]:
    """The ROC, precision-recall and calibration curves, or none unless enough rows of both labels have scores."""
    scored = np.isfinite(judged.score)
    score, harmful, each = judged.score[scored], judged.harmful[scored], judged.design.each[scored]
    if min(harmful.sum(), (~harmful).sum()) < max(min_rows, 1):
        return {}
    _, place = score_levels(score)
    caught, alarms = (np.cumsum(np.bincount(place, side * each)) for side in (harmful, ~harmful))
    recall, rate = caught / caught[-1], alarms / alarms[-1]
    kept = np.unique(np.searchsorted(recall + rate, np.linspace(0, 2, _POINTS + 1)).clip(max=len(recall) - 1))
    bins = calibration_bin(score)
    sizes = np.bincount(bins, each, CALIBRATION_BINS)
    filled = np.bincount(bins, minlength=CALIBRATION_BINS) >= max(min_rows, 1)
    means = (np.bincount(bins, values * each, CALIBRATION_BINS)[filled] / sizes[filled] for values in (score, harmful))
    return {
        "roc": [(0.0, 0.0), *zip(rate[kept].tolist(), recall[kept].tolist(), strict=True)],
        "precision-recall": list(zip(recall[kept].tolist(), (caught / (caught + alarms))[kept].tolist(), strict=True)),
        "calibration": list(zip(*(mean.tolist() for mean in means), strict=True)),
    }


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
    flagged: list[int] = []
    """With the intervals: the rows that each stop flags, unweighted."""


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


def round_thresholds(scale: Scale) -> list[float]:
    """The thresholds that people type: each hundredth of the scale, or each tenth of a logit from -5 to 5."""
    low, high = (-5, 5) if scale.is_logit else (scale.low, scale.high)
    return [scale.share(round(low + step * (high - low) / 100, 10)) for step in range(101)]


def equal_stops(judged: Judged, stops: Sequence[float], thresholds: Sequence[float]) -> dict[float, int]:
    """For each threshold that `threshold_stops` was given, the position of the stop that flags the same rows."""
    scores = np.sort(judged.score[np.isfinite(judged.score)])
    places = np.searchsorted(np.searchsorted(scores, stops), np.searchsorted(scores, thresholds))
    return dict(zip(thresholds, places.tolist(), strict=True))


def threshold_stops(
    judged: Judged, cutoff: float | None, scale: Scale = UNIT, wanted: Sequence[float] = ()
) -> list[float]:
    """The slider's thresholds, rising from one that flags every score to one that flags none.

    `cutoff` is among them, and so is one that flags the same rows as each of `wanted`.
    """
    scores = standing_scores(judged)
    scored = np.isfinite(scores)
    levels, place = score_levels(scores[scored])
    counts = {0, len(levels)}  # A stop flags so many of the highest levels.
    for side in (judged.answered_with(harmful=label) for label in (True, False)):
        if side.any():
            share = judged.design.each * side / (judged.design.each @ side)
            flagged = share @ (scores == np.inf) + np.cumsum(np.append(0, np.bincount(place, share[scored])))
            if side is judged.harmful:
                found = np.searchsorted(flagged, 1 - _ERROR_RATES - 1e-9)
            else:
                found = np.searchsorted(flagged, _ERROR_RATES + 1e-9, "right") - 1
            counts |= set(found.clip(0, len(levels)).tolist())
    stops = {n: short_threshold(levels[n - 1], levels[n - 1 : n + 1], 2, scale) if n else np.inf for n in counts}
    reached = np.searchsorted(-levels, -np.array(wanted), "right").tolist()
    stops |= {n: threshold for n, threshold in zip(reached, wanted, strict=True) if n}
    if cutoff is not None:
        stops[int((levels >= cutoff).sum())] = cutoff
    return sorted(map(float, stops.values()))


class Sweeper:
    """Computes the `Sweep` of any of one moderator's rows."""

    def __init__(self, judged: Judged, stops: list[float]) -> None:
        self._judged, self._size = judged, len(stops) + 1
        self._stops_passed = np.searchsorted(stops, standing_scores(judged), "right")

    def sweep(self, at: np.ndarray) -> Sweep:
        design = self._judged.design[at]
        shares = _flagged(np.bincount(self._stops_passed[at], design.each, self._size)[None])[0]
        audited = design.mean(self._judged.flagged[at])
        return Sweep(n=len(at), effective_rows=design.effective_rows, audited=audited, at_stops=shares.tolist())

    def with_intervals(self, side: np.ndarray, bootstrap: Bootstrap) -> Sweep:
        """The sweep of all rows of one label, with intervals that take each threshold as given."""
        design = self._judged.design.of_label(side)
        draws = _flagged(bootstrap.count(design, self._stops_passed[side], self._size))
        intervals = [interval_on(design, at_stop, bootstrap.alpha) for at_stop in draws.T]
        passing = np.cumsum(np.bincount(self._stops_passed[side], minlength=self._size)[::-1])[::-1]
        changes = {"intervals": intervals, "flagged": passing[1:].tolist()}
        return self.sweep(np.flatnonzero(side)).model_copy(update=changes)


def _flagged(counts: np.ndarray) -> np.ndarray:
    """From rows shaped (draw, number of stops passed) to shares shaped (draw, stop)."""
    passing = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1]
    return ratio(passing[:, 1:], passing[:, :1])
