"""Choose the columns of a user's file to slice by, and keep free text from being shown as names of groups."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.files import digest
from modaudit.core.labels import read_number
from modaudit.reading import limits
from modaudit.reading.cells import crossed_parts, read_groups
from modaudit.reading.tables.table import Table
from modaudit.sets.textset import CONTEXT, CORE_COLUMNS, REPEAT, STRATUM, WEIGHT, memberships

log = logging.getLogger(__name__)


GROUP_NAMES = ("target", "targets", "target_ident", "target_group", "target_groups", "group", "groups")
SLICE_NAMES = (*GROUP_NAMES, "functionality", "task", "type", "stance", "persona", "generator", "language")
_RESERVED = (
    *("id", "text", "split", "row", "outcome", "truncated", "prediction", "score", "moderator", "correct"),
    *("disputed", CONTEXT, WEIGHT, STRATUM, REPEAT),
)
_ADDRESS = re.compile(r"@\w|://|\bwww\.|^/?u/\w|^\d{1,3}(?:\.\d{1,3}){3}$|^\+\d[\d ()-]{6,}$")
"""An e-mail address, a handle, a link, an IP address or a telephone number."""
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
"""A letter of a script that puts no spaces between words: Thai, Lao, Burmese, Khmer, Japanese or Chinese."""
_LETTERS_A_WORD = 3
_SENTENCE = re.compile(
    r"[?!。？！]|\w{3}\.$|\b(?:[Ii]|[Mm]y|me|[Ww]e|[Oo]ur|[Yy]ou|[Yy]our|[Hh]e|[Ss]he|[Tt]hey|is|was|were|has|had|got)\b"
)


def read_slices(
    table: Table, rows: pd.DataFrame, by: Sequence[str], roles: Mapping[str, str | None], in_use: Sequence[str]
) -> dict[str, pd.Series]:
    """The columns that were asked for, or else those with a usual name that are not `in_use` otherwise.

    `roles` has the columns of the text, the label and the cluster.
    """
    limits.SLICES.check(len(set(by)), table.name)
    usual = [name for name in SLICE_NAMES if table.find([name]) not in (None, *in_use)]
    slices = {}
    for name in dict.fromkeys(by or usual):
        column = table.find([name]) or name
        parts = [name] if table.find([name]) else crossed_parts([name])
        values = crossed([_values(table, rows, part, roles) for part in parts])
        try:
            check_slice(values, f"{table.name}: {name!r}")
        except InputError as error:
            if by:
                raise
            log.warning("%s It was left out.", error)
            continue
        members = memberships(values)
        names = members.unique().tolist()
        if _is_free_text(names, len(members)):
            effect = "The outputs will quote it" if by else "It was left out; --by makes it a slice"
            log.warning("%s: %r seems to hold free text, not groups. %s.", table.name, column, effect)
            if not by:
                continue
        else:
            private = set() if by else set(filter(_may_be_private, names))
            if column in table.cells:
                _warn_of_commas(table.cells[column], [name for name in names if name not in private])
            if private:
                values = _with_names_hidden(values, private)
                log.warning(
                    "%s: %r has values that may be posts or addresses (%d). Their groups are audited under hidden "
                    "names; --by shows them.",
                    *(table.name, column, len(private)),
                )
        if by and _holds_shares(names):
            log.warning("%s: each share in %r became a group. --group-columns makes one of them.", table.name, column)
        slices[name] = values
    return slices


def _values(table: Table, rows: pd.DataFrame, name: str, roles: Mapping[str, str | None]) -> pd.Series:
    if "," in name and not table.find([name]):
        raise InputError(f"{table.name} has no column {name!r}. Repeat --by for each column, or cross them as in A+B.")
    column = table.column(name)
    if name in _RESERVED or roles.get(name) not in (None, column) or (name == "label" and not roles["label"]):
        fix = f"Pass --by {name.upper()}" + (", or keep one split with --where" if name == "split" else "")
        raise InputError(f"{table.name}: modaudit uses the name {name!r} itself. {fix}.")
    if column == roles["text"]:
        raise InputError(f"{table.name}: {column!r} is the text, which cannot also be a slice.")
    return rows[name] if name in CORE_COLUMNS else read_groups(table.cells[column], several=True)


def crossed(columns: Sequence[pd.Series]) -> pd.Series:
    """A group for each combination of values. A row that has no value in some column is in none."""
    if len(columns) == 1:
        return columns[0]
    names, *others = map(memberships, columns)
    for other in others:
        pairs = names.to_frame("first").join(other.to_frame("second"), how="inner")
        names = pairs["first"] + ", " + pairs["second"]
    if names.index.is_unique:
        return names.reindex(columns[0].index)
    lists = names.groupby(level=0).agg(list).reindex(columns[0].index)
    return lists.map(lambda groups: groups if isinstance(groups, list) else [])


def _holds_shares(names: Sequence[str]) -> bool:
    numbers = list(map(read_number, names))
    return len(numbers) > 2 and all(number is not None and 0 <= number <= 1 for number in numbers)


def check_slice(column: pd.Series, where: str) -> None:
    """Refuse a slice with too many values."""
    count = memberships(column).nunique()
    limits.SLICE_VALUES.check(count, f"{where}, with {count:,} values,")


def _warn_of_commas(cells: pd.Series, names: Sequence[str]) -> None:
    whole = set(names) & {" ".join(cell.split()) for cell in cells.unique() if "," in cell}
    if listing := sorted(name for name in whole if read_number(name) is None):
        log.warning(
            "In %r, cells such as %r were read as one group. Separate several groups with ';'.", cells.name, listing[0]
        )


def word_count(value: str) -> float:
    """The number of words, estimated from the letters in scripts that have no spaces."""
    return len(value.split()) + len(UNSPACED.findall(value)) / _LETTERS_A_WORD


def is_address(value: str) -> bool:
    return bool(_ADDRESS.search(value))


def _is_free_text(names: Collection[str], rows: int) -> bool:
    """Whether a column's distinct values hardly repeat in its rows, or many are sentences, long texts or addresses."""
    if len(names) >= 10 and len(names) > 0.8 * rows:
        return True
    plain = [name for name in names if not _may_be_private(name)]
    if len(names) - len(plain) > max(len(names) / 4, 1 if plain else 0):
        return True
    return sum(map(_is_sentence, plain)) > len(plain) / 4


def _may_be_private(name: str) -> bool:
    """Whether a value is an address, or so long that it may be a post."""
    return len(name) > 100 or word_count(name) > 12 or is_address(name)


def _with_names_hidden(values: pd.Series, names: Collection[str]) -> pd.Series:
    """The slice with a stand-in for each of these names, which is the same in every run."""
    hidden = {name: f"(hidden name {digest(name)[:6]})" for name in names}
    if values.dtype == object:
        return values.map(lambda groups: [hidden.get(group, group) for group in groups])
    return values.replace(hidden)


def _is_sentence(value: str) -> bool:
    return word_count(value) > (2 if _SENTENCE.search(value) else 6)
