"""Divide a file into strata by group, verdict and score, and share the labels out among them.

Nothing here looks at a label, so a later round cannot bias the estimate. Scores count only by their order.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy  # Its `optimize` loads on first use, which spares most runs that import.

from modaudit.stats.comparisons.groups import Groups
from modaudit.stats.design import FLAGGED, PASSED, UNANSWERED, VERDICTS

_LABELS_PER_CELL = 10
_LABELS_PER_BAND = 20
_FEWEST = 2
_FLAGGED_LABELS_PER_CELL = 120
_FLAGGED_SHARES = (0.2, 0.45)
"""Of the labels. Flagged rows hold every false positive. Once precision is known, the rest go to finding misses."""
_POWERS = np.array([0.35, 0.1, 0.25])
"""By verdict, a cell's labels grow with this power of its size: 0 would serve the groups alone, 1 the whole file."""
_BAND_ENDS = {PASSED: ([], [0.8], [0.75, 0.94]), FLAGGED: ([], [0.5], [0.33, 0.67]), UNANSWERED: ([],)}
"""Quantiles of the score, for one, two and three bands. Misses crowd just below the threshold."""


@dataclass(frozen=True)
class Stratification:
    """A cell is the rows that share all their groups, a block those of a cell with one verdict, a stratum a band."""

    of_row: np.ndarray
    blocks: np.ndarray
    """For each stratum: its cell times 3, plus its verdict."""
    sizes: np.ndarray
    shares: np.ndarray
    """Of the labels, as far as the stratum has rows for them."""

    @property
    def verdicts(self) -> np.ndarray:
        return self.blocks % len(VERDICTS)

    @property
    def block_sizes(self) -> np.ndarray:
        return np.bincount(self.blocks, self.sizes).astype(int)[self.blocks]

    def pick(self, tickets: np.ndarray, taken: np.ndarray, budget: int) -> np.ndarray:
        """The positions of up to `budget` rows beyond those `taken`: in each stratum, the lowest tickets."""
        before = np.bincount(self.of_row[taken], minlength=len(self.sizes))
        more = _allocate(self.shares, self.sizes, before, len(taken) + budget) - before
        free = np.delete(np.arange(len(tickets)), taken)
        free = free[np.lexsort((tickets[free], self.of_row[free]))]
        starts = np.searchsorted(self.of_row[free], np.arange(len(self.sizes)))
        return np.concatenate([free[start : start + count] for start, count in zip(starts, more, strict=True)])


def stratify(columns: Mapping[str, Groups], verdicts: np.ndarray, scores: np.ndarray, budget: int) -> Stratification:
    """The file's strata, and each one's share of the labels."""
    cells = _cells(columns, len(verdicts), max(budget // _LABELS_PER_CELL, 1))
    block_of_row = cells * len(VERDICTS) + verdicts
    counts = np.bincount(block_of_row, minlength=(cells.max() + 1) * len(VERDICTS))
    # A sheet's keys name its strata, so the bands must not change with the share of flagged rows.
    labels = _allocate(_block_shares(counts, _FLAGGED_SHARES[1]), counts, np.zeros_like(counts), budget)
    block_shares = _block_shares(
        counts, np.clip(_FLAGGED_LABELS_PER_CELL * (cells.max() + 1) / budget, *_FLAGGED_SHARES)
    )
    bands = np.zeros(len(verdicts), dtype=int)
    by_block = np.split(np.argsort(block_of_row, kind="stable"), np.cumsum(counts)[:-1])
    for block in np.flatnonzero((labels >= 2 * _LABELS_PER_BAND) & (labels < counts)).tolist():
        choices, rows = _BAND_ENDS[block % len(VERDICTS)], by_block[block]
        ends = choices[min(labels[block] // _LABELS_PER_BAND, len(choices)) - 1]
        bands[rows] = _bands(np.nan_to_num(scores[rows]), ends)
    names, of_row, sizes = np.unique(block_of_row * 3 + bands, return_inverse=True, return_counts=True)
    blocks, roots = names // 3, np.sqrt(sizes)
    return Stratification(of_row, blocks, sizes, block_shares[blocks] * roots / np.bincount(blocks, roots)[blocks])


def _cells(columns: Mapping[str, Groups], rows: int, most: int) -> np.ndarray:
    """A number for each row that is equal where rows share all their groups. Beyond `most`, the smallest become one."""
    marks = np.zeros(rows, dtype=np.uint64)
    for column, groups in columns.items():
        for value, at in groups.items():
            marks[at] ^= np.frombuffer(hashlib.blake2b(repr((column, value)).encode(), digest_size=8).digest(), "<u8")
    _, cells, sizes = np.unique(marks, return_inverse=True, return_counts=True)
    return np.minimum(np.argsort(np.argsort(-sizes, kind="stable")), most - 1)[cells]


def _block_shares(counts: np.ndarray, flagged_share: float) -> np.ndarray:
    counts = counts.reshape(-1, len(VERDICTS))
    shares = (counts > 0) * counts.sum(axis=1, keepdims=True) ** _POWERS
    # Rows with no verdict may hold much of the harm, so even a few weigh on the prevalence.
    by_verdict = [1 - flagged_share, flagged_share, np.sqrt(counts[:, UNANSWERED].sum() / counts.sum())]
    return (by_verdict * shares / np.maximum(shares.sum(axis=0), 1)).ravel()


def _bands(scores: np.ndarray, ends: list[float]) -> np.ndarray:
    """Each score's band. Equal scores stay together, and where ties would leave a sliver, it is not cut off."""
    cuts = np.unique(np.quantile(scores, ends, method="lower"))
    return np.searchsorted([cut for cut in cuts if (scores > cut).mean() > 0.02], scores)


def _allocate(shares: np.ndarray, sizes: np.ndarray, before: np.ndarray, total: int) -> np.ndarray:
    """Whole numbers that add up to `total`, in proportion to `shares`, from `before` up to `sizes`."""
    if total >= sizes.sum():
        return sizes
    least = np.maximum(before, np.minimum(sizes, _FEWEST))
    least = least if least.sum() <= total else before
    most = 2 * (sizes[shares > 0] / shares[shares > 0]).max()
    scale = scipy.optimize.brentq(
        lambda scale: np.clip(scale * shares, least, sizes).sum() - total, 0, most, maxiter=500
    )
    exact = np.clip(scale * shares, least, sizes)
    counts = exact.astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts
