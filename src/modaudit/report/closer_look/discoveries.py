"""The slices that a search confirmed."""

from collections.abc import Iterator, Sequence

from modaudit.audit.discovery.records import Discovery, Search, described
from modaudit.core.formats import percent
from modaudit.report.cells import difference_text, estimate_text
from modaudit.report.closer_look.block import Block, error_name
from modaudit.report.exports import ReportTable


def discovery_block(key: str, discovered: Sequence[Discovery], search: Search, *, show_text: bool) -> Block:
    rows: list[list[object]] = [
        [
            described(found.conditions, show_text=show_text),
            error_name(found.posts) + (" or no verdict" if found.counts_unanswered else ""),
            found.n,
            estimate_text(found.rate, found.rate_interval),
            percent(found.rest),
            difference_text(found.gap, found.interval),
        ]
        for found in discovered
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
    for found in discovered:
        name = described(found.conditions, show_text=show_text)
        others = dict.fromkeys(described(other, show_text=show_text) for other in found.same_rows_as)
        if listed := "; ".join(other for other in others if show_text or "(hidden)" not in other):
            yield f"“{name}” has nearly the same rows as {listed}."
        if "(hidden)" in name:
            yield f"“{name}” fails on the ids {', '.join(found.examples)}. With --show-text, the report names it."
    if search.columns_left_out:
        reasons = (f"{column} ({reason})" for column, reason in search.columns_left_out.items())
        yield f"Columns not searched: {', '.join(reasons)}."
