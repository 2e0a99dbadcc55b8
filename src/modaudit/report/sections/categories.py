"""Overlapping categories: their figures against the groups, and side by side."""

from collections.abc import Iterator, Mapping
from itertools import product

from modaudit.audit.results import Fitted
from modaudit.audit.steps.findings import POSTS
from modaudit.core.tables import NOT_MEASURED, OVERALL
from modaudit.report.cells import title_of
from modaudit.report.document import PAGE, TERMINAL, Block, ReportTable, Section, Text, section
from modaudit.report.subject import Report, TargetView
from modaudit.sets.textset import ANY

_METRICS = ("recall", "false_positive_rate", "precision", "roc_auc")
_GRID_HEADERS = ["Moderator", "Slice", "Figure", "Group", "Stands out in"]
_SHADING = (
    "Colour is no test: “Stands out in” names the categories where the group’s failure holds when corrected for the "
    "number of slices."
)


@section(
    "Categories",
    shown=PAGE | TERMINAL,
    titled=PAGE,
    name="categories",
    link="Categories",
    intro="In percent. A post may be in several categories. "
    "“any” is their roll-up, where a flag in any category counts as catching a post that is in any.",
)
def categories(report: Report) -> Iterator[Block]:
    for whole in (view for view in report.views if view.audit.categories):
        views = {view.category: view for view in report.views if view.audit.name == whole.audit.name}
        views = {name: views.get(name) or TargetView(part, name) for name, part in whole.audit.categories.items()}
        views[ANY] = whole
        prefix, aside = ("", "") if report.only_set else (f"{whole.audit.name}-", whole.audit.name)
        yield Section("Categories against groups", _grid(views, prefix), shown=PAGE, intro=_SHADING, aside=aside)
        yield Section("Categories side by side", _side_by_side(views, prefix), titled=PAGE, aside=aside)


def _side_by_side(views: Mapping[str, TargetView], prefix: str) -> Iterator[Block]:
    rows: list[list[object]] = []
    for name, (category, view) in product(views[ANY].measured, views.items()):
        if name not in view.measured:
            rows.append([name, category, NOT_MEASURED, *["–"] * (2 + len(_METRICS))])
        for row in view.totals(name):
            if not (category == ANY and row.goal):
                counts = (row.first.rows, row.first.harmful_rows)
                rows.append([name, category, row.rule_and_goal, *counts, *map(row.text, _METRICS)])
    headers = ["Moderator", "Category", "Flags by", "Rows", "Harmful rows", *map(title_of, _METRICS)]
    yield ReportTable(headers, rows, f"{prefix}categories", 3, by_moderator=True, most_on_terminal=len(rows))
    for name, result in views[ANY].with_labels.items():
        notes = []
        if count := result.left_out.get("not_labelled"):
            notes.append(f"The roll-up leaves out {count:,} rows that are not labelled for every category.")
        if isinstance(result.fitted, Fitted):
            notes.append("The roll-up's own fitted threshold is a single one, on the highest of a text's scores.")
        yield from (Text(note, "note", moderator=name) for note in notes)


def _grid(views: Mapping[str, TargetView], prefix: str) -> Iterator[Block]:
    """A block of rows for each moderator, slice and metric."""
    drawn = views[ANY].drawn
    figures = {
        (category, name, row.place.slice, row.place.value): row
        for category, view in views.items()
        for name in view.measured
        for row in (view.totals(name)[0], *view.slices(name))
    }
    rows: list[list[object]] = []
    for name, column, metric in product(views[ANY].measured, drawn, POSTS):
        for place in ((OVERALL, ""), *((column, value) for value in sorted(drawn[column]))):
            failing = [category for category, view in views.items() if _has_finding(view, name, place, metric)]
            group = "(all rows)" if place[0] == OVERALL else place[1]
            cells: list[object] = [name, column, title_of(metric), group, ", ".join(failing)]
            for category, view in views.items():
                row = figures.get((category, name, *place))
                cells.append(row.text(metric) if row else "–" if name in view.measured else NOT_MEASURED)
            rows.append(cells)
    # An export needs distinct headers, and a category may be called anything.
    headers = [*_GRID_HEADERS, *(f"{name} (category)" if name in _GRID_HEADERS else name for name in views)]
    yield ReportTable(headers, rows, f"{prefix}category-grid", len(_GRID_HEADERS), filters=3)


def _has_finding(view: TargetView, name: str, place: tuple[str, str], metric: str) -> bool:
    found = view.measured[name].findings if name in view.measured else ()
    return any((finding.column, finding.value, finding.posts) == (*place, POSTS[metric]) for finding in found)
