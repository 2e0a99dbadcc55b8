"""One table from a user's files: the first, with the others joined to it, and only the rows that were asked for."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from modaudit.sets.conditions import Condition, meeting
from modaudit.sets.frames import Data, name_of
from modaudit.sets.joins import Roles, joined, qualified_name
from modaudit.sets.keys import is_id, key_pairs
from modaudit.sets.options import FileOptions, Join
from modaudit.sets.readers import read_table
from modaudit.sets.steps import Filtered, Joined
from modaudit.sets.table import LABEL_NAMES, Table, header_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Assembled:
    table: Table
    joins: list[Joined]
    filtered: Filtered | None


def assemble(
    path: Data, options: FileOptions, *, wanted: Sequence[str], only: Sequence[str], predictions: Sequence[str]
) -> Assembled:
    """`wanted` and `only` are as for `read_table`. `predictions` are the columns that moderators read."""
    conditions = list(map(Condition.parse, options.where))
    only = [*only, *(condition.column for condition in conditions)]
    for join in options.join:
        only += [name for pair in key_pairs(join.key) for name in pair]
        only += [Condition.parse(condition).column for condition in join.where]
    whole = _read(path, options, options, wanted, only)
    # Rows that are not wanted need no partner, so the filter comes first where it can.
    early = [condition for condition in conditions if whole.find([condition.column])]
    table, joins = _where(whole, early), []
    roles = Roles(
        text=options.text_column,
        predictions=predictions,
        labels=[options.label_column] if options.label_column else LABEL_NAMES,
        rows_are_votes=bool(options.vote_rows),
    )
    for join in options.join:
        second = _read(Path(join.file), join, options, [*table.columns, *predictions, *wanted], only)
        table, outcome = joined(whole, table, second, join, roles)
        log.log(logging.WARNING if outcome.unmatched else logging.INFO, "%s: %s", table.name, outcome)
        joins.append(outcome)
    table, filtered = _where(table, [condition for condition in conditions if condition not in early]), None
    if conditions:
        filtered = Filtered(
            conditions=list(map(str, conditions)), rows=len(whole.cells), kept=table.cells.index.nunique()
        )
        log.info("%s: %s", table.name, filtered)
    return Assembled(table, joins, filtered)


def _read(
    path: Data, layout: FileOptions | Join, options: FileOptions, wanted: Sequence[str], only: Sequence[str]
) -> Table:
    """Among several files, `scores.label` names the column `label` of scores.csv."""
    prefix = qualified_name(name_of(path), "") if options.join else None
    plain = {name: name.removeprefix(prefix) for name in only if prefix and name.startswith(prefix)}
    table = read_table(
        path,
        wanted=[*wanted, *plain.values()],
        only=[*only, *plain.values()],
        also=(lambda _: True) if options.discover else is_id if options.join else None,
        encoding=options.encoding,
        sheet=layout.sheet,
        columns=layout.columns,
    )
    found = {name: column for name in plain if not table.find([name]) and (column := table.find([plain[name]]))}
    cells = table.cells.assign(**{name: table.cells[column] for name, column in found.items()})
    needed = set(map(header_key, only))
    spare = [column for column in found.values() if header_key(column) not in needed and not is_id(column)]
    return replace(table, cells=cells.drop(columns=spare))


def _where(table: Table, conditions: Sequence[Condition]) -> Table:
    return replace(table, cells=table.cells[meeting(table, conditions)]) if conditions else table
