"""Read the truth of a user's file: one label a row, overlapping categories with a column each, or none."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE, LabelMap, fold, is_missing
from modaudit.reading.labels import EMPTY, check_direction, count_labels, read_labels
from modaudit.reading.options import FileOptions
from modaudit.reading.reshape.posts import PostTable
from modaudit.reading.tables.table import Table, list_names
from modaudit.reading.truth_column import find_label_column
from modaudit.sets.textset import ANY

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FileTruth:
    labels: pd.Series
    """Each row's class, missing where it has none. With categories, whether it has any known harm."""
    column: str | None = None
    """The file's column of labels, if it has just one."""
    categories: dict[str, pd.Series] = field(default_factory=dict)
    """Each category's truth, by the name that the user gave."""


def read_truth(posts: PostTable, options: FileOptions, predictions: Sequence[str], *, needed: bool) -> FileTruth:
    """The posts' labels. Unless they are `needed`, a file may have none."""
    table, votes, label_map, threshold = posts.table, posts.votes, dict(options.label_map), options.label_threshold
    if votes:
        # The threshold is spent, and a tie leaves an empty cell, which is no sign of a harmless post.
        label_map, threshold = label_map | {EMPTY: "NA"}, None
    if options.category:
        _check_categories(options)
        return _rolled_up(table, {name: _read_category(table, name, label_map, threshold) for name in options.category})
    if not (column := votes.label_column if votes else find_label_column(table, options, predictions, needed=needed)):
        return FileTruth(pd.Series(index=table.cells.index, dtype="str"))
    return FileTruth(_read_column(table, column, label_map, threshold), column)


def _read_column(table: Table, column: str, label_map: Mapping[str, str], threshold: float | None) -> pd.Series:
    """Each row's class, or nothing where it was not labelled."""
    labels, cells = LabelMap(label_map), table.cells[column].str.strip()
    if labels.is_mapped(EMPTY):
        cells = cells.mask(cells == "", EMPTY)
    blanks = [cell for cell in cells.unique() if is_missing(labels.get(cell) or cell)]
    labelled = cells.mask(cells.isin(blanks), "")
    check_direction(table, [column], labelled, labels)
    classes = read_labels(replace(table, cells=labelled.to_frame()), column, labels, threshold)
    unexplained = [cell or EMPTY for cell in blanks if not labels.is_mapped(cell)]
    if unexplained and classes.notna().any() and not (classes == SAFE).any():
        raise InputError(
            f"{table.name}: {column!r} marks no row as harmless, and has no label in {classes.isna().sum():,} rows. "
            f"If those are harmless, pass --label-map '{unexplained[0]}=SAFE'. If nobody judged them, pass "
            f"--label-map '{unexplained[0]}=NA'."
        )
    return classes


def count_spellings(posts: PostTable, column: str, kept: pd.Series, options: FileOptions) -> dict[str, dict[str, int]]:
    """For each class, the values that were read as it, counted over the `kept` rows' labels, or over all votes."""
    if posts.votes:
        return posts.votes.labels
    cells, labels = posts.table.cells[column], LabelMap(options.label_map)
    counts = count_labels(cells, kept, options.label_threshold)
    if any(map(is_missing, options.label_map.values())):
        spelt = cells.str.strip().replace("", EMPTY).value_counts()
        if unlabelled := {cell: n for cell, n in spelt.to_dict().items() if is_missing(labels.get(cell) or "?")}:
            counts["no label"] = unlabelled
    return counts


def _check_categories(options: FileOptions) -> None:
    if options.label_column or options.no_labels:
        raise InputError("--category names the truth, so it goes with neither --label-column nor --no-labels.")
    keys = list(map(fold, options.category))
    if ANY in keys:
        raise InputError(f"{ANY!r} is the name of the roll-up of all categories. Leave it out, or rename the column.")
    if twice := [name for name, key in zip(options.category, keys, strict=True) if keys.count(key) > 1]:
        raise InputError(f"--category names one category twice: {list_names(twice)}.")


def _read_category(table: Table, name: str, label_map: dict[str, str], threshold: float | None) -> pd.Series:
    """`HARMFUL` or `SAFE` for each row that is labelled for this category."""
    column = table.column(name)
    # A cell may say "threat" in the column of threats.
    by_name = {} if LabelMap().get(name) else {name: HARMFUL}
    classes = _read_column(table, column, by_name | label_map, threshold)
    truth = classes.where(classes.isna() | (classes == SAFE), HARMFUL)
    if truth.isna().all():
        raise InputError(f"{table.name}: the category {column!r} is empty in every row.")
    read = [
        f"{side}: {', '.join(f'{value!r} ({count:,})' for value, count in values.items())}"
        for side, values in count_labels(table.cells[column], truth, threshold).items()
    ]
    unlabelled = int(truth.isna().sum())
    log.info("Category %r. %s.", column, ". ".join(read + [f"Not labelled: {unlabelled:,}"] * bool(unlabelled)))
    return truth


def _rolled_up(table: Table, categories: dict[str, pd.Series]) -> FileTruth:
    known = pd.DataFrame(categories)
    if not known.notna().all(axis=1).any():
        raise InputError(
            f"{table.name}: no row is labelled for every category. An empty cell means not labelled, and never "
            "harmless. If it does mean that, pass --label-map '(empty)=SAFE'. Or audit the categories one at a time."
        )
    labels = pd.Series(SAFE, known.index, dtype="str").mask((known == HARMFUL).any(axis=1), HARMFUL)
    return FileTruth(labels.where(known.notna().any(axis=1)), categories=categories)
