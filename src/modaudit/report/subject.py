"""What a report is about, in the shape that the builders of its sections read."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

from modaudit.audit.derived.charts import Charts, largest_values, measure_charts
from modaudit.audit.derived.glance import on_shared_rows
from modaudit.audit.derived.ranking import Ranking, rank
from modaudit.audit.figures import AT_FITTED, BEFORE_JUDGE, Figure, Place, by_place, figure_table
from modaudit.audit.results import AnyResult, Fitted, FlagRate, FlagResult, Result
from modaudit.audit.run import Audit
from modaudit.audit.sampled import SAMPLE
from modaudit.core.formats import percent
from modaudit.core.tables import OVERALL, TOO_FEW_ROWS
from modaudit.making.attacks.figures import AttackFigures, Surrogates
from modaudit.report.cells import (
    errors_of,
    estimate_text,
    fitted_threshold_text,
    kind_behind,
    share_text,
    threshold_text,
    too_few,
)
from modaudit.report.document import EVERYWHERE, PAGE, MarkedText, Output, ReportTable
from modaudit.report.rows import RowList, RowSource, Side
from modaudit.research.study.ledger import Ledger
from modaudit.sets.textset import ANY, REJECTED, STORED_PREDICTION
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.metrics import RATES
from modaudit.stats.results import NotMeasured, Summary

MOST_TABLE_ROWS = 600
Value = TypeVar("Value")


@dataclass(frozen=True)
class FigureRow:
    """One place in the table of figures, with its figures by metric."""

    place: Place
    figures: Mapping[str | None, Figure]
    details: Summary | FlagRate
    """For what the table does not hold, such as the causes of missing verdicts."""
    rule: str = ""
    """How rows were flagged, for a place that is of all rows."""
    source: RowSource | None = None
    """The verdicts that its figures are of, where the audit has them."""

    @property
    def where(self) -> list[tuple[str, str]]:
        return [] if self.rule else [(self.place.slice, self.place.value)]

    @property
    def name(self) -> MarkedText:
        """The slice's value, as a cell that leads to all its rows."""
        return MarkedText(self.place.value, link=self.source.rows("all", *self.where) if self.source else None)

    @property
    def title(self) -> str:
        """The slice and its value."""
        return f"{self.place.slice}: {self.place.value}"

    @property
    def goal(self) -> str:
        """What its threshold was fitted for, if it was."""
        return self.details.goal if isinstance(self.details, Fitted) else ""

    @property
    def rule_and_goal(self) -> str:
        return self.rule + f", fitted for {self.goal}" * bool(self.goal)

    @property
    def first(self) -> Figure:
        """Its accuracy, or its flag rate where there are no labels. Like each figure, it has the place's counts."""
        return next(iter(self.figures.values()))

    def errors(self, metric: str) -> tuple[float | None, Interval | None]:
        """The rate and its interval as a share of errors."""
        return errors_of(metric, self.figures[metric].estimate, self.figures[metric].interval)

    def rows(self, metric: str) -> RowList | None:
        """The rows behind a rate."""
        kind = kind_behind(metric, self.details) if self.figures[metric].n else None
        return self.source.rows(kind, *self.where) if kind and self.source else None

    def text(self, metric: str) -> MarkedText:
        """The figure with its interval. On the page, a rate has its shade and leads to its rows."""
        figure, rows = self.figures[metric], self.rows(metric)
        if figure.note == TOO_FEW_ROWS:
            return too_few(metric, self.details).marked(rows)
        shade = self.errors(metric)[0] if figure.comparable and kind_behind(metric, self.details) else None
        return estimate_text(figure.estimate, figure.interval).marked(rows, shade)

    def bare(self, metric: str) -> str:
        """The figure without its interval, unless only that is known."""
        estimate = self.figures[metric].estimate
        return str(self.text(metric)) if estimate is None else percent(estimate)

    def counted(self, metrics: Sequence[str]) -> list[object]:
        """Cells with each rate after the number of rows that it rests on."""
        return [cell for metric in metrics for cell in (self.figures[metric].n, self.text(metric))]


@dataclass(frozen=True)
class TargetView:
    """The audit of one target of a set: its only one, a category, or the roll-up of its categories."""

    audit: Audit
    category: str = ""
    """Empty unless it is one of several overlapping categories."""
    show_text: bool = False
    _sources: dict[tuple[str, ...], RowSource] = field(default_factory=dict, compare=False)

    @property
    def target(self) -> str:
        """Its category, `ANY` for the roll-up, or nothing for a set without categories."""
        return ANY if self.audit.categories else self.category

    @cached_property
    def labelled(self) -> bool:
        return self.audit.text_set.labelled

    @property
    def weighted(self) -> bool:
        return bool({"weights", SAMPLE} & self.audit.text_set.about.keys())

    @property
    def model_labelled(self) -> bool:
        text_set = self.audit.text_set
        return text_set.about.get("label_origin") == "model" or bool(text_set.rows["label_origin"].eq("model").any())

    @property
    def colours(self) -> str:
        return "wrong" if self.labelled else "flagged"

    def source(self, *names: str) -> RowSource:
        """What gives links to the rows of one moderator, or to those that two share."""
        if names not in self._sources:
            judged = [self.audit.judged[name] for name in names]
            shared = on_shared_rows(*judged) if judged[1:] else judged
            sides = [Side.of(self.audit, name, rows) for name, rows in zip(names, shared, strict=True)]
            about = f"{' and '.join(names)} on {self.audit.name}" + f", category {self.target}" * bool(self.target)
            self._sources[names] = RowSource(about, sides, self.labelled, self.show_text)
        return self._sources[names]

    @property
    def rates(self) -> tuple[str, ...]:
        """The metrics that every listing of its figures has."""
        return RATES if self.labelled else ("flag_rate",)

    @property
    def once(self) -> Output:
        """Where to show what is alike for all categories. The short outputs give it for the roll-up alone."""
        return PAGE if self.category else EVERYWHERE

    @cached_property
    def measured(self) -> dict[str, Result | FlagResult]:
        return {name: result for name, result in self.audit.results.items() if not isinstance(result, NotMeasured)}

    @cached_property
    def with_labels(self) -> dict[str, Result]:
        """The same as `measured`, or nothing where the set has no labels."""
        return {name: result for name, result in self.measured.items() if isinstance(result, Result)}

    @cached_property
    def ranking(self) -> Ranking | NotMeasured:
        return rank(self.audit)

    @cached_property
    def drawn(self) -> dict[str, set[str]]:
        """By column, the values that charts have room for."""
        return largest_values(self.measured.values())

    @cached_property
    def charts(self) -> dict[str, Charts]:
        judged, rules = self.audit.judged, self.audit.rules
        return {name: measure_charts(part, judged[name], self.drawn, rules) for name, part in self.with_labels.items()}

    @cached_property
    def _rows(self) -> list[FigureRow]:
        table = by_place([figure for figure in figure_table(self.measured) if figure.place.target == ANY])
        return [self._row(place, figures) for place, figures in table.items()]

    def _row(self, place: Place, figures: Mapping[str | None, Figure]) -> FigureRow:
        result, source = self.measured[place.moderator], self.source(place.moderator)
        if place.slice == OVERALL:
            return FigureRow(place, figures, result, threshold_text(result), source)
        if isinstance(result, Result) and place.slice == BEFORE_JUDGE and result.before_judge:
            unrefined = self._judged_again(source, "before the judge", ("test", REJECTED))
            is_whole = len(unrefined.sides[0].judged) == result.before_judge.n  # A saved audit lacks the dropped rows.
            return FigureRow(
                place, figures, result.before_judge, threshold_text(result), unrefined if is_whole else None
            )
        if isinstance(result, Result) and place.slice == AT_FITTED:
            if isinstance(fit := result.fitted, Fitted) and place.value == fit.exact_threshold:
                moved = self._judged_again(source, "at the fitted threshold", ("test",), float(fit.exact_threshold))
                return FigureRow(place, figures, fit, fitted_threshold_text(fit, moved.sides[0].judged), moved)
            if result.fitted_by_category:
                return FigureRow(place, figures, result.fitted_by_category, "each category's fitted threshold")
        return FigureRow(place, figures, result.slices[place.slice][place.value], source=source)

    def _judged_again(
        self, source: RowSource, how: str, splits: Sequence[str], threshold: float | None = None
    ) -> RowSource:
        (side,) = source.sides
        judged = self.audit.rules.judge(side.name, self.audit.text_set.part(*splits), side.predictions, threshold)
        return RowSource(f"{source.about}, {how}", [replace(side, judged=judged)], show_text=self.show_text)

    def totals(self, moderator: str) -> list[FigureRow]:
        """Its figures on all rows: first as audited, then before the judge and at fitted thresholds."""
        return [row for row in self._rows if row.rule and row.place.moderator == moderator]

    def slices(self, moderator: str | None = None) -> list[FigureRow]:
        """The figures of each slice, for one moderator or for all."""
        return [row for row in self._rows if not row.rule and moderator in (None, row.place.moderator)]

    def worst_slices(self, moderator: str | None = None) -> list[FigureRow]:
        """The slices by lowest accuracy, or else by highest flag rate. Those too small to compare come last."""
        sign = 1 if self.labelled else -1
        rows = self.slices(moderator)
        return sorted(rows, key=lambda row: (not row.first.comparable, sign * (row.first.estimate or 0)))

    def share(self, rate: float | None, interval: Sequence[float] | None, rows: int) -> str:
        return share_text(rate, interval, rows, self.audit.rules.min_rows)

    def table(self, name: str, headers: Sequence[str], rows: Sequence[Sequence[object]], **fields: Any) -> ReportTable:
        """A table that is exported under the names of the set and the target."""
        name = "-".join(filter(None, (self.audit.name, self.target, name)))
        return ReportTable(headers, rows, name, colours=self.colours, **fields)


@dataclass(frozen=True, kw_only=True)
class Report:
    """The audits of one or more sets, and what the pipeline adds to them."""

    audits: Sequence[Audit]
    about_sets: Mapping[str, Any]
    about_moderators: Mapping[str, Any]
    not_measured: Mapping[str, str]
    """The reason for each thing that is missing."""
    show_text: bool = False
    attacks: Sequence[AttackFigures] = ()
    surrogates: Surrogates | None = None
    comparisons: Sequence[Mapping[str, Any]] = ()
    ledger: Ledger = field(default_factory=dict)
    paper_tables: Mapping[str, Sequence[Sequence[str]]] = field(default_factory=dict)
    """Tables 5 to 8 of Kumar et al., each with its headers first."""
    paper_sources: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, audit: Audit, *, show_text: bool = False) -> Self:
        """The report of one audit."""
        missing = {name: result.reason for name, result in audit.results.items() if isinstance(result, NotMeasured)}
        missing |= {
            f"{name} on {category}": result.reason
            for category, part in audit.categories.items()
            for name, result in part.results.items()
            if isinstance(result, NotMeasured) and name not in missing
        }
        return cls(
            audits=[audit],
            about_sets={audit.name: audit.text_set.about},
            about_moderators={name: audit.predictions[name].about for name in audit.judged},
            not_measured=missing,
            show_text=show_text,
        )

    @cached_property
    def views(self) -> list[TargetView]:
        """Each set, followed by those of its categories that were measured."""
        return [
            TargetView(part, category, self.show_text)
            for audit in self.audits
            for category, part in {"": audit, **audit.categories}.items()
            if part.judged or not category
        ]

    @property
    def only_set(self) -> TargetView | None:
        """The view of the whole set, if there is just one. Any other views are then its categories."""
        return self.views[0] if len(self.audits) == 1 else None

    @cached_property
    def moderators(self) -> list[str]:
        """Those that were measured on any set, in the order of the first set's ranking."""
        ranked = [view.ranking for view in self.views[:1] if len(view.measured) > 1]
        first = [name for ranking in ranked if isinstance(ranking, Ranking) for name in ranking.standings]
        return list(dict.fromkeys([*first, *(name for view in self.views for name in view.measured)]))

    @property
    def ranking(self) -> Ranking | None:
        """That of the only set, if it has moderators to compare."""
        view = self.only_set
        return view.ranking if view and len(view.measured) > 1 and isinstance(view.ranking, Ranking) else None

    def among_several(self, name: str) -> str:
        """The moderator's name, unless it is the only one."""
        return name if len(self.moderators) > 1 else ""

    def name_of(self, view: TargetView) -> str:
        """What tells the view from the others of this report."""
        if self.only_set:
            return view.target or view.audit.name
        return view.audit.name + f": {view.category}" * bool(view.category)


def plain_names(names: Sequence[str]) -> dict[str, str]:
    """The page's name for each moderator: a column of scores goes by the column's, unless another has that name."""
    columns = {name: name.removeprefix(STORED_PREDICTION) for name in names if name.startswith(STORED_PREDICTION)}
    short = {
        name: re.sub(r"^{category}[_.]?|[_.]?{category}", "", column) or "scores" for name, column in columns.items()
    }
    taken = Counter([*names, *short.values()])
    return {name: short[name] if name in short and taken[short[name]] == 1 else name for name in names}


def with_plain_names(audit: Audit) -> Audit:
    """The audit with its moderators under their `plain_names`."""
    names = plain_names(list(audit.results))

    def renamed(by_moderator: Mapping[str, Value]) -> dict[str, Value]:
        return {names[name]: value for name, value in by_moderator.items()}

    def with_rivals_renamed(result: AnyResult) -> AnyResult:
        keys = {"paired", "disagreement"} & type(result).model_fields.keys()
        return result.model_copy(update={key: renamed(getattr(result, key)) for key in keys})

    return replace(
        audit,
        predictions=renamed(audit.predictions),
        judged=renamed(audit.judged),
        results={name: with_rivals_renamed(result) for name, result in renamed(audit.results).items()},
        categories={category: with_plain_names(part) for category, part in audit.categories.items()},
    )
