"""The base of every result, and the one way to say that something was not measured."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict

from modaudit.core.files import plain
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.stats.intervals.bootstrap import Interval

MIN_ROWS = 10
"""By default, a figure that rests on fewer rows is not shown."""

Number = Annotated[float | None, AfterValidator(lambda value: None if value is None or math.isnan(value) else value)]
"""None where it is undefined, such as the recall of a slice with no harmful rows."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def stored(self) -> dict[str, Any]:
        """In JSON's types, without the fields that are at their default. `model_validate` reads it back."""
        return plain(self.model_dump(exclude_defaults=True))


class NotMeasured(Record):
    """Stands in the place of a result."""

    model_config = ConfigDict(extra="allow")
    not_measured: str

    @classmethod
    def because(cls, reason: str, **asked: str | float) -> Self:
        """`asked` is stored beside the reason, to say what was asked for."""
        return cls.model_validate({**asked, "not_measured": reason})

    @property
    def reason(self) -> str:
        return self.not_measured


class Estimates(Record):
    """Figures that each have an interval. Those that rest on too few rows are named in `too_few_rows`."""

    if TYPE_CHECKING:  # Each kind declares them itself, so that they are stored after its figures.
        intervals: dict[str, Interval | None]
        too_few_rows: Sequence[str] = ()

    def figure(self, name: str) -> float | None:
        return getattr(self, name)

    def shown(self, name: str) -> float | str | None:
        """The figure as people are shown it."""
        return TOO_FEW_ROWS if name in self.too_few_rows else self.figure(name)
