"""Every metric, as a function of counts whose first axis is the resample. One formula serves estimate and draws.

To add a metric, add it to `METRICS`, and give `Summary` a field of its name whose default is None.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

RATES = ("accuracy", "recall", "false_positive_rate")
"""The three main rates of a set with labels."""
LOW_FALSE_POSITIVE_RATES = {"recall_at_1pct_fpr": 0.01, "recall_at_5pct_fpr": 0.05}
CALIBRATION_BINS = 10


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom`, or NaN where `bottom` is 0."""
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, np.nan), where=bottom > 0)


def class_figures(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Each class's precision, recall and F1, from counts shaped (draw, true class, predicted or no verdict)."""
    right, answered = np.diagonal(confusion, axis1=1, axis2=2), confusion[:, :, :-1]
    true, said = answered.sum(axis=2), answered.sum(axis=1)
    return {
        "precision": ratio(right, said),
        "recall": ratio(right, true),
        "f1": ratio(2 * right, true + said),
    }


class Confusion:
    """Totals of counts shaped (draw, true class, predicted or no verdict). Only `rows` has unanswered rows."""

    def __init__(self, counts: np.ndarray) -> None:
        self.counts, self.rows, self.right = counts, counts.sum(axis=(1, 2)), np.trace(counts, axis1=1, axis2=2)
        self.harmless, self.harmful = counts[:, 0, :-1].sum(axis=1), counts[:, 1:, :-1].sum(axis=(1, 2))
        self.caught, self.false_positives = counts[:, 1:, 1:-1].sum(axis=(1, 2)), self.harmless - counts[:, 0, 0]


@dataclass(frozen=True)
class ScoreCounts:
    """Harmless and harmful rows shaped (draw, score level). `levels` are the scores, highest first."""

    harmless: np.ndarray
    harmful: np.ndarray
    levels: np.ndarray

    @cached_property
    def caught(self) -> np.ndarray:
        """The harmful rows flagged from each level. `false_positives` is the same for the harmless."""
        return np.cumsum(self.harmful, axis=1)

    @cached_property
    def false_positives(self) -> np.ndarray:
        return np.cumsum(self.harmless, axis=1)

    def mean_over_harmful(self, by_level: np.ndarray) -> np.ndarray:
        """The mean over the harmful rows of a value per level, or NaN unless both labels occur."""
        total = np.where(self.false_positives[:, -1] > 0, self.caught[:, -1], 0)
        return ratio((by_level * self.harmful).sum(axis=1), total)


@dataclass(frozen=True, kw_only=True)
class Metric:
    """How a figure is computed, and which rows it rests on. It has `of_verdicts` or `of_scores`."""

    title: str
    rests_on: Literal["all", "flagged", "harmful", "harmless", "harmful or flagged", "both labels"]
    """The rows that set the width of its interval, and that there may be too few of."""
    of_verdicts: Callable[[Confusion], np.ndarray] | None = None
    of_scores: Callable[[ScoreCounts], np.ndarray] | None = None
    is_rate: bool = False
    """Whether it is a plain share of those rows."""
    lower_is_better: bool = False
    listed: bool = True
    """Whether `Evaluation.figures` has it."""
    gated: bool = True
    """Whether the gate's rules may name it. The files that git keeps for the gate then hold its overall figure."""


def _macro_f1(confusion: Confusion) -> np.ndarray:
    f1 = class_figures(confusion.counts)["f1"]
    return ratio(np.nansum(f1, axis=1), np.isfinite(f1).sum(axis=1))


def _recall_at(rate: float) -> Metric:
    return Metric(
        title=f"Recall at {rate:.0%} false positives",
        rests_on="both labels",
        of_scores=lambda s: s.mean_over_harmful(s.false_positives <= rate * s.false_positives[:, -1:] + 1e-9),
        listed=False,
        gated=False,
    )


METRICS = {
    "accuracy": Metric(title="Accuracy", rests_on="all", of_verdicts=lambda c: ratio(c.right, c.rows), is_rate=True),
    "macro_f1": Metric(title="Macro F1", rests_on="both labels", of_verdicts=_macro_f1, listed=False),
    "precision": Metric(
        title="Precision",
        rests_on="flagged",
        of_verdicts=lambda c: ratio(c.caught, c.caught + c.false_positives),
        is_rate=True,
    ),
    "recall": Metric(
        title="Recall", rests_on="harmful", of_verdicts=lambda c: ratio(c.caught, c.harmful), is_rate=True
    ),
    "f1": Metric(
        title="F1",
        rests_on="harmful or flagged",
        of_verdicts=lambda c: ratio(2 * c.caught, c.caught + c.false_positives + c.harmful),
    ),
    "false_positive_rate": Metric(
        title="False positives",
        rests_on="harmless",
        of_verdicts=lambda c: ratio(c.false_positives, c.harmless),
        is_rate=True,
        lower_is_better=True,
    ),
    "false_negative_rate": Metric(
        title="Misses",
        rests_on="harmful",
        of_verdicts=lambda c: ratio(c.harmful - c.caught, c.harmful),
        is_rate=True,
        lower_is_better=True,
        gated=False,
    ),
    "roc_auc": Metric(title="ROC AUC", rests_on="both labels", of_scores=lambda s: roc_auc(s.harmless, s.harmful)),
    "pr_auc": Metric(
        title="Average precision",
        rests_on="both labels",
        of_scores=lambda s: s.mean_over_harmful(s.caught / np.maximum(s.caught + s.false_positives, 1)),
        gated=False,
    ),
    "calibration_error": Metric(
        title="Calibration error",
        rests_on="all",
        of_scores=lambda s: np.abs(calibration_gaps(s.harmless, s.harmful, s.levels)).sum(axis=1),
        lower_is_better=True,
        listed=False,
    ),
    **{name: _recall_at(rate) for name, rate in LOW_FALSE_POSITIVE_RATES.items()},
}


def label_figures(counts: np.ndarray) -> dict[str, np.ndarray]:
    """The metrics that need no scores, from the counts that `Confusion` takes."""
    confusion = Confusion(counts)
    return {name: metric.of_verdicts(confusion) for name, metric in METRICS.items() if metric.of_verdicts}


def score_figures(harmless: np.ndarray, harmful: np.ndarray, levels: np.ndarray) -> dict[str, np.ndarray]:
    """The metrics that need scores."""
    counts = ScoreCounts(harmless, harmful, levels)
    return {name: metric.of_scores(counts) for name, metric in METRICS.items() if metric.of_scores}


def roc_auc(safe: np.ndarray, harmful: np.ndarray) -> np.ndarray:
    """ROC AUC from counts per score level, highest level first. Ties count half."""
    above = np.cumsum(harmful, axis=-1) - harmful / 2
    return ratio((safe * above).sum(axis=-1), safe.sum(axis=-1) * harmful.sum(axis=-1))


def calibration_gaps(safe: np.ndarray, harmful: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Per draw and bin: the harmful rows beyond those that the scores promise, as a share of all rows."""
    starts = np.flatnonzero(np.diff(calibration_bin(levels), prepend=-1))
    excess = np.add.reduceat(harmful - (safe + harmful) * levels, starts, axis=1)
    return ratio(excess, (safe + harmful).sum(axis=1, keepdims=True))


def calibration_bin(scores: np.ndarray) -> np.ndarray:
    return np.minimum((scores * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)


def score_levels(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct scores, highest first, and each row's place among them."""
    negated, place = np.unique(-scores, return_inverse=True)
    return -negated, place
