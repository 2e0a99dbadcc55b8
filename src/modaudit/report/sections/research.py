"""The papers: their claims against the study's evidence, and their figures against ours."""

from collections import Counter
from collections.abc import Iterator

from modaudit.core.formats import percent
from modaudit.core.tables import NOT_MEASURED
from modaudit.report.cells import difference_text
from modaudit.report.document import PAGE, Block, ReportTable, Section, Span, Text, section
from modaudit.report.subject import Report
from modaudit.research.study.ledger import CLAIMS, Entry, Evidence, Ledger
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.results import NotMeasured

_READING_CLAIMS = (
    ", on other models and texts than the paper's. Estimates are in points, and a positive one is in the claim's "
    "favour. Intervals are not corrected for the number of claims or models. “To settle” is about how many rows would "
    "give a verdict. A model that is “near chance” on a class was not shown to rank it better than guessing, so a "
    "verdict that rests on that class says little about moderators that work."
)


@section("The claims of Kumar et al. 2024", shown=PAGE, name="claims", link="Claims")
def claims(report: Report) -> Iterator[Block]:
    if report.ledger:
        verdicts, *evidence = ledger_tables(report.ledger)
        yield from (Text(["From the last ", Span("make study", "code"), _READING_CLAIMS], "note"), verdicts)
        for row, table in zip(verdicts.rows, evidence, strict=True):
            yield Section(str(row[0]), [table], style="fold")


@section("Published against reproduced", shown=PAGE, name="papers", link="Papers")
def papers(report: Report) -> Iterator[Block]:
    by_paper: dict[str, list[list[str]]] = {paper: [] for paper in report.paper_sources}
    for row in sorted(report.comparisons, key=lambda row: row["kind"] == NOT_MEASURED):
        paper, _, key = row["key"].partition(".")
        figures = [percent(row[name]) for name in ("published", "reproduced", "difference")]
        by_paper.setdefault(paper, []).append([key, row["kind"], row["data"], *figures])
    headers = ["Figure", "Kind", "Data", "Published", "Reproduced", "Difference"]
    for paper, rows in by_paper.items():
        kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(Counter(row[1] for row in rows).items()))
        table = ReportTable(headers, rows, f"paper-{paper}", 3)
        yield Section(paper, [table], style="fold", aside=kinds, intro=report.paper_sources.get(paper, ""))


def ledger_tables(ledger: Ledger) -> list[ReportTable]:
    """The table of verdicts, then one of each claim's evidence."""
    return [_overview(ledger), *(_evidence(number, ledger) for number in ledger)]


def _points(estimate: float | None, interval: Interval | None) -> str:
    if estimate is None:
        return NOT_MEASURED
    return difference_text(estimate, interval) if interval else percent(estimate)


def _model(name: str, entry: Entry) -> str:
    return f"{name} (near chance on {' and '.join(entry.near_chance)})" if entry.near_chance else name


def _verdict(evidence: Evidence) -> str:
    explained = evidence.verdict != evidence.as_stated
    return evidence.verdict + (": holds as stated, but not beyond its control" if explained else "")


def _overview(ledger: Ledger) -> ReportTable:
    rows: list[list[object]] = []
    for number, entries in ledger.items():
        models = (
            ", ".join(
                _model(model, entry)
                for model, entry in entries.items()
                if isinstance(entry, Entry) and entry.verdict == verdict
            )
            for verdict in ("supported", "contradicted", "inconclusive")
        )
        rows.append([f"{number}. {CLAIMS[number]}", *(names or "–" for names in models)])
    return ReportTable(["Claim", "Supported for", "Contradicted for", "Inconclusive for"], rows, "claims", 4)


def _evidence(number: str, ledger: Ledger) -> ReportTable:
    rows: list[list[object]] = []
    for model, entry in ledger[number].items():
        if isinstance(entry, NotMeasured):
            rows.append([model, "", entry.reason, *[""] * 6])
            continue
        for source, evidence in sorted(entry.by_source.items(), key=lambda item: item[0] != entry.source):
            name = f"{source} (leads)" if source == entry.source else source
            if isinstance(evidence, NotMeasured):
                rows.append([_model(model, entry), name, evidence.reason, *[""] * 6])
                continue
            control = evidence.control
            figures = [_points(evidence.estimate, evidence.interval), _points(control.estimate, control.interval)]
            counts = [evidence.n, evidence.rows_to_settle or ""]
            rows.append(
                [_model(model, entry), name, _verdict(evidence), evidence.compared, control.about, *figures, *counts]
            )
    headers = ["Model", "Evidence", "Verdict", "Estimate of", "Control of", "Estimate", "Control", "Rows", "To settle"]
    return ReportTable(headers, rows, f"claim-{number}", 5)
