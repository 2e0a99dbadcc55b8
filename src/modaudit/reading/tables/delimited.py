"""CSV and TSV. The delimiter is the one that sets the header's names apart."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.reading.tables.header import HEADER_WITHIN, Record, count_names, header_position, header_width, to_chunks
from modaudit.reading.tables.input_file import InputFile

_DELIMITERS = ",\t;|"


def read_delimited(file: InputFile, wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
    """The file's rows, in chunks. `wanted` are names that the header likely holds, which tell it from a title."""
    csv.field_size_limit(2**31 - 1)
    with file.text() as text:
        start = text.read(200_000)
    splits = {
        delimiter: list(islice(csv.reader(io.StringIO(start, newline=""), delimiter=delimiter), HEADER_WITHIN))
        for delimiter in _DELIMITERS
    }
    if file.columns:
        return to_chunks(_headerless(file, splits), file, wanted)
    # A first line that is just a column's name heads a list of posts, unless it is the title of a fuller header.
    one_column = count_names(start.strip().splitlines()[:1], wanted) and not any(
        count_names(cells, wanted) > 1 for rows in splits.values() for cells in rows
    )
    if declared := re.match(r"sep=(.)\r?\n", start):
        delimiter = declared[1]
    elif one_column:
        delimiter = "\t" if ".tsv" in file.name else ","
    else:
        delimiter = max(splits, key=lambda delimiter: _fit(splits[delimiter], wanted))
    header = next((cells for cells in splits.get(delimiter, []) if count_names(cells, wanted)), [])
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    quoted = delimiter != "\t" or _writer_quoted(file, 0 if one_column else header_position(splits["\t"], wanted))
    return to_chunks(_records(file, delimiter, quoted=quoted, padded=padded), file, wanted, titled=not one_column)


def _headerless(file: InputFile, splits: Mapping[str, list[list[str]]]) -> Iterator[Record]:
    """The records of a file with no header, split by the delimiter that gives as many cells as there are names.

    Posts hold commas, so the comma is tried last.
    """
    width = len(file.columns)
    if width == 1 and not re.search(r"\.[ct]sv(\.gz)?$", file.name.lower()):
        return _lines(file)

    def fit(delimiter: str) -> tuple[int, int]:
        rows = splits[delimiter]
        return sum(header_width(cells) <= width <= len(cells) for cells in rows), sum(len(cells) > 1 for cells in rows)

    delimiter = max("\t|;,", key=fit) if width > 1 else "\t" if ".tsv" in file.name.lower() else ","
    return _records(file, delimiter, quoted=delimiter != "\t" or _writer_quoted(file, 0, width), padded=False)


def _lines(file: InputFile) -> Iterator[Record]:
    """Plain text: each line is one cell, quote marks and all."""
    all_tabbed, number = True, 0
    with file.text() as lines:
        for number, line in enumerate(lines, 1):
            all_tabbed &= "\t" in line.strip() or not line.strip()
            yield number, [line.rstrip("\r\n")]
    if all_tabbed and number > 1:
        raise InputError(f"{file.name}: every line holds a tab. Name each column, as in `--columns label,text`.")


def _fit(rows: list[list[str]], wanted: Sequence[str]) -> tuple[bool, int]:
    """How well a delimiter split these rows: whether a wanted name showed, and how many rows share a width."""
    split = [cells for cells in rows if len(cells) > 1]
    return any(count_names(cells, wanted) for cells in split), max(Counter(map(len, split)).values(), default=0)


def _writer_quoted(file: InputFile, title_rows: int, width: int = 0) -> bool:
    """Whether a TSV's quote marks are quoting. Many writers never quote, so they are text unless they had a cause."""
    stray, needed, for_commas = False, False, True
    in_every_row = width > 1  # With no header to show it, the sign of a writer that quotes all text.
    with file.text() as lines:
        for line in filter(str.strip, islice(lines, title_rows, None)):
            cells = line.rstrip("\r\n").split("\t")
            if not width:
                width, needed = header_width(cells), '"' in line
            if len(cells) < width or header_width(cells[width:]):
                return True
            if '"' not in line:
                in_every_row = False
                for_commas &= "," not in line  # Excel quotes each cell that holds a comma.
                continue
            if len(cells) > width and re.search(r'"[^"]*\t[^"]*"', line):
                return True
            for cell in cells:
                wrapped = bool(re.fullmatch('"(?:[^"]|"")*+"', cell))
                stray |= '"' in cell and not wrapped
                needed |= '""' in cell
                for_commas &= wrapped == ("," in cell)
    return not stray and (needed or for_commas or in_every_row)


def _records(file: InputFile, delimiter: str, *, quoted: bool, padded: bool) -> Iterator[Record]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    number = 0
    with file.text() as lines:
        reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=padded, strict=True)
        try:
            for number, cells in enumerate(reader, 1):
                yield number, cells
        except csv.Error as error:
            raise InputError(
                f"{file.name}, row {number + 1}: a quote is not closed, or not doubled inside a quoted cell ({error})."
                + file.plain_text_hint
            ) from error
