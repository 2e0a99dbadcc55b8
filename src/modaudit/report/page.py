"""The report: one HTML file that needs no network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import jinja2
from markupsafe import Markup

from modaudit.audit.derived.charts import MOST_VALUES
from modaudit.audit.derived.ranking import Ranking
from modaudit.audit.results import Finding
from modaudit.audit.run import REVERSED, Audit
from modaudit.core.files import plain
from modaudit.making.attacks.figures import AttackFigures, Surrogates
from modaudit.report import project_view, verdict
from modaudit.report.bound_notes import NOT_AT_FITTED, has_fitted
from modaudit.report.category_view import category_tables
from modaudit.report.cells import EstimateText, estimate_text, figure_text
from modaudit.report.closer_look.headlines import any_discovery, headlines
from modaudit.report.exports import ReportTable
from modaudit.report.findings import evidence, sentence
from modaudit.report.flag_view import FlagView
from modaudit.report.library import vega_script
from modaudit.report.notes import moderator_notes, set_notes
from modaudit.report.pairs_view import MOST_PAIRED_ROWS
from modaudit.report.set_view import SetView
from modaudit.report.study_view import ledger_tables
from modaudit.report.threshold_view import LEAST_NAMED_ROWS
from modaudit.report.usage_view import input_notes
from modaudit.report.view import MOST_ERRORS
from modaudit.research.study.ledger import Ledger
from modaudit.sets.textset import ANY
from modaudit.stats.results import NotMeasured

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("controls.js", "charts.js", "threshold.js", "tables.js", "report.js")
"""In the page they are one module, in this order."""


@dataclass(frozen=True, kw_only=True)
class Report:
    sets: Sequence[SetView | FlagView]
    about_sets: Mapping[str, Any]
    about_moderators: Mapping[str, Any]
    not_measured: Mapping[str, str]
    attacks: Sequence[AttackFigures] = ()
    surrogates: Surrogates | None = None
    hardening: Mapping[str, Any] = field(default_factory=dict)
    comparisons: Sequence[Mapping[str, Any]] = ()
    ledger: Ledger = field(default_factory=dict)
    paper_sources: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, audit: Audit) -> Self:
        """The report of one audit."""
        whole = SetView(audit, ANY if audit.categories else None) if audit.text_set.labelled else FlagView(audit)
        missing = {name: result.reason for name, result in audit.results.items() if isinstance(result, NotMeasured)}
        missing |= {
            f"{name} on {category}": result.reason
            for category, part in audit.categories.items()
            for name, result in part.results.items()
            if isinstance(result, NotMeasured) and name not in missing
        }
        return cls(
            sets=[whole, *(SetView(part, category) for category, part in audit.categories.items() if part.judged)],
            about_sets={audit.name: audit.text_set.about},
            about_moderators={name: audit.predictions[name].about for name in audit.judged},
            not_measured=missing,
        )

    @property
    def is_one_file(self) -> bool:
        """Whether there is one set, which leads the page. Any further views are its categories."""
        return len(self.sets) == 1 or any(view.category for view in self.sets)

    def _rankings(self) -> ReportTable:
        rows: list[list[object]] = [[view.name, *verdict.cells(view.ranking)] for view in self.sets]
        return ReportTable("best", ["Category" if self.is_one_file else "Set", "Verdict", "Leader’s figure"], rows, 2)

    @cached_property
    def _project_tables(self) -> dict[str, ReportTable]:
        tables = [project_view.attack_table(self.attacks)]
        tables += [self._rankings()] if len(self.sets) > 1 and len(self._findings()) > 1 else []
        tables += category_tables(self.sets[0].audit) if self.is_one_file else []
        tables += project_view.surrogate_tables(self.surrogates) if self.surrogates else []
        tables += [project_view.hardening_table(self.hardening)] if self.hardening else []
        tables += project_view.paper_tables(self.comparisons).values()
        tables += ledger_tables(self.ledger)
        return {table.name: table for table in tables if table.rows}

    def tables(self) -> list[ReportTable]:
        return [*self._project_tables.values(), *(table for view in self.sets for table in view.tables())]

    def _findings(self) -> dict[str, list[tuple[str, Finding]]]:
        """By moderator, worst first within each."""
        found: dict[str, list[tuple[str, Finding]]] = {}
        for view in self.sets:
            for name, result in view.measured.items():
                found.setdefault(name, []).extend((view.name, finding) for finding in result.findings)
        return {name: sorted(items, key=lambda item: -item[1].interval.low) for name, items in found.items()}

    def render(self, *, show_text: bool = False) -> str:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
        )
        environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        environment.tests["ranking"] = lambda value: isinstance(value, Ranking)
        environment.tests["estimate"] = lambda value: isinstance(value, EstimateText)
        data = {
            "sets": [view.chart_data() for view in self.sets],
            "attacks": project_view.attack_marks(self.attacks),
            "exports": {table.name: table.exports() for table in self.tables()},
        }
        return environment.get_template("report.html").render(
            report=self,
            data=plain(data),
            findings=self._findings(),
            tables=self._project_tables,
            provenance={
                "Sets": project_view.provenance(self.about_sets),
                "Moderators": project_view.provenance(self.about_moderators),
            },
            show_text=show_text,
            verdict=verdict,
            estimate_text=estimate_text,
            figure_text=figure_text,
            sentence=sentence,
            evidence=evidence,
            headlines=headlines,
            any_discovery=any_discovery,
            reversed_note=REVERSED,
            has_fitted=has_fitted,
            fitted_note=NOT_AT_FITTED,
            set_notes=dict.fromkeys(note for view in self.sets for note in set_notes(view.audit.text_set)),
            moderator_notes=moderator_notes,
            input_notes=input_notes,
            most={"values": MOST_VALUES, "errors": MOST_ERRORS, "paired": MOST_PAIRED_ROWS},
            least_named_rows=LEAST_NAMED_ROWS,
            version=version("modaudit"),
            library=Markup(vega_script()),
            script=Markup("\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in _SCRIPTS)),
            style=Markup((_ASSETS / "report.css").read_text(encoding="utf-8")),
        )
