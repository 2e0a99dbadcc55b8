"""Add the columns of a second file to the first, and account for every row that found no partner."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError
from modaudit.reading.cells import is_blank, whole_numbers
from modaudit.reading.options import Join
from modaudit.reading.reshape import keys
from modaudit.reading.reshape.conditions import RowCondition, meeting
from modaudit.reading.tables.table import LABEL_NAMES, Table, header_key, list_names
from modaudit.sets.textset import text_key

log = logging.getLogger(__name__)


_EXAMPLES = 5
_BLEMISH = 0.1
"""The share of rows up to which a mismatch is a blemish of the files, not a wrong key."""


@dataclass(frozen=True, kw_only=True)
class JoinRoles:
    """The columns that a join must take care over."""

    text_names: Sequence[str]
    predictions: Sequence[str]
    named: Sequence[str]
    """The other columns that flags name."""
    labels: Sequence[str]
    """The columns of truth, or the names that one may have."""
    guesses_truth: bool
    rows_are_votes: bool
    files: Sequence[str]
    """The short names of the files so far, the one being joined last. `scores.label` is the `label` of `scores`."""


def _rows(numbers: list[int], count: int) -> str:
    return f"(row {', '.join(map(str, numbers))}{', ...' if count > len(numbers) else ''})"


@dataclass(frozen=True, kw_only=True)
class Joined:
    """How the rows of one join matched. It is stored with the result, and its text is sentences for the report."""

    file: str
    key: list[str]
    """Empty if the files were joined line by line."""
    where: list[str]
    matched: int
    unmatched: int
    """Rows of the first file that found no partner. `unmatched_rows` has the numbers of the first few."""
    unmatched_rows: list[int]
    unused: int
    """Likewise, of the joined file."""
    unused_rows: list[int]
    repeats: int
    respelt: bool
    long_keys: bool

    def __str__(self) -> str:
        how = f"by {' and '.join(map(repr, self.key))}" if self.key else "line by line"
        scope = f", for {', '.join(self.where)}" if self.where else ""
        parts = [
            f"Joined {self.file} {how}{scope}: {self.matched:,} of {self.matched + self.unmatched:,} rows matched."
        ]
        if self.unmatched:
            parts.append(f"The others have empty cells for its columns {_rows(self.unmatched_rows, self.unmatched)}.")
        if self.long_keys:
            parts.append("Ids of over 15 digits lose their last ones in a spreadsheet or as floats.")
        if self.unused:
            parts.append(f"{self.unused:,} of its own rows matched none {_rows(self.unused_rows, self.unused)}.")
        if self.repeats:
            parts.append(f"{self.repeats:,} of its rows repeat another, and count once.")
        if self.respelt:
            parts.append("Some ids matched only as numbers, as 7.0 matches 7.")
        return " ".join(parts)


def joined(whole: Table, first: Table, second: Table, join: Join, roles: JoinRoles) -> tuple[Table, Joined, pd.Index]:
    """The left join of `first` and `second`, its record, and the numbers of the rows that found no partner.

    `first` is what is left of `whole` after a filter.
    """
    pairs = keys.key_pairs(join.key or [keys.usual_key(first, second)])
    names = [name for name, _ in pairs]
    by_line = names == [keys.BY_LINE] and not (first.find(names) and second.find(names))
    mine, theirs = _scope(first, second, join)
    found = keys.by_line(whole, first, second) if by_line else keys.by_columns(first, second, pairs)
    left, right = np.where(mine, found.first, -1), np.where(theirs, found.second, -1)
    key_columns = [] if by_line else [second.column(name) for _, name in pairs]
    shown = None if by_line else first.cells[[first.column(name) for name in names]]
    matched, used = (left >= 0) & np.isin(left, right), (right >= 0) & np.isin(right, left)
    if not matched.any():
        raise InputError(
            f"No row of {second.name} matches one of {first.name}. Its keys are such as "
            f"{_examples(second.cells[key_columns], theirs)}, and theirs such as {_examples(shown, mine)}."
        )
    added = second.cells.drop(columns=key_columns)
    partners = pd.DataFrame({"key": right[used], "second": np.flatnonzero(used)})
    votes = roles.rows_are_votes and bool(second.find_all(roles.labels)) and partners["key"].duplicated().any()
    if votes and pd.Series(left[matched]).duplicated().any():
        raise InputError(f"{first.name} and {second.name} both repeat {list_names(names)}, so votes would be doubled.")
    if not votes:
        partners = _one_per_key(second, partners, key_columns)
    if shown is not None:
        _check_shared_keys(first, second, np.where(matched, left, -1), shown, roles, key_named=bool(join.key))
    places = pd.DataFrame({"key": left, "first": np.arange(len(left))}).merge(partners, how="left", on="key")
    cells = first.cells.take(places["first"])
    added = added.reset_index(drop=True).reindex(places["second"].fillna(-1).astype(int)).fillna("")
    if roles.guesses_truth:
        _check_guessed_truth(first, second, roles)
    table = _with_columns(replace(first, cells=cells), second, added.set_axis(cells.index), roles)
    outcome = Joined(
        file=Path(second.name).name,
        key=[] if by_line else names,
        where=list(join.where),
        matched=int(matched.sum()),
        unmatched=int((mine & ~matched).sum()),
        unmatched_rows=first.cells.index[mine & ~matched][:_EXAMPLES].tolist(),
        unused=int((theirs & ~used).sum()),
        unused_rows=second.cells.index[theirs & ~used][:_EXAMPLES].tolist(),
        repeats=int(used.sum()) - len(partners),
        respelt=found.respelt,
        long_keys=shown is not None and _has_long_numbers(shown[mine & ~matched]),
    )
    return table, outcome, first.cells.index[mine & ~matched]


def check_few_unmatched(table: Table, second: Table, unmatched: pd.Index, roles: JoinRoles) -> None:
    """Refuse a join that left many rows of `table` with no label or score: the rest need not be like them."""
    brought = table.find_all(second.find_all([*roles.labels, *roles.predictions]))
    if unmatched.empty or not brought:
        return
    cells = table.cells.loc[table.cells.index.isin(unmatched), brought]
    lacking, rows = cells.index[(cells == "").all(axis=1)].nunique(), table.cells.index.nunique()
    if lacking > max(2, _BLEMISH * rows):
        raise InputError(
            f"{table.name}: {lacking:,} of {rows:,} rows match no row of {second.name}, and so have no {brought[0]!r}. "
            "If they should, mend the ids or name another key with --join-key. To audit only the rows that have a "
            f"partner, pass --where '{brought[0]}!='."
        )


def _scope(first: Table, second: Table, join: Join) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each file that take part. A condition is on whichever file has its column."""
    conditions = list(map(RowCondition.parse, join.where))
    for condition in conditions:
        if not second.find([condition.column]):
            first.column(condition.column)
    mine, theirs = (meeting(table, [c for c in conditions if table.find([c.column])]) for table in (first, second))
    return mine, theirs


def _examples(cells: pd.DataFrame | None, among: np.ndarray) -> str:
    return "" if cells is None else list_names(map(", ".join, cells[among].head(3).itertuples(index=False)))


def _has_long_numbers(cells: pd.DataFrame) -> bool:
    return any(column.str.match(r"\d{16}").any() for _, column in cells.items())


def _one_per_key(second: Table, partners: pd.DataFrame, key_columns: Sequence[str]) -> pd.DataFrame:
    """The partners, each key once. Two rows that differ under one key are refused."""
    repeated = partners[partners["key"].duplicated(keep=False)]
    cells = second.cells.drop(columns=list(key_columns)).take(repeated["second"]).reset_index(drop=True)
    versions = repeated[
        ~cells.set_axis(range(cells.shape[1]), axis=1).assign(key=repeated["key"].array).duplicated().array
    ]
    if (clash := versions[versions["key"].duplicated()]).size:
        rows = second.cells.take(versions["second"][versions["key"] == clash["key"].iloc[0]])
        raise InputError(
            f"{second.name}: {clash['key'].nunique():,} keys have several rows that differ, such as "
            f"{_examples(rows[list(key_columns)], np.ones(len(rows), dtype=bool))} in rows {rows.index[0]} and "
            f"{rows.index[1]}. Add a column to --join-key, or choose rows with --join-where. If they are annotators' "
            "votes, pass --vote-rows."
        )
    return partners.drop_duplicates("key")


def _check_shared_keys(
    first: Table, second: Table, codes: np.ndarray, shown: pd.DataFrame, roles: JoinRoles, *, key_named: bool
) -> None:
    """Refuse different posts under one key, which cannot all own the one score that the second file has for it."""
    text, scores = first.find(roles.text_names), second.find_all(roles.predictions)
    if not text or not (brought := scores or second.find_all(roles.labels)):
        return
    posts = pd.DataFrame({"key": codes, "text": pd.factorize(first.cells[text].str.strip())[0]})
    posts = posts[(codes >= 0) & (first.cells[text] != "").to_numpy()].drop_duplicates()
    if (shared := posts["key"][posts["key"].duplicated()]).size:
        rows = codes == shared.iloc[0]
        cause = (
            f"{first.name}: {shared.nunique():,} keys belong to several different posts, such as "
            f"{_examples(shown, rows)} in rows {', '.join(map(str, shown.index[rows][:_EXAMPLES]))}. Each of them gets "
            f"the same {brought[0]!r} from {second.name}. Add a column to --join-key, or say with --join-where which "
            "rows the file is for."
        )
        if scores:
            raise InputError(cause)
        if not key_named:
            raise InputError(f"{cause} If they do share their label, pass --join-key {','.join(shown.columns)}.")
        log.warning("%s", cause)


def _check_guessed_truth(first: Table, second: Table, roles: JoinRoles) -> None:
    """Refuse to guess that a joined `label` is the truth, where it may be the moderator's own verdict."""
    predicted = set(map(header_key, roles.predictions))
    usual = [name for name in LABEL_NAMES if name not in predicted]
    if not (brought := [name for name in second.find_all(usual) if not first.find([name])]):
        return
    scores = second.find_all(roles.predictions)
    rivals = [name for name in first.find_all(usual) if (first.cells[name] != "").any()]
    if scores:
        rivals += [name for name in first.skipped.columns if re.search("label|gold|truth", header_key(name))]
    if rivals:
        raise first.ambiguous("label", [*rivals, *brought])
    if scores:
        raise InputError(
            f"{second.name}: {brought[0]!r} comes with {scores[0]!r}, and may be the moderator's own verdict. If it is "
            f"the truth, pass --label-column {brought[0]}. If there is none, pass --no-labels."
        )


def _with_columns(first: Table, second: Table, added: pd.DataFrame, roles: JoinRoles) -> Table:
    """The first table with the `added` columns. One that both have is filled in, unless the two disagree."""
    cells, notes = first.cells.copy(), [*first.notes, *(f"{Path(second.name).name}: {note}" for note in second.notes)]
    for name in map(second.column, added.columns):
        if not (present := first.find([name])):
            cells[name] = added[name].array
            continue
        old, new = (whole_numbers(column.str.strip()) for column in (cells[present], added[name]))
        lacking, offered = is_blank(old), ~is_blank(new)
        if not (differ := ~lacking & offered & (old != new)).any():
            cells[present] = cells[present].mask((old == "") | (lacking & offered), added[name].array)
            continue
        cause = f"{name!r} in {second.name} differs from the {present!r} before it in {differ.sum():,} rows"
        qualified, choice = f"{roles.files[-1]}.{name}", f"Put its file's name ({list_names(roles.files)}) before it"
        if header_key(name) in map(header_key, roles.predictions):
            raise InputError(f"{cause}. Which is meant? {choice}, as in column:{qualified}.")
        if header_key(name) in map(header_key, roles.labels):
            raise InputError(f"{cause}. Which is the truth? {choice}, as in --label-column {roles.files[0]}.{name}.")
        if header_key(name) in map(header_key, roles.named):
            raise InputError(f"{cause}. Which is meant? {choice}, as in {roles.files[0]}.{name}.")
        is_text = present == first.find(roles.text_names)
        if is_text and (text_key(old[differ]) != text_key(new[differ])).sum() > _BLEMISH * offered.sum():
            raise InputError(
                f"{cause}. If these are other posts, name the right key with --join-key. If they are the same, "
                f"pass --text-column {roles.files[0]}.{present}."
            )
        if qualified not in added:
            notes.append(f"{cause}, and was not used. It can be named as {qualified}.")
            log.warning("%s", notes[-1])
    skipped = pd.concat([table.skipped.reset_index(drop=True) for table in (first, second)], axis=1).fillna("")
    return replace(first, cells=cells, skipped=skipped, notes=notes, paths=[*first.paths, *second.paths])
