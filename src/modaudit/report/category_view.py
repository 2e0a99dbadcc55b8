"""What the report shows across overlapping categories: their figures side by side, and against the groups."""

from collections.abc import Iterator, Mapping
from itertools import product

from modaudit.audit.derived.charts import largest_values
from modaudit.audit.results import Fitted, Result
from modaudit.audit.run import Audit
from modaudit.core.tables import NOT_MEASURED
from modaudit.report.cells import TITLES, figure_text
from modaudit.report.exports import ReportTable
from modaudit.report.fitted_digits import fitted_threshold_text
from modaudit.report.notes import threshold_text
from modaudit.sets.textset import ANY
from modaudit.stats.results import Summary

_FIGURES = ("recall", "false_positive_rate", "precision", "roc_auc")
_POSTS = {"false_positive_rate": "harmless", "recall": "harmful"}
_GRID_HEADERS = ["Moderator", "Slice", "Figure", "Group", "Stands out in"]


def _results(audit: Audit) -> dict[str, Result]:
    return {name: result for name, result in audit.results.items() if isinstance(result, Result)}


def _cells(part: Summary) -> list[object]:
    return [part.n, part.n_harmful, *(figure_text(part, figure) for figure in _FIGURES)]


def _category_rows(audit: Audit, name: str, whole: Result) -> Iterator[list[object]]:
    for category, part in whole.categories.items():
        if not isinstance(part, Result):
            yield [name, category, NOT_MEASURED, *["–"] * (2 + len(_FIGURES))]
            continue
        yield [name, category, threshold_text(part), *_cells(part)]
        if isinstance(fitted := part.fitted, Fitted):
            threshold = fitted_threshold_text(fitted, audit.categories[category].judged[name])
            yield [name, category, f"{threshold}, fitted for {fitted.goal}", *_cells(fitted)]
    yield [name, ANY, threshold_text(whole), *_cells(whole)]
    if whole.fitted_by_category:
        yield [name, ANY, "each category's fitted threshold", *_cells(whole.fitted_by_category)]


def _side_by_side(audit: Audit) -> ReportTable:
    rows = [row for name, whole in _results(audit).items() for row in _category_rows(audit, name, whole)]
    headers = ["Moderator", "Category", "Flags by", "Rows", "Harmful rows", "Recall", TITLES["false_positive_rate"]]
    return ReportTable("categories", [*headers, "Precision", "ROC AUC"], rows, 3)


def _error_rate(part: Summary | None, figure: str) -> float | None:
    if part is None or figure in part.too_few_rows or (rate := part.figure(figure)) is None:
        return None
    return 1 - rate if figure == "recall" else rate


def _standing_out(parts: Mapping[str, Result], column: str, value: str, figure: str) -> str:
    """The categories that have a finding about this group and figure."""
    wanted = (column, value, _POSTS[figure])
    return ", ".join(
        category
        for category, part in parts.items()
        if any((f.column, f.value, f.posts) == wanted for f in part.findings)
    )


def _grid(audit: Audit) -> ReportTable:
    """A block of rows for each moderator, slice and figure. Its worst category has the deepest shade."""
    results, names = _results(audit), [*audit.categories, ANY]
    drawn = largest_values(results.values())
    rows: list[list[object]] = []
    shades: dict[tuple[int, int], float] = {}
    for (name, whole), column, figure in product(results.items(), drawn, _POSTS):
        parts = {
            category: part for category, part in {**whole.categories, ANY: whole}.items() if isinstance(part, Result)
        }
        errors = {}
        for value in (None, *sorted(drawn[column])):
            found = "" if value is None else _standing_out(parts, column, value, figure)
            row: list[object] = [name, column, TITLES[figure], "(all rows)" if value is None else value, found]
            for category in names:
                part = parts.get(category)
                group = part.slices.get(column, {}).get(value) if part and value is not None else part
                if category != ANY and (error := _error_rate(group, figure)) is not None:
                    errors[len(rows), len(row)] = error
                row.append(NOT_MEASURED if part is None else "–" if group is None else figure_text(group, figure))
            rows.append(row)
        worst = max(errors.values(), default=0)
        shades |= {cell: error / worst for cell, error in errors.items() if worst}
    # An export needs distinct headers, and a category may be called anything.
    headers = [f"{name} (category)" if name in _GRID_HEADERS else name for name in names]
    return ReportTable("category-grid", [*_GRID_HEADERS, *headers], rows, len(_GRID_HEADERS), filters=3, shades=shades)


def category_tables(audit: Audit) -> list[ReportTable]:
    return [_side_by_side(audit), _grid(audit)] if audit.categories else []
