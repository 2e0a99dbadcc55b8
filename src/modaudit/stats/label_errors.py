"""Recall and the false positive rate on rows that a model labelled, allowing for the errors that people found.

People checked a sample. For each of the other rows, the chance that its label is wrong is the share of wrong ones among
the checked rows that have the same label and the same verdict. Taking the verdict into account matters: a post that
was wrongly labelled harmful is more often one that the moderator let pass.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, interval_on
from modaudit.stats.judged import Judged

_POOLED_ROWS = 8
"""In a slice, the errors of the whole sample count as much as this many checked rows of the slice's own."""
_TINY = 1e-9


@dataclass(frozen=True)
class CheckedLabels:
    """Answered rows, whose truth is people's label where they gave one."""

    judged: Judged
    model_harmful: np.ndarray
    """What the model had labelled each row."""
    checked: np.ndarray

    @cached_property
    def _strata(self) -> np.ndarray:
        return 2 * self.model_harmful + self.judged.flagged

    def _tally(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By stratum, the checked rows among these, and those of them whose label was wrong."""
        at = at[self.checked[at]]
        wrong = self.model_harmful[at] != self.judged.harmful[at]
        return np.bincount(self._strata[at], minlength=4), np.bincount(self._strata[at], wrong, minlength=4)

    def _error_shares(self, at: np.ndarray, bootstrap: Bootstrap) -> np.ndarray:
        """By stratum, the share of these rows' unchecked labels that is wrong: first the estimate, then draws."""
        if not self.checked.any():
            return np.zeros((bootstrap.draws + 1, 4))
        rng, shape = np.random.default_rng(bootstrap.seed), (bootstrap.draws, 4)
        (seen, wrong), (own_seen, own_wrong) = self._tally(np.arange(len(self.judged))), self._tally(at)
        estimate, drawn = wrong / np.maximum(seen, 1), rng.beta(wrong + 0.5, seen - wrong + 0.5, shape)
        if len(at) < len(self.judged):
            estimate = (_POOLED_ROWS * estimate + own_wrong) / (_POOLED_ROWS + own_seen)
            right = _POOLED_ROWS * (1 - drawn) + own_seen - own_wrong
            drawn = rng.beta(_POOLED_ROWS * drawn + own_wrong + _TINY, right + _TINY)
        return np.vstack([estimate, drawn])

    def flag_rate(self, at: np.ndarray, bootstrap: Bootstrap, *, harmful: bool) -> tuple[float, Interval] | None:
        """Among the truly harmful or harmless rows at these positions. None if no row has that label."""
        of_label = at[self.judged.harmful[at] == harmful]
        if not len(of_label):
            return None
        judged, errors = self.judged, self._error_shares(at, bootstrap)
        cells = 4 * self.checked[at] + 2 * judged.harmful[at] + judged.flagged[at]
        counts = bootstrap.count(judged.design[at], cells, 8)
        has_label = np.array([not harmful, not harmful, harmful, harmful], dtype=float)

        def rate(counts: np.ndarray, errors: np.ndarray) -> np.ndarray:
            rows = counts[..., :4] * np.abs(has_label - errors) + counts[..., 4:] * has_label
            with np.errstate(invalid="ignore"):
                return rows[:, 1::2].sum(axis=1) / rows.sum(axis=1)

        by_sampling, by_labels = rate(counts, errors[0]), rate(counts[0], errors[1:])
        sampling = interval_on(judged.design.of_label(of_label), by_sampling, bootstrap.alpha)
        if sampling is None:
            return None
        # The two sources of doubt are independent, so their reaches add as squares (MOVER).
        estimate, (low, high) = (
            by_sampling[0],
            np.nanquantile(by_labels, [bootstrap.alpha / 2, 1 - bootstrap.alpha / 2]),
        )
        down = np.hypot(estimate - sampling.low, max(estimate - low, 0))
        up = np.hypot(sampling.high - estimate, max(high - estimate, 0))
        return float(estimate), Interval(float(max(estimate - down, 0)), float(min(estimate + up, 1)))
