"""Find the column of a user's file that holds the true labels, or that there is none."""

import logging
import re
from collections.abc import Sequence

from modaudit.core.errors import InputError
from modaudit.core.labels import LabelMap
from modaudit.sets.options import FileOptions
from modaudit.sets.table import LABEL_NAMES, TRUTH_NAMES, Table, header_key, list_names

log = logging.getLogger(__name__)


def find_label_column(
    table: Table, options: FileOptions, stored_predictions: Sequence[str], *, needed: bool
) -> str | None:
    """A column of predictions is not taken for the truth just because it has a name such as `toxic`."""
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
        log.warning("%s: %r is both the truth and a prediction. --label-column names the truth.", table.name, column)
    # Beside `true_label` or `gold`, the plain `label` is often a model's verdict.
    rivals = table.find_all(name for name in TRUTH_NAMES if name in usual)
    if rivals := [rival for rival in rivals if not table.cells[rival].equals(table.cells[column])]:
        raise table.ambiguous("label", [column, *rivals])
    return column


def _has_labels(table: Table, usual: Sequence[str]) -> bool:
    return any((table.cells[column].str.strip() != "").any() for column in table.find_all(usual))


def _check_unlabelled(table: Table, options: FileOptions) -> None:
    """A column under an unusual name that holds only labels may be the truth, which must not go unnoticed."""
    labels, holding_labels = LabelMap(options.label_map), []
    for name, cells in table.skipped.items():
        classes = set(map(labels.get, set(cells.str.strip()) - {""}))
        if None not in classes and len(classes) > 1:
            holding_labels.append(str(name))
    named_so = [name for name in table.skipped.columns if re.search("label|gold|truth", header_key(name))]
    if holding_labels:
        votes = " If they are annotators' votes, pass --vote-columns." if len(holding_labels) > 1 else ""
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
