"""Read a user's own file as a set: load its tables, reshape them to a row per post, and give the columns meaning."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from modaudit.core.errors import InputError
from modaudit.reading.meaning.build import build_set
from modaudit.reading.meaning.roles import WEIGHT_NAMES
from modaudit.reading.meaning.slices import SLICE_NAMES
from modaudit.reading.options import FileOptions, Join
from modaudit.reading.reshape.conditions import RowCondition
from modaudit.reading.reshape.keys import is_id, key_pairs
from modaudit.reading.reshape.posts import NamedColumns, one_row_per_post
from modaudit.reading.reshape.votes import ANNOTATOR_NAMES
from modaudit.reading.tables.frames import Data, name_of
from modaudit.reading.tables.readers import read_table
from modaudit.reading.tables.table import ID_NAMES, LABEL_NAMES, TEXT_NAMES, Table, header_key
from modaudit.reading.truth_column import further_vote_on
from modaudit.sets.textset import TextSet

_DRAWN_KEY = r"\s*k\d+-[a-z2-7]{80,}\s*"
"""As `modaudit.labelling` writes those of a sample."""


def read_set(
    data: Data, options: FileOptions, stored_predictions: Sequence[str] = (), *, needs_labels: bool = True
) -> TextSet:
    """The set in a file or a frame. `stored_predictions` are the columns that `column:` moderators read."""
    named = NamedColumns.of(options, stored_predictions)
    tables = _load_tables(data, options, named)
    posts = one_row_per_post(tables, options, named)
    return build_set(posts, options, named, needs_labels=needs_labels)


def _load_tables(data: Data, options: FileOptions, named: NamedColumns) -> list[Table]:
    """The first file's table and those of the joined files, with only the columns that a later step may use."""
    needed = _needed_columns(options, named)
    first, *aliases = _aliases([(name_of(data), options.sheet), *((join.file, join.sheet) for join in options.join)])

    def load(source: Data, layout: FileOptions | Join, alias: str, in_header: Sequence[str]) -> Table:
        prefix = f"{alias}."
        qualified = {name: name.removeprefix(prefix) for name in needed if options.join and name.startswith(prefix)}
        table = read_table(
            source,
            wanted=[*in_header, *qualified.values()],
            only=[*needed, *qualified.values()],
            also=lambda name: options.discover or (bool(options.join) and is_id(name)) or bool(further_vote_on(name)),
            encoding=options.encoding,
            sheet=layout.sheet,
            columns=layout.columns,
        )
        _check_not_drawn(table)
        return _with_qualified_names(replace(table, alias=alias), qualified, needed, named)

    tables = [load(data, options, first, named.text_and_truth)]
    for join, alias in zip(options.join, aliases, strict=True):
        known = [name for table in tables for name in table.columns]
        tables.append(load(Path(join.file), join, alias, [*known, *named.predictions, *named.text_and_truth]))
    return tables


def _needed_columns(options: FileOptions, named: NamedColumns) -> list[str]:
    """The columns that an option names, and those that have a usual name for some role."""
    names = [*named.text_and_truth, *named.others, *(RowCondition.parse(text).column for text in options.where)]
    names += [*TEXT_NAMES, *LABEL_NAMES, *SLICE_NAMES, *named.usual_clusters, *ID_NAMES, *WEIGHT_NAMES, "label_origin"]
    if options.vote_rows:
        names += [options.vote_rows, *ANNOTATOR_NAMES]
    for join in options.join:
        names += [name for pair in key_pairs(join.key) for name in pair]
        names += [RowCondition.parse(text).column for text in join.where]
    return names


def _aliases(files: Sequence[tuple[str, str | None]]) -> list[str]:
    """Each file's name without its ending. Where two share that, its sheet, its folder, or else its place."""
    choices = [
        (Path(Path(file).name.removesuffix(".gz")).stem, sheet, Path(file).parent.name, f"file{place}")
        for place, (file, sheet) in enumerate(files, 1)
    ]
    kinds = list(zip(*choices, strict=True))
    return [next(n for n, kind in zip(names, kinds, strict=True) if n and kind.count(n) == 1) for names in choices]


def _with_qualified_names(table: Table, qualified: dict[str, str], needed: Sequence[str], named: NamedColumns) -> Table:
    """The table with a column for each name such as `scores.label`. `qualified` maps those to the plain names."""
    found = {
        name: column for name, plain in qualified.items() if not table.find([name]) and (column := table.find([plain]))
    }
    cells = table.cells.assign(**{name: table.cells[column] for name, column in found.items()})
    kept, truths = set(map(header_key, needed)), set(map(header_key, named.truths))
    spare = [column for column in found.values() if header_key(column) not in kept and not is_id(column)]
    # A `label` that holds a moderator's verdicts is not the truth as well.
    verdicts = [column for name, column in found.items() if name in named.predictions and header_key(column) in truths]
    return replace(table, cells=cells.drop(columns=[*spare, *verdicts]))


def _check_not_drawn(table: Table) -> None:
    """Refuse a sheet from `modaudit sample`, which flagged rows and small groups crowd."""
    for part in (table.cells, table.skipped):
        for name, cells in part.head(20).items():
            if header_key(name) == "key" and cells.astype("str").str.fullmatch(_DRAWN_KEY, case=False).any():
                raise InputError(
                    f"{table.name} is a sheet from `modaudit sample`. Its rows were drawn unevenly, so figures and "
                    f"thresholds from them alone would be biased. Run `modaudit evaluate FILE --labels {table.name}` "
                    "on the file that they were drawn from, or delete the column 'key' to count them alike."
                )
