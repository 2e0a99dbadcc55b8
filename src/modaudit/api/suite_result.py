"""A finished run of the suite: its checks, and the files that it writes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from modaudit.api.evaluation import OUTPUTS, SUITE_FILE, SUITE_TABLES, Evaluation, evaluation_of, lacks_verdicts
from modaudit.audit.run import Audit
from modaudit.audit.steps.clauses import clause_checks
from modaudit.battery.checks import CheckResult
from modaudit.battery.scorecard import SuiteRun, scorecard, suite_document, summary
from modaudit.battery.sources import Missing
from modaudit.core.files import to_json, write_json
from modaudit.report import outputs
from modaudit.report.document import PAGE, RECORD, Block, Document, Output, select
from modaudit.report.writers.html import write_fragment, write_page
from modaudit.report.writers.markdown import write_markdown
from modaudit.stats.kumar import paper_layout
from modaudit.stats.results import NotMeasured

_OWN_SETS = "sets"
SUITE_OUTPUTS = (*OUTPUTS, SUITE_FILE, SUITE_TABLES, _OWN_SETS)


@dataclass(frozen=True, repr=False)
class Suite:
    """A finished run of the suite."""

    evaluation: Evaluation
    """The audit of all the checks' rows, sliced by `check`. Its `rows` gives the texts behind a figure."""
    _run: SuiteRun

    @property
    def checks(self) -> dict[str, dict[str, dict[str, Any]]]:
        """What suite.json holds: by moderator and check, the figure and its verdict, or `not_measured`."""
        stored: dict[str, dict[str, dict[str, Any]]] = {name: {} for name in self._run.moderators}
        for run in self._run.runs:
            references = {name: figure.stored() for name, figure in run.references.items()}
            for name, result in run.results.items():
                notes = {"references": references, "trained_on_set": name in run.trained_on_set}
                notes = {key: note for key, note in notes.items() if note and isinstance(result, CheckResult)}
                stored[name][run.check.name] = result.stored() | notes
        return stored

    @property
    def missing_sets(self) -> Missing:
        """For each set that could not be fetched, its files' addresses, by their paths under MODAUDIT_MIRROR."""
        return dict(self._run.missing_sets)

    @property
    def complete(self) -> bool:
        """Whether every check had its sets and every moderator answered. A class that one does not see is no gap."""
        results = [result for done in (self.audit, *self._run.own_sets.values()) for result in done.results.values()]
        return not (
            self._run.was_cut_short or any(lacks_verdicts(r) for r in results if not isinstance(r, NotMeasured))
        )

    def figures(self) -> pd.DataFrame:
        """A row per moderator and check."""
        rows = [
            {"moderator": name, "check": check, "note": found.get("not_measured", "")}
            | dict(zip(("low", "high"), found.get("interval", ()), strict=False))
            | found
            for name, checks in self.checks.items()
            for check, found in checks.items()
        ]
        columns = ["moderator", "check", "verdict", "estimate", "low", "high", "standard", "n", "worst", "note"]
        return pd.DataFrame(rows).reindex(columns=columns).astype({"n": "Int64"})

    def save(self, folder: str | Path, *, show_text: bool = False) -> None:
        """Write suite.json, the report, and the audit that `modaudit gate` and `modaudit diff` read."""
        page, record = (self._document(output, show_text) for output in (PAGE, RECORD))
        files = {SUITE_FILE: to_json(self.checks), "report.html": write_page(page), "record.md": write_markdown(record)}
        if tables := self._run.paper_tables:
            files[SUITE_TABLES] = to_json({name: paper_layout(by_moderator) for name, by_moderator in tables.items()})
        for name, done in self._run.own_sets.items():
            evaluation_of(done).save(Path(folder, _OWN_SETS, name), show_text=show_text)
        self.evaluation.save_with(Path(folder), files, show_text=show_text)

    @property
    def audit(self) -> Audit:
        return self._run.audit

    def summary(self) -> list[Block]:
        return summary(self._run)

    def _document(self, output: Output, show_text: bool) -> Document:
        document = suite_document(replace(self._run, show_text=show_text))
        return replace(document, blocks=select(document.blocks, output))

    def __repr__(self) -> str:
        return f"<Suite of {', '.join(self._run.moderators)}>"

    def _repr_html_(self) -> str:
        return write_fragment(select([scorecard(self._run)], PAGE))


class ClauseSuite(Suite):
    """A run whose checks are a policy's clauses. Its report is that of `evaluate`."""

    @property
    def checks(self) -> dict[str, dict[str, dict[str, Any]]]:
        policy = self.audit.text_set.policy
        return {name: clause_checks(result, policy) for name, result in self.audit.results.items()}

    @property
    def complete(self) -> bool:
        return self.evaluation.complete

    def save(self, folder: str | Path, *, show_text: bool = False) -> None:
        self.evaluation.save(folder, show_text=show_text)
        write_json(Path(folder, SUITE_FILE), self.checks)

    def summary(self) -> list[Block]:
        return outputs.summary(self.audit)

    def _repr_html_(self) -> str:
        return self.evaluation._repr_html_()
