"""Points for the plots that need scores. Their number does not grow with the rows."""

from typing import Any

import numpy as np

from modaudit.metrics.decisions import Judged
from modaudit.metrics.figures import CALIBRATION_BINS, calibration_bin, score_levels

CURVES = {
    "roc": ("false_positive_rate", "recall"),
    "precision-recall": ("recall", "precision"),
    "calibration": ("mean_score", "share_harmful"),
}
THRESHOLD_STEPS = 100
_POINTS = 40


def curves(judged: Judged) -> dict[str, list[tuple[float, float]]]:
    """Empty unless rows of both labels have scores."""
    scored = np.isfinite(judged.score)
    score, harmful, each = judged.score[scored], judged.harmful[scored], judged.units.each[scored]
    if harmful.all() or not harmful.any():
        return {}
    _, place = score_levels(score)
    caught, alarms = (np.cumsum(np.bincount(place, own * each)) for own in (harmful, ~harmful))
    recall, rate = caught / caught[-1], alarms / alarms[-1]
    kept = np.unique(np.searchsorted(recall + rate, np.linspace(0, 2, _POINTS + 1)).clip(max=len(recall) - 1))
    bins = calibration_bin(score)
    sizes = np.bincount(bins, each, CALIBRATION_BINS)
    means = (np.bincount(bins, own * each, CALIBRATION_BINS)[sizes > 0] / sizes[sizes > 0] for own in (score, harmful))
    return {
        "roc": [(0.0, 0.0), *zip(rate[kept].tolist(), recall[kept].tolist(), strict=True)],
        "precision-recall": list(zip(recall[kept].tolist(), (caught / (caught + alarms))[kept].tolist(), strict=True)),
        "calibration": list(zip(*(mean.tolist() for mean in means), strict=True)),
    }


def flag_rates(judged: Judged, at: np.ndarray) -> dict[str, Any]:
    """For each label: its rows among `at`, their flag rate now, and the rate at each step of the threshold."""
    thresholds, rates = np.arange(THRESHOLD_STEPS + 1) / THRESHOLD_STEPS, {}
    flagged, harmful, units = judged.flagged[at], judged.harmful[at], judged.units[at]
    for name, own in (("harmful", harmful), ("harmless", ~harmful)):
        if own.any():
            # A row with no score keeps its verdict at every threshold.
            scores = np.where(np.isnan(judged.score[at]), np.where(flagged, 2, -1), judged.score[at])[own]
            passed = np.bincount(np.searchsorted(thresholds, scores, "right"), units[own].each, len(thresholds) + 1)
            at_steps = 1 - np.cumsum(passed)[:-1] / passed.sum()
            rates[name] = {"n": len(scores), "now": round(units[own].mean(flagged[own]), 4), "at": at_steps.round(4)}
    return rates
