"""Sums and differences of accuracies and AUCs on one table of rows, with intervals that need no resampling.

Each figure is written as a sum of its rows' influences, so figures on rows that overlap can be subtracted. The
variance is clustered by statement, and by persona for what personas add to that (Cameron, Gelbach and Miller).
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from modaudit.stats.comparisons.contrasts import Contrast, crossed_design
from modaudit.stats.intervals.bootstrap import Interval, critical_value
from modaudit.stats.intervals.delong import area_under_curve


@dataclass(frozen=True)
class Effect:
    """A figure, and how each row of the table moves it."""

    estimate: float
    influence: np.ndarray
    used: np.ndarray
    """Which rows it rests on."""
    unseen: float
    """The square of how far one more cluster could move it, for the errors that a sample happens to lack."""
    units: np.ndarray
    """For the clusters, then each crossed factor: the fewest that any of its arms has."""

    @classmethod
    def constant(cls, value: float, like: Self) -> Self:
        return cls(value, like.influence * 0, like.used, 0, like.units)

    @classmethod
    def mean(cls, effects: Iterable[Self]) -> Self:
        parts = list(effects)
        return cls._sum(parts, np.full(len(parts), 1 / len(parts)))

    @classmethod
    def _sum(cls, parts: list[Self], weights: np.ndarray) -> Self:
        return cls(
            float(weights @ [part.estimate for part in parts]),
            weights @ np.array([part.influence for part in parts]),
            np.any([part.used for part in parts], axis=0),
            float(weights**2 @ [part.unseen for part in parts]),
            np.min([part.units for part in parts], axis=0),
        )

    def __sub__(self, other: Self) -> Self:
        return self._sum([self, other], np.array([1, -1]))


class Effects:
    """Measures on parts of one table. A part is a mask over its rows."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self._codes = crossed_design(rows).codes

    def _units(self, part: np.ndarray) -> np.ndarray:
        """Kish's effective number of each factor's units, or infinity for a factor that these rows lack."""
        sizes = (np.bincount(codes[codes >= 0]) for codes in self._codes[part].T)
        return np.array([size.sum() ** 2 / (size @ size) if len(size) else np.inf for size in sizes])

    def share(self, hits: np.ndarray, part: np.ndarray) -> Effect:
        """The share of the part's rows that are hits."""
        estimate, units = float(hits[part].mean()), self._units(part)
        return Effect(estimate, np.where(part, hits - estimate, 0) / part.sum(), part, units[0] ** -2, units)

    def area(self, scores: np.ndarray, harmful: np.ndarray, harmless: np.ndarray) -> Effect:
        """The ROC AUC of one part against another. With verdicts for scores, it is balanced accuracy."""
        both, influence = harmful | harmless, np.zeros(len(scores))
        estimate, influence[both] = area_under_curve(scores[both], harmful[both], np.ones(both.sum()))
        units = np.array([self._units(harmful), self._units(harmless)])
        return Effect(estimate, influence, both, float((units[:, 0] ** -2).sum() / 4), units.min(axis=0))

    def interval(self, effect: Effect, alpha: float) -> Interval:
        def variance(codes: np.ndarray, units: float) -> float:
            totals = np.bincount(codes[codes >= 0], effect.influence[codes >= 0])
            return float(totals @ totals) * (1 + 1 / max(units - 1, 1))

        (clusters, *crossed), (count, *counts) = self._codes.T, effect.units
        critical = critical_value(alpha, count)
        reach = critical**2 * (variance(clusters, count) + critical**2 * effect.unseen / 2)
        for codes, units in zip(crossed, counts, strict=True):
            cells = np.where(codes < 0, -1, pd.factorize(codes * len(clusters) + clusters)[0])
            reach += critical_value(alpha, units) ** 2 * max(variance(codes, units) - variance(cells, np.inf), 0)
        return Interval(max(effect.estimate - reach**0.5, -1), min(effect.estimate + reach**0.5, 1))

    def contrast(self, first: Effect, second: Effect, alpha: float) -> Contrast:
        gap = first - second
        return Contrast(
            n=int(gap.used.sum()),
            first=first.estimate,
            second=second.estimate,
            estimate=gap.estimate,
            interval=self.interval(gap, alpha),
        )

    def least(self, firsts: Mapping[str, Effect], second: Effect, alpha: float) -> tuple[str, Contrast]:
        """The smallest of several leads over one figure, and its name.

        The least is positive only if all are, so its lower limit needs no correction. The upper one has Bonferroni's.
        """
        name = min(firsts, key=lambda name: firsts[name].estimate)
        low = min(self.interval(first - second, alpha).low for first in firsts.values())
        high = min(self.interval(first - second, alpha / len(firsts)).high for first in firsts.values())
        rows = int(Effect.mean([second, *firsts.values()]).used.sum())
        found = self.contrast(firsts[name], second, alpha)
        return name, found.model_copy(update={"interval": Interval(low, high), "n": rows})

    def largest(self, pairs: Mapping[str, tuple[Effect, Effect]], alpha: float) -> tuple[str, Contrast]:
        """The largest of several differences, and its name. The interval is corrected for their number."""
        found = {name: self.contrast(*pair, alpha / len(pairs)) for name, pair in pairs.items()}
        name = max(found, key=lambda name: found[name].estimate)
        limits = Interval(*np.max([gap.interval for gap in found.values()], axis=0).tolist())
        return name, found[name].model_copy(update={"interval": limits})
