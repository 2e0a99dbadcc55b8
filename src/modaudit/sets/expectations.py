"""The table that a Great Expectations suite sees, the expectations of every set, and a drafted suite.

That table holds no text, so neither do validation results or Data Docs.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import SAFE
from modaudit.sets.splits import LEARNED_FROM
from modaudit.sets.textset import CORE_COLUMNS, STORED_PREDICTION, TextSet, memberships, text_key

LABEL_SHARE = "is_"
GROUP_ROWS = "rows_per_"


def validation_view(text_set: TextSet, others: Sequence[TextSet]) -> pd.DataFrame:
    """The set's columns, with `text` as its length, and the derived columns that expectations are about."""
    rows = text_set.rows
    view = rows[[column for column in rows if not column.startswith(STORED_PREDICTION)]].copy()
    view["text"] = rows["text"].str.strip().str.len()
    for column in ("id", "cluster", "seed_text", "original"):
        if column in view:
            # These may be, or be made from, a user's text.
            view[column] = pd.util.hash_array(view[column].to_numpy(dtype=object)).astype(str)
    for label in (SAFE, *text_set.classes):
        view[LABEL_SHARE + label] = (rows["label"] == label).astype(int)
    for column in text_set.slices:
        values = memberships(rows[column])
        view[GROUP_ROWS + column] = values.map(values.value_counts()).groupby(level=0).min()
        view[column] = values.groupby(level=0).first()
    tested = set().union(*(text_key(s.part("test").rows["text"]) for s in (text_set, *others)))
    trained = rows["split"].isin(LEARNED_FROM)
    splits = rows["split"].where(trained, "test")
    view["text_leaks"] = (trained & text_key(rows["text"]).isin(tested)).astype(int)
    view["cluster_leaks"] = (splits.groupby(rows["cluster"]).transform("nunique") > 1).astype(int)
    return view


_SHARE_MARGIN = 0.05
_ROWS_MARGIN = 0.1


def _expect(kind: str, description: str, **kwargs: Any) -> dict[str, Any]:
    return {"type": f"expect_{kind}", "description": description, "kwargs": kwargs}


def general_expectations(text_set: TextSet) -> list[dict[str, Any]]:
    """What must hold of any set, whatever its size and balance."""
    columns, labels = [*CORE_COLUMNS, *text_set.slices], [SAFE, *text_set.classes]
    return [
        _expect("table_columns_to_match_set", "The columns are there", column_set=columns, exact_match=False),
        _expect("column_values_to_be_unique", "Ids are unique", column="id"),
        _expect("column_values_to_not_be_null", "Every row has a text", column="text"),
        _expect("column_values_to_be_between", "No text is empty", column="text", min_value=1),
        _expect("column_values_to_not_be_null", "Every row has a label", column="label"),
        _expect("column_values_to_be_in_set", "Labels are the declared classes", column="label", value_set=labels),
        _expect(
            "column_sum_to_be_between",
            "Training rows whose text is tested on",
            column="text_leaks",
            max_value=0,
        ),
        _expect(
            "column_sum_to_be_between",
            "Rows of clusters that a split cuts",
            column="cluster_leaks",
            max_value=0,
        ),
    ]


def draft_suite(text_set: TextSet) -> dict[str, Any]:
    """A suite that holds the set to about its present size, balance and groups."""
    if text_set.rows.empty:
        raise InputError(f"{text_set.name} has no rows to draft a suite from.")
    view = validation_view(text_set, [])
    expectations = [
        *general_expectations(text_set),
        _expect("table_row_count_to_be_between", "Number of rows", min_value=int(len(view) * (1 - _ROWS_MARGIN))),
    ]
    for label in (SAFE, *text_set.classes):
        share = view[LABEL_SHARE + label].mean()
        low, high = round(max(share - _SHARE_MARGIN, 0), 2), round(min(share + _SHARE_MARGIN, 1), 2)
        bounds = {"column": LABEL_SHARE + label, "min_value": low, "max_value": high}
        expectations.append(_expect("column_mean_to_be_between", f"Share of {label}", **bounds))
    for column in text_set.slices:
        if (sizes := view[GROUP_ROWS + column].dropna()).size:
            bounds = {
                "column": GROUP_ROWS + column,
                "min_value": max(int(sizes.min() * (1 - _ROWS_MARGIN)), 1),
            }
            expectations.append(_expect("column_min_to_be_between", f"Rows of the smallest {column}", **bounds))
    return {"name": text_set.name, "expectations": expectations}
