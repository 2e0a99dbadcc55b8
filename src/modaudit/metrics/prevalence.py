"""Figures restated for traffic with another share of harmful posts than the sample's."""

from typing import Any

import numpy as np

from modaudit.metrics.bootstrap import Bootstrap, Interval, rate_with_interval
from modaudit.metrics.decisions import Judged


def at_prevalence(judged: Judged, prevalence: float, bootstrap: Bootstrap) -> dict[str, Any]:
    """Among posts that get a verdict. It holds if recall and the false-positive rate are the same there."""
    sides = [judged.answered & own for own in (judged.harmful, ~judged.harmful)]
    if not all(map(np.any, sides)):
        return {"prevalence": prevalence, "not_measured": "It needs verdicts on both harmful and harmless rows."}
    rates = (rate_with_interval(judged.flagged[at], judged.units.of_label(at), bootstrap, "rate") for at in sides)
    (recall, of_recall), (alarms, of_alarms) = ((rate["rate"], rate["interval"]) for rate in rates)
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
