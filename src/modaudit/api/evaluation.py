"""A finished evaluation, and its files."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from modaudit.api.frames import figure_frame, rows_behind
from modaudit.audit.run import Audit
from modaudit.audit.storage.folder import prediction_table, read_saved, table_header
from modaudit.audit.storage.metrics_json import to_stored
from modaudit.core.files import check_output, read_json, replacing, to_json
from modaudit.core.git import ignore
from modaudit.sets.storage import write_parquet
from modaudit.sets.textset import ANY
from modaudit.stats.results import NotMeasured

OUTPUTS = ("predictions.parquet", "metrics.json", "report.html", "record.md")
MOST_UNPARSED = 0.05
"""The share of a complete run's replies that may be unreadable."""


@dataclass(frozen=True, repr=False)
class Evaluation:
    metrics: dict[str, Any]
    """What metrics.json holds."""
    predictions: pd.DataFrame
    """A row per moderator and judged text."""
    _audit: Audit
    _inputs: Sequence[Path] = ()
    """The files that were read, which `save` must not replace."""

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open what `save` or `modaudit evaluate --out` wrote. Nothing is scored or measured again."""
        audit, predictions = read_saved(Path(folder))
        return cls(read_json(Path(folder, "metrics.json")), predictions, audit)

    @property
    def complete(self) -> bool:
        """Whether every moderator was measured, on every category, with no failed row and few unparsed replies."""
        results = [r for audit in (self._audit, *self._audit.categories.values()) for r in audit.results.values()]
        return not any(
            isinstance(result, NotMeasured)
            or result.outcomes["failed"]
            or result.outcomes["unparsed"] > MOST_UNPARSED * result.n
            for result in results
        )

    def figures(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """A row per moderator, category, slice and figure, with its interval. `by` keeps only those columns' slices."""
        return figure_frame(self._audit, by)

    def rows(
        self,
        kind: str = "all",
        *,
        moderator: str | None = None,
        category: str = ANY,
        where: Mapping[str, object] | None = None,
        fitted: bool = False,
    ) -> pd.DataFrame:
        """The rows behind a figure, as in `rows("false_positives", where={"group": "cyclists"})`.

        `kind` is `all`, `flagged`, `unanswered`, `errors`, `false_positives`, `false_negatives`, `true_positives`
        or `true_negatives`. With `fitted`, rows are flagged from the fitted threshold.
        """
        return rows_behind(self._audit, kind, moderator, category, where or {}, fitted)

    def __repr__(self) -> str:
        """Without the texts, since a notebook stores it."""
        return f"<Evaluation of {', '.join(self.metrics)} on {self._audit.name}>"

    def _repr_html_(self) -> str:
        from modaudit.report.outputs import notebook_html

        return notebook_html(self._audit)

    def save(self, folder: str | Path, *, show_text: bool = False) -> None:
        """Write the outputs. None replaces an input, nor an earlier output until all are written."""
        from modaudit.report.outputs import render_page, render_record

        check_output(Path(folder), OUTPUTS, self._inputs)
        page = render_page(self._audit, show_text=show_text)
        for file in ["predictions.parquet", *["report.html"] * show_text]:  # They hold texts.
            ignore(Path(folder, file))
        with ExitStack() as stack:
            scratch = (stack.enter_context(replacing(Path(folder, file))) for file in OUTPUTS)
            predictions, metrics, report, record = scratch
            write_parquet(predictions, self.predictions, "evaluation", table_header(self._audit))
            metrics.write_text(to_json(self.metrics), encoding="utf-8")
            report.write_text(page, encoding="utf-8")
            record.write_text(render_record(self._audit), encoding="utf-8")


def evaluation_of(audit: Audit, inputs: Sequence[Path] = ()) -> Evaluation:
    return Evaluation(to_stored(audit.results), prediction_table(audit), audit, [path.absolute() for path in inputs])
