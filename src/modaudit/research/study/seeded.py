"""Figures of models that were trained with several seeds, with intervals that allow for the rows and the seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, critical_value, difference_interval, interval_on
from modaudit.stats.metrics import ratio, roc_auc, score_levels


@dataclass(frozen=True)
class Seeded:
    draws: np.ndarray
    """By draw, the observed rows first, and by seed."""
    of_rows: Interval
    """For the mean over seeds, as if no other seeds could have been drawn."""

    @property
    def mean(self) -> np.ndarray:
        return self.draws.mean(axis=1)

    @property
    def by_seed(self) -> np.ndarray:
        return self.draws[0]

    def interval(self, alpha: float) -> Interval:
        low, high = _with_seeds(self.of_rows, self.by_seed, alpha)
        return Interval(max(low, 0.0), min(high, 1.0))

    def minus(self, other: "Seeded", alpha: float) -> tuple[float, Interval]:
        """On the same rows. The other has the same seeds, or was not trained and has one column."""
        of_rows, gaps = (
            difference_interval(self.mean, self.of_rows, other.mean, other.of_rows),
            self.by_seed - other.by_seed,
        )
        return float(gaps.mean()), _with_seeds(of_rows, gaps, alpha)


def _with_seeds(of_rows: Interval, by_seed: np.ndarray, alpha: float) -> Interval:
    """Each arm of the interval grows by Student's margin for the seeds, added in quadrature."""
    count, mean = len(by_seed), by_seed.mean()
    margin = critical_value(alpha, count) * by_seed.std(ddof=1) / np.sqrt(count) if count > 1 else 0
    return Interval(
        float(mean - np.hypot(mean - of_rows.low, margin)), float(mean + np.hypot(of_rows.high - mean, margin))
    )


def _resampled(cells: np.ndarray, size: int, design: Design, bootstrap: Bootstrap) -> np.ndarray:
    """Counts by draw, model and cell. `cells` is by model and row. Every call on these units draws the same rows."""
    models, rows = cells.shape
    columns = np.vstack([cells + size * np.arange(models)[:, None], np.full(rows, models * size)])
    # The last column counts every row. With it no row has a single count, which would be drawn another way.
    per_row = sparse.csr_array((np.ones(columns.size), (np.tile(np.arange(rows), models + 1), columns.ravel())))
    return bootstrap.resample(design, per_row)[:, :-1].reshape(-1, models, size)


def _seeded(draws: np.ndarray, design: Design, alpha: float, *, plain_rate: bool) -> Seeded:
    of_rows = interval_on(design, draws.mean(axis=1), alpha, plain_rate=plain_rate)
    assert of_rows
    return Seeded(draws, of_rows)


def seeded_rate(hits: Sequence[np.ndarray], design: Design, bootstrap: Bootstrap) -> Seeded:
    counts = _resampled(np.array(hits, dtype=int), 2, design, bootstrap)
    return _seeded(ratio(counts[..., 1], counts.sum(axis=-1)), design, bootstrap.alpha, plain_rate=True)


def seeded_auc(scores: Sequence[np.ndarray], harmful: np.ndarray, design: Design, bootstrap: Bootstrap) -> Seeded:
    cells = np.array([2 * score_levels(score)[1] + harmful for score in scores])
    counts = _resampled(cells, 2 * len(harmful), design, bootstrap)
    return _seeded(roc_auc(counts[..., 0::2], counts[..., 1::2]), design, bootstrap.alpha, plain_rate=False)
