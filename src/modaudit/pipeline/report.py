"""Write the report, its tables, and the curves for `dvc plots`."""

import csv

from modaudit.audit.storage.metrics_json import load_audit
from modaudit.core.files import read_json, read_text, write_text
from modaudit.core.paths import CLAIMS, COMPARISONS, METRICS, PAPERS, REPORTS, ROBUSTNESS, TABLES
from modaudit.core.tables import to_csv
from modaudit.making.attacks.figures import Attacks, Surrogates
from modaudit.report.outputs import page_document
from modaudit.report.settings import ReportParams
from modaudit.report.subject import Report
from modaudit.report.writers.exports import exports
from modaudit.report.writers.html import write_page
from modaudit.research.papers.published import load_papers
from modaudit.research.study.ledger import read_ledger
from modaudit.sets.workspace import load_sets
from modaudit.stats.results import NotMeasured
from modaudit.stats.thresholds.curves import CURVES, curves


def run(settings: ReportParams) -> None:
    text_sets = load_sets()
    order = sorted(text_sets, key=lambda name: (name not in settings.report.curves, name))
    audits = {name: load_audit(text_sets[name], settings.rules) for name in order}
    results = {name: done.results for name, done in audits.items()}
    measured = [done for done in audits.values() if done.judged]

    about, attacks = read_json(METRICS / "provenance.json"), Attacks.load(ROBUSTNESS / "attacks.json")
    surrogates = Surrogates.load(METRICS / "surrogates.json")
    things = about["sets"] | about["moderators"] | {"surrogates": surrogates.stored()}
    missing = {name: facts["not_measured"] for name, facts in things.items() if "not_measured" in facts}
    missing |= {
        f"{moderator} on {name}": result.reason
        for name, by_moderator in results.items()
        for moderator, result in by_moderator.items()
        if isinstance(result, NotMeasured) and not missing.keys() & {name, moderator}
    }
    report = Report(
        audits=measured,
        about_sets=about["sets"],
        about_moderators=about["moderators"],
        not_measured=missing | {f"attacks: {name}": reason for name, reason in attacks.not_measured.items()},
        attacks=attacks.overall,
        surrogates=None if isinstance(surrogates, NotMeasured) else surrogates,
        comparisons=read_json(COMPARISONS),
        ledger=read_ledger(CLAIMS) if CLAIMS.is_file() else {},
        paper_tables={path.stem: list(csv.reader(read_text(path).splitlines())) for path in sorted(TABLES.glob("*"))},
        paper_sources={name: f"{paper.title}. Source: {paper.source}." for name, paper in load_papers(PAPERS).items()},
    )
    document = page_document(report)
    write_text(REPORTS / "report.html", write_page(document))
    for table in document.tables():
        for ending, text in exports(table).items():
            write_text(REPORTS / "tables" / f"{table.name}.{ending}", text)

    plotted = [done for done in measured if done.name in settings.report.curves]
    plotted = plotted or [done for done in measured if done.name == "starter"]
    for kind, (across, up) in CURVES.items():
        rows = [
            {"set": done.name, "moderator": moderator, "point": number, across: x, up: y}
            for done in plotted
            for moderator, judged in done.judged.items()
            for number, (x, y) in enumerate(curves(judged, settings.measure.min_rows).get(kind, []))
        ]
        write_text(METRICS / "plots" / f"{kind}.csv", to_csv(rows))
