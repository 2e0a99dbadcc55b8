"""What the cells of a table mean, however an export spells them: numbers, missing values and names of groups."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import pandas as pd

from modaudit.core.labels import is_missing, read_number
from modaudit.reading.tables.table import Table

_LONGEST_NAME = 60
"""A longer cell is more likely a post than a label or a group, and messages do not quote it whole."""
_LONGEST_MISSING = 4
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NOTHING = r"np\.nan|nan|NaN|<NA>|None|null"


def list_counts(values: pd.Series, most: int = 20) -> str:
    """The commonest values with their counts, for a message."""
    counts = values.value_counts()
    listed = [f"{str(value)[:_LONGEST_NAME]!r} ({count})" for value, count in counts.head(most).items()]
    return ", ".join(listed) + (f" and {len(counts) - most} more" if len(counts) > most else "")


def check_thousands(table: Table, cells: pd.Series, noun: str) -> None:
    """Refuse numbers such as 1,250, which may be 1.25 or 1250, unless another cell shows how the mark is used."""
    for mark in ",.":
        grouped = cells.str.fullmatch(rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
        if (
            grouped.any()
            and grouped.equals(cells.str.contains(mark, regex=False))
            and (mark == "," or _dots_may_group(table, cells))
        ):
            cell = cells[grouped].iloc[0]
            raise table.error(
                grouped.idxmax(),
                f"the {noun} {cell} in {cells.name!r} may be {cell.replace(mark, '')} or a decimal. "
                f"Write {noun}s with no mark between thousands, or with more or fewer than three decimals.",
            )


def _dots_may_group(table: Table, cells: pd.Series) -> bool:
    """Whether a dot may mark thousands: the file has decimal commas, or 1.250 stands beside 12."""
    commas = any(column.str.fullmatch(r"\s*\d+,\d+\s*%?").any() for _, column in table.cells.head(1000).items())
    return commas or bool(cells.str.fullmatch(r"\d+\.\d\d0").any() and cells.str.isdigit().any())


def group_key(name: str) -> str:
    """A key that ignores a name's case, spacing, Unicode form, shape of apostrophe and final full stop."""
    key = " ".join(unicodedata.normalize("NFKC", name).casefold().replace("’", "'").split())
    return key.removesuffix(".") or key


def without_decimals(cells: pd.Series) -> pd.Series:
    """The cells with 7.0 written 7. 7.000 is left alone, since it may be seven thousand."""
    return cells.str.replace(r"^(-?[0-9]+)[.,](?:00?|0{4,})$", r"\1", regex=True)


def whole_numbers(cells: pd.Series) -> pd.Series:
    """The cells with 007 and 7.0 both written 7."""
    return without_decimals(cells).str.replace(r"^0+([0-9]+)$", r"\1", regex=True)


def is_blank(cells: pd.Series) -> pd.Series:
    """Which cells have no value, however that is spelt."""
    short = cells[cells.str.strip().str.len() <= _LONGEST_MISSING].unique().tolist()
    return cells.isin(list(filter(is_missing, short)))


def _missing_names(names: Collection[str]) -> set[str]:
    """Those of a column's values that exports write for no value. Beside EU or APAC, NA is North America."""
    missing = {name for name in names if is_missing(name) or name == "None"}
    if "NA" in missing and (others := set(names) - missing) and all(re.fullmatch("[A-Z]{2,5}", n) for n in others):
        missing.remove("NA")
    return missing


def listed_names(cell: str, alone: set[str]) -> list[str]:
    """The names that a cell lists. `alone` has the `group_key` of every cell of its column."""
    if cell.startswith("[") and cell.endswith("]"):
        # NumPy prints an array with no commas, which Python would read as one joined string.
        spaced = re.fullmatch(rf"\[\s*(?:(?:{_QUOTED}|\d++)\s*)+\]", cell)
        listed = f"[{','.join(re.findall(rf'{_QUOTED}|[0-9]+', cell))}]" if spaced else cell
        try:
            return [str(part) for part in ast.literal_eval(listed)]
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # Python cannot read back the nan, <NA> or null that stands beside quoted names.
            if re.fullmatch(rf"\[(?:{_QUOTED}|{_NOTHING}|[\s,])*+\]", cell):
                return [name[1:-1].replace("\\" + name[0], name[0]) for name in re.findall(_QUOTED, cell)]
            return re.split("[,;|]", cell[1:-1])
    if re.search("[;|]", cell):
        return re.split("[;|]", cell)
    # A comma may be part of one name, so it separates only where a part also occurs alone.
    parts = cell.split(",")
    return parts if read_number(cell) is None and not alone.isdisjoint(map(group_key, parts)) else [cell]


def read_groups(cells: pd.Series, *, several: bool) -> pd.Series:
    """A slice's values. Names that differ in case or spacing become their commonest spelling.

    A missing value is no group, however it is spelt. With `several`, a cell may list groups, and then every row
    gets a list.
    """
    counts = cells.value_counts(sort=False)
    alone = set(map(group_key, counts.index)) - {""}
    parts = {
        cell: [" ".join(part.split()) for part in (listed_names(cell.strip(), alone) if several else [cell])]
        for cell in counts.index
    }
    spellings: Counter[str] = Counter()
    for cell, names in parts.items():
        spellings.update(dict.fromkeys(names, counts[cell]))
    missing = _missing_names(spellings)
    commonest = {group_key(name): name for name, _ in reversed(spellings.most_common())}
    groups = {
        cell: list(dict.fromkeys(commonest[group_key(name)] for name in names if name not in missing))
        for cell, names in parts.items()
    }
    if any(len(names) > 1 for names in groups.values()):
        return cells.astype(object).map(groups.__getitem__)
    return cells.map({cell: names[0] if names else None for cell, names in groups.items()}).astype("str")


def crossed_parts(by: Sequence[str]) -> list[str]:
    """The columns behind slices such as `group+region`."""
    return [part.strip() for name in by for part in name.split("+")]
