"""A table as a file of Markdown, CSV or LaTeX."""

import re
from collections.abc import Iterator, Sequence

from modaudit.core.formats import markdown_table, percent
from modaudit.core.tables import to_csv
from modaudit.report.document import EstimateText, ReportTable

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_NUMBER = re.compile(r"(-?\d[\d,]*(\.\d+)?(e-?\d+)?)?")

Column = tuple[str, Sequence[object]]
"""A header and the cells below it."""


def exports(table: ReportTable) -> dict[str, str]:
    """The text of each file, by its ending."""
    columns = list(_with_interval_columns(table))
    headers, rows = _by_row(columns)
    header, body = _latex_row(headers), map(_latex_row, rows)
    aligned = "l" * table.text_columns + "r" * (len(headers) - table.text_columns)
    latex = [rf"\begin{{tabular}}{{{aligned}}}", r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
    names, numbers = _by_row([*columns[: table.text_columns], *_as_numbers(columns[table.text_columns :])])
    return {
        "md": markdown_table(headers, rows) + "\n",
        "csv": to_csv([dict(zip(names, row, strict=True)) for row in numbers]),
        "tex": "\n".join(latex) + "\n",
    }


def _by_row(columns: Sequence[Column]) -> tuple[list[str], list[tuple[object, ...]]]:
    return [header for header, _ in columns], list(zip(*(cells for _, cells in columns), strict=True))


def _with_interval_columns(table: ReportTable) -> Iterator[Column]:
    """Three columns for each that holds intervals: the estimate, the low and the high end."""
    for position, header in enumerate(table.headers):
        cells = [row[position] for row in table.rows]
        if not any(isinstance(cell, EstimateText) for cell in cells):
            yield header, cells
            continue
        parts = [cell.parts if isinstance(cell, EstimateText) else (cell, "", "") for cell in cells]
        yield from zip((header, f"{header} low", f"{header} high"), zip(*parts, strict=True), strict=True)


def _as_numbers(columns: Sequence[Column]) -> Iterator[Column]:
    """Columns of figures with only numbers in them. Words such as "not measured" follow in columns of their own."""
    notes = []
    for header, cells in columns:
        texts = ["" if cell == percent(None) else str(cell) for cell in cells]
        words = ["" if _NUMBER.fullmatch(text) else text for text in texts]
        yield header, ["" if word else text.replace(",", "") for text, word in zip(texts, words, strict=True)]
        notes += [(f"{header} note", words)] * any(words)
    yield from notes


def _latex_text(value: object) -> str:
    text = " ".join(str(value).split())
    return re.sub(r"[\\~^<>|\[*–&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), text)


def _latex_row(cells: Sequence[object]) -> str:
    return " & ".join(map(_latex_text, cells)) + r" \\"
