"""How a user's file was read: said before any text is scored, and kept with the result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from modaudit.core.labels import SAFE, read_number
from modaudit.reading.tables.table import list_names

EMPTY = "(empty)"
"""What --label-map and the messages call an empty cell."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Columns are named as the file spells them."""

    text_column: str
    label_column: str | None
    labels: dict[str, dict[str, int]]
    """For each class, the values that were read as it, with their rows."""
    slice_columns: list[str]
    cluster_column: str | None
    id_column: str | None
    other_candidates: list[str]
    """Columns that also have a usual name for the text or the truth, and were passed over."""
    notes: list[str]

    def sentences(self, categories: Sequence[str] = ()) -> Iterator[str]:
        truth = f"the truth is {self.label_column!r}" if self.label_column else "no column holds the truth"
        if categories:
            truth = f"the categories are {list_names(categories)}"
        passed_over = f" (not {list_names(self.other_candidates)})" if self.other_candidates else ""
        yield f"The text is {self.text_column!r}, and {truth}{passed_over}."
        yield from label_sentences(self.labels)
        if self.slice_columns:
            yield f"Sliced by {', '.join(map(repr, self.slice_columns))}."
        if self.cluster_column:
            yield f"Intervals resample the clusters in {self.cluster_column!r}."


def label_sentences(labels: dict[str, dict[str, int]]) -> Iterator[str]:
    for name, values in labels.items():
        listed = ", ".join(f"{value!r} ({count:,})" for value, count in values.items())
        yield f"Read as {name}: {listed}."


def count_labels(cells: pd.Series, classes: pd.Series, threshold: float | None) -> dict[str, dict[str, int]]:
    """Of the rows in `classes`, harmful ones first. Shares of annotators are counted by their side of the threshold."""
    counts: dict[str, dict[str, int]] = {}
    pairs = pd.DataFrame({"name": classes, "value": cells[classes.index].str.strip()}).value_counts().reset_index()
    for name, value, count in sorted(pairs.itertuples(index=False), key=lambda row: (row[0] == SAFE, *row[:2])):
        is_share = threshold is not None and read_number(value) is not None
        shown = f"{'below' if name == SAFE else 'at least'} {threshold:g}" if is_share else value or EMPTY
        values = counts.setdefault(name, {})
        values[shown] = values.get(shown, 0) + int(count)
    return counts
