"""One table from a user's files: the first, with the others joined to it, and only the rows that were asked for."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from modaudit.core.errors import InputError
from modaudit.reading.cells import is_blank
from modaudit.reading.options import FileOptions, Join
from modaudit.reading.reshape.conditions import Condition, Filtered, meeting
from modaudit.reading.reshape.joins import Joined, Roles, check_few_unmatched, joined
from modaudit.reading.reshape.keys import is_id, key_pairs
from modaudit.reading.tables.frames import Data, name_of
from modaudit.reading.tables.readers import read_table
from modaudit.reading.tables.table import LABEL_NAMES, PART, TEXT_NAMES, Table, header_key, list_names
from modaudit.reading.truth_column import further_vote_on

log = logging.getLogger(__name__)
_DRAWN_KEY = r"\s*k\d+-[a-z2-7]{80,}\s*"


@dataclass(frozen=True)
class Assembled:
    table: Table
    joins: list[Joined]
    filtered: Filtered | None


def assemble(
    path: Data,
    options: FileOptions,
    *,
    wanted: Sequence[str],
    named: Sequence[str],
    usual: Sequence[str],
    predictions: Sequence[str],
) -> Assembled:
    """`wanted` and `named` are the columns that flags name, and the first of them help to find the header.

    Those with a `usual` name are kept too. `predictions` are the columns that moderators read.
    """
    conditions = list(map(Condition.parse, options.where))
    named = [*named, *(condition.column for condition in conditions)]
    only = [*wanted, *named, *usual]
    for join in options.join:
        only += [name for pair in key_pairs(join.key) for name in pair]
        only += [Condition.parse(condition).column for condition in join.where]
    files = _short_names([(name_of(path), options.sheet), *((join.file, join.sheet) for join in options.join)])
    truths = [*filter(None, [options.label_column]), *options.category, *options.vote_columns]
    guesses_truth = not (truths or options.no_labels)
    roles = Roles(
        text_names=[options.text_column] if options.text_column else TEXT_NAMES,
        predictions=predictions,
        named=named,
        labels=LABEL_NAMES if guesses_truth else truths,
        guesses_truth=guesses_truth,
        rows_are_votes=bool(options.vote_rows),
        files=files[:1],
    )
    whole = _read(path, options, options, wanted, only, roles)
    if whole.parts and PART not in (header_key(condition.column) for condition in conditions):
        raise InputError(
            f"{whole.name} has rows under each of {list_names(whole.parts)}. Pass --where {PART}={whole.parts[-1]} for "
            f"one of them, or --where {PART}!= for all."
        )
    seconds: list[tuple[Table, Join, Roles]] = []
    for count, join in enumerate(options.join, 2):
        roles = replace(roles, files=files[:count])
        known = [name for table in (whole, *(second for second, _, _ in seconds)) for name in table.columns]
        seconds.append(
            (_read(Path(join.file), join, options, [*known, *predictions, *wanted], only, roles), join, roles)
        )
    # Rows that are not wanted need no partner, so the filter comes first where no join can change what it sees.
    early = [c for c in conditions if _is_settled(c.column, whole, [second for second, _, _ in seconds])]
    table, joins, alone = _where(whole, early), [], []
    for second, join, roles in seconds:
        table, outcome, unmatched = joined(whole, table, second, join, roles)
        log.log(logging.WARNING if outcome.unmatched else logging.INFO, "%s: %s", table.name, outcome)
        joins.append(outcome)
        alone.append(unmatched)
    table, filtered = _where(table, [condition for condition in conditions if condition not in early]), None
    for (second, _, roles), unmatched in zip(seconds, alone, strict=True):
        check_few_unmatched(table, second, unmatched, roles)
    if conditions:
        filtered = Filtered(
            conditions=list(map(str, conditions)), rows=len(whole.cells), kept=table.cells.index.nunique()
        )
        log.info("%s: %s", table.name, filtered)
    return Assembled(table, joins, filtered)


def _is_settled(name: str, first: Table, others: Sequence[Table]) -> bool:
    if not (column := first.find([name])):
        return False
    return not (any(other.find([name]) for other in others) and is_blank(first.cells[column]).any())


def _short_names(files: Sequence[tuple[str, str | None]]) -> list[str]:
    """Each file's name without its ending. Where two share that, its sheet, its folder, or else its place."""
    choices = [
        (Path(Path(file).name.removesuffix(".gz")).stem, sheet, Path(file).parent.name, f"file{place}")
        for place, (file, sheet) in enumerate(files, 1)
    ]
    kinds = list(zip(*choices, strict=True))
    return [next(n for n, kind in zip(names, kinds, strict=True) if n and kind.count(n) == 1) for names in choices]


def _read(
    path: Data,
    layout: FileOptions | Join,
    options: FileOptions,
    wanted: Sequence[str],
    only: Sequence[str],
    roles: Roles,
) -> Table:
    """Among several files, `scores.label` names the column `label` of scores.csv."""
    prefix = f"{roles.files[-1]}." if options.join else None
    plain = {name: name.removeprefix(prefix) for name in only if prefix and name.startswith(prefix)}
    table = read_table(
        path,
        wanted=[*wanted, *plain.values()],
        only=[*only, *plain.values()],
        also=lambda name: options.discover or (bool(options.join) and is_id(name)) or bool(further_vote_on(name)),
        encoding=options.encoding,
        sheet=layout.sheet,
        columns=layout.columns,
    )
    check_not_drawn(table)
    found = {name: column for name in plain if not table.find([name]) and (column := table.find([plain[name]]))}
    cells = table.cells.assign(**{name: table.cells[column] for name, column in found.items()})
    needed = set(map(header_key, only))
    spare = [column for column in found.values() if header_key(column) not in needed and not is_id(column)]
    # A `label` that holds a moderator's verdicts is not the truth as well.
    truths = set(map(header_key, roles.labels))
    verdicts = [column for name, column in found.items() if name in roles.predictions and header_key(column) in truths]
    return replace(table, cells=cells.drop(columns=[*spare, *verdicts]))


def _where(table: Table, conditions: Sequence[Condition]) -> Table:
    return replace(table, cells=table.cells[meeting(table, conditions)]) if conditions else table


def check_not_drawn(table: Table) -> None:
    """Flagged rows and small groups crowd a sheet from `modaudit sample`, so it must not be read as any other file."""
    for part in (table.cells, table.skipped):
        for name, cells in part.head(20).items():
            if header_key(name) == "key" and cells.astype("str").str.fullmatch(_DRAWN_KEY, case=False).any():
                raise InputError(
                    f"{table.name} is a sheet from `modaudit sample`. Its rows were drawn unevenly, so figures and "
                    f"thresholds from them alone would be biased. Run `modaudit evaluate FILE --labels {table.name}` "
                    "on the file that they were drawn from, or delete the column 'key' to count them alike."
                )
