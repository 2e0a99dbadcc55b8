"""The columns of a user's file that have no role and are no slices, for `--discover` and `--adjust-for`."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.core.labels import is_missing, read_number
from modaudit.reading.cells import check_thousands
from modaudit.reading.options import FileOptions
from modaudit.reading.tables.table import Table, header_key
from modaudit.sets.textset import CONTEXT, CORE_COLUMNS, REPEAT, STORED_PREDICTION, STRATUM, WEIGHT, TextSet

log = logging.getLogger(__name__)


FEW_NUMBERS = 4
"""A column with no more numbers than this is read as names."""
_SPACES = " '\u00a0\u202f"
_GROUPED = rf"-?\d{{1,3}}(?:(?:[{_SPACES}]\d{{3}})+(?:[.,]\d+)?|(?:[.,]\d{{3}})+[.,]\d+)"
OTHER_COLUMN = "other:"
"""Their prefix in a set's rows. They may hold anything, so no output copies them."""


def read_other_columns(
    table: Table, options: FileOptions, answers: Iterable[str | None], in_use: Iterable[str | None]
) -> dict[str, pd.Series]:
    """The columns that --discover and --adjust-for need, under their names in a set's rows.

    `answers` are the columns of labels and of predictions, and `in_use` the others that have a role.
    """
    answers = table.find_all(filter(None, [*answers, *options.category, *options.vote_columns]))
    adjusting = [table.column(name) for name in options.adjust_for]
    if refused := [column for column in adjusting if column in answers]:
        raise InputError(f"{table.name}: {refused[0]!r} holds labels or verdicts, so a gap cannot be adjusted for it.")
    taken = {
        *answers,
        *table.find_all(filter(None, [*in_use, options.weight_column, *options.group_columns, "label_origin"])),
    }
    unused = [column for column in table.cells.columns.drop_duplicates(keep=False) if column not in taken]
    read = {}
    for column in dict.fromkeys([*adjusting, *(unused if options.discover else ())]):
        try:
            _check_numbers(table, table.cells[column].drop_duplicates().str.strip())
        except InputError as error:
            if column in adjusting:
                raise
            log.warning("%s The column was not searched.", error)
        else:
            read[OTHER_COLUMN + column] = table.cells[column]
    return read


def _check_numbers(table: Table, cells: pd.Series) -> None:
    """Refuse marks between thousands, with which 1,250 would fall into the band below 999. `cells` are distinct."""
    if len(cells) <= FEW_NUMBERS or cells.str.fullmatch(rf"[-\d.,{_SPACES}]*").mean() < 0.9:
        return
    check_thousands(table, cells, "number")
    if (grouped := cells.str.fullmatch(_GROUPED)).any():
        cause = f"{cells.name!r} holds numbers such as {cells[grouped].iloc[0]}."
        raise table.error(grouped.idxmax(), f"{cause} Write them with no mark between thousands.")


def descriptive_columns(text_set: TextSet) -> dict[str, pd.Series]:
    """The slices, and every other column that has no role, by the name that the user knows."""
    rows, roles = text_set.rows, (*CORE_COLUMNS, CONTEXT, WEIGHT, STRATUM, REPEAT, "row")
    others = [column for column in rows if column not in roles and not column.startswith(STORED_PREDICTION)]
    columns = {column: rows[column] for column in text_set.slices if column in others}
    for column in others:
        if header_key(name := column.removeprefix(OTHER_COLUMN)) not in map(header_key, columns):
            columns[name] = rows[column]
    return columns


def columns_to_adjust_for(text_set: TextSet, names: Iterable[str]) -> dict[str, pd.Series]:
    """The `descriptive_columns` of these names."""
    columns = descriptive_columns(text_set)
    known = {header_key(name): name for name in columns}
    for name in names:
        if header_key(name) not in known:
            raise InputError(f"{text_set.name} has no column {name!r} to adjust for. {suggest(name, columns)}")
    return {(found := known[header_key(name)]): columns[found] for name in names}


def as_numbers(column: pd.Series) -> np.ndarray | None:
    """The column as numbers, with NaN for an empty cell. None unless nearly all the other cells are numbers."""
    if column.dtype == object or column.dtype == bool:
        return None

    def read(cells: Iterable[object]) -> tuple[np.ndarray, np.ndarray]:
        texts = list(map(str, cells))
        return np.array([*map(read_number, texts), None], dtype=float), np.array([*map(is_missing, texts), True])

    for part in (column.iloc[:: max(len(column) // 1000, 1)], column):  # A sample settles it for a column of words.
        places, spellings = pd.factorize(part)
        numbers, missing = (values[places] for values in read(spellings.tolist()))
        if np.isfinite(numbers).sum() < 0.98 * (~missing).sum():
            return None
    return np.where(np.isfinite(numbers), numbers, np.nan) if np.isfinite(numbers).any() else None


def band_edges(numbers: np.ndarray, bands: int) -> np.ndarray:
    """The values that end all but the last of so many bands of about equal size."""
    edges = np.unique(np.nanquantile(numbers, np.arange(1, bands) / bands, method="lower"))
    return edges[edges < np.nanmax(numbers)]
