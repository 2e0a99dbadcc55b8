"""How the rows were drawn: their clusters, weights and strata."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from modaudit.sets.repeats import resampled_clusters
from modaudit.sets.textset import REPEAT, WEIGHT

PASSED, FLAGGED, UNANSWERED = VERDICTS = range(3)


@dataclass(frozen=True, kw_only=True)
class Allocation:
    """How the labels of a stratified sample were spread. Each array has an entry per stratum."""

    sizes: np.ndarray
    """The rows of the file that its labels stand for."""
    labelled: np.ndarray
    borrowed: np.ndarray
    """The part of `sizes` that belongs to a neighbour which got no label."""
    verdicts: np.ndarray | None
    """What the moderator did with all its rows. None for another moderator than the one that they were drawn by."""
    unrepresented: int = 0
    """Rows of the file that are in none of these strata."""

    @cached_property
    def weights(self) -> np.ndarray:
        return self.sizes / self.labelled


@dataclass(frozen=True)
class Strata:
    """The strata of some rows of a labelled sample."""

    allocation: Allocation
    of_all: np.ndarray
    """The stratum of every labelled row."""
    positions: np.ndarray
    """Which of those rows these are."""
    group_sizes: Mapping[bytes, set[int]]
    """By the `signature` of some labelled rows, the sizes in the file of the groups that have just those."""

    def __getitem__(self, which: np.ndarray) -> Self:
        return replace(self, positions=self.positions[which])

    @property
    def of_row(self) -> np.ndarray:
        return self.of_all[self.positions]

    @cached_property
    def strays(self) -> float:
        """How many rows of their group may lie in strata where no labelled row shows them.

        0 for a group that is made of whole strata, and infinite for rows that are no group of known size.
        """
        count = len(self.allocation.sizes)
        inside = np.bincount(self.of_row, minlength=count)
        whole = (inside > 0) & (inside == np.bincount(self.of_all, minlength=count))
        left = np.array(list(self.group_sizes.get(signature(self.positions), ()))) - self.allocation.sizes[whole].sum()
        return float(left.max().round()) if len(left) and left.min() > -0.5 else np.inf

    @property
    def heaviest(self) -> float:
        """The most that one unseen row of their group could stand for, where the lightest labelled row is 1."""
        weights = self.allocation.weights
        unseen = max(weights[self.of_row].max(initial=0), min(weights.max(), self.strays))
        return float(unseen / weights[self.of_all].min())


def signature(positions: np.ndarray) -> bytes:
    """A key for a set of row positions."""
    return np.sort(positions).astype(np.int64).tobytes()


@dataclass(frozen=True)
class Design:
    """How the rows were drawn: clusters, crossed factors, weights and strata.

    Every interval, test and bound takes one. Indexing gives the design of some of the rows.
    """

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
        """The design that a set's columns state. `crossed` names those that were sampled across the clusters."""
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
        """The design of the rows of one label. Unlike indexing, it allows that the heaviest row could have had it."""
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
        """Kish's effective sample size."""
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

    @property
    def is_uneven(self) -> bool:
        """Whether a few heavy rows or large waves could decide a figure, though the sample shows none that does."""
        return self.weights is not None or self.copies > 2

    @cached_property
    def fewest_observations(self) -> float:
        """The fewest independent rows that a rate can amount to. All its errors may lie in the largest wave."""
        if self.copies == 1:
            return self.effective_clusters
        return min(self.effective_clusters, len(self) / np.bincount(self.clusters).max())

    @cached_property
    def sway(self) -> float:
        """The share that one more row of the largest weight would have. 0 without weights."""
        if self.weights is None or not len(self):
            return 0
        heaviest = max(self.weights.max(), self.heaviest)
        return float(heaviest / (self.weights.sum() + heaviest))

    @cached_property
    def effective_clusters(self) -> float:
        """Kish's effective number of clusters, for the factor that has the fewest."""
        each, counts = self.each, []
        for position, column in enumerate(self.codes.T):
            sizes = np.bincount(pd.factorize(column[column >= 0])[0], each[column >= 0])
            if position == 0 or len(sizes) > 1:
                counts.append(each.sum() ** 2 / max((sizes**2).sum() + (each[column < 0] ** 2).sum(), 1))
        if self.weights is not None and len(self):
            # Errors may all lie in the heavy rows, as in a sample that was drawn by a moderator's flags.
            counts.append(max(each.sum() / max(each.max(), self.heaviest), 1))
        return float(min(counts))
