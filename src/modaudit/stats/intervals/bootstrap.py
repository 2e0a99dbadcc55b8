"""Resample clusters, and turn the draws into intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from modaudit.stats.design import Design

_CELLS_AT_ONCE = 4_000_000
_CELLS_IN_CACHE = 100_000
_MOST_CLUSTERS = 4000


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > 1e-9 or self.high < -1e-9


@dataclass(frozen=True, kw_only=True)
class Bootstrap:
    """A seeded cluster bootstrap, and the confidence level of the intervals made from it."""

    draws: int = 1000
    confidence: float = 0.95
    seed: int = 0

    @property
    def alpha(self) -> float:
        return 1 - self.confidence

    def resample(self, design: Design, per_row: sparse.csr_array) -> np.ndarray:
        """Column totals of `per_row`: first as observed, then once per draw.

        Each column of `design` is resampled on its own, and a row counts by the product of the times
        that its units were drawn (Owen's pigeonhole bootstrap).
        """
        rng = np.random.default_rng(self.seed)
        if design.weights is not None:
            per_row = sparse.diags_array(design.weights, format="csr") @ per_row
        observed = np.asarray(per_row.sum(axis=0), dtype=float)
        factors = [column for column in _renumbered(design.codes) if column.max(initial=0) > 0]
        if not factors:
            return np.tile(observed, (self.draws + 1, 1))
        rows = len(design)
        if len(factors) == 1 and factors[0].max() + 1 == rows and _one_count_each(per_row):
            # Rows are their own clusters, so drawing them is drawing from the columns' shares.
            return np.vstack([observed, rng.multinomial(rows, observed / rows, self.draws)])
        if len(factors) == 1 and factors[0].min() == 0:
            clusters, size = factors[0], factors[0].max() + 1
            if size > _MOST_CLUSTERS:
                # The method of random groups: sums of clusters vary as the clusters do, at a fixed cost per draw.
                clusters = (rng.permutation(size) % _MOST_CLUSTERS)[clusters]
            members = sparse.csr_array((np.ones(rows), (clusters, np.arange(rows))))
            totals = (members @ per_row).T
            return np.vstack([observed, *((totals @ times.T).T for times in self._in_steps(totals.shape[1], rng))])
        step = max(1, _CELLS_AT_ONCE // per_row.shape[0])
        drawn = [observed]
        for done in range(0, self.draws, step):
            times = (_times_drawn(f.max() + 1, min(step, self.draws - done), rng)[:, f] for f in factors)
            drawn.append(
                np.prod([np.where(f < 0, 1, t) for f, t in zip(factors, times, strict=True)], axis=0) @ per_row
            )
        return np.vstack(drawn)

    def _in_steps(self, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """A few draws at a time, so that their counts stay in the processor's cache."""
        step = max(1, _CELLS_IN_CACHE // size)
        return (_times_drawn(size, min(step, self.draws - done), rng) for done in range(0, self.draws, step))

    def count(self, design: Design, cells: np.ndarray, size: int) -> np.ndarray:
        """How many rows, by weight, fall in each of `size` cells: first as observed, then once per draw."""
        present = np.bincount(cells, minlength=size) > 0
        used, cells, rows = np.flatnonzero(present), (np.cumsum(present) - 1)[cells], len(cells)
        per_row = sparse.csr_array((np.ones(rows), cells, np.arange(rows + 1)), shape=(rows, len(used)))
        counts = np.zeros((self.draws + 1, size))
        counts[:, used] = self.resample(design, per_row)
        return counts

    def mean(self, design: Design, values: np.ndarray) -> np.ndarray:
        """The mean of `values`: first as observed, then once per draw."""
        totals = self.resample(design, sparse.csr_array(np.column_stack([values, np.ones(len(values))])))
        return np.divide(totals[:, 0], totals[:, 1], out=np.full(len(totals), np.nan), where=totals[:, 1] > 0)


def _one_count_each(per_row: sparse.csr_array) -> bool:
    return bool((np.diff(per_row.indptr) == 1).all() and (per_row.data == 1).all())


def _renumbered(design: np.ndarray) -> list[np.ndarray]:
    """Each column with codes from 0, and -1 kept for rows that have no such unit."""
    return [np.unique(column, return_inverse=True)[1] - (column < 0).any() for column in design.T]


def _times_drawn(size: int, draws: int, rng: np.random.Generator) -> np.ndarray:
    picks = rng.integers(size, size=(draws, size)) + np.arange(draws)[:, None] * size
    return np.bincount(picks.ravel(), minlength=draws * size).reshape(draws, size).astype(float)


def critical_value(alpha: float, clusters: float) -> float:
    """The two-sided critical value of Student's t for so many clusters."""
    return float(special.stdtrit(max(clusters - 1, 1), 1 - alpha / 2))


def variance(values: np.ndarray, clusters: float) -> float:
    """The variance of the draws `values[1:]`, corrected for the bootstrap's bias with few clusters."""
    draws = values[1:][np.isfinite(values[1:])]
    return float(draws.var()) * clusters / max(clusters - 1, 1) if len(draws) else 0.0


def interval(
    values: np.ndarray,
    clusters: float,
    alpha: float,
    *,
    rows: float = np.inf,
    sway: float = 0,
    fewest: float | None = None,
) -> Interval | None:
    """The confidence interval of a figure between 0 and 1, from its estimate `values[0]` and its draws.

    It is Wilson's interval at the number of independent rows that would vary as the draws do, with Korn and Graubard's
    allowance for few clusters. Percentiles of the draws would be too narrow near 0 and 1. Where the draws do not vary
    at all, each cluster counts as one observation. `rows` is given for a plain rate, and is the most that it can count
    as. With weights, the draws cannot show heavy rows that the sample missed, so the spread of one more, of the share
    `sway`, is added. Wilson's limit overstates what a few rare events prove, the more so far out in the tail. So for up
    to three of them, and in tests that are corrected for their number, a rate's inner limit is Clopper and Pearson's.
    """
    estimate = float(np.clip(values[0], 0, 1))
    if np.isnan(estimate):
        return None
    z, spread = float(special.ndtri(1 - alpha / 2)), variance(values, clusters)
    size = max(clusters, 1)
    if spread > 1e-14 and 0 < estimate < 1:
        spread += (sway * max(estimate, 1 - estimate)) ** 2
        size = estimate * (1 - estimate) / spread * (z / critical_value(alpha, clusters)) ** 2
        # No rate can vary more than if each cluster were a single observation, or as large as the largest.
        size = min(max(size, fewest or clusters), rows) if np.isfinite(rows) else size
        if size > clusters:
            # A few errors cannot show whether errors come in clusters, so one more is assumed that does.
            # F1 and AUC vary less than a rate even on independent rows, and need a smaller allowance.
            errors, assumed = size * min(estimate, 1 - estimate), 1 if np.isfinite(rows) else 0.25
            size = (errors + assumed) / (errors / size + assumed / clusters)
    centre = (estimate + z**2 / (2 * size)) / (1 + z**2 / size)
    half = z * np.sqrt(estimate * (1 - estimate) / size + z**2 / (4 * size**2)) / (1 + z**2 / size)
    low, high = centre - half, centre + half
    rare = size * min(estimate, 1 - estimate)
    if np.isfinite(rows) and rare > 0 and (z > 2 or rare <= 3):
        exact = float(special.betaincinv(rare, size - rare + 1, alpha / 2))
        low, high = (min(low, exact), high) if estimate < 0.5 else (low, max(high, 1 - exact))
    return Interval(max(min(low, estimate), 0.0), min(max(high, estimate), 1.0))


def interval_on(
    design: Design, values: np.ndarray, alpha: float, *, plain_rate: bool = True, among: Design | None = None
) -> Interval | None:
    """The `interval` of a figure on rows of this design. For precision, `among` is the design of all rows.

    Copies of a text count as one row even if none is in error, since the next wave of them may be.
    """
    rows = max(len(design) / max(design.copies, (among or design).copies), 1) if plain_rate else np.inf
    return interval(
        values, design.effective_clusters, alpha, rows=rows, sway=design.sway, fewest=design.fewest_observations
    )


def difference_interval(a: np.ndarray, of_a: Interval, b: np.ndarray, of_b: Interval) -> Interval:
    """Newcombe's interval for `a[0] - b[0]`, from each one's interval and the correlation of their draws."""
    both = np.isfinite(a[1:] + b[1:])
    x, y = a[1:][both], b[1:][both]
    correlation = float(np.corrcoef(x, y)[0, 1]) if len(x) > 1 and x.std() * y.std() > 1e-12 else 0.0

    def reach(u: float, v: float) -> float:
        # Few rows that happen to agree are no proof of perfect correlation. The cap nears 1 as the intervals narrow.
        capped = min(correlation, max(1 - 4 * u * v, 0))
        return float(np.sqrt(max(u**2 + v**2 - 2 * capped * u * v, 0)))

    gap = float(a[0] - b[0])
    return Interval(gap - reach(a[0] - of_a.low, of_b.high - b[0]), gap + reach(of_a.high - a[0], b[0] - of_b.low))


def mean_interval(values: np.ndarray, clusters: float, alpha: float) -> Interval:
    """The t interval of an unbounded mean, from its estimate `values[0]` and its draws."""
    half = critical_value(alpha, clusters) * np.sqrt(variance(values, clusters))
    return Interval(float(values[0] - half), float(values[0] + half))


def rate_with_interval(hits: np.ndarray, design: Design, bootstrap: Bootstrap, name: str) -> dict[str, Any]:
    """A dict of `n`, the share of true `hits` under the key `name`, and its `interval`."""
    if not len(hits):
        return {"n": 0, name: None, "interval": None}
    rate = bootstrap.mean(design, hits)
    limits = interval_on(design, rate, bootstrap.alpha)
    return {"n": len(hits), name: float(rate[0]), "interval": limits}
