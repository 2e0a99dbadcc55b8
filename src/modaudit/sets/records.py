"""JSON and JSON Lines, in the layouts that pandas and common exports write."""

import json
import re
from typing import Any

import pandas as pd

from modaudit.errors import InputError
from modaudit.sets.table import as_cell


def read_records(text: str, name: str) -> pd.DataFrame:
    try:
        records = _numbered(text, name)
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name}: the JSON is nested too deeply, or holds too long a number.") from error
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{name}, row {number}: expected an object with a text and a label.")
    columns = {}
    for key in dict.fromkeys(key for record in records.values() for key in record):
        cells = [_storable(as_cell(record.get(key))) for record in records.values()]
        columns[_storable(key)] = pd.array(cells, dtype="str")
    return pd.DataFrame(columns, index=list(records))


def _storable(text: str) -> str:
    """Half a surrogate pair, left by cutting a post mid-emoji, cannot be stored or tokenized."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def _numbered(text: str, name: str) -> dict[int, Any]:
    if not text.strip():
        raise InputError(f"{name} is empty.")
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise InputError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}.") from error
        return _lines(text, name)
    if isinstance(document, dict):
        document = _rows_of(document)
    return dict(enumerate(document if isinstance(document, list) else [document], 1))


def _rows_of(document: dict[str, Any]) -> list[Any]:
    """An object may wrap the records, hold a column per key, or be the only record."""
    values = list(document.values())
    tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) == 1:
        return tables[0]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if all(isinstance(value, dict) and all(map(str.isdigit, value)) for value in values):
        keys = dict.fromkeys(key for column in values for key in column)
        return [{name: column.get(key) for name, column in document.items()} for key in keys]
    return [document]


def _lines(text: str, name: str) -> dict[int, Any]:
    records = {}
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        try:
            if line.strip():
                records[number] = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, row {number}: not valid JSON: {error.msg}.") from error
    return records
