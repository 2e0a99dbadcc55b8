"""CSV, TSV and spreadsheet rows: find the delimiter and the header, and refuse ragged rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Literal

import pandas as pd

from modaudit.errors import InputError
from modaudit.sets.table import header_key

_DELIMITERS = ",\t;|"
_HEADER_WITHIN = 30
_CHUNK_ROWS = 50_000

Record = tuple[int, list[str]]


def read_delimited(text: str, name: str, wanted: Sequence[str]) -> pd.DataFrame:
    """`wanted` are names that the header is likely to hold; they tell it from a title above it."""
    csv.field_size_limit(2**31 - 1)
    declared = re.match(r"sep=(.)\r?\n", text)
    delimiter = declared[1] if declared else _delimiter(text[:200_000], wanted)
    padded = _padded(text[:200_000], delimiter, wanted)

    def parse(*, quoted: bool) -> pd.DataFrame:
        return to_frame(_records(text, name, delimiter, quoted=quoted, padded=padded), name, wanted)

    if delimiter != "\t" or '"' not in text:
        return parse(quoted=True)
    # Many TSV writers never quote, so a quote mark may be part of the text.
    try:
        literal = parse(quoted=False)
    except InputError:
        return parse(quoted=True)
    try:
        unquoted = parse(quoted=True)
    except InputError:
        return literal
    # Read literally, a quoted tab pushes an empty last cell past the header, where it would be ignored.
    if any(line.count("\t") >= literal.shape[1] and re.search(r'"[^"]*\t[^"]*"', line) for line in text.split("\n")):
        return unquoted
    return unquoted if len(unquoted) == len(literal) and _quoted_by_writer(literal) else literal


def _quoted_by_writer(literal: pd.DataFrame) -> bool:
    """Whether every quote mark is where a CSV writer would put it, and there is a reason for it."""
    cells = pd.concat([literal.columns.to_series(), *(column for _, column in literal.items())], ignore_index=True)
    wrapped = cells.str.fullmatch('"(?:[^"]|"")*"')
    if (cells.str.contains('"', regex=False) & ~wrapped).any():
        return False
    in_header = wrapped[: literal.shape[1]].any()
    # Excel also quotes each cell that holds a comma.
    for_commas = wrapped.equals(cells.str.contains(",", regex=False))
    return bool(in_header or for_commas or cells.str.contains('""', regex=False).any())


def _records(text: str, name: str, delimiter: str, *, quoted: bool, padded: bool) -> Iterator[Record]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=padded, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a quote is not closed, or not doubled inside a quoted cell ({error})."
        ) from error


def _names_a_column(cells: list[str], wanted: Sequence[str]) -> bool:
    return not {header_key(cell.strip('"')) for cell in cells}.isdisjoint(map(header_key, wanted))


def _first_rows(start: str, delimiter: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(start, newline=""), delimiter=delimiter), _HEADER_WITHIN))


def _padded(start: str, delimiter: str, wanted: Sequence[str]) -> bool:
    """Whether the header has a space after every delimiter, which is then no part of any cell."""
    header = next((cells for cells in _first_rows(start, delimiter) if _names_a_column(cells, wanted)), [])
    return len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])


def _delimiter(start: str, wanted: Sequence[str]) -> str:
    def fit(delimiter: str) -> tuple[bool, int]:
        rows = _first_rows(start, delimiter)
        named = any(len(cells) > 1 and _names_a_column(cells, wanted) for cells in rows)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return named, max(widths.values(), default=0)

    return max(_DELIMITERS, key=fit)


def _header_position(start: list[Record], wanted: Sequence[str]) -> int:
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in start]
    # Titles are narrower than the table. A row as wide as any other is never skipped.
    widest = filled.index(max(filled))
    named = (i for i in range(widest + 1) if filled[i] > 1 and _names_a_column(start[i][1], wanted))
    return next(named, next((i for i, count in enumerate(filled) if count > 1), 0))


def to_frame(records: Iterable[Record], name: str, wanted: Sequence[str]) -> pd.DataFrame:
    rows = (record for record in records if any(cell.strip() for cell in record[1]))
    start = list(islice(rows, _HEADER_WITHIN))
    if not start:
        raise InputError(f"{name} is empty.")
    position = _header_position(start, wanted)
    header = [cell.strip() for cell in start[position][1]]
    needed = max(i for i, cell in enumerate(header) if cell) + 1
    body = chain(start[position + 1 :], rows)
    chunks = []
    while chunk := list(islice(body, _CHUNK_ROWS)):
        for number, cells in chunk:
            if len(cells) < needed or any(cell.strip() for cell in cells[needed:]):
                raise InputError(
                    f"{name}, row {number}: {len(cells)} cells, but the header has {needed}. "
                    "A text that holds the delimiter or a line break must be in quotes."
                )
            del cells[needed:]
        numbers, values = zip(*chunk, strict=True)
        chunks.append(pd.DataFrame(list(values), index=list(numbers), columns=header[:needed], dtype="str"))
    if not chunks:
        raise InputError(f"{name} has a header and no rows.")
    return pd.concat(chunks)
