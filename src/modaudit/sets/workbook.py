"""One sheet of an xlsx workbook: the one that was named, or else the first visible one that has the table."""

import logging
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.sets import limits
from modaudit.sets.header import HEADER_WITHIN, count_names, to_chunks
from modaudit.sets.opening import InputFile
from modaudit.sets.table import as_cell, header_key, list_names

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, RuntimeError, SyntaxError, ValueError)


def read_workbook(file: InputFile, wanted: Sequence[str], name: str | None = None) -> Iterator[pd.DataFrame]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    with file.binary() as stream:
        try:
            limits.WORKBOOK_SIZE.check(sum(part.file_size for part in zipfile.ZipFile(stream).infolist()), file.name)
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            sheet = _named(book.worksheets, name, file) if name else _likeliest(book.worksheets, wanted, file)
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


def _likeliest(every: Sequence[Any], wanted: Sequence[str], file: InputFile) -> Any:
    sheets = [sheet for sheet in every if list(islice(_rows(sheet), 1, 2))] or [every[0]]
    sheets.sort(key=lambda sheet: (sheet.sheet_state != "visible", not _names_a_column(sheet, wanted)))
    if len(sheets) > 1:
        others = list_names(sheet.title for sheet in sheets[1:])
        file.note(f"Only the sheet {sheets[0].title!r} was read, not {others}. --sheet names another.")
    return sheets[0]


def _names_a_column(sheet: Any, wanted: Sequence[str]) -> bool:
    """A cover sheet does not."""
    return any(count_names(list(map(as_cell, row)), wanted) for row in islice(_rows(sheet), HEADER_WITHIN))


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would hide the rows past it.
    return sheet.iter_rows(values_only=True)
