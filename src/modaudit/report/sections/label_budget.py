"""A label budget: the forecast before labelling, and the estimates for the whole file after it."""

from collections.abc import Iterator, Sequence

from modaudit.audit.results import SliceResult
from modaudit.audit.sampled import SampleFacts
from modaudit.labelling.budget.draw import ASSUMED, FIGURES, Forecast
from modaudit.report.cells import difference_text, figure_text, title_of, too_few
from modaudit.report.document import PAGE, TERMINAL, Block, MarkedText, ReportTable, Section, Text, section
from modaudit.report.subject import MOST_TABLE_ROWS, FigureRow, TargetView

_HEADERS = [*map(title_of, FIGURES), "Gap in false positives"]
_MOST_GROUPS = 12


def forecast(forecasts: Sequence[Forecast], confidence: float) -> Section:
    """How wide the intervals will be, for `modaudit sample`."""

    def cell(widths: tuple[float, float] | None) -> str:
        return " to ".join(dict.fromkeys(f"{100 * width:.{int(width < 0.1)}f}" for width in widths or ())) or "–"

    rows = [[f.title, f.rows, f.drawn, *(cell(f.widths.get(name)) for name in (*FIGURES, "gap"))] for f in forecasts]
    covered = Text(f"The ranges cover a precision and a recall of {min(ASSUMED):.0%} to {max(ASSUMED):.0%}.")
    title = f"Expected width of the {100 * confidence:g}% intervals, in percentage points from end to end"
    return Section(title, [ReportTable(["", "In the file", "Drawn", *_HEADERS], rows), covered])


@section("Estimates for the whole file", shown=PAGE | TERMINAL)
def whole_file(view: TargetView) -> Iterator[Block]:
    """For each moderator all rows, and then the groups, those with most false positives first."""
    if not (facts := SampleFacts.of(view.audit.text_set)):
        return
    rows = []
    for name in view.with_labels:
        rows.append([name, "All rows", facts.file_rows, *_estimates(view, view.totals(name)[0])])
        for row in sorted(view.slices(name), key=_most_false_positives)[:MOST_TABLE_ROWS]:
            title = MarkedText(row.title, link=row.name.link)
            rows.append([name, title, facts.group_rows[row.place.slice][row.place.value], *_estimates(view, row)])
    headers, most = ["Moderator", "Rows", "In the file", "Labelled", *_HEADERS], _MOST_GROUPS + 1
    yield view.table(
        "whole-file", headers, rows, text_columns=2, by_moderator=True, most_on_terminal=most, shown=view.once
    )


def _most_false_positives(row: FigureRow) -> tuple[bool, float]:
    return not row.first.comparable, -(row.figures["false_positive_rate"].estimate or 0)


def _estimates(view: TargetView, row: FigureRow) -> list[object]:
    gap = row.details.gaps.get("false_positive_rate") if isinstance(row.details, SliceResult) else None
    enough = gap and min(gap.n, gap.n_rest or 0) >= view.audit.rules.min_rows
    gap_text = (
        "–" if gap is None else difference_text(gap.gap, gap.interval) if enough else too_few("false_positive_rate")
    )
    figures = (row.text(name) if name in row.figures else figure_text(row.details, name) for name in FIGURES)
    return [row.first.rows, *figures, gap_text]


def sample_notes(facts: SampleFacts) -> Iterator[str]:
    """What the estimates stand for, and what they assume."""
    yield (
        f"Rates are estimates for all {facts.file_rows:,} rows of the file, from {facts.labelled:,} labels. "
        "Other counts are of labelled rows."
    )
    if facts.blank:
        yield (
            f"{facts.blank:,} drawn rows have no label. The estimates take them to be like the labelled rows of their "
            "group and score, which is not so if people skipped the hard ones."
        )
    if unknown := facts.file_rows - sum(stratum.rows for stratum in facts.strata):
        yield f"No row of their group and score was labelled for {unknown:,} rows. The intervals allow for the worst."
