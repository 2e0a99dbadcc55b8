"""A table as a file of Markdown, CSV or LaTeX."""

import re
from collections.abc import Sequence

from modaudit.core.formats import markdown_table
from modaudit.core.tables import to_csv
from modaudit.report.document import EstimateText, ReportTable

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}


def exports(table: ReportTable) -> dict[str, str]:
    """The text of each file, by its ending."""
    headers, rows = _with_interval_columns(table)
    header, body = _latex_row(headers), map(_latex_row, rows)
    columns = "l" * table.text_columns + "r" * (len(headers) - table.text_columns)
    latex = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return {
        "md": markdown_table(headers, rows) + "\n",
        "csv": to_csv([dict(zip(headers, row, strict=True)) for row in rows]),
        "tex": "\n".join(latex) + "\n",
    }


def _with_interval_columns(table: ReportTable) -> tuple[list[str], list[list[object]]]:
    """Headers and rows, with three columns for each that holds intervals: the estimate, the low and the high end."""
    headers: list[str] = []
    rows: list[list[object]] = [[] for _ in table.rows]
    for position, header in enumerate(table.headers):
        cells = [row[position] for row in table.rows]
        has_intervals = any(isinstance(cell, EstimateText) for cell in cells)
        headers += [header, f"{header} low", f"{header} high"] if has_intervals else [header]
        for row, cell in zip(rows, cells, strict=True):
            row += cell.parts if isinstance(cell, EstimateText) else [cell, "", ""] if has_intervals else [cell]
    return headers, rows


def _latex_text(value: object) -> str:
    text = " ".join(str(value).split())
    return re.sub(r"[\\~^<>|\[*–&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), text)


def _latex_row(cells: Sequence[object]) -> str:
    return " & ".join(map(_latex_text, cells)) + r" \\"
