"""Labelled rows that were drawn from a file by stratum, and what is known of the rows that were not."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

PASSED, FLAGGED, UNANSWERED = VERDICTS = range(3)


@dataclass(frozen=True, kw_only=True)
class Design:
    """Each array has an entry per stratum."""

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
    """Some of the labelled rows."""

    design: Design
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
        count = len(self.design.sizes)
        inside = np.bincount(self.of_row, minlength=count)
        whole = (inside > 0) & (inside == np.bincount(self.of_all, minlength=count))
        left = np.array(list(self.group_sizes.get(signature(self.positions), ()))) - self.design.sizes[whole].sum()
        return float(left.max().round()) if len(left) and left.min() > -0.5 else np.inf

    @property
    def heaviest(self) -> float:
        """The most that one unseen row of their group could stand for, where the lightest labelled row is 1."""
        weights = self.design.weights
        unseen = max(weights[self.of_row].max(initial=0), min(weights.max(), self.strays))
        return float(unseen / weights[self.of_all].min())


def signature(positions: np.ndarray) -> bytes:
    return np.sort(positions).astype(np.int64).tobytes()
