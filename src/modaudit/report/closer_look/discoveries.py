"""The slices that a search confirmed."""

from collections.abc import Iterator, Sequence

from modaudit.audit.results import Condition, Discovery, Search, described
from modaudit.core.formats import percent
from modaudit.report.cells import difference_text, estimate_text
from modaudit.report.closer_look.block import Block, error_name
from modaudit.report.exports import ReportTable


def discovery_block(key: str, discovered: Sequence[Discovery], search: Search, *, show_text: bool) -> Block:
    rows: list[list[object]] = [
        [
            f"{number}. {described(found.conditions, show_text=show_text)}",
            error_name(found.posts) + (" or no verdict" if found.counts_unanswered else ""),
            found.n,
            estimate_text(found.rate, found.rate_interval),
            percent(found.rest),
            difference_text(found.gap, found.interval),
        ]
        for number, found in enumerate(discovered, 1)
    ]
    table = ReportTable(f"{key}-discovered", ["Slice", "Errors", "Rows", "Rate", "Other rows", "Gap"], rows, 2)
    return Block("Discovered slices", table, list(_notes(discovered, search, show_text)))


def _notes(discovered: Sequence[Discovery], search: Search, show_text: bool) -> Iterator[str]:
    if discovered:
        yield f"Figures are from the {search.confirming_rows:,} rows that the search did not see, within one label."
    elif search.slices_tested or not search.too_few_rows:
        yield "No failing slice was confirmed. A small or mild one can go unseen."
    if search.too_few_rows:
        yield f"The {' and '.join(search.too_few_rows)} posts were not searched: too few of them are independent."
    for number, found in enumerate(discovered, 1):
        others = [other for other in found.same_rows_as if not _is_hidden(other, show_text)]
        if listed := "; ".join(dict.fromkeys(described(other, show_text=show_text) for other in others)):
            yield f"Slice {number} has nearly the same rows as {listed}."
        if _is_hidden(found.conditions, show_text):
            yield f"Slice {number} has errors on the ids {', '.join(found.examples)}."
    if any(_is_hidden(found.conditions, show_text) for found in discovered):
        yield "Words from the texts are never stored. To have the report name them, run the audit with --show-text."
    if search.columns_left_out:
        reasons = (f"{column} ({reason})" for column, reason in search.columns_left_out.items())
        yield f"Columns not searched: {', '.join(reasons)}."


def _is_hidden(conditions: Sequence[Condition], show_text: bool) -> bool:
    return any(one.value is None and not (show_text and one.quotation) for one in conditions)
