"""Thresholds that keep a bound on new traffic, with a stated confidence.

Each threshold is a test of "the bound is broken". On independent rows it is the exact binomial test. With clusters or
weights the errors are summed by cluster, and one more cluster is assumed, as heavy as the heaviest and all wrong.
A bound in every group needs no correction for their number: it is broken only if the worst group's test errs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from modaudit.metrics.decisions import Judged
from modaudit.metrics.figures import score_levels
from modaudit.metrics.groups import groups_of
from modaudit.metrics.records import NotMeasured
from modaudit.metrics.thresholds import NEEDS_SCORES, Goal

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

    def __getitem__(self, which: np.ndarray) -> "_Rows":
        return _Rows(self.steps[which], self.harmful[which], self.weights[which], self.clusters[which])


def bounded_threshold(
    held_out: Sequence[Judged], goal: Goal, alpha: float, groups: Sequence[str] = ()
) -> float | NotMeasured:
    """The threshold that flags most under a bound on false positives or precision, and least under one on recall.

    `groups` are values of the goal's column that it must hold in, even if no held-out row has them.
    """
    if not any((judged.answered & np.isfinite(judged.score)).any() for judged in held_out):
        return NotMeasured.because(NEEDS_SCORES, goal=goal.text)
    levels, rows = _pooled(held_out)
    parts = {"": rows}
    if goal.column:
        cells = pd.concat([judged.rows.reindex(columns=[goal.column]) for judged in held_out], ignore_index=True)
        members = dict.fromkeys(groups, np.array([], dtype=int)) | groups_of(cells, goal.column)
        parts |= {f" with {goal.column} = {value}": rows[at] for value, at in members.items()}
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
        return NotMeasured.because(_out_of_reach(held_out, goal), goal=goal.text)
    # Half-way to the next score, so that no held-out row lies on the edge.
    return max(float(levels[step - 1 : step + 1].mean()), math.nextafter(levels[step], 2))


def rows_needed(goal: Goal, alpha: float) -> int:
    """The fewest independent rows that can prove the bound, if none of them is an error."""
    return math.ceil(math.log(alpha) / math.log1p(-goal.errors))


def _run(holds: np.ndarray) -> int:
    """Testing stops at the first failure, and so needs no correction for the number of thresholds."""
    return int(np.logical_and.accumulate(holds).sum())


def _pooled(held_out: Sequence[Judged]) -> tuple[np.ndarray, _Rows]:
    score = np.concatenate([np.where(judged.answered, judged.score, np.nan) for judged in held_out])
    levels, place = score_levels(score[np.isfinite(score)])
    steps = np.where(np.concatenate([judged.flagged for judged in held_out]), 0, len(levels) + 1)
    steps[np.isfinite(score)] = place + 1
    kinds = max(judged.units.codes.shape[1] for judged in held_out)
    clusters, start = np.tile(-1 - np.arange(len(score))[:, None], kinds), 0
    for judged in held_out:
        for kind, codes in enumerate(judged.units.codes.T):
            # A crossed column with one value was not sampled. Rows with no such unit stay alone.
            shared = np.flatnonzero((codes >= 0) & (kind == 0 or len(np.unique(codes[codes >= 0])) > 1))
            clusters[start + shared, kind] = start + np.unique(codes[shared], return_inverse=True)[1]
        start += len(judged)
    harmful = np.concatenate([judged.harmful for judged in held_out])
    return levels, _Rows(steps, harmful, np.concatenate([judged.units.each for judged in held_out]), clusters)


def _counted(rows: _Rows, goal: Goal) -> np.ndarray:
    """The rows that the rate may be a share of."""
    return {"fpr": ~rows.harmful, "recall": rows.harmful}.get(goal.figure, np.full(len(rows.steps), True))


def _heaviest(rows: _Rows, clusters: np.ndarray, goal: Goal) -> float:
    """A heavy row could have had either label."""
    sizes = np.bincount(pd.factorize(clusters)[0], rows.weights * _counted(rows, goal))
    return float(max(sizes.max(initial=0), rows.weights.max(initial=1)))


def _test(rows: _Rows, clusters: np.ndarray, goal: Goal, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """For each step: the p-value, and how many of the heaviest clusters the rate's rows amount to."""
    heaviest, counted = _heaviest(rows, clusters, goal), _counted(rows, goal)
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
    """For the group that is furthest from having enough rows."""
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
        reason += f" {least:,} would do if no rows shared a cluster or differed in weight."
    if others := sum(bool(shortage[1]) for shortage in shortages) - bool(where):
        reason += f" {others} more of the groups fall short."
    return NotMeasured.because(reason, goal=goal.text, rows_needed=needed, rows=count)


def _out_of_reach(held_out: Sequence[Judged], goal: Goal) -> str:
    extreme = "everything" if goal.figure == "recall" else "nothing"
    reason = f"The held-out rows prove `{goal.text}` for no threshold, short of flagging {extreme}."
    if unanswered := sum(int((~judged.answered).sum()) for judged in held_out):
        reason += f" {unanswered:,} of them have no verdict, and count as errors."
    return reason + " Loosen the bound, or label more rows."
