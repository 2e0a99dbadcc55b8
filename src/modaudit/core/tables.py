"""Flat tables, and tables as CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

NOT_MEASURED = "not measured"
TOO_FEW_ROWS = "too few rows"
OVERALL = "(all)"
Row = dict[str, Any]
CELL_CHARACTERS = 16_000
"""Excel drops or spills what is over 32,767 in a cell, and counts an emoji as two."""
_FORMULA_AHEAD = r'(?=[ "]*[=+\-@])'


def spreadsheet_text(text: str) -> str:
    """The text with an apostrophe before anything that a spreadsheet would run as a formula.

    One that splits on semicolons or tabs does not heed the quotes of CSV, so a cell can also start inside the text.
    """
    if re.fullmatch(r"-\d+(\.\d+)?", text):
        return text
    text = re.sub(rf"([;\t\r\n]){_FORMULA_AHEAD}", r"\1'", text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("'", "\t", "\r")) else text


def original_text(cell: str) -> str:
    """What `spreadsheet_text` was given."""
    return re.sub(rf"([;\t\r\n])'{_FORMULA_AHEAD}", r"\1", cell.removeprefix("'"))


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """The rows as CSV, with floats rounded and formulas made text."""

    def cell(value: Any) -> Any:
        # The writer quotes only the line end that it writes itself.
        return spreadsheet_text(value).replace("\r", "\n") if isinstance(value, str) else rounded(value)

    columns = list(dict.fromkeys(column for row in rows for column in row))
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerows([map(cell, columns), *([cell(row.get(column)) for column in columns] for row in rows)])
    return stream.getvalue()


def rounded(value: Any, digits: int = 4) -> Any:
    """The value with its floats rounded, for files in git, whose diffs should not show noise."""
    if isinstance(value, dict):
        return {key: rounded(item, digits) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item, digits) for item in value]
    return round(value, digits) + 0.0 if isinstance(value, float) else value


def flat(record: Mapping[str, Any]) -> Row:
    """The record with each interval as two columns."""
    row: Row = {}
    for name, value in record.items():
        if name.endswith("interval"):
            stem = name.removesuffix("interval")
            row |= dict(zip((stem + "low", stem + "high"), value or (None, None), strict=True))
        else:
            row[name] = value
    return row
