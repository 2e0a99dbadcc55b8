"""What the terminal and the report show of a label budget: the forecast, and the estimates for the whole file."""

from collections.abc import Iterator, Mapping, Sequence

from modaudit.audit.results import Result, SliceResult, each_slice
from modaudit.audit.sampled import SampleFacts
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.labelling.budget.forecast import ASSUMED, FIGURES, Forecast
from modaudit.report.cells import difference_text, figure_text
from modaudit.report.text_table import TextTable
from modaudit.stats.results import Summary

_TITLES = ["Recall", "Precision", "False positives", "Prevalence", "Gap in false positives"]
HEADERS = ["In the file", "Labelled", *_TITLES]
ANOTHER_MODERATOR = (
    "The sample was drawn by other verdicts than these, and may miss their errors, so the intervals are wider."
)
_MOST_GROUPS = 12


def forecast_lines(forecasts: Sequence[Forecast], confidence: float) -> Iterator[TextTable | str]:
    def cell(widths: tuple[float, float] | None) -> str:
        return " to ".join(dict.fromkeys(f"{100 * width:.{int(width < 0.1)}f}" for width in widths or ())) or "–"

    yield f"\nExpected width of the {100 * confidence:g}% intervals, in percentage points from end to end"
    rows = [[f.title, f.rows, f.drawn, *(cell(f.widths.get(name)) for name in (*FIGURES, "gap"))] for f in forecasts]
    yield TextTable(["", "In the file", "Drawn", *_TITLES], rows)
    yield f"The ranges cover a precision and a recall of {min(ASSUMED):.0%} to {max(ASSUMED):.0%}."


def estimate_rows(result: Result, facts: SampleFacts, min_rows: int) -> list[list[object]]:
    """Under a title and `HEADERS`: all rows, then the groups, those with most false positives first."""

    def row(title: str, size: int, part: Summary) -> list[object]:
        gap = part.gaps.get("false_positive_rate") if isinstance(part, SliceResult) else None
        enough = gap and min(gap.n, gap.n_rest or 0) >= min_rows
        text = "–" if gap is None else difference_text(gap.gap, gap.interval) if enough else TOO_FEW_ROWS
        return [title, size, part.n, *(figure_text(part, figure) for figure in FIGURES), text]

    slices = sorted(
        each_slice(result.slices), key=lambda item: (item[2].too_small, -(item[2].false_positive_rate or 0))
    )
    groups = (row(f"{column}: {value}", facts.group_rows[column][value], part) for column, value, part in slices)
    return [row("All rows", facts.file_rows, result), *groups]


def estimate_table(result: Result, facts: SampleFacts, min_rows: int) -> TextTable:
    return TextTable(["", *HEADERS], estimate_rows(result, facts, min_rows)[: _MOST_GROUPS + 1])


def page_rows(results: Mapping[str, Result], facts: SampleFacts | None, min_rows: int) -> list[list[object]]:
    if facts is None:
        return []
    return [[name, *row] for name, result in results.items() for row in estimate_rows(result, facts, min_rows)]


def sample_notes(facts: SampleFacts) -> Iterator[str]:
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
