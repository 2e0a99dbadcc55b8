"""What changed between two audits, for the terminal and as a table."""

from collections.abc import Iterator, Sequence

from modaudit.compare.diff.changes import Diff, ModeratorDiff, RateChange, RowCounts
from modaudit.core.formats import percent
from modaudit.core.tables import OVERALL, TOO_FEW_ROWS, Row
from modaudit.report.cells import difference_text, title_of
from modaudit.report.document import Block, ReportTable, Section, Text
from modaudit.report.writers.terminal import show

_MOST_SLICES = 10
_ORDER = ("worse", "better", "may be chance", TOO_FEW_ROWS)


def print_diff(diff: Diff) -> None:
    """Print a section for each pair of moderators, and then what could not be compared."""
    for pair in diff.moderators:
        title = pair.new + f", against {pair.old}" * (pair.old != pair.new) + ": percent"
        show(Section(title, _changes(pair, diff.confidence)))
    if diff.not_compared:
        show(Section("", map(Text, diff.not_compared)))


def _changes(diff: ModeratorDiff, confidence: float) -> Iterator[Block]:
    has_categories = any(diff.rows)
    flips = [change for change in diff.changes if change.slice != OVERALL and change.verdict in _ORDER]
    flips = [change for change in flips if change.broken or change.mended]
    flips.sort(key=lambda change: (_ORDER.index(change.verdict), change.p_value or 0, -change.broken))
    shown = [*(change for change in diff.changes if change.slice == OVERALL), *flips[:_MOST_SLICES]]
    headers = ["", "Rows", "Mended", "Broken", "Old", "New", "Change", ""]
    yield ReportTable(headers, [_cells(change, has_categories) for change in shown])
    if rest := flips[_MOST_SLICES:]:
        worse = sum(change.verdict == "worse" for change in rest)
        yield Text(
            f"changes.csv has {len(rest):,} more rates of slices in which rows flipped, {worse:,} of them worse."
        )
    if diff.tests:
        yield Text(f"The {100 * confidence:g}% intervals and the verdicts are corrected for all {diff.tests:,} tests.")
    notes: dict[str, list[str]] = {}
    for category, counts in diff.rows.items():
        for note in _row_notes(counts):
            notes.setdefault(note, []).append(category or "any")
    for note, categories in notes.items():
        yield Text(note).labelled("" if len(categories) == len(diff.rows) else ", ".join(categories))
    yield from map(Text, diff.notes)


def _cells(change: RateChange, has_categories: bool) -> Sequence[object]:
    place = [change.category or "any"] * has_categories
    place += [] if change.slice == OVERALL else [f"{change.slice}: {change.value}"]
    counts = [", ".join([*(place or ["All rows"]), title_of(change.figure).lower()]), change.n, change.mended]
    if change.interval is None:
        return [*counts, change.broken, *[percent(None)] * 3, change.verdict]
    size = difference_text(change.new - change.old, change.interval)
    return [*counts, change.broken, percent(change.old), percent(change.new), size, change.verdict]


def _row_notes(counts: RowCounts) -> Iterator[str]:
    left_out = {
        "only in the old audit": counts.only_old,
        "only in the new one": counts.only_new,
        "whose label changed": counts.relabelled,
    }
    if any(left_out.values()):
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)
        yield f"Rows left out of both figures: {reasons}."
    if counts.broken_by_no_verdict:
        yield f"Of the broken rows, {counts.broken_by_no_verdict:,} got no verdict, which counts as wrong."
    if counts.mended_from_no_verdict:
        yield f"Of the mended rows, {counts.mended_from_no_verdict:,} had no verdict before."


def change_rows(diff: Diff) -> list[Row]:
    """The rows of changes.csv. P-values are written as text, since four decimals would make small ones zero."""
    rows = []
    for compared in diff.moderators:
        for change in compared.changes:
            row = {"moderator": compared.new} | change.model_dump(exclude={"interval", "verdict"})
            row["category"] = change.category or ("any" if any(compared.rows) else "")
            if change.interval is None:
                row |= {"old": None, "new": None}
            else:
                row |= {name: f"{row[name]:.3g}" for name in ("p_value", "corrected_p_value")}
            low, high = change.interval or (None, None)
            rows.append(row | {"change_low": low, "change_high": high, "verdict": change.verdict})
    return rows
