"""How well moderators separate harmful from harmless rows, and paired intervals that need no resampling.

Each figure is written as a sum of its rows' influences, as in DeLong's test. The difference between two moderators
then has the differences of their influences, and its variance comes from their totals by cluster (Obuchowski's
extension). That is quick enough for every pair on every slice.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Interval, critical_value, interval_on
from modaudit.stats.intervals.stratified import area_interval
from modaudit.stats.judged import Judged

Separation = Literal["roc_auc", "balanced_accuracy", "class_accuracy"]
"""The last is balanced accuracy in which a flag catches a harmful row only if it names its class."""
PairedFigure = Literal["roc_auc", "balanced_accuracy", "class_accuracy", "recall", "false_positive_rate"]
_REACH_OF_ONE = {
    "recall": 1,
    "false_positive_rate": 1,
    "balanced_accuracy": 0.5,
    "class_accuracy": 0.5,
    "roc_auc": 0.25,
}
"""How far a cluster that is judged differently moves a figure, as a multiple of its share of its label."""


class Linearized(NamedTuple):
    """A figure, and each row's influence on it."""

    estimate: float
    influence: np.ndarray
    """How far each row moves the estimate. The influences add up to zero."""


def has_scores(judged: Judged) -> bool:
    """Whether most verdicts have a score. Scores of only two values are labels."""
    scores = judged.score[np.isfinite(judged.score)]
    return bool(2 * len(scores) > judged.answered.sum() and ((scores > scores.min()) & (scores < scores.max())).any())


def standing_scores(judged: Judged) -> np.ndarray:
    """The scores, with infinity of the verdict's sign where a row has none, so that no threshold moves it."""
    return np.where(np.isfinite(judged.score), judged.score, np.where(judged.flagged, np.inf, -np.inf))


def figure_values(judged: Judged, figure: PairedFigure) -> np.ndarray:
    """The scores or flags that a figure is computed from."""
    if figure == "class_accuracy":
        return judged.flagged & (judged.correct | ~judged.harmful)
    return standing_scores(judged) if figure == "roc_auc" else judged.flagged


def _label_shares(harmful: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights / np.where(harmful, weights @ harmful, weights @ ~harmful)


def area_under_curve(scores: np.ndarray, harmful: np.ndarray, weights: np.ndarray) -> Linearized:
    """The chance that a harmful row scores above a harmless one. Ties count half."""
    levels, level = np.unique(scores, return_inverse=True)
    share = _label_shares(harmful, weights)
    of_harmful, of_harmless = (np.bincount(level, share * side, len(levels)) for side in (harmful, ~harmful))
    harmless_below = np.cumsum(of_harmless) - of_harmless / 2
    harmful_above = 1 - np.cumsum(of_harmful) + of_harmful / 2
    estimate = float(of_harmful @ harmless_below)
    return Linearized(estimate, share * (np.where(harmful, harmless_below[level], harmful_above[level]) - estimate))


def _gamma_interval(area: float, spread: float, clusters: float, alpha: float) -> Interval:
    """Gamma limits (Fay and Feuer), which allow for one more heavy row or cluster, ranked half-way to the worst."""

    def upper(share: float) -> float:
        unseen = (1 - share) / 2 / (clusters + 1)
        mean, variance = share + unseen, spread**2 + unseen**2
        if share >= 1 or variance <= 0:
            return 1.0
        return min(float(special.gammaincinv(mean**2 / variance, 1 - alpha / 2) * variance / mean), 1.0)

    return Interval(1 - upper(1 - area), upper(area))


class Sample:
    """DeLong's intervals for one figure on some rows, which must have the labels that it needs."""

    def __init__(self, figure: PairedFigure, harmful: np.ndarray, design: Design) -> None:
        self._figure, self._harmful, self._design = figure, harmful, design
        self._counted = {"recall": harmful, "false_positive_rate": ~harmful}.get(figure)
        sides = (harmful, ~harmful) if self._counted is None else (self._counted,)
        self._sides = [design.of_label(side) for side in sides]
        self._clusters = min(replace(side, codes=side.codes[:, :1]).effective_clusters for side in self._sides)

    def measure(self, values: np.ndarray) -> Linearized:
        """The figure and its influences, from scores for ROC AUC and from flags for the others."""
        if self._counted is None:
            return area_under_curve(values, self._harmful, self._design.each)
        share = self._design.each * self._counted / (self._design.each @ self._counted)
        return Linearized(estimate := float(share @ values), share * (values - estimate))

    def _variances(self, influence: np.ndarray) -> list[float]:
        """The variance that each factor adds: the clusters, then each crossed column."""
        totals = (np.bincount(codes[codes >= 0], influence[codes >= 0]) for codes in self._design.codes.T)
        return [float(total @ total) for total in totals]

    def interval(self, figure: Linearized, alpha: float) -> Interval:
        """The interval of one moderator's figure. Two draws with its variance stand in for a bootstrap's."""
        if self._design.strata and self._counted is None:
            outranked = figure.estimate + figure.influence / _label_shares(self._harmful, self._design.each)
            return area_interval(self._design.strata, self._harmful, outranked.clip(0, 1), alpha)
        spread = np.sqrt(sum(self._variances(figure.influence)))
        scarcer = min(self._sides, key=lambda side: side.effective_clusters)
        if self._design.is_uneven and self._counted is None:
            return _gamma_interval(figure.estimate, spread, scarcer.effective_clusters, alpha)
        limits = interval_on(scarcer, figure.estimate + spread * np.array([0, -1, 1]), alpha, plain_rate=False)
        assert limits
        return limits

    def difference(self, first: Linearized, second: Linearized, alpha: float) -> Interval:
        """The interval of the first figure minus the second.

        Like McNemar's test it takes the variance about the value that is tested, so a few clusters that all agree prove
        nothing. It also allows for differences so rare that the sample holds none, as Wilson's interval does.
        """
        z = float(special.ndtri(1 - alpha / 2))
        if z**2 >= self._clusters:
            return Interval(-1.0, 1.0)
        of_clusters, *of_crossed = self._variances(first.influence - second.influence)
        unseen = (z * _REACH_OF_ONE[self._figure] / self._clusters) ** 2 / 2
        reach = z**2 * (of_clusters + unseen) / (1 - z**2 / self._clusters)
        for codes, variance in zip(self._design.codes.T[1:], of_crossed, strict=True):
            if (count := len(np.unique(codes[codes >= 0]))) > 1:
                reach += critical_value(alpha, count) ** 2 * variance * count / (count - 1)
        gap, half = first.estimate - second.estimate, float(np.sqrt(reach))
        return Interval(max(gap - half, -1.0), min(gap + half, 1.0))
