"""Find the header among a table's first rows, below any title, and hold the rows under it to its width."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.reading import limits
from modaudit.reading.tables.input_file import InputFile
from modaudit.reading.tables.table import CHUNK_ROWS, header_key

HEADER_WITHIN = 30

Record = tuple[int, list[str]]


def count_names(cells: Sequence[str], wanted: Sequence[str]) -> int:
    """How many of the cells are among `wanted`, the names that the header is likely to hold."""
    keys = set(map(header_key, wanted))
    return sum(header_key(cell.strip('"')) in keys for cell in cells)


def header_position(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> int:
    """The position of the header among a table's first rows."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    tabular = [position for position, count in enumerate(filled) if count > 1]
    # Titles are narrower than the table, so a row as wide as any other is never skipped. A header with an unnamed
    # index is narrower too, but the rows under it begin with their numbers.
    possible = (i for i in tabular if i <= filled.index(max(filled)) and not rows[i][0].strip().isdigit())
    # Over an unnamed index and a single column, the header has just one name.
    lone = [0] if tabular[:1] == [1] and filled[:2] == [1, 2] and not rows[0][0].strip() else []
    return next((i for i in chain(possible, lone) if count_names(rows[i], wanted)), tabular[0] if tabular else 0)


def header_width(header: Sequence[str]) -> int:
    return max((number for number, cell in enumerate(header, 1) if cell.strip()), default=0)


def to_chunks(
    records: Iterable[Record], file: InputFile, wanted: Sequence[str], *, pad: bool = False, titled: bool = True
) -> Iterator[pd.DataFrame]:
    """The rows under the header, as frames. With `pad`, a row may lack its last cells, as in a workbook."""
    rows = (record for record in records if any(map(str.strip, record[1])))
    start = list(islice(rows, HEADER_WITHIN))
    if not start:
        raise InputError(f"{file.name} is empty.")
    if file.columns:
        return _without_header(start[0], chain(start[1:], rows), file, pad=pad)
    position = header_position([cells for _, cells in start], wanted) if titled else 0
    header_row, header = start[position]
    limits.COLUMNS.check(width := header_width(header), file.name)
    if position:
        file.note(f"The header is row {header_row}. What stands above it was taken for a title.", logging.INFO)
    return _frames(chain(start[position + 1 :], rows), file, header[:width], pad=pad)


def _without_header(first: Record, rows: Iterator[Record], file: InputFile, *, pad: bool) -> Iterator[pd.DataFrame]:
    """The rows under the names that the user gave. A column that was given no name is not read."""
    names = list(filter(None, file.columns))
    if count_names(first[1], names) == len(names):
        raise InputError(f"{file.name}, row {first[0]}: this is a header, so the columns need no names from a flag.")
    for chunk in _frames(chain([first], rows), file, file.columns, pad=pad):
        yield chunk.loc[:, chunk.columns != ""]


def _frames(body: Iterator[Record], file: InputFile, header: Sequence[str], *, pad: bool) -> Iterator[pd.DataFrame]:
    width, is_empty = len(header), True
    expected = f"the header has {width}. "
    if file.columns:
        expected = f"{width} were named. Leave a name empty to skip a column, as in `id,,score`. "
    while chunk := list(islice(body, CHUNK_ROWS)):
        for number, cells in chunk:
            if pad:
                cells += [""] * (width - len(cells))
            if len(cells) < width or any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{file.name}, row {number}: {len(cells)} cells, but {expected}"
                    "A text that holds the delimiter or a line break must be in quotes." + file.plain_text_hint
                )
            del cells[width:]
        numbers, values = zip(*chunk, strict=True)
        names = [cell.strip() for cell in header]
        yield pd.DataFrame(list(values), index=list(numbers), columns=names, dtype="str")
        is_empty = False
    if is_empty:
        raise InputError(f"{file.name} has a header and no rows.")
