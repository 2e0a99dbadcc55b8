"""The report's tables of the study's ledger."""

from modaudit.core.formats import percent
from modaudit.core.tables import NOT_MEASURED
from modaudit.report.cells import difference_text
from modaudit.report.exports import ReportTable
from modaudit.research.study.ledger import CLAIMS, Entry, Evidence, Ledger
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.results import NotMeasured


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
    return ReportTable("claims", ["Claim", "Supported for", "Contradicted for", "Inconclusive for"], rows, 4)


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
    return ReportTable(f"claim-{number}", headers, rows, 5)


def ledger_tables(ledger: Ledger) -> list[ReportTable]:
    """The verdicts, then each claim's evidence."""
    return [_overview(ledger), *(_evidence(number, ledger) for number in ledger)]
