"""An audit as the table of `predictions.parquet`, and the audit that a folder of `modaudit evaluate` holds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modaudit.audit.results import AnyResult, FlagResult, Result, results_for, targets_of
from modaudit.audit.rules import Rules
from modaudit.audit.run import Audit
from modaudit.audit.sampled import SampleFacts, with_strata
from modaudit.audit.steps.slices import disputed
from modaudit.audit.storage.metrics_json import read_results
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.reading.meaning.other_columns import OTHER_COLUMN
from modaudit.sets.predictions import Predictions
from modaudit.sets.storage import read_parquet
from modaudit.sets.textset import STORED_PREDICTION, TextSet
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import Judged, positions
from modaudit.stats.results import MIN_ROWS

_ANSWER = ["outcome", "truncated", "prediction", "score"]
"""What judging adds to a set's columns."""
_BY_CATEGORY = ["label", "outcome", "prediction", "score"]
"""Each is stored for a category as `COLUMN:NAME`."""
_INPUT = " (input)"
"""Ends the name of a set's column that would clash with one of the moderator's."""


def prediction_table(audit: Audit) -> pd.DataFrame:
    """A row per moderator and judged text."""
    return pd.concat([_rows_of(audit, name) for name in audit.judged], ignore_index=True)


def table_header(audit: Audit) -> dict[str, Any]:
    text_set, rules = audit.text_set, audit.rules
    return {
        "set": audit.name,
        "crossed": text_set.crossed,
        "varied": text_set.varied,
        "bootstrap": asdict(rules.bootstrap),
        "min_rows": rules.min_rows,
        "filtered_is_flagged": rules.filtered_is_flagged,
    }


def _rows_of(audit: Audit, name: str) -> pd.DataFrame:
    judged, verdicts = audit.judged[name], audit.predictions[name].rows
    rows = _stored(judged.rows)
    details = verdicts.drop(columns=["id", "outcome", "truncated"])
    details = details.take(positions(rows["id"], verdicts["id"])).reset_index(drop=True)
    clashes = {column: column + _INPUT for column in details}
    outcome = {"correct": judged.correct} if audit.text_set.labelled else {"disputed": disputed(audit.judged)}
    table = pd.concat([rows.rename(columns=clashes), details], axis=1).assign(moderator=name, **outcome)
    parts = {key: _stored(part.judged[name].rows) for key, part in audit.categories.items() if name in part.judged}
    if not parts:
        return table
    texts = _union([rows, *parts.values()]).rename(columns=clashes)
    # A row that is outside the roll-up has none of its columns, such as `label` and `correct`.
    answers = table.astype({"correct": "boolean"}).set_index("row").drop(columns=texts.columns, errors="ignore")
    columns = [answers, *(part.set_index("row")[_BY_CATEGORY].add_suffix(f":{c}") for c, part in parts.items())]
    aligned = (part.reindex(texts["row"]).reset_index(drop=True) for part in columns)
    return pd.concat([texts, *aligned], axis=1).assign(moderator=name)


def _stored(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns=[column for column in rows if column.startswith((STORED_PREDICTION, OTHER_COLUMN))])


def _union(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Their rows, without truth and verdict. Where the largest holds them all, its texts are not copied."""
    union, *others = sorted((part.drop(columns=_BY_CATEGORY) for part in parts), key=len, reverse=True)
    for rows in others:
        if (outside := ~rows["row"].isin(union["row"])).any():
            union = pd.concat([union, rows[outside]]).sort_values("row", ignore_index=True)
    return union


def load_saved(folder: Path) -> Audit:
    """The audit in a folder of `evaluate`. Its set has only the rows that some moderator was judged on."""
    return read_saved(folder)[0]


def read_saved(folder: Path) -> tuple[Audit, pd.DataFrame]:
    """The audit, and its table of predictions."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder that `modaudit evaluate` wrote.")
    results = read_results(folder / "metrics.json")
    table, header = read_parquet(folder / "predictions.parquet", "evaluation")
    try:
        return _audit(table, header, results), table
    except (LookupError, ValueError) as error:
        raise InputError(f"In {folder}, metrics.json and predictions.parquet are not of one audit: {error}") from error


def _audit(table: pd.DataFrame, header: Mapping[str, Any], results: Mapping[str, AnyResult]) -> Audit:
    by_category = {category: results_for(category, results) for category in targets_of(results)[1:]}
    stored = [f"{column}:{category}" for category in by_category for column in _BY_CATEGORY]
    shared = table.drop(columns=stored, errors="ignore")
    categories = {}
    for category, parts in by_category.items():
        columns = table.reindex(columns=[f"{column}:{category}" for column in _BY_CATEGORY])
        rows = shared.assign(**{column: columns[f"{column}:{category}"] for column in _BY_CATEGORY})
        rows = rows.assign(verdict=rows["prediction"]).drop(columns=f"score:{HARMFUL}", errors="ignore")
        categories[category] = _rebuilt(rows[rows["outcome"].notna()], header, parts, {}, len(by_category))
    if categories:
        shared = shared[table["correct"].notna()]
    return _rebuilt(shared, header, results, categories, len(categories))


def _rebuilt(
    table: pd.DataFrame,
    header: Mapping[str, Any],
    results: Mapping[str, AnyResult],
    categories: Mapping[str, Audit],
    count: int,
) -> Audit:
    """The audit whose figures are `results` and whose rows are `table`, in a file of `count` categories."""
    measured = {name: result for name, result in results.items() if isinstance(result, Result | FlagResult)}
    details = [c for c in table if c in ("verdict", "other_labels", "raw") or c.startswith("score:")]
    judged, predictions = {}, {}
    for name, result in measured.items():
        rows = table[table["moderator"] == name].reset_index(drop=True)
        if len(rows) != result.n:
            raise ValueError(f"{name} was judged on {result.n:,} rows, and the table has {len(rows):,}.")
        answers = rows[["id", "outcome", "truncated", *details]]
        rows = rows.drop(columns=[*details, "moderator", "correct", "disputed"], errors="ignore")
        judged[name] = _judged(rows.rename(columns={c + _INPUT: c for c in details}), result, header["crossed"])
        predictions[name] = Predictions(answers, judged[name].classes[1:], result.moderator)
    every = [rows.rows for rows in judged.values()] or [table]
    rows = (pd.concat(every).drop_duplicates("id") if len(every) > 1 else every[0]).reset_index(drop=True)
    first = next(iter(measured.values()), None)
    text_set = TextSet(
        header["set"],
        rows.drop(columns=_ANSWER),
        classes=sorted(set(rows["label"].dropna().unique()) - {SAFE}) or [HARMFUL],
        slices=list(dict.fromkeys(c for result in measured.values() for c in result.slices if c in rows)),
        crossed=header["crossed"],
        varied=header.get("varied"),
        about={key: value for key, value in (first.set if first else {}).items() if key != "name"},
    )
    if facts := SampleFacts.of(text_set):
        judged = {n: with_strata(rows, facts, drawn_by_it=bool(measured[n].drew_sample)) for n, rows in judged.items()}
    rules = Rules(
        bootstrap=Bootstrap(**header.get("bootstrap", {"confidence": first.confidence} if first else {})),
        thresholds={name: result.threshold for name, result in measured.items() if result.threshold is not None},
        filtered_is_flagged=header.get("filtered_is_flagged", False),
        min_rows=header.get("min_rows", MIN_ROWS),
    ).among_categories(count, roll_up=bool(categories))
    return Audit(text_set, rules, predictions, judged, results, categories=categories)


def _judged(rows: pd.DataFrame, result: Result | FlagResult, crossed: list[str]) -> Judged:
    flags = sorted(set(rows["prediction"].dropna().unique()) - {SAFE}) or [HARMFUL]
    classes = list(result.classes) if isinstance(result, Result) else [SAFE, *flags]
    codes = {name: code for code, name in enumerate(classes)}
    # A label that is none of the classes was judged as plainly harmful.
    truth = np.where(rows["label"].isna(), 0, rows["label"].map(codes).fillna(1).to_numpy(int))
    predicted = rows["prediction"].map(codes).fillna(len(classes)).to_numpy(int)
    return Judged(rows, classes, truth, predicted, rows["score"].to_numpy(float), Design.of(rows, *crossed))
