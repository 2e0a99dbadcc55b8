"""What was sampled, and how much each row counts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from modaudit.metrics.strata import Strata
from modaudit.sets.repeats import resampled_clusters
from modaudit.sets.textset import REPEAT, WEIGHT


@dataclass(frozen=True)
class Units:
    codes: np.ndarray
    """A column of cluster codes, then one per crossed column, with -1 for none."""
    weights: np.ndarray | None = None
    """None where rows count alike. The least weight of a set is 1."""
    heaviest: float = 0
    """The largest weight among the rows that these were picked from by their label."""
    strata: Strata | None = None
    """Where the rows were drawn from a larger file to be labelled."""
    repeats: np.ndarray | None = None
    """A code that repeated texts share, where there are any."""

    @classmethod
    def of(cls, rows: pd.DataFrame, *crossed: str) -> Self:
        codes = np.column_stack([resampled_clusters(rows), *(pd.factorize(rows[column])[0] for column in crossed)])
        repeats = rows[REPEAT].fillna(-1).to_numpy(int) if REPEAT in rows else None
        if WEIGHT not in rows or rows[WEIGHT].nunique() < 2:
            return cls(codes, repeats=repeats)
        return cls(codes, (rows[WEIGHT] / rows[WEIGHT].min()).to_numpy(float), repeats=repeats)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, which: np.ndarray) -> Self:
        weights, repeats = (None if column is None else column[which] for column in (self.weights, self.repeats))
        picked = type(self)(self.codes[which], weights, repeats=repeats)
        if self.strata is None:
            return picked
        # Any part of a drawn sample may lack a heavy row by chance, unless it is known where its rows lie.
        strata = self.strata[which]
        return replace(picked, strata=strata, heaviest=min(self.heaviest, strata.heaviest))

    def of_label(self, which: np.ndarray) -> Self:
        """Like indexing. But a heavy row could have had this label, even if none in the sample does."""
        unseen = self.heaviest if self.strata else 0
        return replace(self[which], heaviest=0 if self.weights is None else self.weights.max(initial=unseen))

    @property
    def clusters(self) -> np.ndarray:
        return self.codes[:, 0]

    @property
    def each(self) -> np.ndarray:
        """How much each row counts."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))

    @property
    def effective_rows(self) -> float:
        """Kish's count: as many rows of equal weight would tell as much."""
        if self.weights is None or not len(self):
            return len(self)
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())

    @cached_property
    def copies(self) -> float:
        """How many rows have the text of the average row. It is the design effect of repeats on a rate."""
        if self.repeats is None or not len(self):
            return 1
        sizes = np.bincount(self.repeats[self.repeats >= 0])
        return float(sizes @ sizes + len(self) - sizes.sum()) / len(self)

    @cached_property
    def sway(self) -> float:
        """The share that one more row of the largest weight would have. 0 without weights."""
        if self.weights is None or not len(self):
            return 0
        heaviest = max(self.weights.max(), self.heaviest)
        return float(heaviest / (self.weights.sum() + heaviest))

    @cached_property
    def effective_clusters(self) -> float:
        """Kish's count of clusters, for the kind of unit that has the fewest."""
        each, counts = self.each, []
        for position, column in enumerate(self.codes.T):
            sizes = np.bincount(pd.factorize(column[column >= 0])[0], each[column >= 0])
            if position == 0 or len(sizes) > 1:
                counts.append(each.sum() ** 2 / max((sizes**2).sum() + (each[column < 0] ** 2).sum(), 1))
        if self.weights is not None and len(self):
            # Errors may all lie in the heavy rows, as in a sample that was drawn by a moderator's flags.
            counts.append(max(each.sum() / max(each.max(), self.heaviest), 1))
        return float(min(counts))
