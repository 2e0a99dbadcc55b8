"""Figures restated for traffic with another share of harmful posts than the sample's."""

import numpy as np

from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, rate_with_interval
from modaudit.stats.judged import Judged
from modaudit.stats.results import MIN_ROWS, AtPrevalence, NotMeasured


def at_prevalence(
    judged: Judged, prevalence: float, bootstrap: Bootstrap, *, min_rows: int = MIN_ROWS
) -> AtPrevalence | NotMeasured:
    """Precision and flag rate where this share of answered posts is harmful, at the same error rates."""
    sides = [judged.answered_with(harmful=label) for label in (True, False)]
    if not all(map(np.any, sides)):
        return NotMeasured.because("It needs verdicts on both harmful and harmless rows.", prevalence=prevalence)
    rates = (rate_with_interval(judged.flagged[at], judged.design.of_label(at), bootstrap, "rate") for at in sides)
    (recall, of_recall), (alarms, of_alarms) = ((rate["rate"], rate["interval"]) for rate in rates)
    caught, of_caught = prevalence * recall, prevalence * np.array(of_recall)
    wrong, of_wrong = (1 - prevalence) * alarms, (1 - prevalence) * np.array(of_alarms)
    flagged = caught + wrong
    down, up = np.hypot(of_caught - caught, of_wrong - wrong)
    precision, limits = precision_at(prevalence, recall, of_recall, alarms, of_alarms) or (None, None)
    return AtPrevalence(
        prevalence=prevalence,
        precision=precision,
        flag_rate=flagged,
        intervals={"precision": limits, "flag_rate": Interval(flagged - down, flagged + up)},
        too_few_rows=["precision", "flag_rate"] if min(side.sum() for side in sides) < min_rows else [],
    )


def precision_at(
    prevalence: float, recall: float, of_recall: Interval, alarms: float, of_alarms: Interval
) -> tuple[float, Interval] | None:
    """Precision and its interval, from recall, the false positive rate and theirs. None if nothing is flagged."""
    caught, wrong = prevalence * recall, (1 - prevalence) * alarms
    if not caught + wrong:
        return None
    return caught / (caught + wrong), Interval(
        _least_share(caught, prevalence * of_recall.low, wrong, (1 - prevalence) * of_alarms.high),
        1 - _least_share(wrong, (1 - prevalence) * of_alarms.low, caught, prevalence * of_recall.high),
    )


def _least_share(a: float, a_low: float, b: float, b_high: float) -> float:
    """The lower limit of a / (a + b), by combining the two limits on the scale of log(a / b)."""
    if a_low <= 0:
        return 0.0
    if b <= 0:
        return float(a_low / (a_low + b_high))
    odds = a / b * np.exp(-np.hypot(np.log(a / a_low), np.log(b_high / b)))
    return float(odds / (1 + odds))
