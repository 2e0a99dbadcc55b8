"""Hold figures against `floor`, `max_drop` and `max_gap`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modaudit.audit.figures import Figure
from modaudit.audit.rules import Rules
from modaudit.compare.gate.decision import GateFinding, Kind
from modaudit.compare.gate.losses import UNANSWERED
from modaudit.compare.gate.run import STORED_PRECISION, SUCCESS_RATE, FigureKey, Run, Subject, stated
from modaudit.compare.gate.settings import LOWER_IS_BETTER
from modaudit.core.formats import percent
from modaudit.core.tables import OVERALL
from modaudit.stats.comparisons.change import (
    Difference,
    PairedRuns,
    gaps_to_best,
    independent_difference,
    labelled_for,
    rows_needed,
)
from modaudit.stats.metrics import RATES

ROUNDING = 1e-9
_TOO_NEAR = ". It is so near the limit that more rows may not settle it"
_FEWEST_CLUSTERS = 6
"""With fewer, no loss can be proven, even if every one of them got worse."""
_MADE_UP = 2 / 3
"""Where the mended rows make up for this share of the broken ones, the errors have mostly moved."""
_LIKELY, _LIKELY_IF_NONE_MENDED = 0.1, 0.2
"""The alphas at which a loss is likely enough to fail, though it is not proven."""


class Allowance(NamedTuple):
    """The loss that a rule allows, and the kind of finding for a larger one."""

    points: float
    tests: int
    """The number of tests in the Bonferroni correction."""
    ratio: float | None = None
    failure: Kind = Kind.REGRESSION


def _sign_of_loss(key: FigureKey) -> int:
    return 1 if key.metric in LOWER_IS_BETTER else -1


class LimitChecks:
    """Tests the new run's figures against limits. `checked` counts the figures that it has tested."""

    def __init__(self, old: Run, new: Run, measuring: Rules, *, accepts_unanswered: bool) -> None:
        self._old, self._new, self._accepts_unanswered = old, new, accepts_unanswered
        self._bootstrap, self._min_rows = measuring.bootstrap, measuring.min_rows
        self._paired: dict[Subject, PairedRuns | None] = {}
        self._repeats = {subject: new.repeats(old, subject) for subject in {key.subject for key in new.figures}}
        self.checked = 0

    def floor(self, figures: Mapping[FigureKey, Figure], worst: float) -> Iterator[GateFinding]:
        """Yield a failure for each figure that is worse than `worst`."""
        for key, figure in figures.items():
            if figure.estimate is None:
                continue
            self.checked += 1
            value, counting = figure.estimate, ""
            if (strict := self._with_unanswered(key)) is not None:
                value, counting = strict, " if no verdict counts as wrong"
            if (excess := _sign_of_loss(key) * (value - worst)) > ROUNDING:
                what = f"is {percent(value)}{counting}, and the worst allowed is {percent(worst)}"
                yield GateFinding(Kind.FAILURE, key.where, f"{key.metric} {what}", excess)

    def _with_unanswered(self, key: FigureKey) -> float | None:
        """Return the rate with its unanswered rows counted as wrong, or None if it leaves no such row out."""
        if key.metric not in ("recall", "false_positive_rate") or (at := self._positions(key)) is None:
            return None
        judged = self._new.rows[key.subject]
        if (answered := judged.answered[at := at[labelled_for(judged, key.metric)[at]]]).all():
            return None
        return judged.design[at].mean(np.where(answered, judged.flagged[at], ~judged.harmful[at]))

    def _positions(self, key: FigureKey) -> np.ndarray | None:
        if key.slice != OVERALL:
            return self._new.groups(key.subject, key.slice).get(key.value)
        return np.arange(len(self._new.rows[key.subject])) if key.subject in self._new.rows else None

    def drops(self, figures: Mapping[FigureKey, Figure], points: float, ratio: float | None) -> Iterator[GateFinding]:
        """Yield a finding for each figure whose change since the earlier run is, or may be, past the limit."""
        groups = Counter(key.subject.whole for key in figures)
        sound_groups = Counter(key.subject.whole for key, figure in figures.items() if stated(figure))
        for key, after in figures.items():
            before = self._old.figures.get(key)
            was, now = stated(before), stated(after)
            sound = bool(was and now)
            self.checked += sound
            if before and self._is_unchanged(key, before, after):
                continue
            limit, change = Allowance(points, (sound_groups if sound else groups)[key.subject.whole], ratio), None
            if paired := self._paired_rows(key):
                runs, at = paired
                yield from self._unanswered(key, runs, at, limit._replace(ratio=None), after.rows)
                change = runs.change(key.metric, at[runs.both_answered[at]])
            if before is None:
                yield GateFinding(Kind.UNCHECKED, key.where, "has no figure in the earlier run", key.slice == OVERALL)
            elif was and now:
                change = change or independent_difference(was, now, self._bootstrap.alpha)
                what = f"{key.metric} went from {percent(change.reference)} to {percent(change.value)}"
                if paired and change.broken is not None and not runs.both_answered[at].all():
                    what += " on the rows that both runs answered"
                yield from self._test(key, what, change, limit, after.rows)
            elif change and (key.slice == OVERALL or _sign_of_loss(key) * change.estimate > points + ROUNDING):
                # Too few rows to state the figure, or to pass it. But a collapse must not hide in them.
                what = f"{key.metric} rests on few rows, of which {change.broken} broke and {change.mended} mended"
                yield from self._test(key, what, change, limit, after.rows)

    def _is_unchanged(self, key: FigureKey, before: Figure, after: Figure) -> bool:
        """Return whether the same moderator repeated its verdicts. Any other is tested, even if it breaks no row."""
        if not (self._repeats[key.subject] and self._new.has_rows_of(self._old, key)):
            return False
        if before.estimate is not None and after.estimate is not None:
            return _sign_of_loss(key) * (after.estimate - before.estimate) <= STORED_PRECISION or (
                key.metric in RATES and self._paired_rows(key) is not None
            )
        return True

    def _paired_rows(self, key: FigureKey) -> tuple[PairedRuns, np.ndarray] | None:
        """Return both runs' verdicts and the positions of the figure's rows, if those rows give both figures."""
        subject, old, new = key.subject, self._old, self._new
        if subject not in self._paired:
            self._paired[subject] = None
            if subject in new.rows and subject in old.fingerprints and new.has_rows_of(old, key):
                judged, decisions = new.rows[subject], old.fingerprints[subject].decisions
                if len(decisions) == len(judged):
                    self._paired[subject] = PairedRuns(replace(judged, predicted=decisions), judged, self._bootstrap)
        if (runs := self._paired[subject]) is None or (at := self._positions(key)) is None:
            return None
        # Rows may have moved between groups.
        sides = ((old, runs.before), (new, runs.after))
        return (runs, at) if all(run.agrees_with(key, rows, at) for run, rows in sides) else None

    def _unanswered(
        self, key: FigureKey, runs: PairedRuns, at: np.ndarray, limit: Allowance, rows: int
    ) -> Iterator[GateFinding]:
        """Yield findings where a loss could hide in the rows that one run left unanswered, which are not compared."""
        if self._accepts_unanswered or runs.both_answered[at].all() or not (silence := runs.silence(key.metric, at)):
            return
        if silence.estimate > limit.points + ROUNDING:
            what = f"{percent(silence.value)}% of the rows behind {key.metric} have no verdict"
            what += f", up from {percent(silence.reference)}%"
            yield from self._test(key, what, silence, limit, rows, sign=1)
        at, after = at[labelled_for(runs.after, key.metric)[at]], runs.after
        unseen = ~runs.before.answered[at] & after.answered[at]
        right = after.correct[at] if key.metric == "accuracy" else after.flagged[at] == after.harmful[at]
        if unseen.sum() >= self._min_rows and after.design[at].mean(unseen & ~right) > limit.points + ROUNDING:
            what = (
                f"the earlier run has no verdict on {unseen.sum():,} of the rows behind {key.metric}, and this one "
                f"gets {(unseen & ~right).sum():,} of them wrong, which may be a loss past the limit. "
                f'Complete the earlier run, or give "{UNANSWERED}" to --accept-missing'
            )
            yield GateFinding(Kind.FAILURE, key.where, what, key.slice == OVERALL)

    def gaps(self, figures: Mapping[FigureKey, Figure], allowed: float) -> Iterator[GateFinding]:
        """Yield a finding for each group whose gap to the best group of its slice is, or may be, past the limit."""
        columns: dict[FigureKey, dict[str, Figure]] = defaultdict(dict)
        for key, figure in figures.items():
            if figure.estimate is not None and figure.comparable:
                columns[key._replace(value="")][key.value] = figure
        for column, compared in columns.items():
            groups = self._new.groups(column.subject, column.slice)
            if compared.keys() <= groups.keys():
                found = gaps_to_best(self._new.rows[column.subject], groups, compared, column.metric, self._bootstrap)
            else:
                found = self._stated_gaps(column, compared)
                if column.metric != SUCCESS_RATE:
                    what = f"{column.slice} is compared on all rows: shared templates need data/"
                    yield GateFinding(Kind.UNPAIRED, str(column.subject), what)
            best, gaps = found or ("", {})
            self.checked += len(gaps)
            # The best group was picked by its figure, so every pair of groups counts as a test.
            tests = len(gaps) * (len(gaps) + 1) // 2
            for value, gap in gaps.items():
                what = f"{column.metric} is {percent(abs(gap.estimate))} points worse than for {best}"
                key, rows = column._replace(value=value), compared[value].rows
                yield from self._test(key, what, gap, Allowance(allowed, tests, failure=Kind.FAILURE), rows)

    def _stated_gaps(self, column: FigureKey, compared: Mapping[str, Figure]) -> tuple[str, dict[str, Difference]]:
        """Return the best group and the others' gaps to it, from the stored intervals alone."""
        estimates = {value: found for value, figure in compared.items() if (found := stated(figure))}
        best = min(estimates, key=lambda value: _sign_of_loss(column) * estimates[value][0])
        return best, {
            value: independent_difference(estimates[best], estimate, self._bootstrap.alpha)
            for value, estimate in estimates.items()
            if value != best
        }

    def _test(
        self, key: FigureKey, what: str, difference: Difference, limit: Allowance, rows: int, sign: int = 0
    ) -> Iterator[GateFinding]:
        """Yield a finding unless a loss past the limit is ruled out. `sign` is that of a loss, if not the metric's."""
        sign, alpha, overall = sign or _sign_of_loss(key), self._bootstrap.alpha, key.slice == OVERALL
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
        yield GateFinding(kind, key.where, what, overall + (abs(worse) if kind is Kind.IMPROVEMENT else worse))

    def _has_few_clusters(self, difference: Difference) -> bool:
        return difference.clusters < _FEWEST_CLUSTERS and (difference.rows or math.inf) >= self._min_rows

    def _fails_as_measured(self, difference: Difference, overall: bool) -> bool:
        """Return whether a loss past the limit fails with no test. Among many groups, some are past it by chance."""
        return self._has_few_clusters(difference) or (overall and difference.made_up < _MADE_UP)


def _is_likely(difference: Difference) -> bool:
    return difference.interval(_LIKELY_IF_NONE_MENDED if difference.mended == 0 else _LIKELY).excludes_zero
