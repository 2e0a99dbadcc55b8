"""Hold figures against `floor`, `max_drop` and `max_gap`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from modaudit.core.formats import percent
from modaudit.core.tables import OVERALL
from modaudit.gate.decision import Finding, Kind
from modaudit.gate.run import Figure, Key, Pair, Run, agrees
from modaudit.gate.settings import LOWER_IS_BETTER
from modaudit.metrics.best_group import gaps_to_best
from modaudit.metrics.bootstrap import Bootstrap
from modaudit.metrics.change import Difference, PairedRuns, independent_difference, rows_needed

ROUNDING = 1e-9
_TOO_NEAR = ". It is so near the limit that more rows may not settle it"


def _badness(key: Key) -> int:
    return 1 if key.metric in LOWER_IS_BETTER else -1


class Limits:
    def __init__(self, old: Run, new: Run, bootstrap: Bootstrap) -> None:
        self._old, self._new, self._bootstrap = old, new, bootstrap
        self._paired: dict[Pair, PairedRuns] = {}
        self.checked = 0

    def floor(self, figures: Mapping[Key, Figure], worst: float) -> Iterator[Finding]:
        for key, figure in figures.items():
            if figure.estimate is not None:
                self.checked += 1
                if (excess := _badness(key) * (figure.estimate.value - worst)) > ROUNDING:
                    what = f"is {percent(figure.estimate.value)}, and the worst allowed is {percent(worst)}"
                    yield Finding(Kind.FAILURE, key.place, f"{key.metric} {what}", excess)

    def drops(self, figures: Mapping[Key, Figure], allowed: float) -> Iterator[Finding]:
        groups = Counter(key.pair.whole for key in figures)
        sound_groups = Counter(key.pair.whole for key, figure in figures.items() if figure.estimate)
        for key, after in figures.items():
            if (before := self._old.figures.get(key)) is None:
                yield Finding(Kind.UNCHECKED, key.place, "has no figure in the earlier run", key.slice == OVERALL)
                continue
            change = self._paired_change(key, before, after)
            if before.estimate is None or after.estimate is None:
                # Too few rows to state the figure, or to pass it. But a collapse must not hide in them.
                if change and _badness(key) * change.estimate > allowed + ROUNDING:
                    what = f"{key.metric} rests on few rows, of which {change.broken} broke and {change.mended} mended"
                    yield from self._settle(key, what, change, allowed, groups[key.pair.whole], after.rows)
                continue
            self.checked += 1
            what = f"{key.metric} went from {percent(before.estimate.value)} to {percent(after.estimate.value)}"
            if change is None:
                change = independent_difference(before.estimate, after.estimate, self._bootstrap.alpha)
                if self._new.has_rows_of(self._old, key) and _badness(key) * change.estimate <= ROUNDING:
                    change = replace(change, broken=0)
            yield from self._settle(key, what, change, allowed, sound_groups[key.pair.whole], after.rows)

    def _paired_change(self, key: Key, before: Figure, after: Figure) -> Difference | None:
        pair = key.pair
        if pair not in self._new.rows or not self._new.has_rows_of(self._old, key):
            return None
        if pair not in self._paired:
            judged, decisions = self._new.rows[pair], self._old.fingerprints[pair].decisions
            if len(decisions) != len(judged):
                return None
            self._paired[pair] = PairedRuns(replace(judged, predicted=decisions), judged, self._bootstrap)
        at = self._new.groups(pair, key.slice).get(key.value) if key.slice != OVERALL else None
        change = self._paired[pair].change(key.metric, at) if at is not None or key.slice == OVERALL else None
        # Rows may have moved between groups, and then they are not the rows behind both figures.
        return change if change and agrees(before, change.reference) and agrees(after, change.value) else None

    def gaps(self, figures: Mapping[Key, Figure], allowed: float) -> Iterator[Finding]:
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
                    yield Finding(Kind.UNPAIRED, str(column.pair), what)
            best, gaps = found or ("", {})
            self.checked += len(gaps)
            # The best group was picked by its figure, so every pair of groups counts as a test.
            tests = len(gaps) * (len(gaps) + 1) // 2
            for value, gap in gaps.items():
                what = f"{column.metric} is {percent(abs(gap.estimate))} points worse than for {best}"
                key, rows = column._replace(value=value), compared[value].rows
                yield from self._settle(key, what, gap, allowed, tests, rows, failure=Kind.FAILURE)

    def _stated_gaps(self, column: Key, compared: Mapping[str, Figure]) -> tuple[str, dict[str, Difference]]:
        estimates = {value: figure.estimate for value, figure in compared.items() if figure.estimate}
        best = min(estimates, key=lambda value: _badness(column) * estimates[value].value)
        return best, {
            value: independent_difference(estimates[best], estimate, self._bootstrap.alpha)
            for value, estimate in estimates.items()
            if value != best
        }

    def _settle(
        self,
        key: Key,
        what: str,
        difference: Difference,
        allowed: float,
        tests: int,
        rows: int,
        failure: Kind = Kind.REGRESSION,
    ) -> Iterator[Finding]:
        """A failure needs a loss past the limit that is not chance. A pass needs such a loss to be ruled out."""
        sign, alpha = _badness(key), self._bootstrap.alpha
        worse = sign * difference.estimate
        kind, boundary = None, 0.0
        if abs(worse) > allowed + ROUNDING:
            interval = difference.interval(alpha / tests)
            if interval.excludes_zero:
                kind = failure if worse > 0 else Kind.IMPROVEMENT
            elif worse > 0:
                kind = Kind.UNSETTLED
        if kind is None:
            if difference.broken == 0:
                return
            # A false pass takes only this one figure, so this interval is not widened for the other groups.
            interval, boundary = difference.interval(alpha), sign * allowed
            if max(sign * end for end in interval) <= allowed + ROUNDING:
                return
            kind = Kind.UNPROVEN
        what += f" ({100 * interval.low:+.1f} to {100 * interval.high:+.1f} points, limit {percent(allowed)})"
        if kind in (Kind.UNSETTLED, Kind.UNPROVEN):
            needed = rows_needed(rows, difference.estimate, interval, boundary)
            what += f". About {needed:,} rows would settle it, in place of {rows:,}" if needed else _TOO_NEAR
        yield Finding(
            kind, key.place, what, (key.slice == OVERALL) + (abs(worse) if kind is Kind.IMPROVEMENT else worse)
        )
