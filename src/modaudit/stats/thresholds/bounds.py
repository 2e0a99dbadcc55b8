"""Thresholds that keep a bound on new traffic, with a stated confidence.

Each threshold is a test of "the bound is broken". On independent rows it is the exact binomial test. With clusters or
weights the errors are summed by cluster, and one more cluster is assumed, as heavy as the heaviest and all wrong.
A bound in every group needs no correction for their number: it is broken only if the worst group's test errs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from modaudit.sets.repeats import resampled_clusters
from modaudit.sets.textset import REPEAT
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import score_levels
from modaudit.stats.results import NotMeasured
from modaudit.stats.thresholds.goals import NEEDS_SCORES, Goal

_STARTS = np.array([1, 4, 16, 64])
"""Where the search for a precise threshold starts, in multiples of the fewest flags that could prove the bound."""


@dataclass(frozen=True)
class _Rows:
    steps: np.ndarray
    """From which step down the scores each is flagged: 0 if always, and past the last step if never."""
    harmful: np.ndarray
    weights: np.ndarray
    clusters: np.ndarray
    """A column for each kind of unit that was sampled."""
    wave: float = 0
    """The size of a cluster that is known to occur in the traffic, though it is not among these rows."""

    def __getitem__(self, which: np.ndarray) -> "_Rows":
        return _Rows(self.steps[which], self.harmful[which], self.weights[which], self.clusters[which])

    def beside(self, tested: Judged, at: np.ndarray, goal: Goal) -> "_Rows":
        """These rows, knowing the largest wave among the tested ones: a wave lies wholly on one side of the split."""
        if REPEAT not in tested.rows or not len(self.steps) or not len(at):
            return self
        counted = at[_counted(tested.harmful[at], goal)]
        largest = np.bincount(_clusters(tested)[counted, 0]).max(initial=0)
        return replace(self, wave=largest * min(len(self.steps) / len(at), 1) * self.weights.mean())


def bounded_threshold(
    held_out: Sequence[Judged], goal: Goal, alpha: float, tested: Judged | None = None
) -> float | NotMeasured:
    """The threshold that flags most under a bound on false positives or precision, and least under one on recall.

    It must hold in every group of the `tested` rows, even if no held-out row has it. Their scores are not read.
    """
    held_out = [judged.where(judged.answered) for judged in held_out]
    if not any(np.isfinite(judged.score).any() for judged in held_out):
        return NotMeasured.because(NEEDS_SCORES, goal=goal.text)
    levels, rows = _pooled(held_out)
    parts = {"": rows.beside(tested, np.arange(len(tested)), goal) if tested else rows}
    if goal.column:
        cells = pd.concat([judged.rows.reindex(columns=[goal.column]) for judged in held_out], ignore_index=True)
        theirs, nobody = groups_of(tested.rows, goal.column) if tested else {}, np.array([], dtype=int)
        for value, at in (dict.fromkeys(theirs, nobody) | groups_of(cells, goal.column)).items():
            part = rows[at].beside(tested, theirs.get(value, nobody), goal) if tested else rows[at]
            parts[f" with {goal.column} = {value}"] = part
    starts = _STARTS[:1]
    if goal.figure == "precision":
        smallest = min(len(part.steps) for part in parts.values())
        starts = _STARTS[: max((2 * _STARTS * rows_needed(goal, alpha) <= smallest).sum(), 1)]
    alpha /= len(starts)
    if short := _shortage(parts, goal, alpha):
        return short
    holds, flags = np.full(len(levels), True), np.full(len(levels), np.inf)
    for part in parts.values():
        for clusters in part.clusters.T:
            p_values, counted = _test(part, clusters, goal, len(levels))
            holds, flags = holds & (p_values <= alpha), np.minimum(flags, counted)
    # Step 0 flags nothing, and a step past the last would flag everything. Neither is offered.
    if goal.figure == "recall":
        step = len(levels) - _run(holds[:0:-1])
    else:
        firsts = np.searchsorted(flags, starts * rows_needed(goal, alpha)) if goal.figure == "precision" else [1]
        step = max((first + run - 1 for first in firsts if (run := _run(holds[first:]))), default=0)
    if not 0 < step < len(levels):
        return NotMeasured.because(_out_of_reach(goal), goal=goal.text)
    # Half-way to the next score, so that no held-out row lies on the edge.
    return max(float(levels[step - 1 : step + 1].mean()), math.nextafter(levels[step], 2))


def rows_needed(goal: Goal, alpha: float) -> int:
    """The fewest independent rows that can prove the bound, if none of them is an error."""
    return math.ceil(math.log(alpha) / math.log1p(-goal.errors))


def _run(holds: np.ndarray) -> int:
    """How many tests pass in a row. Fixed-sequence testing stops at the first failure, so it needs no correction."""
    return int(np.logical_and.accumulate(holds).sum())


def _clusters(judged: Judged) -> np.ndarray:
    """The clusters for a bound. A stock phrase keeps its share of future traffic, so its rows count one by one."""
    if REPEAT not in judged.rows:
        return judged.design.codes
    return np.column_stack([resampled_clusters(judged.rows, stock_phrases=False), judged.design.codes[:, 1:]])


def _pooled(held_out: Sequence[Judged]) -> tuple[np.ndarray, _Rows]:
    score = np.concatenate([judged.score for judged in held_out])
    levels, place = score_levels(score[np.isfinite(score)])
    steps = np.where(np.concatenate([judged.flagged for judged in held_out]), 0, len(levels) + 1)
    steps[np.isfinite(score)] = place + 1
    kinds = max(judged.design.codes.shape[1] for judged in held_out)
    clusters, start = np.tile(-1 - np.arange(len(score))[:, None], kinds), 0
    for judged in held_out:
        for kind, codes in enumerate(_clusters(judged).T):
            # A crossed column with one value was not sampled. Rows with no such unit stay alone.
            shared = np.flatnonzero((codes >= 0) & (kind == 0 or len(np.unique(codes[codes >= 0])) > 1))
            clusters[start + shared, kind] = start + np.unique(codes[shared], return_inverse=True)[1]
        start += len(judged)
    harmful = np.concatenate([judged.harmful for judged in held_out])
    return levels, _Rows(steps, harmful, np.concatenate([judged.design.each for judged in held_out]), clusters)


def _counted(harmful: np.ndarray, goal: Goal) -> np.ndarray:
    """The rows that the rate may be a share of."""
    return {"fpr": ~harmful, "recall": harmful}.get(goal.figure, np.full(len(harmful), True))


def _heaviest(rows: _Rows, clusters: np.ndarray, goal: Goal) -> float:
    """The weight of the heaviest cluster, or of the heaviest row, which could have had either label."""
    sizes = np.bincount(pd.factorize(clusters)[0], rows.weights * _counted(rows.harmful, goal))
    return float(max(sizes.max(initial=0), rows.weights.max(initial=1), rows.wave))


def _test(rows: _Rows, clusters: np.ndarray, goal: Goal, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """For each step: the p-value, and how many of the heaviest clusters the rate's rows amount to."""
    heaviest, counted = _heaviest(rows, clusters, goal), _counted(rows.harmful, goal)
    rows, clusters = rows[counted], clusters[counted]
    weights, never = rows.weights, np.zeros(len(clusters))
    # What a row adds to the errors and to the base: at first, and once it is flagged.
    at_first, once_flagged = {
        "fpr": ((never, weights), (weights, never)),
        "recall": ((weights, weights), (-weights, never)),
        "precision": ((never, never), (weights * ~rows.harmful, weights)),
    }[goal.figure]
    when = np.concatenate([never.astype(int), rows.steps])
    order = np.argsort(when, kind="stable")
    added = np.hstack([at_first, once_flagged]).T[order]
    after = pd.DataFrame(added).groupby(np.tile(clusters, 2)[order]).cumsum().to_numpy()
    before = after - added
    products = (after[:, a] * after[:, b] - before[:, a] * before[:, b] for a, b in ((0, 0), (0, 1), (1, 1)))
    errors, base, error_squares, cross, base_squares = (
        np.cumsum(np.bincount(when[order], change, steps))[:steps] for change in (*added.T, *products)
    )
    rate = np.clip((errors + heaviest) / (base + heaviest), 0, 1 - 1e-12)
    spread = np.maximum(error_squares - 2 * rate * cross + rate**2 * base_squares, 0) + (heaviest * (1 - rate)) ** 2
    size = np.minimum(rate * (1 - rate) * (base + heaviest) ** 2 / spread, base + 1)
    return special.betainc(size * (1 - rate), size * rate, 1 - goal.errors), base / heaviest


def _shortage(parts: dict[str, _Rows], goal: Goal, alpha: float) -> NotMeasured | None:
    """Why no bound can be proved, for the group that is furthest from having enough rows, or None."""
    least, shortages = rows_needed(goal, alpha), []
    for where, rows in parts.items():
        counted = ~rows.harmful if goal.figure == "fpr" else rows.harmful
        heaviest = max(_heaviest(rows, clusters, goal) for clusters in rows.clusters.T)
        needed = math.ceil(least * heaviest / rows.weights[counted].mean()) if counted.any() else least
        if (count := int(counted.sum())) < needed:
            shortages.append((count / needed, where, count, needed))
    if not shortages:
        return None
    _, where, count, needed = min(shortages)
    posts = "harmless" if goal.figure == "fpr" else "harmful"
    reason = f"`{goal.text}` needs at least {needed:,} {posts} held-out rows{where}, and there are {count:,}."
    if needed > least:
        reason += f" {least:,} would do if no rows shared a cluster or a text, or differed in weight."
    if others := sum(bool(shortage[1]) for shortage in shortages) - bool(where):
        reason += f" {others} more of the groups fall short."
    return NotMeasured.because(reason, goal=goal.text, rows_needed=needed, rows=count)


def _out_of_reach(goal: Goal) -> str:
    extreme = "everything" if goal.figure == "recall" else "nothing"
    return (
        f"The held-out rows prove `{goal.text}` for no threshold, short of flagging {extreme}. "
        "Loosen the bound, or label more rows."
    )
