"""What Great Expectations checks in a set, and the table that it sees.

That table holds no text, so neither do validation results or Data Docs.
"""

import html
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import POLICY_TASKS, RIGHT_CLASS, SAFE, STANCES
from modaudit.sets.census import checksums, count_cells, counted_cells, rows_per_value
from modaudit.sets.splits import LEARNED_FROM
from modaudit.sets.textset import CORE_COLUMNS, REJECTED, STORED_PREDICTION, TextSet, keys_among, memberships, text_key

LABEL_SHARE = "is_"
GROUP_ROWS = "rows_per_"
FAULTS = "faults_in_"
"""Prefix of the columns that are empty but for a sentence on each count that is wrong."""

_SHARE_MARGIN = 0.05
_ROWS_MARGIN = 0.1
_ENOUGH_WRITTEN = 20
"""From so many rows on, it is no bad luck if a judge keeps none, or gives all one label."""
_STANCE_OF_TASK = {task: stance for task in RIGHT_CLASS for stance, end in STANCES.items() if task.endswith(end)}
_KEEP_THE_SEEDS_LABEL = ("speaker", "target", "typo", "cue")

Expectation = dict[str, Any]


class Check(NamedTuple):
    """An expectation, with the values of its column where the table does not have that yet."""

    expectation: Expectation
    values: pd.Series | int | None = None


def tested_texts(text_sets: Sequence[TextSet]) -> set[str]:
    return set().union(*(text_key(text_set.part("test").rows["text"]) for text_set in text_sets))


def validation_view(text_set: TextSet, tested: set[str], checks: Sequence[Check] = ()) -> pd.DataFrame:
    """The set's columns, with `text` as its length, and the derived columns that expectations are about."""
    rows = text_set.rows
    view = {column: rows[column] for column in rows if not column.startswith(STORED_PREDICTION)}
    view["text"] = rows["text"].str.strip().str.len()
    for column in ("id", "cluster", "seed_text", "original"):
        if column in view:
            # These may be, or be made from, a user's text.
            view[column] = pd.Series(pd.util.hash_array(view[column].to_numpy(dtype=object)).astype(str))
    for label in (SAFE, *text_set.classes):
        view[LABEL_SHARE + label] = (rows["label"] == label).astype(int)
    for column in (column for column in text_set.slices if column in rows):
        values = memberships(rows[column])
        view[GROUP_ROWS + column] = values.map(values.value_counts()).groupby(level=0).min()
        view[column] = values.groupby(level=0).first()
    trained = rows["split"].isin(LEARNED_FROM)
    splits = rows["split"].where(trained, "test")
    leaks = keys_among(text_key(rows["text"][trained]), tested)
    view["text_leaks"] = leaks.reindex(rows.index, fill_value=False).astype(int)
    view["cluster_leaks"] = (splits.groupby(rows["cluster"]).transform("nunique") > 1).astype(int)
    added = {expectation["kwargs"]["column"]: values for expectation, values in checks if values is not None}
    return pd.DataFrame(view | added, index=rows.index)


def _expect(kind: str, description: str, **kwargs: Any) -> Expectation:
    return {"type": f"expect_{kind}", "description": description, "kwargs": kwargs}


def distribution_checks(text_set: TextSet, others: Sequence[TextSet]) -> list[Check]:
    """The checks of a set's labels and groups. `others` hold the seeds of a composed set."""
    checks = [] if text_set.is_users_file else [*_implied_labels(text_set, others), *_yield(text_set)]
    return [*checks, *_as_published(text_set), *_as_counted(text_set)] if text_set.census else checks


def _implied_labels(text_set: TextSet, others: Sequence[TextSet]) -> Iterator[Check]:
    """A row's task or seed fixes its label, unless a person has corrected that."""
    rows = text_set.rows
    unreviewed = rows["label_origin"] != "human"

    def unlike(column: str, right: pd.Series, name: str, description: str) -> Iterator[Check]:
        if column in rows and right.notna().any():
            wrong = (right.notna() & (rows[column] != right)).astype(int)
            yield Check(_expect("column_sum_to_be_between", description, column=name, max_value=0), wrong)

    if "task" in rows:
        tasks = rows["task"].astype("str")
        classes = {task: label for task, label in RIGHT_CLASS.items() if label in (SAFE, *text_set.classes)}
        right = tasks.map(POLICY_TASKS if "policy" in text_set.about else classes).where(unreviewed)
        yield from unlike("label", right, "wrong_class", "Rows whose label is not the class of their task")
        yield from unlike("stance", tasks.map(_STANCE_OF_TASK), "wrong_stance", "Rows whose stance is not their task's")
    if text_set.varied in _KEEP_THE_SEEDS_LABEL and "seeds" in text_set.about:
        sources = (other for other in others if other.name in text_set.about["seeds"])
        labels = {f"{s.name}/{key}": label for s in sources for key, label in s.rows[["id", "label"]].to_numpy()}
        right = rows["seed"].map(labels).astype("str").mask(rows[text_set.varied] == "rejecting", SAFE)
        description = "Rows whose label does not follow from their seed's"
        yield from unlike("label", right.where(unreviewed), "wrong_for_seed", description)


def _yield(text_set: TextSet) -> Iterator[Check]:
    """A generated set can be wrong as it was made, which its own census cannot show."""
    if "fate" not in (rows := text_set.rows):
        return
    kept, lost = (rows["split"] != REJECTED) & rows["fate"].notna(), []
    for column in (column for column in ("task", "generator", "group", "persona") if column in rows):
        counts = kept[rows["fate"].notna()].groupby(rows[column]).agg(["size", "sum"])
        empty = (counts["size"] >= _ENOUGH_WRITTEN) & (counts["sum"] == 0)
        lost += [f"the {column} {value}" for value in counts.index[empty]]
    if "task" in rows:
        replies = rows["task"][rows["task"].isin(_STANCE_OF_TASK)].value_counts()
        families = {task[:-2] for task in replies.index[replies >= _ENOUGH_WRITTEN]}
        lost += sorted(
            {f"the task {task}" for task in _STANCE_OF_TASK if task[:-2] in families and task not in replies}
        )
    elif kept.sum() >= _ENOUGH_WRITTEN:
        lost += [f"the label {label}" for label in (SAFE, *text_set.classes) if label not in set(rows["label"][kept])]
    description = "Each task, generator, group, persona and label that was asked for has rows"
    yield _faults("yield", description, [f"{name} has none" for name in lost], rows)


def _faults(name: str, description: str, notes: list[str], rows: pd.DataFrame) -> Check:
    expectation = _expect("column_values_to_be_null", description, column=FAULTS + name)
    # Data Docs would take a value's markup for their own.
    return Check(expectation, pd.Series(map(html.escape, notes), dtype=object).reindex(rows.index))


def _as_published(text_set: TextSet) -> Iterator[Check]:
    rows, census = text_set.rows, text_set.census

    def values_of(column: str) -> pd.Series:
        return memberships(rows[column]) if column in rows else pd.Series(dtype="str")

    for column, counts in census["published_rows"].items():
        values = values_of(column)
        for value, count in counts.items():
            tolerance = census["tolerance"]
            bounds = {"min_value": math.ceil(count * (1 - tolerance)), "max_value": None if tolerance else count}
            description = f"Published rows with the {column} {value}"
            expectation = _expect("column_sum_to_be_between", description, column=f"{column}={value}", **bounds)
            yield Check(expectation, pd.Series(rows.index.isin(values.index[values == value]).astype(int)))
    for column, count in census["published_groups"].items():
        description, name = f"Published number of values of {column}", f"values_of_{column}"
        expectation = _expect("column_min_to_be_between", description, column=name, min_value=count)
        yield Check(expectation, values_of(column).nunique())


def _as_counted(text_set: TextSet) -> Iterator[Check]:
    rows, census, made = text_set.rows, text_set.census, counted_cells(text_set)
    labels = rows_per_value(made, "label")
    total = sum(count for (column, _, _), count in made.items() if column == "split")
    yield Check(_expect("table_row_count_to_be_between", "Number of rows", min_value=total, max_value=total))
    for label in (SAFE, *text_set.classes) if labels else ():
        # Half a row either way.
        low, high = (round((labels[label] + half) / max(total, 1), 9) for half in (-0.5, 0.5))
        bounds = {"column": LABEL_SHARE + label, "min_value": max(low, 0), "max_value": min(high, 1)}
        yield Check(_expect("column_mean_to_be_between", f"Share of {label}", **bounds))

    for column in (column for column in census["columns"] if column != "label"):
        found = count_cells(rows, [column])
        cells = sorted(cell for cell in {*made, *found} if cell[0] == column and found[cell] != made[cell])
        notes = [f"{cell[1]} has {found[cell]} {cell[2] or 'unlabelled'} rows, not {made[cell]}" for cell in cells]
        yield _faults(column, f"Each {column} has the rows of each label that it was made with", notes, rows)
    sums = checksums(rows)
    changed = sorted(
        label for label in {*sums, *census["checksums"]} if sums[label] != census["checksums"].get(label, 0)
    )
    notes = [f"the {label or 'unlabelled'} ones have changed" for label in changed]
    yield _faults("texts", "Each label has the texts that it was made with", notes, rows)


def general_expectations(text_set: TextSet) -> list[Expectation]:
    """What must hold of any set, whatever its size and balance."""
    columns, labels = [*CORE_COLUMNS, *text_set.slices], [SAFE, *text_set.classes]
    labelled = text_set.labelled or (text_set.census and rows_per_value(counted_cells(text_set), "label"))
    return [
        _expect("table_columns_to_match_set", "The columns are there", column_set=columns, exact_match=False),
        _expect("column_values_to_be_unique", "Ids are unique", column="id"),
        _expect("column_values_to_not_be_null", "Every row has a text", column="text"),
        _expect("column_values_to_be_between", "No text is empty", column="text", min_value=1),
        *([_expect("column_values_to_not_be_null", "Every row has a label", column="label")] if labelled else []),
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
    view = validation_view(text_set, set())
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
