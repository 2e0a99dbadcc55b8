"""Whether two moderators differ on the same rows."""

from typing import Any

import numpy as np
from scipy import special

from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, difference_interval, interval_on, variance
from modaudit.stats.judged import Judged, positions
from modaudit.stats.results import PairedTest

_SIGN_FLIPS = 9999
_MOST_SIZES = 200


def paired_rates(a: np.ndarray, b: np.ndarray, design: Design, bootstrap: Bootstrap) -> dict[str, Any]:
    """The difference between two yes-or-no results on the same rows, with its interval."""
    counts = bootstrap.count(design, a + 2 * b, 4)
    total = np.where(counts.sum(axis=1) > 0, counts.sum(axis=1), np.nan)
    first, second = (counts[:, 1] + counts[:, 3]) / total, (counts[:, 2] + counts[:, 3]) / total
    of_first, of_second = (interval_on(design, rate, bootstrap.alpha) for rate in (first, second))
    assert of_first and of_second
    return {
        "n": len(a),
        "difference": first[0] - second[0],
        "interval": difference_interval(first, of_first, second, of_second),
    }


def sign_flip_p_value(differences: np.ndarray, clusters: np.ndarray, seed: int, heaviest: float = 0) -> float:
    """The two-sided p-value of a permutation test by cluster. On independent rows it is McNemar's exact test.

    With weights it allows, as the intervals do, for one more row as heavy as the `heaviest`.
    """
    totals = np.bincount(clusters, differences)
    sizes, counts = np.unique(np.abs(totals), return_counts=True)
    # Weights can give each cluster a size of its own. The sum of the many small ones is then as good as normal.
    spread = np.sqrt(sizes[:-_MOST_SIZES] ** 2 @ counts[:-_MOST_SIZES] + heaviest**2)
    sizes, counts, rng = sizes[-_MOST_SIZES:], counts[-_MOST_SIZES:], np.random.default_rng(seed)
    plus = rng.binomial(counts, 0.5, (_SIGN_FLIPS, len(counts)))
    flipped = (2 * plus - counts) @ sizes + rng.normal(0, spread, _SIGN_FLIPS)
    as_large = np.abs(flipped) >= abs(totals.sum()) * (1 - 1e-12)
    return float((as_large.sum() + 1) / (_SIGN_FLIPS + 1))


def compare_accuracy(a: Judged, b: Judged, bootstrap: Bootstrap) -> PairedTest | None:
    """Accuracy of `a` minus that of `b`. None unless they share rows and were judged on the same classes."""
    position = positions(a.rows["id"], b.rows["id"])
    shared = position >= 0
    if a.classes != b.classes or not shared.any():
        return None
    first, second, design = a.correct[shared], b.correct[position[shared]], a.design[shared]
    differences = (first.astype(int) - second) * design.each
    p_value = sign_flip_p_value(
        differences, design.clusters, bootstrap.seed, 0 if design.weights is None else design.weights.max()
    )
    p_value = max(p_value, crossed_p_value(first.astype(float) - second, design, bootstrap))
    return PairedTest(**paired_rates(first, second, design, bootstrap), p_value=p_value)


def crossed_p_value(differences: np.ndarray, design: Design, bootstrap: Bootstrap) -> float:
    """The two-sided bootstrap p-value for a mean of zero, or 0 where no column is crossed."""
    if not any(len(np.unique(column[column >= 0])) > 1 for column in design.codes.T[1:]):
        return 0.0
    mean, clusters = bootstrap.mean(design, differences), design.effective_clusters
    if not (spread := variance(mean, clusters)):
        return float(mean[0] == 0)
    return float(2 * special.stdtr(max(clusters - 1, 1), -abs(mean[0]) / np.sqrt(spread)))
