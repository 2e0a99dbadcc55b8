"""Find the row of a second file that belongs to each row of the first: by key columns, or by line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError
from modaudit.reading.cells import is_blank, whole_numbers, without_decimals
from modaudit.reading.tables.table import Table, header_key, list_names

BY_LINE = "row"
"""The key that stands for a row's place in its file."""
_ROUNDED = r"\d(?:[.,]\d+)?[eE]\+\d+"


@dataclass(frozen=True)
class Keys:
    """A number for each row of either file, equal where the rows belong together, and -1 where there is no key."""

    first: np.ndarray
    second: np.ndarray
    respelt: bool = False
    """Whether some ids matched only as numbers, as 007 and 7.0 do."""


def key_pairs(given: Sequence[str]) -> list[tuple[str, str]]:
    """Each key's column in the first file and in the second. A key is a name that both use, or `FIRST=SECOND`."""
    return [(first.strip(), second.strip() or first.strip()) for first, _, second in (k.partition("=") for k in given)]


def usual_key(first: Table, second: Table) -> str:
    """The id that both files have. A file of one column has nothing but its order to be joined by."""
    theirs = set(map(header_key, second.columns))
    shared = [name for name in dict.fromkeys(first.columns) if header_key(name) in theirs]
    ids = [name for name in shared if is_id(name)]
    if len(ids) == 1:
        return ids[0]
    if len(theirs) == 1 and not ids:
        return BY_LINE
    found = f"Both have {list_names(shared)}" if shared else f"Its columns are {list_names(second.columns)}"
    raise InputError(
        f"Cannot tell how to join {second.name}. {found}. Name the key with --join-key COLUMN, or with FIRST=SECOND if "
        f"the files name it differently. `--join-key {BY_LINE}` joins line by line. If the file has no header, name "
        "its columns with --join-columns."
    )


def is_id(name: str) -> bool:
    return header_key(name) == "id" or header_key(name).endswith("_id")


def by_columns(first: Table, second: Table, pairs: Sequence[tuple[str, str]]) -> Keys:
    """The rows' keys, from these pairs of columns."""
    columns, respelt = [], False
    for names in pairs:
        sides = [_key_cells(table, name) for table, name in zip((first, second), names, strict=True)]
        spellings, sides = pd.concat(sides).nunique(), list(map(without_decimals, sides))
        numbers = list(map(whole_numbers, sides))
        # Where one file has both 01 and 1, they are two ids.
        if all(side.nunique() == number.nunique() for side, number in zip(sides, numbers, strict=True)):
            sides = numbers
        codes, ids = pd.factorize(pd.concat(sides))
        columns.append(codes)
        respelt |= len(ids) < spellings
    codes = columns[0]
    for column in columns[1:]:
        combined = pd.factorize(codes * (column.max() + 1) + column)[0]
        codes = np.where((codes < 0) | (column < 0), -1, combined)
    return Keys(codes[: len(first.cells)], codes[len(first.cells) :], respelt)


def _key_cells(table: Table, name: str) -> pd.Series:
    cells = table.cells[table.column(name)].str.strip()
    if (rounded := cells.str.fullmatch(_ROUNDED)).any():
        raise table.error(
            rounded.idxmax(),
            f"the key {cells[rounded].iloc[0]} in {name!r} was saved as a rounded number, and its last digits are "
            "lost. Export the ids as text.",
        )
    return cells.mask(is_blank(cells))


def by_line(whole: Table, first: Table, second: Table) -> Keys:
    """The rows' line numbers as keys. Files of different lengths are refused, since one line would shift the rest.

    `first` is what is left of `whole` after a filter.
    """
    mine, theirs = _lines(whole, whole), _lines(second, second)
    if mine[-1] != theirs[-1]:
        raise InputError(
            f"{whole.name} has {mine[-1] + 1:,} rows and {second.name} has {theirs[-1] + 1:,}, so they cannot be "
            "joined line by line. Blank lines between rows count, and a first line is taken for the header unless "
            "--columns or --join-columns names the columns."
        )
    if len(np.setdiff1d(mine, theirs)) and len(np.setdiff1d(theirs, mine)):
        raise InputError(
            f"{whole.name} and {second.name} have blank lines in different places, so it is unclear which lines "
            "belong together. Remove the lines that stand for no post."
        )
    return Keys(_lines(first, whole), theirs)


def _lines(table: Table, whole: Table) -> np.ndarray:
    return table.cells.index.to_numpy() - (whole.starts_at or whole.cells.index[0])
