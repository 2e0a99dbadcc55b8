"""Write a sheet for people to fill in, with every cell kept as text."""

import re
from pathlib import Path

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.files import replacing, write_text
from modaudit.core.git import ignore_in_repository
from modaudit.core.tables import CELL_CHARACTERS, original_text, spreadsheet_text
from modaudit.reading.tables.table import Table

_WIDTHS = {"text": 90, "context": 60, "choices": 70}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def check_new_sheet(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"{path}: a sheet's name must end in .csv or .xlsx.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's answers. Choose another name.")


def check_alignment(table: Table, written: pd.DataFrame, key: str) -> None:
    """A spreadsheet may rewrite a cell. But one that belongs to another row's `key` shows a sort of some columns."""
    for name in written:
        if column := table.find([name]):
            sides = (table.cells[column][written.index].map(original_text), written[name])
            found, expected = (cells.str[: CELL_CHARACTERS // 2].str.strip("' \t\r\n") for cells in sides)
            moved = (found != expected) & found.isin(expected)
            # By chance, a rewritten id such as 007 may be that of one other row. A sort moves them in rings.
            if (moved & expected.isin(found[moved])).any():
                cause = f"the {name} belongs to another row's {key}. Some columns were sorted without the others"
                raise table.error(moved.idxmax(), f"{cause}: undo that.")


def _in_cells(sheet: pd.DataFrame) -> pd.DataFrame:
    """A text that no cell can hold goes on in further columns, so that people label all that the moderator read."""
    columns = {}
    for name, cells in sheet.items():
        columns[name] = cells.str[:CELL_CHARACTERS]
        for part, start in enumerate(range(CELL_CHARACTERS, max(map(len, cells), default=0), CELL_CHARACTERS), 2):
            columns[f"{name}, part {part}"] = cells.str[start : start + CELL_CHARACTERS]
    return pd.DataFrame(columns)


def write_sheet(sheet: pd.DataFrame, path: Path) -> None:
    sheet = _in_cells(sheet)
    ignore_in_repository(path)
    if path.suffix.lower() == ".xlsx":
        _write_workbook(sheet, path)
    else:
        # The mark tells Excel that the file is UTF-8. With CRLF, either line break in a text is quoted.
        write_text(path, "\ufeff" + sheet.map(spreadsheet_text).to_csv(index=False, lineterminator="\r\n"))


def _write_workbook(sheet: pd.DataFrame, path: Path) -> None:
    import openpyxl
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook()
    page, kinds = book.active, [name.partition(",")[0] for name in sheet]
    for row, values in enumerate([list(sheet), *sheet.to_numpy().tolist()], 1):
        for column, value in enumerate(values, 1):
            cell = page.cell(row, column, _NOT_IN_XML.sub("\ufffd", value))
            cell.data_type, cell.quotePrefix = "s", True
            cell.alignment = Alignment(wrap_text=kinds[column - 1] in _WIDTHS, vertical="top")
    for column, name in enumerate(kinds, 1):
        page.column_dimensions[get_column_letter(column)].width = _WIDTHS.get(name, 20)
    page.freeze_panes = "A2"
    with replacing(path) as scratch:
        book.save(scratch)
