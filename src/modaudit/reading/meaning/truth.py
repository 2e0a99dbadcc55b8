"""Read overlapping categories: a column of truth for each, in place of one label."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE, LabelMap, fold, is_missing
from modaudit.reading.labels import EMPTY, check_direction, count_labels, read_labels
from modaudit.reading.options import FileOptions
from modaudit.reading.tables.table import Table, list_names
from modaudit.sets.textset import ANY, TRUTH

log = logging.getLogger(__name__)


def read_categories(table: Table, options: FileOptions) -> dict[str, pd.Series]:
    """Each category's truth, by the name that the user gave."""
    names = list(options.category)
    if names and (options.label_column or options.no_labels):
        raise InputError("--category names the truth, so it goes with neither --label-column nor --no-labels.")
    keys = [fold(name) for name in names]
    if ANY in keys:
        raise InputError(f"{ANY!r} is the name of the roll-up of all categories. Leave it out, or rename the column.")
    if twice := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise InputError(f"--category names one category twice: {list_names(twice)}.")
    truths = {name: _truth(table, name, options) for name in names}
    if truths and not pd.DataFrame(truths).notna().all(axis=1).any():
        raise InputError(
            f"{table.name}: no row is labelled for every category. An empty cell means not labelled, and never "
            "harmless. If it does mean that, pass --label-map '(empty)=SAFE'. Or audit the categories one at a time."
        )
    return truths


def _truth(table: Table, name: str, options: FileOptions) -> pd.Series:
    column = table.column(name)
    # A cell may say "threat" in the column of threats.
    by_name = {} if LabelMap().get(name) else {name: HARMFUL}
    classes = read_truth(table, column, by_name | dict(options.label_map), options.label_threshold)
    truth = classes.where(classes.isna() | (classes == SAFE), HARMFUL)
    if truth.isna().all():
        raise InputError(f"{table.name}: the category {column!r} is empty in every row.")
    counts = count_labels(table.cells[column], truth, options.label_threshold)
    read = [
        f"{side}: {', '.join(f'{value!r} ({count:,})' for value, count in values.items())}"
        for side, values in counts.items()
    ]
    unlabelled = int(truth.isna().sum())
    log.info("Category %r. %s.", column, ". ".join(read + [f"Not labelled: {unlabelled:,}"] * bool(unlabelled)))
    return truth


def with_categories(rows: pd.DataFrame, truths: Mapping[str, pd.Series]) -> pd.DataFrame:
    """`label` says whether a row has any known harm. It serves to stratify."""
    known = pd.DataFrame(truths)
    label = pd.Series(SAFE, known.index, dtype="str").mask((known == HARMFUL).any(axis=1), HARMFUL)
    columns = {TRUTH + name: truth for name, truth in truths.items()}
    return rows.assign(label=label.where(known.notna().any(axis=1)), **columns)


def read_truth(table: Table, column: str, label_map: Mapping[str, str], threshold: float | None) -> pd.Series:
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
