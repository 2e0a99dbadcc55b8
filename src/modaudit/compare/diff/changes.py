"""What diff.json holds, and the test of each rate of each slice for a change on matched rows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from modaudit.audit.rules import Rules
from modaudit.compare.matching import Matched
from modaudit.core.tables import OVERALL, TOO_FEW_ROWS
from modaudit.stats.comparisons.change import Difference, PairedRuns
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.metrics import METRICS, RATES
from modaudit.stats.results import Record

FORMAT_VERSION = 1


class RateChange(Record):
    """One rate of one slice, on the rows that both audits judged under the same label."""

    category: str
    """Empty for the whole audit, which with categories is their roll-up."""
    slice: str
    value: str
    figure: str
    n: int
    mended: int
    broken: int
    old: float
    new: float
    interval: Interval | None
    """Of `new` minus `old`, widened for the number of tests. None with too few rows."""
    p_value: float | None
    corrected_p_value: float | None
    verdict: Literal["worse", "better", "may be chance", "no change", "too few rows"]


class RowCounts(Record):
    compared: int
    only_old: int
    only_new: int
    relabelled: int
    broken_by_no_verdict: int
    mended_from_no_verdict: int


class ModeratorDiff(Record):
    old: str
    new: str
    rows: dict[str, RowCounts]
    """By category."""
    tests: int
    changes: list[RateChange]
    notes: Sequence[str]


class Diff(Record):
    confidence: float
    moderators: list[ModeratorDiff]
    not_compared: list[str]


class _Candidate(NamedTuple):
    category: str
    column: str
    value: str
    figure: str
    difference: Difference


def rate_changes(categories: Mapping[str, Matched], columns: Sequence[str], rules: Rules) -> list[RateChange]:
    """Return the change of each rate in each slice, with a Bonferroni correction over them all.

    The overall rates share half of alpha, and the slices the rest.
    """
    candidates = [found for name, matched in categories.items() for found in _candidates(name, matched, columns, rules)]
    tested = Counter(c.column == OVERALL for c in candidates if (c.difference.rows or 0) >= rules.min_rows)
    return [_change(c, len(tested) * tested[c.column == OVERALL], rules) for c in candidates]


def _candidates(category: str, matched: Matched, columns: Sequence[str], rules: Rules) -> Iterator[_Candidate]:
    old, new, kept = matched.old, matched.new, ~matched.relabelled
    runs, parts = PairedRuns(old, new, rules.bootstrap), [(OVERALL, "", np.arange(len(new)))]
    for column in columns:
        if (rows := matched.rows_with(column)) is not None:
            parts += [(column, value, at) for value, at in groups_of(rows, column).items()]
    for column, value, at in parts:
        found = {rate: change for rate in RATES if (change := runs.change(rate, at[kept[at]]))}
        if column != OVERALL and len(new.classes) == 2 and len(found) == 2:
            del found["accuracy"]  # With one label, it is the other rate again.
        yield from (_Candidate(category, column, value, rate, change) for rate, change in found.items())


def _change(candidate: _Candidate, correction: int, rules: Rules) -> RateChange:
    change, alpha = candidate.difference, rules.bootstrap.alpha
    assert change.rows and change.p_value
    test: dict[str, Any] = {"interval": None, "p_value": None, "corrected_p_value": None, "verdict": TOO_FEW_ROWS}
    if change.rows >= rules.min_rows:
        p_value, verdict = change.p_value(), "may be chance" if change.broken or change.mended else "no change"
        if p_value * correction < alpha:
            verdict = "worse" if (change.estimate > 0) == METRICS[candidate.figure].lower_is_better else "better"
        corrected, interval = min(p_value * correction, 1), change.interval(alpha / correction)
        test = {"interval": interval, "p_value": p_value, "corrected_p_value": corrected, "verdict": verdict}
    return RateChange(
        category=candidate.category,
        slice=candidate.column,
        value=candidate.value,
        figure=candidate.figure,
        n=change.rows,
        mended=change.mended or 0,
        broken=change.broken or 0,
        old=change.reference,
        new=change.value,
        **test,
    )
