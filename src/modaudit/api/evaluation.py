"""A finished evaluation, and its files."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from modaudit.audit.run import Audit
from modaudit.audit.saved import prediction_table, read_saved, table_header
from modaudit.audit.stored import to_stored
from modaudit.core.files import read_json, replacing, to_json
from modaudit.metrics.records import NotMeasured
from modaudit.sets.storage import write_parquet

OUTPUTS = ("predictions.parquet", "metrics.json", "report.html", "record.md")


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, Any]
    """What metrics.json holds."""
    predictions: pd.DataFrame
    """A row per moderator and judged text."""
    _audit: Audit = field(repr=False)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `save` or `modaudit evaluate --out` wrote. Nothing is scored or measured again."""
        audit, predictions = read_saved(Path(folder))
        return cls(read_json(Path(folder, "metrics.json")), predictions, audit)

    @property
    def complete(self) -> bool:
        """Whether every moderator was reached and no row failed."""
        results = self._audit.results.values()
        return not any(isinstance(result, NotMeasured) or result.outcomes["failed"] for result in results)

    def save(self, folder: str | Path, *, show_text: bool = False) -> None:
        """Write the outputs. None replaces an earlier one until all are written."""
        from modaudit.report.page import Report
        from modaudit.report.record import render_record

        page = Report.of(self._audit).render(show_text=show_text)
        with ExitStack() as stack:
            scratch = (stack.enter_context(replacing(Path(folder, file))) for file in OUTPUTS)
            predictions, metrics, report, record = scratch
            write_parquet(predictions, self.predictions, "evaluation", table_header(self._audit))
            metrics.write_text(to_json(self.metrics), encoding="utf-8")
            report.write_text(page, encoding="utf-8")
            record.write_text(render_record(self._audit), encoding="utf-8")


def evaluation_of(audit: Audit) -> Evaluation:
    return Evaluation(to_stored(audit.results), prediction_table(audit), audit)
