"""Keep the rows that meet conditions such as `split=test` or `votes>=3`."""

import difflib
import logging
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import is_missing, read_number
from modaudit.reading.cells import check_thousands, group_key, list_counts, listed_names, whole_numbers
from modaudit.reading.tables.table import Table

log = logging.getLogger(__name__)


_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


@dataclass(frozen=True)
class RowCondition:
    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"([^=!<>]+)(==?|!=|>=|<=|>|<)(.*)", text)
        if not match or not match[1].strip():
            raise InputError(f"The condition {text!r} should read COLUMN=VALUE, or have !=, <, <=, > or >= for the =.")
        condition = cls(match[1].strip(), match[2].replace("==", "="), match[3].strip())
        if condition.sign in _ORDERS and read_number(condition.value) is None:
            raise InputError(f"In the condition {text!r}, {condition.sign} needs a number after it.")
        if condition.sign in _ORDERS and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", condition.value):
            whole = condition.value.replace(",", "")
            raise InputError(f"In the condition {text!r}, the number may be {whole} or a decimal. Leave out the comma.")
        return condition

    def __str__(self) -> str:
        return self.column + self.sign + self.value

    def holds(self, table: Table, named: Sequence[str] = ()) -> np.ndarray:
        """Which rows meet it. `named` are the values of all the conditions on its column."""
        cells = table.cells[table.column(self.column)].str.strip()
        if self.sign in _ORDERS:
            return _ORDERS[self.sign](self._numbers(table, cells), read_number(self.value) or 0.0)
        equal = self._equal(table, cells, named)
        if self.value and not equal.any():
            cause = f"{table.name}: no row has {self.value!r} in {self.column!r}, which holds {list_counts(cells, 10)}."
            if self.sign == "=":
                raise InputError(cause)
            words = [cell for cell in cells.value_counts().index[:100] if _number(cell) is None]
            if close := difflib.get_close_matches(self.value, words, n=1, cutoff=0.75):
                raise InputError(f"{cause} Did you mean {self.column}!={close[0]}? If not, leave the condition out.")
            log.warning("%s", cause)
        return equal if self.sign == "=" else ~equal

    def _equal(self, table: Table, cells: pd.Series, named: Sequence[str]) -> np.ndarray:
        """Which cells equal the value. One that lists several groups has each of them, as in a slice."""
        places, spellings = pd.factorize(cells)
        *keys, wanted = map(group_key, whole_numbers(pd.Series([*spellings, self.value], dtype="str")))
        alone, number = set(keys) - {""}, _number(self.value)
        listed = (map(group_key, listed_names(cell, alone)) if self.value else () for cell in spellings)
        equal = np.array([key == wanted or wanted in names for key, names in zip(keys, listed, strict=True)], bool)
        if number is None:
            return equal[places]
        # 1.1 and 1.10 are one number, but two versions.
        alike = np.array([_number(cell) == number for cell in spellings], bool)
        if not equal.any():
            return alike[places]
        if others := [cell for cell in spellings[alike & ~equal] if cell not in named]:
            raise InputError(
                f"{table.name}: {self.column!r} has both {self.value} and {others[0]}, which may be one number or two "
                f"names. Add the condition {self.column}={others[0]} to keep its rows, or {self.column}!={others[0]}."
            )
        return equal[places]

    def _numbers(self, table: Table, cells: pd.Series) -> np.ndarray:
        places, spellings = pd.factorize(cells)
        if words := [cell for cell in spellings if read_number(cell) is None and not is_missing(cell)]:
            bad = cells[cells.isin(words)]
            raise table.error(bad.index[0], f"{self} compares numbers, not {list_counts(bad)}.")
        check_thousands(table, cells, "number")
        return np.array(list(map(read_number, spellings)), dtype=float)[places]


def _number(cell: str) -> float | None:
    """The cell's number, or None for a word or a long id, since two long ids may be one floating-point number."""
    number = read_number(cell)
    return None if number is None or abs(number) > 2**52 else number


def meeting(table: Table, conditions: Sequence[RowCondition]) -> np.ndarray:
    """Which rows meet every condition. Several `=` on one column are alternatives."""
    tests: dict[object, np.ndarray] = {}
    for condition in conditions:
        key = table.column(condition.column) if condition.sign == "=" else condition
        named = [other.value for other in conditions if table.column(other.column) == table.column(condition.column)]
        tests[key] = condition.holds(table, named) | tests.get(key, False)
    kept = np.logical_and.reduce([np.ones(len(table.cells), dtype=bool), *tests.values()])
    if not kept.any():
        raise InputError(f"{table.name}: no row meets all of {', '.join(map(str, conditions))}.")
    return kept


@dataclass(frozen=True, kw_only=True)
class RowFilter:
    """What --where kept. It is stored with the result, and its text is a sentence for the report."""

    conditions: list[str]
    rows: int
    kept: int

    def __str__(self) -> str:
        return f"Only the {self.kept:,} of {self.rows:,} rows with {', '.join(self.conditions)} were read."
