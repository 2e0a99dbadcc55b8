"""Overlapping categories in a few lines, for the terminal and the notebook."""

from collections.abc import Iterator, Mapping

from modaudit.audit.results import Fitted, Result
from modaudit.report.cells import bare_text, figure_text, unanswered
from modaudit.report.findings import sentence
from modaudit.report.fitted_digits import shown_threshold
from modaudit.report.notes import moderator_notes
from modaudit.report.text_table import TextTable
from modaudit.sets.textset import ANY
from modaudit.stats.judged import Judged
from modaudit.stats.results import Summary

_HEADERS = ["Flags from", "Rows", "Harmful", "Recall", "False positives", "Precision", "ROC AUC"]


def category_lines(result: Result, judged: Mapping[str, Judged]) -> Iterator[TextTable | str]:
    """`judged` is by category."""
    for table in _tables(result, judged):
        yield from ("", table)
    yield from _notes(result)


def _cells(part: Summary) -> list[object]:
    rates = (figure_text(part, rate) for rate in ("recall", "false_positive_rate", "precision"))
    return [part.n, part.n_harmful, *rates, bare_text(part, "roc_auc")]


def _cutoff(part: Result) -> str:
    cutoff = part.in_file_units.threshold if part.in_file_units else part.cutoff
    return "its label" if cutoff is None else f"{cutoff:.12g}"


def _measured(result: Result) -> dict[str, Result]:
    return {category: part for category, part in result.categories.items() if isinstance(part, Result)}


def _tables(result: Result, judged: Mapping[str, Judged]) -> list[TextTable]:
    """At the thresholds that were given, and then at those that were fitted."""
    rows, fitted = [], []
    for category, part in _measured(result).items():
        rows.append([category, _cutoff(part), *_cells(part)])
        if isinstance(fit := part.fitted, Fitted):
            fitted.append([category, repr(shown_threshold(fit, judged[category])), *_cells(fit)])
    if result.fitted_by_category:
        fitted.append([ANY, "each its own", *_cells(result.fitted_by_category)])
    tables = {"Category": rows, "Fitted": fitted}
    return [TextTable([title, *_HEADERS], rows) for title, rows in tables.items() if rows]


def _notes(result: Result) -> Iterator[str]:
    reasons: dict[str, list[str]] = {}
    for category, part in result.categories.items():
        if not isinstance(part, Result):
            reasons.setdefault(part.reason, []).append(category)
            continue
        if part.findings:
            more = f" The report has {len(part.findings) - 1} more." if len(part.findings) > 1 else ""
            yield f"{category}: it {sentence(part.findings[0])}.{more}"
        if missing := unanswered(part.outcomes):
            yield f"{category}: no verdict on {missing}."
        yield from (f"{category}: {note}" for note in moderator_notes(part))
    for reason, categories in reasons.items():
        yield f"{', '.join(categories)}: NOT MEASURED. {reason}"
    if result.categories and (count := result.left_out.get("not_labelled")):
        yield f"The roll-up leaves out {count:,} rows that are not labelled for every category."
    if result.categories and isinstance(result.fitted, Fitted):
        yield "The roll-up's own fitted threshold is a single one, on the highest of a text's scores."
