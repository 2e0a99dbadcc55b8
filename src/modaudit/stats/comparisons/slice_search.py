"""Search conditions and their pairs for slices with many errors. What it finds is still to be confirmed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from modaudit.stats.design import Design

_MOST_SLICES = 8
_SHORTLIST = 40
_PRIORS = np.array([0.5, 0.15, 0.25, 0.1])
"""Of a failure being one plain condition, one word, two plain conditions, or one of each."""
_LEAST_ODDS, _AMPLE_ODDS = 0.1, 20
_LEAST_Z = 2.0
_LARGEST_SHARE = 0.9
_SAME_ROWS = 0.9
"""Two slices are one if they share this much of their rows together."""
_LEAST_CORRELATION = 0.02
"""Assumed within clusters, so that no cluster counts for more than 50 rows."""


@dataclass(frozen=True)
class CandidateSlice:
    """One or two conditions whose rows had many errors in the search half."""

    conditions: tuple[int, ...]
    odds: float
    """Its likelihood ratio times its prior, up to a cap. One of thousands of pairs needs more errors than a trait."""
    same_rows: list[tuple[int, ...]]
    """Other conditions that pick nearly the same rows."""


def rows_with(holds: sparse.csc_array, conditions: tuple[int, ...]) -> np.ndarray:
    """Which rows meet all of these conditions. `holds` has a row per row and a column per condition."""
    met = np.zeros(holds.shape[0], dtype=np.int8)
    for condition in conditions:
        met[holds.indices[holds.indptr[condition] : holds.indptr[condition + 1]]] += 1
    return met == len(conditions)


def split_further(strata: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The strata, each divided into its rows `inside` and its others."""
    return pd.factorize(strata * 2 + inside)[0]


class SliceSearch:
    """A greedy search on rows of one label: each step takes the slice that best explains the errors left.

    So a failure is found once, and not again in every slice that shares rows with it.
    """

    def __init__(self, holds: sparse.csc_array, wrong: np.ndarray, design: Design, *, plain: int) -> None:
        """The first `plain` conditions are columns and traits. The others are words, and no pair has two words."""
        self._holds, self._wrong = holds, wrong.astype(float)
        self._clusters = pd.factorize(design.clusters)[0]
        self._weights = _information(self._wrong, self._clusters, design)
        self._by_row, self._plain = holds.tocsr().astype(np.float64), holds[:, :plain].T

    def leads(self, min_rows: int) -> list[CandidateSlice]:
        """The candidate slices, likeliest first.

        Single plain conditions also get a search of their own, so that no word hides one.
        """
        candidates = self._candidates(min_rows)
        totals = self._totals(candidates, self._weights), self._totals(candidates, self._weights * self._wrong)
        first, second = candidates.T
        family = (second >= self._plain.shape[0]) + 2 * (first != second)
        log_priors = np.log(_PRIORS[family] / np.bincount(family)[family])
        found: dict[tuple[int, ...], float] = {}
        for among in (family >= 0, family == 0):
            for conditions, log_odds in self._steps(candidates[among], log_priors[among], *(t[among] for t in totals)):
                found.setdefault(conditions, log_odds)
        return [
            CandidateSlice(
                conditions, float(np.exp(min(found[conditions], np.log(_AMPLE_ODDS)))), self._same_rows(conditions)
            )
            for conditions in sorted(found, key=lambda conditions: -found[conditions])
        ]

    def _candidates(self, min_rows: int) -> np.ndarray:
        """Pairs of conditions. A single one is paired with itself."""
        least, most = max(min_rows, 1), _LARGEST_SHARE * len(self._wrong)
        alone, counts = np.asarray(self._holds.sum(axis=0)), self._pair_totals(np.ones(len(self._wrong)))
        singles = np.flatnonzero((alone >= least) & (alone <= most))
        pairs = np.argwhere(np.triu(counts >= least, 1))
        narrower = counts[*pairs.T] < _SAME_ROWS * alone[pairs].min(axis=1)
        return np.vstack([np.column_stack([singles, singles]), pairs[narrower]])

    def _steps(
        self, candidates: np.ndarray, log_priors: np.ndarray, sizes: np.ndarray, errors: np.ndarray
    ) -> Iterator[tuple[tuple[int, ...], float]]:
        weights, strata = self._weights, np.zeros(len(self._wrong), dtype=int)
        all_errors = weights @ self._wrong
        for _ in range(_MOST_SLICES):
            expected = self._totals(candidates, weights * self._stratum_means(self._wrong, strata, weights))
            log_odds = log_priors + _log_likelihood_ratio(errors, expected, sizes)
            log_odds += _log_likelihood_ratio(all_errors - errors, all_errors - expected, weights.sum() - sizes)
            likely = np.flatnonzero((errors > expected) & (log_odds >= np.log(_LEAST_ODDS)))
            for place in likely[np.argsort(-log_odds[likely].round(6), kind="stable")[:_SHORTLIST]]:
                if self._stands_out(conditions := tuple(np.unique(candidates[place]).tolist()), strata):
                    break
            else:
                return
            yield conditions, float(log_odds[place])
            strata = split_further(strata, rows_with(self._holds, conditions))

    def _totals(self, candidates: np.ndarray, values: np.ndarray) -> np.ndarray:
        totals, is_pair = (values @ self._by_row)[candidates[:, 0]], candidates[:, 0] != candidates[:, 1]
        if is_pair.any():
            totals[is_pair] = self._pair_totals(values)[*candidates[is_pair].T]
        return totals

    def _pair_totals(self, values: np.ndarray) -> np.ndarray:
        left = self._plain
        return (
            sparse.csr_array((values[left.indices], left.indices, left.indptr), left.shape) @ self._by_row
        ).toarray()

    @staticmethod
    def _stratum_means(values: np.ndarray, strata: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.bincount(strata, weights * values)[strata] / np.bincount(strata, weights)[strata]

    def _stands_out(self, conditions: tuple[int, ...], strata: np.ndarray) -> bool:
        """Whether a slice is worse than all other rows, and a pair than the other rows of each of its conditions."""
        inside = rows_with(self._holds, conditions)
        parents = [(), *((condition,) for condition in conditions if len(conditions) > 1)]
        return all(self._z(inside, strata, rows_with(self._holds, parent)) >= _LEAST_Z for parent in parents)

    def _z(self, inside: np.ndarray, strata: np.ndarray, among: np.ndarray) -> float:
        """A score test within strata, whose variance comes from the clusters."""
        strata, weights = strata[among], self._weights[among]
        member, wrong = (v - self._stratum_means(v, strata, weights) for v in (inside[among], self._wrong[among]))
        parts = np.bincount(self._clusters[among], weights * member * wrong)
        spread = np.sqrt(parts @ parts)
        return float(parts.sum() / spread) if spread > 1e-9 else 0.0

    def _same_rows(self, conditions: tuple[int, ...]) -> list[tuple[int, ...]]:
        inside = rows_with(self._holds, conditions)
        shared, found = inside @ self._by_row, []
        for kept in [(), *((condition,) for condition in conditions if len(conditions) > 1)]:
            together = rows_with(self._holds, kept) @ self._by_row + inside.sum() - shared
            found += [(*kept, int(c)) for c in np.flatnonzero(shared >= _SAME_ROWS * together) if c not in conditions]
        return found


def _information(wrong: np.ndarray, clusters: np.ndarray, design: Design) -> np.ndarray:
    """How much each row tells, as a share of an independent row of equal weight."""
    sizes, off = np.bincount(clusters), wrong - wrong.mean()
    pairs = (sizes * (sizes - 1.0)).sum() * off.var()
    correlation = ((np.bincount(clusters, off) ** 2).sum() - off @ off) / pairs if pairs else 0
    each = design.each * design.effective_rows / design.each.sum()
    return each / (1 + (sizes[clusters] - 1) * np.clip(correlation, _LEAST_CORRELATION, 1))


def _log_likelihood_ratio(observed: np.ndarray, expected: np.ndarray, size: np.ndarray) -> np.ndarray:
    def part(seen: np.ndarray, due: np.ndarray) -> np.ndarray:
        return special.rel_entr(np.maximum(seen, 0), np.maximum(due, 1e-6))

    return part(observed, expected) + part(size - observed, size - expected)
