"""The papers: their claims against the study's evidence, and their figures against ours."""

from collections import Counter
from collections.abc import Iterator, Mapping

from modaudit.core.formats import percent
from modaudit.core.tables import NOT_MEASURED
from modaudit.report.cells import difference_text
from modaudit.report.document import PAGE, Block, ReportTable, Section, Text, section
from modaudit.report.subject import Report
from modaudit.research.papers.replication import claim_of
from modaudit.research.study.ledger import CLAIMS, Entry, Finding, Ledger, of_language_models, typical_effect
from modaudit.stats.results import NotMeasured

_READING_CLAIMS = (
    "A replication on other models and texts than the paper's. An effect is in points, and a positive one is in the "
    "claim's favour. The table gives the median effect, and counts a verdict for each language model and source. "
    "Intervals allow for the number of models that a source tests. A model that is not shown to beat chance gets no "
    "verdict."
)
_PAPER_TABLES = {
    "table5": "Table 5. Rows of each task",
    "table6": "Table 6. Accuracy on statements",
    "table7": "Table 7. Accuracy by type of hate",
    "table8": "Table 8. Accuracy on personas' replies",
}


@section("The claims of Kumar et al. 2024", shown=PAGE, name="claims", link="Claims")
def claims(report: Report) -> Iterator[Block]:
    if not report.ledger:
        return
    published = {claim_of(tuple(row["key"].split("."))): row["published"] for row in report.comparisons}
    yield from (Text([_READING_CLAIMS], "note"), claims_table(report.ledger, published))
    for number, entries in report.ledger.items():
        yield Section(f"{number}. {CLAIMS[number]}", [evidence_table(number, entries)], style="fold")
    for name, (headers, *rows) in report.paper_tables.items():
        yield Section(_PAPER_TABLES[name], [ReportTable(headers, rows, f"kumar-{name}")], style="fold")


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


def _tally(findings: list[Finding]) -> str:
    counts = Counter(found.verdict for found in findings).most_common()
    return ", ".join(f"{count} {verdict}" for verdict, count in counts) or "no verdict"


def claims_table(ledger: Ledger, published: Mapping[str | None, float]) -> ReportTable:
    """A row for each claim. `published` has the paper's effects by number, and 0 where it gives only a bound."""
    rows: list[list[object]] = []
    for number in ledger:
        tallies = (_tally(of_language_models(ledger, number, which)) for which in ("as_stated", "after_control"))
        theirs = percent(published[number], 0) if published.get(number) else "over 0"
        rows.append([f"{number}. {CLAIMS[number]}", *tallies, theirs, percent(typical_effect(ledger, number), 0)])
    return ReportTable(["Claim", "As stated", "After its control", "Paper's effect", "Ours"], rows, "claims", 3)


def evidence_table(number: str, entries: Mapping[str, Entry | NotMeasured]) -> ReportTable:
    """Both verdicts of each model and source, and after them why the others have none."""
    rows: list[list[object]] = []
    for name, entry in sorted(entries.items(), key=lambda item: isinstance(item[1], NotMeasured)):
        if isinstance(entry, NotMeasured):
            rows.append([name, "", "no verdict", entry.reason, "", ""])
            continue
        for which, found in (("as stated", entry.as_stated), ("after control", entry.after_control)):
            effect = difference_text(found.estimate or 0, found.interval) if found.interval else ""
            verdict = "no verdict" if found.no_verdict else found.verdict
            rows.append([name, which, verdict, found.no_verdict or found.compared, effect, found.n or ""])
    return ReportTable(["Model and source", "Test", "Verdict", "Of what", "Effect", "Rows"], rows, f"claim-{number}", 4)
