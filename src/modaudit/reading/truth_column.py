"""Find the column of a user's file that holds the true labels, or that there is none."""

import logging
import re
from collections.abc import Sequence

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE, LabelMap, fold, is_missing
from modaudit.reading.options import FileOptions
from modaudit.reading.tables.nested import EVERY, nested_values
from modaudit.reading.tables.table import LABEL_NAMES, TRUTH_NAMES, Table, as_cell, header_key, list_names

log = logging.getLogger(__name__)

_FURTHER_VOTE = re.compile(
    r"(?P<stem>.+?)(?:[_.]?(?:(?:annotator|rater|worker|coder)_?)?\d{1,2}|_[a-e])|(?:second|third)_(?P<rest>.+)"
)


def find_label_column(
    table: Table, options: FileOptions, stored_predictions: Sequence[str], *, needed: bool
) -> str | None:
    """The column of true labels, or None if the file has none and they are not `needed`.

    A column of predictions is not taken for the truth just because it has a name such as `toxic`.
    """
    given, predicted = options.label_column, set(map(header_key, stored_predictions))
    if options.no_labels:
        if given or options.label_threshold is not None:
            raise InputError("--no-labels goes with neither --label-column nor --label-threshold.")
        return None
    if given:
        return table.column_to_join(given)
    usual = [name for name in LABEL_NAMES if name not in predicted]
    if "label" in predicted and not table.find(usual):
        usual.insert(0, "label")
    if not (needed or options.label_threshold is not None or _has_labels(table, usual)):
        _check_unlabelled(table, options)
        return None
    column = table.guess("label", usual)
    if header_key(column) in predicted:
        raise InputError(
            f"{table.name}: {column!r} would be both the truth and the moderator's verdict, and so always right. "
            "Name the truth with --label-column, or pass --no-labels for flag rates alone."
        )
    # Beside `true_label` or `gold`, the plain `label` is often a model's verdict.
    rivals = table.find_all(name for name in TRUTH_NAMES if name in usual)
    if rivals := [rival for rival in rivals if not table.cells[rival].equals(table.cells[column])]:
        raise table.ambiguous("label", [column, *rivals])
    _check_not_outvoted(table, column, LabelMap(options.label_map), predicted)
    return column


def further_vote_on(name: str) -> str | None:
    """The column that this one adds a vote to: `label`, for `label_2` or `second_label`."""
    match = _FURTHER_VOTE.fullmatch(header_key(name))
    return stem if match and (stem := match["stem"] or match["rest"]) in LABEL_NAMES else None


def _check_not_outvoted(table: Table, column: str, labels: LabelMap, predicted: set[str]) -> None:
    """Refuse a `label` that `label_2` and `label_3` outvote: it may be only the first annotator's vote."""

    def votes(name: str) -> pd.Series:
        cells = table.cells[name]
        return cells.map({cell: labels.get(cell) or fold(cell) for cell in cells.unique() if not is_missing(cell)})

    names = [name for name in table.cells.columns if further_vote_on(name) == header_key(column)]
    if not (others := {name: votes(name) for name in names if header_key(name) not in predicted}):
        return
    first = votes(column)
    spelt = {*first.dropna().unique(), SAFE, HARMFUL}
    others = {name: cast for name, cast in others.items() if cast.isin(spelt).sum() > cast.notna().sum() / 2}
    lead = sum((2 * (cast == first) - 1) * cast.notna() for cast in others.values())
    if others and (outvoted := int(((lead + first.notna() <= 0) & (lead != 0)).sum())):
        raise InputError(
            f"{table.name}: {column!r} is not the majority of it and {list_names(others)} in {outvoted:,} rows. If "
            f"they are annotators' votes, pass --vote-columns {','.join([column, *others])!r}. If {column!r} is the "
            f"final label, pass --label-column {column!r}."
        )


def _has_labels(table: Table, usual: Sequence[str]) -> bool:
    return any((table.cells[column].str.strip() != "").any() for column in table.find_all(usual))


def _check_unlabelled(table: Table, options: FileOptions) -> None:
    """Refuse to go on without labels if a column under an unusual name holds only labels."""
    labels = LabelMap(options.label_map)

    def are_labels(cells: set[str]) -> bool:
        classes = {labels.get(cell) for cell in cells if not is_missing(cell)}
        return None not in classes and len(classes) > 1

    holding_labels = [str(name) for name, cells in table.skipped.items() if are_labels(set(cells))]
    votes = " If they are annotators' votes, pass --vote-columns." if len(holding_labels) > 1 else ""
    likely = [any(map(_may_hold_truth, table.paths_into(name))) for name in table.skipped.columns]
    for path, values in nested_values(table.skipped.loc[:, likely]):
        if _may_hold_truth(path) and are_labels(set(map(as_cell, values))) and not table.find([path]):
            holding_labels.append(path)
            if EVERY in path:
                votes = f" For the majority of several votes, pass --vote-columns '{path}'."
    named_so = [name for name in table.skipped.columns if re.search("label|gold|truth", header_key(name))]
    if holding_labels:
        raise InputError(
            f"{table.name}: no column has a usual name for the label, but labels may be in "
            f"{list_names([*holding_labels, *named_so])}. Name the truth with --label-column, or pass --no-labels."
            + votes
        )
    log.warning(
        "%s seems to have no labels, so only flag rates are reported. --label-column names a column of labels%s.",
        table.name,
        f", such as {list_names(named_so)}" if named_so else "",
    )


def _may_hold_truth(path: str) -> bool:
    return bool(re.search("label|gold|truth|annot|vote|rating|review", path.lower()))
