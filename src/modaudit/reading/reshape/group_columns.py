"""One slice from a column per group, whose cells are shares of annotators, or yes and no."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import fold, is_missing, read_number
from modaudit.reading.cells import list_counts
from modaudit.reading.options import FileOptions
from modaudit.reading.reshape.votes import post_numbers
from modaudit.reading.tables.table import Table, header_key, list_names

log = logging.getLogger(__name__)


_DEFAULT_THRESHOLD = 0.5
_WORDS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}


def with_group_column(table: Table, options: FileOptions) -> tuple[Table, Sequence[str]]:
    """The table with a column that lists each row's groups, and the columns to slice by."""
    if not options.group_columns:
        if options.group_threshold is not None:
            raise InputError("--group-threshold needs --group-columns.")
        return table, options.by
    columns = list(dict.fromkeys(map(table.column, options.group_columns)))
    shares = pd.DataFrame({column: _shares(table, column) for column in columns})
    if options.vote_rows:
        shares = shares.groupby(post_numbers(table, options.vote_rows)).transform("mean")
    threshold = _DEFAULT_THRESHOLD if options.group_threshold is None else options.group_threshold
    if not 0 < threshold <= 1:
        raise InputError(f"--group-threshold is a share above 0 and at most 1, not {threshold:g}.")
    member = (shares >= threshold).to_numpy()
    kinds, places = np.unique(member, axis=0, return_inverse=True)
    lists = [json.dumps([columns[at] for at in np.flatnonzero(kind)], ensure_ascii=False) for kind in kinds]
    taken = set(map(header_key, table.columns))
    name = next(name for name in ("group", "groups", "groups_from_columns") if name not in taken)
    cells = table.cells.assign(**{name: pd.array(lists, dtype="str").take(places.ravel())})
    empty = [column for column, count in zip(columns, member.sum(axis=0), strict=True) if not count]
    note = f"The slice {name!r} has a group for each of {list_names(columns)}: the rows with at least {threshold:g}."
    note += f" No row is in {list_names(empty)}." if empty else ""
    log.info("%s: %s", table.name, note)
    by = [*options.by, name] if options.by or name == "groups_from_columns" else ()
    return replace(table, cells=cells, notes=[*table.notes, note]), by


def _shares(table: Table, column: str) -> np.ndarray:
    """The column as shares from 0 to 1, with NaN where a cell is empty."""
    cells = table.cells[column].str.strip()
    places, spellings = pd.factorize(cells)
    shares = np.array([_WORDS.get(fold(cell), read_number(cell)) for cell in spellings], dtype=float)
    if (wrong := ~((shares >= 0) & (shares <= 1) | np.array(list(map(is_missing, spellings))))[places]).any():
        cause = f"the group {column!r} needs shares from 0 to 1, or yes and no, not {list_counts(cells[wrong])}."
        raise table.error(cells.index[wrong][0], cause)
    return shares[places]
