"""What the views of a set with labels and of one without have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar, cast

from modaudit.audit.derived.ranking import Ranking, rank
from modaudit.audit.results import Measured
from modaudit.audit.run import Audit
from modaudit.core.tables import Row
from modaudit.report.cells import share_text
from modaudit.report.closer_look.block import Block
from modaudit.report.closer_look.blocks import blocks_of
from modaudit.report.exports import ReportTable
from modaudit.report.notes import is_weighted, threshold_text
from modaudit.report.usage_view import usage_table
from modaudit.stats.results import NotMeasured

MOST_ERRORS = 150
MOST_TABLE_ROWS = 600
Kind = TypeVar("Kind", bound=Measured)


def _input_cells(result: Measured) -> list[object]:
    hashes = (result.fingerprints.rows, result.fingerprints.answers) if result.fingerprints else ("–", "–")
    left_out = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in result.left_out.items())
    return [threshold_text(result), *hashes, left_out or "none"]


@dataclass(frozen=True)
class View(Generic[Kind]):
    audit: Audit
    category: str | None = None
    """What the audit is of, in a file with overlapping categories."""

    @property
    def name(self) -> str:
        return self.category or self.audit.name

    @property
    def weighted(self) -> bool:
        return is_weighted(self.audit.text_set)

    @cached_property
    def ranking(self) -> Ranking | NotMeasured:
        return rank(self.audit)

    @cached_property
    def measured(self) -> dict[str, Kind]:
        return {name: cast(Kind, self.audit.results[name]) for name in self.audit.judged}

    def _table_name(self, name: str) -> str:
        return "-".join(filter(None, (self.audit.name, self.category, name)))

    def _table(self, name: str, headers: list[str], rows: list[list[object]], text_columns: int = 1) -> ReportTable:
        return ReportTable(self._table_name(name), headers, rows, text_columns)

    def _share(self, rate: float | None, interval: Sequence[float] | None, rows: int) -> str:
        return share_text(rate, interval, rows, self.audit.rules.min_rows)

    def _mark(self, rate: float, interval: Sequence[float], rows: int) -> Row:
        """One figure in a chart. Its numbers only place it: what is printed is `text`, as in the tables."""
        mark: Row = {"n": rows, "text": self._share(rate, interval, rows)}
        if rows >= self.audit.rules.min_rows:
            mark |= {"rate": round(rate, 5), "low": round(interval[0], 5), "high": round(interval[1], 5)}
        return mark

    def usage(self) -> ReportTable:
        return usage_table(self._table_name("usage"), self.measured)

    def closer_look(self, *, show_text: bool = False) -> list[tuple[str, Block]]:
        prefix = self._table_name("moderator-")
        return [(n, block) for n in self.measured for block in blocks_of(self.audit, n, prefix, show_text=show_text)]

    def inputs(self) -> ReportTable:
        rows = [[name, *_input_cells(result)] for name, result in self.measured.items()]
        headers = ["Moderator", "Flags by", "Fingerprint of the rows", "Fingerprint of its answers", "Left out"]
        return self._table("inputs", headers, rows, len(headers))
