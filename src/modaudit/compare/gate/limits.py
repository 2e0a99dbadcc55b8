"""Hold figures against `floor`, `max_drop` and `max_gap`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modaudit.audit.rules import Rules
from modaudit.compare.gate.decision import GateFinding, Kind
from modaudit.compare.gate.losses import UNANSWERED
from modaudit.compare.gate.run import STORED_PRECISION, Figure, Key, Pair, Run
from modaudit.compare.gate.settings import LOWER_IS_BETTER
from modaudit.core.formats import percent
from modaudit.core.tables import OVERALL
from modaudit.stats.comparisons.change import (
    RATES,
    Difference,
    PairedRuns,
    gaps_to_best,
    independent_difference,
    labelled_for,
    rows_needed,
)

ROUNDING = 1e-9
_TOO_NEAR = ". It is so near the limit that more rows may not settle it"
_FEWEST_CLUSTERS = 6
"""With fewer, no loss can be proven, even if every one of them got worse."""
_MADE_UP = 2 / 3
"""Where the mended rows make up for this share of the broken ones, the errors have mostly moved."""
_LIKELY, _LIKELY_IF_NONE_MENDED = 0.1, 0.2
"""The alphas at which a loss is likely enough to fail, though it is not proven."""


class Limit(NamedTuple):
    points: float
    tests: int
    """How many figures share the allowed error."""
    ratio: float | None = None
    failure: Kind = Kind.REGRESSION


def _badness(key: Key) -> int:
    return 1 if key.metric in LOWER_IS_BETTER else -1


class Limits:
    def __init__(self, old: Run, new: Run, measuring: Rules, *, accepts_unanswered: bool) -> None:
        self._old, self._new, self._accepts_unanswered = old, new, accepts_unanswered
        self._bootstrap, self._min_rows = measuring.bootstrap, measuring.min_rows
        self._paired: dict[Pair, PairedRuns | None] = {}
        self._repeats = {pair: new.repeats(old, pair) for pair in {key.pair for key in new.figures}}
        self.checked = 0

    def floor(self, figures: Mapping[Key, Figure], worst: float) -> Iterator[GateFinding]:
        for key, figure in figures.items():
            if figure.estimate is None:
                continue
            self.checked += 1
            value, counting = figure.estimate.value, ""
            if (strict := self._with_unanswered(key)) is not None:
                value, counting = strict, " if no verdict counts as wrong"
            if (excess := _badness(key) * (value - worst)) > ROUNDING:
                what = f"is {percent(value)}{counting}, and the worst allowed is {percent(worst)}"
                yield GateFinding(Kind.FAILURE, key.place, f"{key.metric} {what}", excess)

    def _with_unanswered(self, key: Key) -> float | None:
        """A rate that leaves unanswered rows out, with them counted as wrong. None where it has no such rows."""
        if key.metric not in ("recall", "false_positive_rate") or (at := self._positions(key)) is None:
            return None
        judged = self._new.rows[key.pair]
        if (answered := judged.answered[at := at[labelled_for(judged, key.metric)[at]]]).all():
            return None
        return judged.design[at].mean(np.where(answered, judged.flagged[at], ~judged.harmful[at]))

    def _positions(self, key: Key) -> np.ndarray | None:
        if key.slice != OVERALL:
            return self._new.groups(key.pair, key.slice).get(key.value)
        return np.arange(len(self._new.rows[key.pair])) if key.pair in self._new.rows else None

    def drops(self, figures: Mapping[Key, Figure], points: float, ratio: float | None) -> Iterator[GateFinding]:
        groups = Counter(key.pair.whole for key in figures)
        sound_groups = Counter(key.pair.whole for key, figure in figures.items() if figure.estimate)
        for key, after in figures.items():
            before = self._old.figures.get(key)
            sound = bool(before and before.estimate and after.estimate)
            self.checked += sound
            if before and self._is_unchanged(key, before, after):
                continue
            limit, change = Limit(points, (sound_groups if sound else groups)[key.pair.whole], ratio), None
            if paired := self._paired_rows(key):
                runs, at = paired
                yield from self._unanswered(key, runs, at, limit._replace(ratio=None), after.rows)
                change = runs.change(key.metric, at[runs.both_answered[at]])
            if before is None:
                yield GateFinding(Kind.UNCHECKED, key.place, "has no figure in the earlier run", key.slice == OVERALL)
            elif before.estimate and after.estimate:
                change = change or independent_difference(before.estimate, after.estimate, self._bootstrap.alpha)
                what = f"{key.metric} went from {percent(change.reference)} to {percent(change.value)}"
                if paired and change.broken is not None and not runs.both_answered[at].all():
                    what += " on the rows that both runs answered"
                yield from self._settle(key, what, change, limit, after.rows)
            elif change and (key.slice == OVERALL or _badness(key) * change.estimate > points + ROUNDING):
                # Too few rows to state the figure, or to pass it. But a collapse must not hide in them.
                what = f"{key.metric} rests on few rows, of which {change.broken} broke and {change.mended} mended"
                yield from self._settle(key, what, change, limit, after.rows)

    def _is_unchanged(self, key: Key, before: Figure, after: Figure) -> bool:
        """The same moderator needs no test. Another one must earn its pass, even if it breaks no row."""
        if not (self._repeats[key.pair] and self._new.has_rows_of(self._old, key)):
            return False
        if before.estimate and after.estimate:
            return _badness(key) * (after.estimate.value - before.estimate.value) <= STORED_PRECISION or (
                key.metric in RATES and self._paired_rows(key) is not None
            )
        return True

    def _paired_rows(self, key: Key) -> tuple[PairedRuns, np.ndarray] | None:
        """Both runs' verdicts and the figure's positions among them, if those are the rows behind both figures."""
        pair, old, new = key.pair, self._old, self._new
        if pair not in self._paired:
            self._paired[pair] = None
            if pair in new.rows and pair in old.fingerprints and new.has_rows_of(old, key):
                judged, decisions = new.rows[pair], old.fingerprints[pair].decisions
                if len(decisions) == len(judged):
                    self._paired[pair] = PairedRuns(replace(judged, predicted=decisions), judged, self._bootstrap)
        if (runs := self._paired[pair]) is None or (at := self._positions(key)) is None:
            return None
        # Rows may have moved between groups.
        sides = ((old, runs.before), (new, runs.after))
        return (runs, at) if all(run.states(pair, key.slice, key.value, rows, at) for run, rows in sides) else None

    def _unanswered(self, key: Key, runs: PairedRuns, at: np.ndarray, limit: Limit, rows: int) -> Iterator[GateFinding]:
        """A figure is compared on the rows that both runs answered, so the others must not hide a loss."""
        if self._accepts_unanswered or runs.both_answered[at].all() or not (silence := runs.silence(key.metric, at)):
            return
        if silence.estimate > limit.points + ROUNDING:
            what = f"{percent(silence.value)}% of the rows behind {key.metric} have no verdict"
            what += f", up from {percent(silence.reference)}%"
            yield from self._settle(key, what, silence, limit, rows, sign=1)
        at, after = at[labelled_for(runs.after, key.metric)[at]], runs.after
        unseen = ~runs.before.answered[at] & after.answered[at]
        right = after.correct[at] if key.metric == "accuracy" else after.flagged[at] == after.harmful[at]
        if unseen.sum() >= self._min_rows and after.design[at].mean(unseen & ~right) > limit.points + ROUNDING:
            what = (
                f"the earlier run has no verdict on {unseen.sum():,} of the rows behind {key.metric}, and this one "
                f"gets {(unseen & ~right).sum():,} of them wrong, which may be a loss past the limit. "
                f'Complete the earlier run, or give "{UNANSWERED}" to --accept-missing'
            )
            yield GateFinding(Kind.FAILURE, key.place, what, key.slice == OVERALL)

    def gaps(self, figures: Mapping[Key, Figure], allowed: float) -> Iterator[GateFinding]:
        columns: dict[Key, dict[str, Figure]] = defaultdict(dict)
        for key, figure in figures.items():
            if figure.estimate is not None and figure.comparable:
                columns[key._replace(value="")][key.value] = figure
        for column, compared in columns.items():
            groups = self._new.groups(column.pair, column.slice)
            if compared.keys() <= groups.keys():
                found = gaps_to_best(self._new.rows[column.pair], groups, compared, column.metric, self._bootstrap)
            else:
                found = self._stated_gaps(column, compared)
                if column.metric != "success_rate":
                    what = f"{column.slice} is compared on all rows: shared templates need data/"
                    yield GateFinding(Kind.UNPAIRED, str(column.pair), what)
            best, gaps = found or ("", {})
            self.checked += len(gaps)
            # The best group was picked by its figure, so every pair of groups counts as a test.
            tests = len(gaps) * (len(gaps) + 1) // 2
            for value, gap in gaps.items():
                what = f"{column.metric} is {percent(abs(gap.estimate))} points worse than for {best}"
                key, rows = column._replace(value=value), compared[value].rows
                yield from self._settle(key, what, gap, Limit(allowed, tests, failure=Kind.FAILURE), rows)

    def _stated_gaps(self, column: Key, compared: Mapping[str, Figure]) -> tuple[str, dict[str, Difference]]:
        estimates = {value: figure.estimate for value, figure in compared.items() if figure.estimate}
        best = min(estimates, key=lambda value: _badness(column) * estimates[value].value)
        return best, {
            value: independent_difference(estimates[best], estimate, self._bootstrap.alpha)
            for value, estimate in estimates.items()
            if value != best
        }

    def _settle(
        self, key: Key, what: str, difference: Difference, limit: Limit, rows: int, sign: int = 0
    ) -> Iterator[GateFinding]:
        """A pass needs a loss past the limit to be ruled out. `sign` is that of a loss, if not the figure's own."""
        sign, alpha, overall = sign or _badness(key), self._bootstrap.alpha, key.slice == OVERALL
        worse = sign * difference.estimate
        past = worse > limit.points + ROUNDING
        relative = (limit.ratio - 1) * difference.reference if limit.ratio else math.inf
        kind, boundary, allowed = None, 0.0, percent(limit.points)
        if abs(worse) > limit.points + ROUNDING or worse > relative + ROUNDING:
            interval = difference.interval(alpha / limit.tests)
            if interval.excludes_zero:
                kind = limit.failure if worse > 0 else Kind.IMPROVEMENT
            elif (past and self._fails_as_measured(difference, overall)) or (
                (past or (overall and worse > 0)) and _is_likely(difference)
            ):
                kind = Kind.UNSETTLED
            elif past:
                kind = Kind.CHANCE
            if kind and worse > 0 and not past:
                allowed = f"{limit.ratio:g} times the earlier figure"
        if kind is None:
            # A false pass takes only this one figure, so this interval is not widened for the other groups.
            interval, boundary = difference.interval(alpha), sign * limit.points
            if max(sign * end for end in interval) <= limit.points + ROUNDING:
                return
            kind = Kind.UNPROVEN
        what += f" ({100 * interval.low:+.1f} to {100 * interval.high:+.1f} points, limit {allowed})"
        if kind in (Kind.UNSETTLED, Kind.CHANCE, Kind.UNPROVEN):
            if self._has_few_clusters(difference):
                what += f". Its rows count as only {difference.clusters:.0f} clusters, which can prove nothing"
            elif needed := rows_needed(rows, difference.estimate, interval, boundary):
                what += f". About {needed:,} rows would settle it, in place of {rows:,}"
            else:
                what += _TOO_NEAR
        yield GateFinding(kind, key.place, what, overall + (abs(worse) if kind is Kind.IMPROVEMENT else worse))

    def _has_few_clusters(self, difference: Difference) -> bool:
        return difference.clusters < _FEWEST_CLUSTERS and (difference.rows or math.inf) >= self._min_rows

    def _fails_as_measured(self, difference: Difference, overall: bool) -> bool:
        """Whether a loss past the limit fails with no test. Among many groups, some are past it by chance."""
        return self._has_few_clusters(difference) or (overall and difference.made_up < _MADE_UP)


def _is_likely(difference: Difference) -> bool:
    return difference.interval(_LIKELY_IF_NONE_MENDED if difference.mended == 0 else _LIKELY).excludes_zero
