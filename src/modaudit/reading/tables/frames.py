"""A pandas frame, read as the same table of text cells as a file."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from modaudit.reading.tables.table import CHUNK_ROWS, as_cell, header_key, storable

Data: TypeAlias = Path | pd.DataFrame
FRAME = "frame"
"""What messages and results call one."""


def name_of(data: Data) -> str:
    return FRAME if isinstance(data, pd.DataFrame) else str(data)


def read_frame(
    frame: pd.DataFrame, is_needed: Callable[[str], bool], paths: Sequence[str], first_rows: int
) -> Iterator[pd.DataFrame]:
    """The frame as chunks of text cells. Rows are numbered from 0, as `iloc` counts.

    After `first_rows`, only the needed columns are converted, and those that one of `paths` leads into.
    """
    names = [_column_name(name) for name in frame.columns]
    columns = [frame.iloc[:, position] for position in range(len(names))]
    for level, name in enumerate(frame.index.names):
        if name is not None and header_key(name) not in map(header_key, names):
            names.append(_column_name(name))
            columns.append(frame.index.get_level_values(level).to_series())
    roots = {header_key(path[:cut]) for path in paths for cut, mark in enumerate(path) if mark in ".["}
    starts = [0, *range(first_rows, len(frame), CHUNK_ROWS)]
    for start, end in zip(starts, [*starts[1:], len(frame)], strict=True):
        kept = [at for at, name in enumerate(names) if not start or is_needed(name) or header_key(name) in roots]
        cells = {at: _cells(columns[at].iloc[start:end].set_axis(range(start, end))) for at in kept}
        yield pd.DataFrame(cells, range(start, end)).set_axis([names[at] for at in kept], axis=1)


def _column_name(name: object) -> str:
    levels = name if isinstance(name, tuple) else (name,)
    return ".".join(filter(None, (str(level).strip() for level in levels)))


def _cells(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if isinstance(values.dtype, pd.CategoricalDtype):
        # As a type of its own, so that a missing value does not turn large whole numbers into floats.
        kinds = values.cat.categories.dtype
        values = values.astype(kinds if kinds.kind == "f" else object)
    if values.dtype.kind == "f" and (size := values.dtype.itemsize) < 8:
        items: Any = values.to_numpy(f"f{size}", na_value=np.nan)
    else:
        items = values.tolist()
    cells = [storable(item if type(item) is str else as_cell(_plain(item))) for item in items]
    return pd.Series(cells, values.index, dtype="str")


def _plain(value: Any) -> Any:
    """The value in Python's own types, with None for every kind of missing value."""
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.floating):
        return float(str(value))  # Widened as a number, a float32's 0.7 would fall below a threshold of 0.7.
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | np.ndarray):
        return [item for item in map(_plain, value) if item is not None and item == item]
    return value
