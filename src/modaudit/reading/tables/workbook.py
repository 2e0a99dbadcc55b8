"""One sheet of an xlsx workbook: the one that was named, or else the only visible one that has a table."""

import logging
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.reading import limits
from modaudit.reading.tables.header import HEADER_WITHIN, count_names, to_chunks
from modaudit.reading.tables.input_file import InputFile
from modaudit.reading.tables.table import as_cell, header_key, list_names

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, RuntimeError, SyntaxError, ValueError)


def read_workbook(file: InputFile, wanted: Sequence[str], name: str | None = None) -> Iterator[pd.DataFrame]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    with file.binary() as stream:
        try:
            limits.WORKBOOK_SIZE.check(sum(part.file_size for part in zipfile.ZipFile(stream).infolist()), file.name)
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            sheet = _named(book.worksheets, name, file) if name else _only_table(book.worksheets, wanted, file)
            rows = ([unescape(as_cell(value)) for value in row] for row in _rows(sheet))
            yield from to_chunks(enumerate(rows, 1), file, wanted, pad=True)
        except _DAMAGED as error:
            raise InputError(f"Cannot read {file.name} as an xlsx workbook: {error}") from error


def _named(sheets: Sequence[Any], name: str, file: InputFile) -> Any:
    alike = [sheet for sheet in sheets if header_key(sheet.title) == header_key(name)]
    found = [sheet for sheet in alike if sheet.title == name] or alike
    if len(found) != 1:
        raise InputError(f"{file.name} has no sheet {name!r}. {suggest(name, (sheet.title for sheet in sheets))}")
    file.note(f"The sheet {found[0].title!r} was read.", logging.INFO)
    return found[0]


def _only_table(every: Sequence[Any], wanted: Sequence[str], file: InputFile) -> Any:
    """The one sheet that holds the rows. A cover sheet or a codebook has fewer of the `wanted` names in a row."""
    sheets = [sheet for sheet in every if list(islice(_rows(sheet), 1, 2))] or [every[0]]
    ranks = [(sheet.sheet_state == "visible", min(_names_in_header(sheet, wanted), 2)) for sheet in sheets]
    first, *rivals = (sheet for sheet, rank in zip(sheets, ranks, strict=True) if rank == max(ranks))
    if rivals:
        raise InputError(
            f"{file.name}: the rows could be on each of {list_names(sheet.title for sheet in (first, *rivals))}. Name "
            "the sheet with --sheet, or with --join-sheet in a joined file. To audit them together, put them on one."
        )
    if others := [sheet.title for sheet in sheets if sheet is not first]:
        file.note(f"Only the sheet {first.title!r} was read, not {list_names(others)}. --sheet names another.")
    return first


def _names_in_header(sheet: Any, wanted: Sequence[str]) -> int:
    return max((count_names(list(map(as_cell, row)), wanted) for row in islice(_rows(sheet), HEADER_WITHIN)), default=0)


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would hide the rows past it.
    return sheet.iter_rows(values_only=True)
