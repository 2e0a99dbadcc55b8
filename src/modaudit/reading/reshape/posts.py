"""Join and filter a user's tables, and count their votes, until there is one row per post."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import fold, is_missing, read_number
from modaudit.reading.cells import crossed_parts, is_blank, list_counts
from modaudit.reading.options import FileOptions
from modaudit.reading.reshape.conditions import RowCondition, RowFilter, meeting
from modaudit.reading.reshape.joins import JoinRoles, check_few_unmatched, joined
from modaudit.reading.reshape.votes import Votes, post_numbers, votes_in_columns, votes_in_rows, with_one_id_a_post
from modaudit.reading.tables.table import CLUSTER_NAMES, LABEL_NAMES, PART, TEXT_NAMES, Table, header_key, list_names
from modaudit.reading.truth_column import find_label_column

log = logging.getLogger(__name__)


_GROUP_THRESHOLD = 0.5
_YES_AND_NO = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}


@dataclass(frozen=True, kw_only=True)
class NamedColumns:
    """The columns that the options and the moderators name, as the user spelt them."""

    text_and_truth: list[str]
    """They also help to find the header."""
    others: list[str]
    predictions: list[str]
    """Those of `others` that `column:` moderators read."""
    truths: list[str]
    """The columns of labels or votes. With `guesses_truth`, the names that one may have."""
    guesses_truth: bool
    usual_clusters: list[str]
    """The names that the column of clusters may have, if the options say nothing of it."""

    @classmethod
    def of(cls, options: FileOptions, predictions: Sequence[str]) -> Self:
        others = [options.cluster_column, options.weight_column, *options.by, *predictions, *crossed_parts(options.by)]
        others += [*options.vote_columns, *options.group_columns, *options.adjust_for, options.context_column]
        truths = list(filter(None, [options.label_column, *options.category, *options.vote_columns]))
        guesses_truth = not (truths or options.no_labels)
        return cls(
            text_and_truth=list(filter(None, [options.text_column, options.label_column, *options.category])),
            others=list(filter(None, others)),
            predictions=list(predictions),
            truths=list(LABEL_NAMES) if guesses_truth else truths,
            guesses_truth=guesses_truth,
            usual_clusters=list(CLUSTER_NAMES) if options.cluster_column is None else [],
        )


@dataclass(frozen=True)
class PostTable:
    """A table with one row per post, and how it came about."""

    table: Table
    by: Sequence[str]
    """The columns to slice by: those of --by, and the one that --group-columns made. Empty for the usual ones."""
    votes: Votes | None
    steps: dict[str, Any]
    """What the filter, the joins and the votes did, for a set's `about`."""


def one_row_per_post(tables: Sequence[Table], options: FileOptions, named: NamedColumns) -> PostTable:
    """The posts in `tables`: the first file's table, then one for each of `options.join`."""
    table, steps = _joined_and_filtered(tables, options, named)
    table, by = _with_group_column(with_one_id_a_post(table, options), options)
    table, votes = _with_votes_counted(table, options, named)
    if votes:
        steps["agreement"] = {column: asdict(agreement) for column, agreement in votes.agreement.items()}
    return PostTable(table, by, votes, steps)


def _joined_and_filtered(
    tables: Sequence[Table], options: FileOptions, named: NamedColumns
) -> tuple[Table, dict[str, Any]]:
    """The rows that meet --where, with the columns of every table, and a record of both steps."""
    (whole, *seconds), conditions = tables, list(map(RowCondition.parse, options.where))
    if whole.parts and PART not in (header_key(condition.column) for condition in conditions):
        raise InputError(
            f"{whole.name} has rows under each of {list_names(whole.parts)}. Pass --where {PART}={whole.parts[-1]} for "
            f"one of them, or --where {PART}!= for all."
        )
    roles = JoinRoles(
        text_names=[options.text_column] if options.text_column else TEXT_NAMES,
        predictions=named.predictions,
        named=[*named.others, *(condition.column for condition in conditions)],
        labels=named.truths,
        guesses_truth=named.guesses_truth,
        rows_are_votes=bool(options.vote_rows),
        files=[whole.alias],
    )
    # Rows that are not wanted need no partner, so the filter comes first where no join can change what it sees.
    early = [condition for condition in conditions if _is_settled(condition.column, whole, seconds)]
    table, joins, alone = _where(whole, early), [], []
    for second, join in zip(seconds, options.join, strict=True):
        roles = replace(roles, files=[*roles.files, second.alias])
        table, outcome, unmatched = joined(whole, table, second, join, roles)
        log.log(logging.WARNING if outcome.unmatched else logging.INFO, "%s: %s", table.name, outcome)
        joins.append(asdict(outcome))
        alone.append(unmatched)
    table = _where(table, [condition for condition in conditions if condition not in early])
    for second, unmatched in zip(seconds, alone, strict=True):
        check_few_unmatched(table, second, unmatched, roles)
    steps: dict[str, Any] = {}
    if conditions:
        kept = RowFilter(conditions=list(map(str, conditions)), rows=len(whole.cells), kept=table.cells.index.nunique())
        log.info("%s: %s", table.name, kept)
        steps["where"] = asdict(kept)
    return table, steps | ({"joins": joins} if joins else {})


def _is_settled(name: str, first: Table, others: Sequence[Table]) -> bool:
    """Whether the first table has this column, and no join can fill a cell of it."""
    if not (column := first.find([name])):
        return False
    return not (any(other.find([name]) for other in others) and is_blank(first.cells[column]).any())


def _where(table: Table, conditions: Sequence[RowCondition]) -> Table:
    return replace(table, cells=table.cells[meeting(table, conditions)]) if conditions else table


def _with_votes_counted(table: Table, options: FileOptions, named: NamedColumns) -> tuple[Table, Votes | None]:
    if options.vote_columns:
        return votes_in_columns(table, options)
    if not options.vote_rows:
        return table, None
    label = None if options.category else find_label_column(table, options, named.predictions, needed=True)
    truths = [label] if label else list(map(table.column, options.category))
    in_use = [*named.text_and_truth, *named.others, *named.usual_clusters]
    fixed = [name for name in in_use if name not in options.group_columns]
    return votes_in_rows(table, options, truths, [*fixed, options.text_column or table.guess("text", TEXT_NAMES)])


def _with_group_column(table: Table, options: FileOptions) -> tuple[Table, Sequence[str]]:
    """The table with a column that lists each row's groups, and the columns to slice by."""
    if not options.group_columns:
        if options.group_threshold is not None:
            raise InputError("--group-threshold needs --group-columns.")
        return table, options.by
    columns = list(dict.fromkeys(map(table.column, options.group_columns)))
    shares = pd.DataFrame({column: _group_shares(table, column) for column in columns})
    if options.vote_rows:
        shares = shares.groupby(post_numbers(table, options.vote_rows)).transform("mean")
    threshold = _GROUP_THRESHOLD if options.group_threshold is None else options.group_threshold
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


def _group_shares(table: Table, column: str) -> np.ndarray:
    """The column as shares from 0 to 1, with NaN where a cell is empty."""
    cells = table.cells[column].str.strip()
    places, spellings = pd.factorize(cells)
    shares = np.array([_YES_AND_NO.get(fold(cell), read_number(cell)) for cell in spellings], dtype=float)
    if (wrong := ~((shares >= 0) & (shares <= 1) | np.array(list(map(is_missing, spellings))))[places]).any():
        cause = f"the group {column!r} needs shares from 0 to 1, or yes and no, not {list_counts(cells[wrong])}."
        raise table.error(cells.index[wrong][0], cause)
    return shares[places]
