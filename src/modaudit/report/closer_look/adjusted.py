"""Gaps before and after adjusting."""

from modaudit.audit.results import Adjusted, AdjustedGap
from modaudit.core.formats import percent
from modaudit.core.tables import NOT_MEASURED, TOO_FEW_ROWS
from modaudit.report.cells import TITLES, EstimateText, difference_text
from modaudit.report.closer_look.block import Block
from modaudit.report.exports import ReportTable
from modaudit.stats.results import Gap

_MOST_REASONS = 5


def adjusted_block(key: str, adjusted: Adjusted, min_rows: int) -> Block:
    def has_rows(gap: AdjustedGap) -> bool:
        return min(gap.before.n, gap.before.n_rest or 0) >= min_rows

    gaps = sorted(adjusted.gaps, key=lambda gap: -_clear_of_zero(gap))
    rows: list[list[object]] = [
        [
            f"{gap.column}: {gap.value}",
            TITLES.get(gap.figure, "Flag rate"),
            _text(gap.before) if has_rows(gap) else EstimateText.of(TOO_FEW_ROWS),
            _text(gap.after) if isinstance(gap.after, Gap) else EstimateText.of(NOT_MEASURED),
            percent(gap.overlap, 0),
        ]
        for gap in gaps
    ]
    notes = [
        "Each is the group's rate minus the rest's. Overlap is the share of the group's rows that could be compared."
        if gaps
        else "No groups have a gap to adjust."
    ]
    reasons = [
        f"{gap.column}: {gap.value}, {TITLES.get(gap.figure, 'Flag rate').lower()}, is not adjusted. {gap.after.reason}"
        for gap in gaps
        if has_rows(gap) and not isinstance(gap.after, Gap)
    ]
    table = ReportTable(f"{key}-adjusted", ["Group", "Figure", "Gap before", "Gap after", "Overlap"], rows, 2)
    return Block(f"Gaps adjusted for {', '.join(adjusted.columns)}", table, notes + reasons[:_MOST_REASONS])


def _text(gap: Gap) -> EstimateText:
    return difference_text(gap.gap, gap.interval)


def _clear_of_zero(gap: AdjustedGap) -> float:
    return max(max(part.interval.low, -part.interval.high) for part in (gap.before, gap.after) if isinstance(part, Gap))
