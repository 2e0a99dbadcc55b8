"""What `modaudit diff` finds."""

from collections.abc import Sequence
from typing import Literal

from modaudit.stats.intervals.bootstrap import Interval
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
