"""Figures restated for traffic with another share of harmful posts than the sample's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from modaudit.metrics.bootstrap import Interval


def at_prevalence(summary: Mapping[str, Any], prevalence: float) -> dict[str, Any]:
    """It holds if recall and the false-positive rate are the same there."""
    recall, alarms = summary["recall"], summary["false_positive_rate"]
    if np.isnan(recall) or np.isnan(alarms):
        return {"prevalence": prevalence, "not_measured": "It needs both harmful and harmless rows."}
    of_recall, of_alarms = (summary["intervals"][name] for name in ("recall", "false_positive_rate"))
    caught, of_caught = prevalence * recall, prevalence * np.array(of_recall)
    wrong, of_wrong = (1 - prevalence) * alarms, (1 - prevalence) * np.array(of_alarms)
    flagged = caught + wrong
    down, up = np.hypot(of_caught - caught, of_wrong - wrong)
    precision = Interval(
        _least_share(caught, of_caught[0], wrong, of_wrong[1]),
        1 - _least_share(wrong, of_wrong[0], caught, of_caught[1]),
    )
    return {
        "prevalence": prevalence,
        "precision": caught / flagged if flagged else np.nan,
        "flag_rate": flagged,
        "intervals": {"precision": precision if flagged else None, "flag_rate": Interval(flagged - down, flagged + up)},
    }


def _least_share(a: float, a_low: float, b: float, b_high: float) -> float:
    """The lower limit of a / (a + b), by combining the two limits on the scale of log(a / b)."""
    if a_low <= 0:
        return 0.0
    if b <= 0:
        return float(a_low / (a_low + b_high))
    odds = a / b * np.exp(-np.hypot(np.log(a / a_low), np.log(b_high / b)))
    return float(odds / (1 + odds))
