"""Overlapping categories: a column of truth for each, in place of one label."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE, LabelMap, fold
from modaudit.reading.meaning.reading import count_labels
from modaudit.reading.meaning.truth import read_truth
from modaudit.reading.options import FileOptions
from modaudit.reading.tables.table import Table, list_names
from modaudit.sets.textset import STORED_PREDICTION, TextSet

log = logging.getLogger(__name__)

ANY = "any"
"""The name of the roll-up: harm of any category."""
TRUTH = "label:"
"""Prefix of the columns that hold a category's truth: `HARMFUL`, `SAFE`, or nothing where it was not labelled."""


def categories_of(text_set: TextSet) -> list[str]:
    return list(text_set.about.get("categories", ()))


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
    """`label` says whether a row has any known harm. It serves to stratify, and `by_category` gives what is judged."""
    known = pd.DataFrame(truths)
    label = pd.Series(SAFE, known.index, dtype="str").mask((known == HARMFUL).any(axis=1), HARMFUL)
    columns = {TRUTH + name: truth for name, truth in truths.items()}
    return rows.assign(label=label.where(known.notna().any(axis=1)), **columns)


def by_category(text_set: TextSet) -> dict[str, TextSet]:
    """For each, the two-class set of the rows that are labelled for it. Under `ANY`, those that are labelled for all.

    To keep the others there where they have a known harm would choose rows by their label, and so inflate precision.
    """
    rows, names = without_scores(text_set).rows, categories_of(text_set)
    truths = {name: rows[TRUTH + name] for name in names} | {ANY: rows["label"].where(fully_labelled(text_set))}
    common = text_set.with_rows(rows.drop(columns=[TRUTH + name for name in names]))
    about = {key: value for key, value in text_set.about.items() if key != "categories"}
    chosen: dict[bytes, pd.DataFrame] = {}  # Those with the same rows share one copy of the texts.
    parts = {}
    for name, truth in truths.items():
        labelled = truth.notna()
        if (key := labelled.to_numpy().tobytes()) not in chosen:
            chosen[key] = common.where(labelled).rows
        part = common.with_rows(chosen[key].assign(label=(truth if labelled.all() else truth[labelled]).array))
        parts[name] = part if name == ANY else replace(part, about=about | {"category": name})
    return parts


def fully_labelled(text_set: TextSet) -> pd.Series:
    return text_set.rows[[TRUTH + name for name in categories_of(text_set)]].notna().all(axis=1)


def without_scores(text_set: TextSet) -> TextSet:
    """Without the file's columns of verdicts, which take much memory as text."""
    scores = [column for column in text_set.rows if column.startswith(STORED_PREDICTION)]
    return text_set.with_rows(text_set.rows.drop(columns=scores))
