"""A table of the report, as Markdown, CSV and LaTeX."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from modaudit.core.formats import markdown_table
from modaudit.core.tables import to_csv
from modaudit.report.cells import EstimateText

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}


def _latex_text(value: object) -> str:
    text = " ".join(str(value).split())
    return re.sub(r"[\\~^<>|\[*–&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), text)


def _latex_row(cells: Sequence[object]) -> str:
    return " & ".join(map(_latex_text, cells)) + r" \\"


@dataclass(frozen=True)
class ReportTable:
    name: str
    headers: list[str]
    rows: list[list[object]]
    text_columns: int = 1
    """So many columns on the left hold words, and the rest figures."""
    filters: int = 0
    """So many columns on the left become menus on the screen, which choose the rows. Print and exports keep all."""
    shades: Mapping[tuple[int, int], float] = field(default_factory=dict)
    """By row and column, how deeply a cell is coloured, from 0 to 1."""

    def _split(self) -> tuple[list[str], list[list[object]]]:
        """With three columns for each one that holds intervals: the estimate, the low end and the high end."""
        headers: list[str] = []
        rows: list[list[object]] = [[] for _ in self.rows]
        for position, header in enumerate(self.headers):
            cells = [row[position] for row in self.rows]
            has_intervals = any(isinstance(cell, EstimateText) for cell in cells)
            headers += [header, f"{header} low", f"{header} high"] if has_intervals else [header]
            for row, cell in zip(rows, cells, strict=True):
                row += cell.parts if isinstance(cell, EstimateText) else [cell, "", ""] if has_intervals else [cell]
        return headers, rows

    def exports(self) -> dict[str, str]:
        """By file ending."""
        headers, rows = self._split()
        header, body = _latex_row(headers), map(_latex_row, rows)
        columns = "l" * self.text_columns + "r" * (len(headers) - self.text_columns)
        latex = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
        return {
            "md": markdown_table(headers, rows) + "\n",
            "csv": to_csv([dict(zip(headers, row, strict=True)) for row in rows]),
            "tex": "\n".join(latex) + "\n",
        }
