"""Columns that are named by a path into nested records, such as `results[0].scores.toxicity`.

`[*]` stands for every item of a list, so that `annotations[*].label` gives a list of labels.
"""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.reading.tables.table import as_cell, header_key, storable

_STEP = r"\.([^.\[\]]+)|\[(-?\d+|\*)\]"
EVERY = "[*]"
_EXAMPLE_ROWS = 20


def with_paths(chunk: pd.DataFrame, names: Iterable[str], file: str) -> pd.DataFrame:
    """The chunk with a column for each of `names` that leads to a value. A column of that very name wins."""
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
    """The value of a cell in JSON, or in the Python notation that pandas writes into a CSV. None for others."""
    if cell.lstrip().startswith(("{", "[")):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(cell.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return None


def _check_parsed(cells: pd.Series, values: Sequence[Any], file: str) -> None:
    """Refuse a record that was cut short, which must not pass for one with no such value."""
    broken = cells.str.match(r"\s*[{\[]") & pd.Series([value is None for value in values], cells.index)
    if broken.any():
        raise InputError(f"{file}, row {broken.idxmax()}: the cell in {cells.name!r} is not valid JSON.")


def _follow(value: Any, steps: Sequence[tuple[str, str]]) -> Any:
    for at, (key, position) in enumerate(steps, 1):
        if position == "*":
            found = [_follow(item, steps[at:]) for item in value] if isinstance(value, list) else []
            items = (one for item in found for one in (item if isinstance(item, list) else [item]))
            return [item for item in items if item is not None] or None
        if key and isinstance(value, dict):
            alike = (item for name, item in value.items() if header_key(name) == header_key(key))
            value = value[key] if key in value else next(alike, None)
        elif position and isinstance(value, list) and -len(value) <= int(position) < len(value):
            value = value[int(position)]
        else:
            return None
    return value


def example_paths(chunk: pd.DataFrame) -> list[str]:
    """The paths to the values of the first rows."""
    return [path for path, _ in nested_values(chunk.head(_EXAMPLE_ROWS))]


def nested_values(cells: pd.DataFrame) -> Iterator[tuple[str, list[Any]]]:
    """Each path into the cells, with the values that it leads to."""
    for name, column in cells.items():
        records = column[column.str.match(r"\s*[{\[]")].tolist()
        yield from ((path, values) for path, values in _leaves(map(_parse, records), str(name)) if path != name)


def _leaves(values: Iterable[Any], path: str) -> Iterator[tuple[str, list[Any]]]:
    plain, lists, by_key = [], [], defaultdict(list)
    for value in values:
        if isinstance(value, dict):
            for key, item in value.items():
                by_key[key].append(item)
        elif isinstance(value, list):
            lists.append(value)
        else:
            plain.append(value)
    if plain:
        yield path, plain
    for key, items in by_key.items():
        yield from _leaves(items, f"{path}.{key}")
    if longest := max(map(len, lists), default=0):
        yield from _leaves(chain.from_iterable(lists), path + (EVERY if longest > 1 else "[0]"))


def listed_values(cells: pd.Series) -> pd.Series:
    """A cell for each item of the cells that hold lists, under the same row number."""
    lists = {cell: _parse(cell) for cell in cells[cells.str.match(r"\s*\[")].unique().tolist()}
    items = {cell: list(map(as_cell, value)) for cell, value in lists.items() if isinstance(value, list)}
    if not items:
        return cells
    return cells.astype(object).map(lambda cell: items.get(cell, cell)).explode().fillna("").astype("str")
