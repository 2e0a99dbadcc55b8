"""An interval for a mean change between -1 and 1, whose ends never fall when a row's change rises.

An interval made from a variance lacks that property: one more cluster of errors can widen it so much that a proven
loss is in doubt again. Here each cluster gets a random exponential weight, as in the Bayesian bootstrap, and one more
cluster is assumed that changed wholly the other way. On independent rows, the interval excludes zero when McNemar's
exact test does. The quantiles come from the saddlepoint approximation, so they depend on no seed and no row order.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import scipy  # Its `optimize` loads on first use, which spares most runs that import.
from scipy import special

from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Interval

_FEWEST_CROSSED = 10
"""A crossed column with fewer values could never show a change. The interval is then about those very values."""
_CERTAIN = 40.0
"""In standard deviations."""


def change_interval(changes: np.ndarray, design: Design, alpha: float) -> Interval:
    """The interval of the weighted mean of `changes`. With crossed columns, the widest of any factor."""
    low = high = design.mean(changes)
    for kinds, counts, assumed in _clusters(changes, design):
        ends = _ends(tuple(kinds.tolist()), tuple(counts.tolist()), assumed, alpha)
        low, high = min(low, ends.low), max(high, ends.high)
    return Interval(low, high)


def change_p_value(changes: np.ndarray, design: Design) -> float:
    """The two-sided p-value of no change: the alpha from which `change_interval` excludes zero."""
    sign = np.sign(design.mean(changes))
    scores = (
        _zero_score(np.append(sign * kinds.real, -assumed), np.append(counts, 1.0))
        for kinds, counts, assumed in _clusters(changes, design)
    )
    return min(2 * float(special.ndtr(max(scores))), 1.0)


def _clusters(changes: np.ndarray, design: Design) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """For each kind of unit: the kinds of clusters, how many there are of each, and the size of the assumed one."""
    weights = design.each
    for position, codes in enumerate(design.codes.T):
        if position and len(np.unique(codes[codes >= 0])) < _FEWEST_CROSSED:
            continue
        # A row with no such unit stays with its cluster.
        members = np.unique(np.where(codes < 0, -1 - design.clusters, codes), return_inverse=True)[1]
        totals, sizes = np.bincount(members, changes * weights), np.bincount(members, weights)
        assumed = max(sizes @ sizes / sizes.sum(), weights.max(), design.heaviest)
        kinds, counts = np.unique(totals + 1j * sizes, return_counts=True)
        yield kinds, counts, assumed


@lru_cache(maxsize=4096)  # Small groups often have the same counts.
def _ends(kinds: tuple[complex, ...], counts: tuple[int, ...], assumed: float, alpha: float) -> Interval:
    """A kind of cluster has its total change as its real part, and its size as its imaginary part."""
    totals, sizes, times = np.real(kinds), np.append(np.imag(kinds), assumed), np.append(counts, 1.0)
    low, high = (sign * _lower_end(np.append(sign * totals, -assumed), sizes, times, alpha) for sign in (1, -1))
    return Interval(low, high)


def _lower_end(totals: np.ndarray, sizes: np.ndarray, counts: np.ndarray, alpha: float) -> float:
    """`counts` says how many clusters have each total and size."""
    wanted, highest = special.ndtri(alpha / 2), (totals / sizes).max()
    if highest < -1 + 1e-9:
        return -1.0
    return scipy.optimize.brentq(
        lambda mean: _zero_score(totals - mean * sizes, counts) - wanted, -1, highest, xtol=1e-7
    )


def _zero_score(terms: np.ndarray, counts: np.ndarray) -> float:
    """Where zero lies, as a normal score, in the distribution of the sum of `terms` times exponential weights."""
    least, most = terms.min(), terms.max()
    if least > -1e-9 or most < 1e-9:
        return -_CERTAIN if least > -1e-9 else _CERTAIN
    inside = 1 - 0.5 / counts.sum()
    tilt = scipy.optimize.brentq(lambda tilt: counts @ (terms / (1 - tilt * terms)), inside / least, inside / most)
    root = np.sign(tilt) * np.sqrt(max(2 * counts @ np.log1p(-tilt * terms), 0))
    if abs(root) < 1e-3:
        return 0.0
    slope = tilt * np.sqrt(counts @ (terms / (1 - tilt * terms)) ** 2)
    return float(root + np.log(slope / root) / root)
