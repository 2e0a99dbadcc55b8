"""What the statistics return, and the one way to say that something was not measured."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict

from modaudit.core.files import plain
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.metrics import METRICS

MIN_ROWS = 10
"""By default, a figure that rests on fewer rows is not shown."""

Number = Annotated[float | None, AfterValidator(lambda value: None if value is None or math.isnan(value) else value)]
"""None where it is undefined, such as the recall of a slice with no harmful rows."""

Standing = Literal["weak", "sound", "undecided"]


def standing(interval: Interval, standard: float, *, is_ceiling: bool) -> Standing:
    """Weak where the whole interval misses the standard, and sound where all of it meets it."""
    low, high = interval
    misses, meets = (low > standard, high <= standard) if is_ceiling else (high < standard, low >= standard)
    return "weak" if misses else "sound" if meets else "undecided"


class Record(BaseModel):
    """An immutable result that can be stored as JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def stored(self) -> dict[str, Any]:
        """The record in JSON's types, without the fields at their default. `model_validate` reads it back."""
        return plain(self.model_dump(exclude_defaults=True))


class NotMeasured(Record):
    """The reason why there is no result, in its place."""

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


NO_VERDICT = "no verdict"


class LabelFigures(Record):
    """The figures that need no scores."""

    n: int
    accuracy: Number
    macro_f1: Number
    f1: Number
    precision: Number
    recall: Number
    false_positive_rate: Number
    false_negative_rate: Number


class ClassFigures(Estimates):
    n: int
    precision: Number
    recall: Number
    f1: Number
    intervals: dict[str, Interval | None]
    too_few_rows: Sequence[str] = ()


class Summary(LabelFigures, Estimates):
    """Every figure of one collection of judged rows."""

    n_harmful: int
    clusters: int
    roc_auc: Number
    pr_auc: Number
    calibration_error: Number
    recall_at_1pct_fpr: Number
    recall_at_5pct_fpr: Number
    majority_accuracy: float
    intervals: dict[str, Interval | None]
    too_few_rows: Sequence[str] = ()
    outcomes: dict[str, int]
    truncated: int
    classes: dict[str, ClassFigures]
    confusion: dict[str, dict[str, int]]
    """Rows by true class, then by predicted class or `NO_VERDICT`."""
    answered: LabelFigures
    effective_rows: float | None = None
    prevalence: Number = None
    """The share of harmful posts, where the labelled rows stand for a whole file."""

    def rows_behind(self, figure: str) -> int:
        """The denominator of a rate. A figure that needs both labels rests on the scarcer one."""
        said = [[row[name] for name in self.confusion] for row in self.confusion.values()]
        harmless, harmful = sum(said[0]), sum(map(sum, said[1:]))
        return {
            "all": self.n,
            "flagged": sum(sum(row[1:]) for row in said),
            "harmful": harmful,
            "harmful or flagged": harmful,
            "harmless": harmless,
            "both labels": min(harmful, harmless) or harmful + harmless,
        }[METRICS[figure].rests_on if figure in METRICS else "all"]

    @property
    def counts_unanswered(self) -> bool:
        """Whether rows with no verdict are errors in every figure, as in version 1 of the stored metrics."""
        return (self.recall, self.false_positive_rate) != (self.answered.recall, self.answered.false_positive_rate)


class Gap(Record):
    """A group's flag rate against that of the rest: the other groups' rows of the same label."""

    n: int
    n_rest: int | None = None
    rate: float
    rest: float
    gap: float
    interval: Interval
    significant: bool


class PairedTest(Record):
    """One moderator's accuracy minus another's, on the rows that they share."""

    n: int
    difference: float
    interval: Interval
    p_value: float


class AtPrevalence(Estimates):
    prevalence: float
    precision: Number
    flag_rate: float
    intervals: dict[str, Interval | None]
    too_few_rows: Sequence[str] = ()
