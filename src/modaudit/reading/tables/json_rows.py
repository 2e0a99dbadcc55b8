"""JSON and JSON Lines, in the layouts that pandas and common exports write."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.reading import limits
from modaudit.reading.tables.header import count_names
from modaudit.reading.tables.input_file import InputFile
from modaudit.reading.tables.table import CHUNK_ROWS, PART, TEXT_NAMES, as_cell, header_key, list_names, storable

_MOST_PARTS = 20
"""More keys than this are ids, not splits."""


def read_records(file: InputFile, wanted: Sequence[str], *, one_per_line: bool) -> Iterator[pd.DataFrame]:
    """The file's records, in chunks. JSON Lines is streamed, and one JSON document is parsed whole."""
    try:
        with file.text() as text:
            numbered = _numbered(text, file, wanted, one_per_line=one_per_line)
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


def _numbered(
    text: IO[str], file: InputFile, wanted: Sequence[str], *, one_per_line: bool
) -> Iterator[tuple[int, Any]]:
    """The records with their numbers. In JSON Lines, a lone object with a plain value under a `wanted` key is one."""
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
        document = [document] if one_per_line and count_names(plain_keys, wanted) else _rows_of(document, file, wanted)
    return enumerate(document if isinstance(document, list) else [document], 1)


def _rows_of(document: dict[str, Any], file: InputFile, wanted: Sequence[str]) -> list[Any]:
    """The records of an object, which may be a table, wrap one, hold one under each key, or be the only record."""
    if (rows := _as_table(document, wanted)) is not None:
        return rows
    tables = {key: rows for key, value in document.items() if (rows := _as_table(value, wanted))}
    likely = {key: rows for key, rows in tables.items() if count_names(list(rows[0]), wanted)}
    is_record = any(isinstance(document[key], str) for key in document if header_key(key) in TEXT_NAMES)
    if not (tables := likely or tables) or (is_record and len(likely) != 1):
        return [document]
    if others := [key for key in document if key not in tables]:
        file.note(f"The rows are those under {list_names(tables)}. Not read: {list_names(others)}.", logging.INFO)
    if len(tables) == 1:
        return next(iter(tables.values()))
    file.parts.extend(tables)
    return [{PART: key} | row if isinstance(row, dict) else row for key, rows in tables.items() for row in rows]


def _as_table(value: Any, wanted: Sequence[str]) -> list[Any] | None:
    """The records of a list, of columns as pandas writes them, or of an object that is keyed by id."""
    if _are_records(value):
        return value
    if not isinstance(value, dict) or not value:
        return None
    if all(isinstance(item, list) for item in value.values()):
        return _from_lists(value, wanted)
    if not all(isinstance(item, dict) for item in value.values()):
        return None
    first, *others = islice(value.values(), 10)
    is_flat = not all(isinstance(item, list | dict) for item in first.values())
    if count_names(list(value)[:1000], wanted):
        are_columns = is_flat or bool(others)
    else:
        are_columns = is_flat and all(key.isdigit() for column in value.values() for key in column)
    if are_columns:
        keys = dict.fromkeys(key for column in value.values() for key in column)
        ids = "id" not in map(header_key, value) and not all(map(str.isdigit, keys))
        return [({"id": key} if ids else {}) | {name: cells.get(key) for name, cells in value.items()} for key in keys]
    if any(first.keys() & other.keys() for other in others) and (
        is_flat or len(value) > _MOST_PARTS or not _as_table(first, wanted)
    ):
        name = "key" if "id" in map(header_key, first) else "id"
        return [{name: key} | record for key, record in value.items()]
    return None


def _from_lists(lists: dict[str, list[Any]], wanted: Sequence[str]) -> list[Any] | None:
    if {"columns", "data"} <= lists.keys() <= {"columns", "data", "index"} and not _are_records(lists["data"]):
        names = list(map(as_cell, lists["columns"]))
        if all(isinstance(row, list) and len(row) == len(names) for row in lists["data"]):
            return [dict(zip(names, row, strict=True)) for row in lists["data"]]
    plain = [name for name, cells in lists.items() if not _are_records(cells)]
    if len(set(map(len, lists.values()))) == 1 and (len(plain) == len(lists) or count_names(plain, wanted)):
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return None


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _lines(lines: Iterable[str], name: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, row {number}: not valid JSON: {error.msg}.") from error
