"""Figures across thresholds. The number of points does not grow with the rows."""

import numpy as np

from modaudit.metrics.decisions import Judged
from modaudit.metrics.figures import CALIBRATION_BINS, calibration_bin, score_levels

CURVES = {
    "roc": ("false_positive_rate", "recall"),
    "precision-recall": ("recall", "precision"),
    "calibration": ("mean_score", "share_harmful"),
}
"""What each curve has across and up."""
Curve = list[tuple[float, float]]
_POINTS = 40


def curves(judged: Judged, min_rows: int) -> dict[str, Curve]:
    """Empty unless enough rows of both labels have scores."""
    scored = np.isfinite(judged.score)
    score, harmful, each = judged.score[scored], judged.harmful[scored], judged.units.each[scored]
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
