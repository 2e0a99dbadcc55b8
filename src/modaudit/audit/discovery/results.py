"""What a search looked at, and what it confirmed."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field

from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.records import Record


class Condition(Record):
    kind: Literal["column", "trait", "word"]
    name: str
    """The column or the trait."""
    value: str | None
    """None where it would quote the texts or a column of free text."""
    quotation: str | None = Field(default=None, exclude=True, repr=False)
    """The value in that case. It is never stored, and only a report with texts shows it."""

    def described(self, *, show_text: bool = False) -> str:
        if self.value is not None:
            return f"{self.name}: {self.value}"
        return f"{self.name}: " + (f"“{self.quotation}”" if show_text and self.quotation else "(hidden)")


def described(conditions: Sequence[Condition], *, show_text: bool = False) -> str:
    return " × ".join(condition.described(show_text=show_text) for condition in conditions)


class Discovery(Record):
    """A slice of one label's rows. Its figures are rates of errors, on the confirming rows alone."""

    description: str
    conditions: list[Condition]
    posts: Literal["harmful", "harmless"]
    n: int
    rate: float
    rate_interval: Interval
    n_rest: int
    rest: float
    """On all the other rows of that label."""
    gap: float
    interval: Interval
    """Of the gap, widened for the number of slices that were put to the test."""
    counts_unanswered: bool = False
    same_rows_as: Sequence[list[Condition]] = ()
    examples: list[str]
    """The ids of some of its errors."""


class Search(Record):
    """What was searched, so that an empty list of discoveries can be read."""

    columns: list[str]
    columns_left_out: Mapping[str, str]
    """With the reason for each."""
    search_rows: int
    confirming_rows: int
    slices_tested: int
    too_few_rows: Sequence[str] = ()
    """The posts, harmful or harmless, that have too few independent rows for a search."""
