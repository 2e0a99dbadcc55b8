"""Columns that are named by a path into nested records, such as `results[0].scores.toxicity`."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.sets.table import as_cell, header_key, storable

_STEP = r"\.([^.\[\]]+)|\[(-?\d+)\]"


def with_paths(chunk: pd.DataFrame, names: Iterable[str], file: str) -> pd.DataFrame:
    """With a column for each of `names` that leads to a value in some row. A column of that very name wins."""
    columns = {header_key(column): column for column in chunk.columns.drop_duplicates(keep=False)}
    parsed: dict[str, list[Any]] = {}
    for name in dict.fromkeys(names):
        cuts = [found.start() for found in re.finditer(r"[.\[]", name)]
        cut = next((cut for cut in reversed(cuts) if header_key(name[:cut]) in columns), None)
        if cut is None or header_key(name) in columns or not re.fullmatch(f"(?:{_STEP})+", name[cut:]):
            continue
        root, steps = columns[header_key(name[:cut])], re.findall(_STEP, name[cut:])
        if root not in parsed:
            parsed[root] = list(map(_parse, chunk[root].tolist()))
            _check_parsed(chunk[root], parsed[root], file)
        if any(cells := [storable(as_cell(_follow(value, steps))) for value in parsed[root]]):
            chunk = chunk.assign(**{name: pd.array(cells, dtype="str")})
    return chunk


def _parse(cell: str) -> Any:
    """JSON, or the Python notation in which pandas writes a record into a CSV."""
    if cell.lstrip().startswith(("{", "[")):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(cell.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return None


def _check_parsed(cells: pd.Series, values: Sequence[Any], file: str) -> None:
    """A record that was cut short must not pass for one with no such value."""
    broken = cells.str.match(r"\s*[{\[]") & pd.Series([value is None for value in values], cells.index)
    if broken.any():
        raise InputError(f"{file}, row {broken.idxmax()}: the cell in {cells.name!r} is not valid JSON.")


def _follow(value: Any, steps: Sequence[tuple[str, str]]) -> Any:
    for key, position in steps:
        if key and isinstance(value, dict):
            alike = (item for name, item in value.items() if header_key(name) == header_key(key))
            value = value[key] if key in value else next(alike, None)
        elif position and isinstance(value, list) and -len(value) <= int(position) < len(value):
            value = value[int(position)]
        else:
            return None
    return value


def example_paths(chunk: pd.DataFrame) -> list[str]:
    """The paths to the values of the first row."""
    first = [(str(column), cell) for column, cells in chunk.head(1).items() for cell in cells]
    return [path for column, cell in first for path in _leaves(_parse(cell), column) if path != column]


def _leaves(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}")
    elif isinstance(value, list) and value:
        yield from _leaves(value[0], f"{path}[0]")
    else:
        yield path
