"""JSON and JSON Lines, in the layouts that pandas and common exports write."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.sets import limits
from modaudit.sets.header import count_names
from modaudit.sets.opening import InputFile
from modaudit.sets.table import CHUNK_ROWS, TEXT_NAMES, as_cell, list_names, storable


def read_records(file: InputFile, wanted: Sequence[str], *, one_per_line: bool) -> Iterator[pd.DataFrame]:
    """JSON Lines is streamed. One JSON document is parsed whole."""
    try:
        with file.text() as text:
            numbered = _numbered(text, file, wanted if one_per_line else ())
            while records := dict(islice(numbered, CHUNK_ROWS)):
                yield _frame(records, file.name)
    except RecursionError as error:
        raise limits.NESTING.error(file.name) from error
    except ValueError as error:
        raise InputError(f"{file.name}: the JSON holds too long a number.") from error


def _frame(records: dict[int, Any], name: str) -> pd.DataFrame:
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{name}, row {number}: expected an object with a text and a label.")
    keys = dict.fromkeys(key for record in records.values() for key in record)
    limits.COLUMNS.check(len(keys), name)
    limits.NESTING.check(_depth(list(records.values())), name)
    columns = {}
    for key in keys:
        cells = [storable(as_cell(record.get(key))) for record in records.values()]
        columns[storable(key)] = pd.array(cells, dtype="str")
    return pd.DataFrame(columns, index=list(records))


def _depth(level: list[Any]) -> int:
    depth = 0
    while level:
        values = chain.from_iterable(item.values() if isinstance(item, dict) else item for item in level)
        level, depth = [value for value in values if type(value) in (dict, list)], depth + 1
    return depth


def _numbered(text: IO[str], file: InputFile, record_keys: Sequence[str]) -> Iterator[tuple[int, Any]]:
    """A lone object with a plain value under one of `record_keys` is a record, whatever else it holds."""
    name, start = file.name, []
    for line in text:
        start.append(line)
        if line.strip() and sum(bool(earlier.strip()) for earlier in start) == 2:
            break
    if not "".join(start).strip():
        raise InputError(f"{name} is empty.")
    try:
        json.loads("".join(start))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return _lines(chain(start, text), name)
    try:
        document = json.loads("".join(start) + text.read())
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}.") from error
    if isinstance(document, dict):
        plain_keys = [key for key, value in document.items() if not isinstance(value, list | dict)]
        document = [document] if count_names(plain_keys, record_keys) else _rows_of(document, file)
    return enumerate(document if isinstance(document, list) else [document], 1)


def _rows_of(document: dict[str, Any], file: InputFile) -> list[Any]:
    """An object may wrap the records, hold a column per key, or be the only record."""
    values = list(document.values())
    tables = [key for key, rows in document.items() if isinstance(rows, list) and rows and isinstance(rows[0], dict)]
    if len(tables) == 1:
        if others := [key for key in document if key != tables[0]]:
            file.note(f"The rows are those under {tables[0]!r}. Not read: {list_names(others)}.", logging.INFO)
        return document[tables[0]]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if all(isinstance(value, dict) and all(map(str.isdigit, value)) for value in values):
        keys = dict.fromkeys(key for column in values for key in column)
        return [{name: column.get(key) for name, column in document.items()} for key in keys]
    if tables and not count_names(list(document), TEXT_NAMES):
        raise InputError(f"{file.name}: rows could be under each of {list_names(tables)}. Save one list as a file.")
    return [document]


def _lines(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, row {number}: not valid JSON: {error.msg}.") from error
