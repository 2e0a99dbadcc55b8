"""How a figure changed between two runs, and how many rows would settle what the interval leaves open."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from modaudit.stats.comparisons.groups import Groups, comparable_rows
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, critical_value, difference_interval, interval_on
from modaudit.stats.intervals.saddlepoint import change_interval, change_p_value
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import METRICS, RATES, label_figures, ratio

_MOST_GROWTH = 1000


@dataclass(frozen=True)
class Difference:
    """`value` minus `reference`: a new run against an earlier one, or one group against another."""

    reference: float
    value: float
    interval: Callable[[float], Interval]
    """At a given alpha."""
    broken: int | None = None
    """How many rows were right and are now wrong. None unless the same rows were compared."""
    mended: int | None = None
    rows: int | None = None
    """Like `p_value`, known only for a rate on the same rows."""
    p_value: Callable[[], float] | None = None
    clusters: float = math.inf
    """How many independent units it rests on, where that is known."""
    made_up: float = 0
    """The weight of the mended rows, as a share of that of the broken ones."""

    @property
    def estimate(self) -> float:
        return self.value - self.reference


def rate_rows(judged: Judged, rate: str) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are in a rate's denominator, and which of those are in its numerator."""
    if rate == "accuracy":
        return np.ones(len(judged), dtype=bool), judged.correct
    return judged.answered & labelled_for(judged, rate), judged.flagged


def labelled_for(judged: Judged, figure: str) -> np.ndarray:
    """Which rows have a label that this figure is about, answered or not."""
    if figure in ("recall", "false_positive_rate"):
        return judged.harmful == (figure == "recall")
    return np.ones(len(judged), dtype=bool)


class PairedRuns:
    """Two runs on the same rows in the same order."""

    def __init__(self, before: Judged, after: Judged, bootstrap: Bootstrap) -> None:
        self.before, self.after, self._bootstrap = before, after, bootstrap
        self.both_answered = before.answered & after.answered
        self._rates = {rate: (*rate_rows(before, rate), *rate_rows(after, rate)) for rate in RATES}

    def change(self, figure: str, at: np.ndarray | None = None) -> Difference | None:
        """The change in a figure on the rows `at`, or on all. None where the verdicts do not define it.

        Accuracy counts a row with no verdict as wrong. The other figures are of the rows that both runs answered.
        """
        at = np.arange(len(self.after)) if at is None else at
        if figure in RATES:
            counted_before, before, counted_after, after = (rows[at] for rows in self._rates[figure])
            return self._share_change(
                at, counted_before & counted_after, before, after, METRICS[figure].lower_is_better
            )
        at = at[self.both_answered[at]]
        return self._compound_change(figure, at) if METRICS[figure].of_verdicts and len(at) else None

    def silence(self, figure: str, at: np.ndarray) -> Difference | None:
        """The change in the share of a figure's rows that have no verdict."""
        before, after = (~run.answered[at] for run in (self.before, self.after))
        return self._share_change(at, labelled_for(self.after, figure)[at], before, after, True)

    def _share_change(
        self, at: np.ndarray, counted: np.ndarray, before: np.ndarray, after: np.ndarray, lower_is_better: bool
    ) -> Difference | None:
        if not counted.any():
            return None
        design, before, after = self.after.design[at].of_label(counted), before[counted], after[counted]
        changes = after.astype(int) - before
        return Difference(
            design.mean(before),
            design.mean(after),
            partial(change_interval, changes, design),
            rows=len(changes),
            p_value=partial(change_p_value, changes, design),
            **_tally(-changes if lower_is_better else changes, design),
        )

    def _compound_change(self, figure: str, at: np.ndarray) -> Difference | None:
        runs, design, size = (self.before, self.after), self.after.design[at], len(self.after.classes)
        cells = np.concatenate(
            [(side * size + run.truth[at]) * (size + 1) + run.predicted[at] for side, run in enumerate(runs)]
        )
        per_row = sparse.csr_array(
            (np.ones(len(cells)), (np.tile(np.arange(len(at)), 2), cells)), shape=(len(at), 2 * size * (size + 1))
        )
        confusions = self._bootstrap.resample(design, per_row).reshape(-1, 2, size, size + 1)
        before, after = (label_figures(confusions[:, side])[figure] for side in (0, 1))
        if np.isnan(before[0] + after[0]):
            return None
        # A harmful row is better flagged under the wrong class than missed.
        was, now = (run.correct[at].astype(int) + (run.flagged[at] == run.harmful[at]) for run in runs)
        interval = partial(resampled_interval, (after, design), (before, design), plain_rate=False)
        # Rows count unequally towards these figures, so mended rows say nothing of how much was made up.
        return replace(Difference(before[0], after[0], interval, **_tally(now - was, design)), made_up=0)


def _tally(gains: np.ndarray, design: Design) -> dict[str, Any]:
    lost, won = (design.each[rows].sum() for rows in (gains < 0, gains > 0))
    return {
        "broken": int((gains < 0).sum()),
        "mended": int((gains > 0).sum()),
        "clusters": replace(design, weights=None).effective_clusters,
        "made_up": float(won / lost) if lost else 0,
    }


def resampled_interval(
    value: tuple[np.ndarray, Design], reference: tuple[np.ndarray, Design], alpha: float, *, plain_rate: bool = True
) -> Interval:
    """Newcombe's interval for two figures, each given as its draws from one joint resample and its design."""
    first, second = (interval_on(design, draws, alpha, plain_rate=plain_rate) for draws, design in (value, reference))
    assert first and second
    return difference_interval(value[0], first, reference[0], second)


def independent_difference(
    reference: tuple[float, Interval], other: tuple[float, Interval], stated_alpha: float
) -> Difference:
    """The difference of two figures from their intervals alone, as if they shared no row (Newcombe)."""
    (before, of_before), (after, of_after) = reference, other
    down = math.hypot(after - of_after.low, of_before.high - before)
    up = math.hypot(of_after.high - after, before - of_before.low)
    estimate = after - before

    def interval(alpha: float) -> Interval:
        widening = critical_value(alpha, np.inf) / critical_value(stated_alpha, np.inf)
        return Interval(max(estimate - widening * down, -1), min(estimate + widening * up, 1))

    return Difference(before, after, interval)


def rows_needed(rows: int, estimate: float, interval: Interval, boundary: float) -> int | None:
    """About how many rows of the same kind would take the interval off `boundary`, if the estimate stayed as it is.

    An interval narrows with the square root of the rows. None where the estimate is too near the boundary to say.
    """
    reach = interval.high - estimate if boundary > estimate else estimate - interval.low
    room = abs(boundary - estimate)
    if reach**2 >= _MOST_GROWTH * room**2:
        return None
    needed = max(math.ceil(rows * (reach / room) ** 2), rows + 1)
    step = 10 ** max(len(str(needed)) - 2, 0)
    return math.ceil(needed / step) * step


def gaps_to_best(
    judged: Judged, groups: Groups, compared: Collection[str], rate: str, bootstrap: Bootstrap
) -> tuple[str, dict[str, Difference]] | None:
    """The best of the `compared` groups, and each other one against it. None unless two of them have this rate."""
    counted, hits = rate_rows(judged, rate)
    counted = counted & comparable_rows(judged, groups)[0]
    members = {name: at for name in compared if len(at := groups[name][counted[groups[name]]])}
    if len(members) < 2:
        return None
    rows = np.concatenate(list(members.values()))
    used, positions = np.unique(rows, return_inverse=True)
    columns = 2 * np.repeat(np.arange(len(members)), [len(at) for at in members.values()]) + hits[rows]
    per_row = sparse.csr_array((np.ones(len(rows)), (positions, columns)), shape=(len(used), 2 * len(members)))
    counts = bootstrap.resample(judged.design[used], per_row).reshape(-1, len(members), 2)
    draws = dict(zip(members, ratio(counts[:, :, 1], counts.sum(axis=2)).T, strict=True))
    sides = {name: (draws[name], judged.design[groups[name]].of_label(counted[groups[name]])) for name in members}
    best = (min if METRICS[rate].lower_is_better else max)(members, key=lambda name: draws[name][0])
    return best, {
        name: Difference(draws[best][0], draws[name][0], partial(resampled_interval, sides[name], sides[best]))
        for name in members
        if name != best
    }
