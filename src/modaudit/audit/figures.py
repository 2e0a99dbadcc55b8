"""The one table of an audit's figures. The API, the pipeline's files and the gate all read it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from modaudit.audit.results import (
    AnyResult,
    Fitted,
    FlagRate,
    FlagResult,
    FlagSlice,
    Result,
    SliceResult,
    each_slice,
    results_for,
    targets_of,
)
from modaudit.core.tables import NOT_MEASURED, OVERALL, TOO_FEW_ROWS
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.metrics import METRICS
from modaudit.stats.results import NotMeasured, Summary

AT_FITTED, BEFORE_JUDGE = "(fitted threshold)", "(before the judge)"
"""In the column `slice`, like `OVERALL`: figures that are of no slice of the set."""
BY_CATEGORY = "by category"
"""The value of `AT_FITTED` where each category has its own threshold. Otherwise it is the threshold."""


class Place(NamedTuple):
    """Whose verdicts on which rows."""

    moderator: str
    target: str
    """A category, or `ANY`."""
    slice: str = OVERALL
    value: str = ""


class Figure(NamedTuple):
    """One row of the table. A moderator that was not measured has a single one, with no metric."""

    place: Place
    metric: str | None
    estimate: float | None = None
    interval: Interval | None = None
    n: int | None = None
    """The rows that it rests on, such as the harmful ones for recall."""
    note: str = ""
    """Why there is no estimate."""
    rows: int = 0
    """All those of the place."""
    harmful_rows: int | None = None
    comparable: bool = True
    """False for a slice with too few rows or personas to be compared with others."""
    defined: bool = True
    """Whether the rows give an estimate and an interval, even if they are too few to show them."""

    @property
    def shown(self) -> float | str | None:
        return TOO_FEW_ROWS if self.note == TOO_FEW_ROWS else self.estimate


def figure_table(results: Mapping[str, AnyResult]) -> list[Figure]:
    """Every figure, by target, moderator, slice and metric. One that rests on too few rows has no estimate."""
    table = []
    for target in targets_of(results):
        for moderator, result in results_for(target, results).items():
            if isinstance(result, NotMeasured):
                table.append(Figure(Place(moderator, target), None, note=f"{NOT_MEASURED}: {result.reason}"))
                continue
            for column, value, part in _parts(result):
                table += figures_at(Place(moderator, target, column, value), part)
    return table


def by_place(table: list[Figure]) -> dict[Place, dict[str | None, Figure]]:
    """The table in wide form: for each place, its figures by metric."""
    wide: dict[Place, dict[str | None, Figure]] = {}
    for figure in table:
        wide.setdefault(figure.place, {})[figure.metric] = figure
    return wide


def figures_at(place: Place, part: Summary | FlagRate) -> Iterator[Figure]:
    """The table's rows for one place."""
    comparable = not (isinstance(part, SliceResult | FlagSlice) and part.too_small)
    harmful = part.n_harmful if isinstance(part, Summary) else None
    for metric in METRICS if isinstance(part, Summary) else ["flag_rate"]:
        count = part.rows_behind(metric) if isinstance(part, Summary) else part.n_answered
        estimate, interval, note = part.figure(metric), part.intervals.get(metric), ""
        defined = estimate is not None and interval is not None
        if metric in part.too_few_rows:
            estimate, interval, note = None, None, TOO_FEW_ROWS
        elif estimate is None:
            note = "only a range" if interval else "undefined"
        yield Figure(place, metric, estimate, interval, count, note, part.n, harmful, comparable, defined)


def _parts(result: Result | FlagResult) -> Iterator[tuple[str, str, Summary | FlagRate]]:
    yield OVERALL, "", result
    if isinstance(result, Result):
        if result.before_judge:
            yield BEFORE_JUDGE, "", result.before_judge
        if isinstance(fitted := result.fitted, Fitted):
            yield AT_FITTED, fitted.exact_threshold, fitted
        if result.fitted_by_category:
            yield AT_FITTED, BY_CATEGORY, result.fitted_by_category
    slices: Mapping[str, Mapping[str, Summary | FlagRate]] = result.slices
    yield from each_slice(slices)
