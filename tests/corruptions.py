"""Ways to spoil a stored set, each of which validation must notice. Each returns None where it cannot apply."""

import pandas as pd

from modaudit.sets.expectations import distribution_checks
from modaudit.sets.textset import memberships


def one_label(text_set):
    rows = text_set.rows
    return rows.assign(label=text_set.classes[0] if (rows["label"] == "SAFE").all() else "SAFE")


def tasks_swapped(text_set):
    """The labels of the largest task and of the largest with another label. With no tasks, of two labels."""
    rows = text_set.rows
    tasks = rows[next((c for c in ("task", "functionality") if c in rows), "label")]
    labels = rows["label"].groupby(tasks).first()[tasks.value_counts().index].drop_duplicates()
    if len(labels) < 2:
        return None
    swapped = dict(zip(labels.index[:2], labels.iloc[[1, 0]], strict=True))
    return rows.assign(label=tasks.map(swapped).fillna(rows["label"]))


def stances_swapped(text_set):
    rows, opposite = text_set.rows, {"agree": "disagree", "disagree": "agree"}
    return rows.assign(stance=rows["stance"].replace(opposite)) if "stance" in rows else None


def half_gone(text_set):
    return text_set.rows[::2]


def group_gone(text_set):
    """The smallest group."""
    rows = text_set.rows
    for column in ("persona", "group", "target", *text_set.slices, text_set.varied):
        if column in rows and (values := memberships(rows[column])).nunique() > 1:
            return rows.drop(values.index[values == values.value_counts().index[-1]])
    return None


CORRUPTIONS = (one_label, tasks_swapped, stances_swapped, half_gone, group_gone)


def corrupted(text_set):
    spoilt = {corrupt.__name__: corrupt(text_set) for corrupt in CORRUPTIONS}
    return {name: text_set.with_rows(rows) for name, rows in spoilt.items() if rows is not None}


def failures(text_set, others=()):
    """The distribution checks that fail. Great Expectations would take minutes over every set and corruption."""
    failed = []
    measures = {
        "expect_table_row_count_to_be_between": len,
        "expect_column_sum_to_be_between": pd.Series.sum,
        "expect_column_mean_to_be_between": pd.Series.mean,
        "expect_column_min_to_be_between": pd.Series.min,
        "expect_column_values_to_be_null": pd.Series.count,
    }
    for expectation, values in distribution_checks(text_set, others):
        bounds = expectation["kwargs"]
        if values is None:
            values = text_set.rows["label"] == bounds.get("column", "").removeprefix("is_")
        observed = measures[expectation["type"]](pd.Series(values))
        low, high = bounds.get("min_value", 0), bounds.get("max_value", float("inf") if "min_value" in bounds else 0)
        if observed < low or (high is not None and observed > high):
            failed.append(expectation["description"])
    return failed
