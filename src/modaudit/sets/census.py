"""A set's census: the rows that its maker counted and its authors published, which validation holds it to."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd

from modaudit.sets.textset import TextSet, memberships, text_hashes

Cells = Counter[tuple[str, str, str]]
"""Numbers of rows, by column, value and label."""


def count_cells(rows: pd.DataFrame, columns: Iterable[str]) -> Cells:
    rows = rows.reset_index(drop=True)
    cells, labels = Cells(), rows["label"].fillna("")
    for column in (column for column in columns if column in rows):
        values = memberships(rows[column])
        pairs = pd.DataFrame({"value": values.to_numpy(), "label": labels[values.index].to_numpy()})
        cells.update({(column, value, label): int(n) for (value, label), n in pairs.value_counts().to_dict().items()})
    return cells


def rows_per_value(cells: Cells, column: str) -> Counter[str]:
    totals = Counter[str]()
    for (name, value, _), count in cells.items():
        if name == column:
            totals[value] += count
    return +totals


def checksums(rows: pd.DataFrame) -> Counter[str]:
    """For each label, the sum of its texts' hashes. It shows a swap of two labels that have as many rows."""
    if rows.empty:
        return Counter()
    hashes = pd.Series((text_hashes(rows["text"]) >> 40).astype("int64"))
    return Counter(
        {str(label): int(n) for label, n in hashes.groupby(rows["label"].fillna("").to_numpy()).sum().items()}
    )


def counted_cells(text_set: TextSet) -> Cells:
    return Cells({(column, value, label): n for column, value, label, n in text_set.census["cells"]})


def _stored(cells: Cells) -> list[list[str | int]]:
    return [[*cell, count] for cell, count in sorted(cells.items()) if count]


def counted(
    text_set: TextSet,
    published_rows: Mapping[str, Mapping[str, int]] | None = None,
    published_groups: Mapping[str, int] | None = None,
    tolerance: float = 0,
) -> TextSet:
    """The set with a census of its rows as they are now. The other arguments are those of a `Source`."""
    if text_set.rows.empty:
        return text_set
    rows, groups = published_rows or {}, published_groups or {}
    declared = ["label", "split", *text_set.slices, *text_set.crossed, text_set.varied, *rows, *groups]
    columns = list(dict.fromkeys(filter(None, declared)))
    census = {
        "columns": columns,
        "cells": _stored(count_cells(text_set.rows, columns)),
        "checksums": dict(checksums(text_set.rows)),
        "published_rows": {column: dict(counts) for column, counts in rows.items()},
        "published_groups": {column: count for column, count in groups.items() if column in text_set.rows},
        "tolerance": tolerance,
    }
    return replace(text_set, census=census)


def recounted(before: TextSet, after: TextSet) -> TextSet:
    """`after`, with a census that allows for what one step changed on purpose, and for nothing that came before it."""
    if not (census := before.census):
        return after
    old, new = (count_cells(text_set.rows, census["columns"]) for text_set in (before, after))
    cells, sums = counted_cells(before), Counter(census["checksums"])
    cells.update(new)
    cells.subtract(old)
    sums.update(checksums(after.rows))
    sums.subtract(checksums(before.rows))
    totals = {column: (rows_per_value(old, column), rows_per_value(new, column)) for column in census["columns"]}
    rows = {
        column: {value: count - totals[column][0][value] + totals[column][1][value] for value, count in counts.items()}
        for column, counts in census["published_rows"].items()
    }
    groups = {
        column: count - len(totals[column][0]) + len(totals[column][1])
        for column, count in census["published_groups"].items()
    }
    changed = {"cells": _stored(cells), "checksums": dict(sums), "published_rows": rows, "published_groups": groups}
    return replace(after, census=census | changed)
