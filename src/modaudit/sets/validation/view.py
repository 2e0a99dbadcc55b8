"""The table that a suite sees. It holds no text, so neither do validation results or Data Docs."""

from collections.abc import Sequence

import pandas as pd

from modaudit.core.labels import SAFE
from modaudit.sets.splits import LEARNED_FROM
from modaudit.sets.textset import STORED_PREDICTION, TextSet, memberships, text_key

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
