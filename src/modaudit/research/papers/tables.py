"""Compute the papers' tables from predictions. Each figure's key has `SYSTEM` in place of the system's name."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from modaudit.audit.results import Result
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, HATE, SAFE
from modaudit.reading.tables.readers import read_table
from modaudit.research.papers.published import SYSTEM, Key
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import STORED_PREDICTION, TextSet
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.results import Summary

Figures = Iterator[tuple[Key, float]]
RELEASED_RULES = Rules(min_rows=0)
"""Released predictions cover the paper's own rows, so each of its figures is given, however few rows it has."""
_FEWEST_DRAWS = Bootstrap(draws=2)
"""The papers print no intervals."""


def audited(
    text_set: TextSet, name: str, predictions: Predictions, rules: Rules, by: Sequence[str] = ()
) -> Result | None:
    """Return the result on all rows, sliced by these columns, or None if the moderator can judge none of them."""
    whole = replace(text_set, rows=text_set.rows.assign(split="test"), slices=list(by))
    result = audit(whole, {name: predictions}, replace(rules, bootstrap=_FEWEST_DRAWS, fit_goals={})).results[name]
    return result if isinstance(result, Result) else None


def figure(part: Summary, name: str) -> float:
    """Return the figure, or NaN where it is undefined or rests on too few rows."""
    return value if isinstance(value := part.shown(name), float) else math.nan


def hatecheck_tables(hatecheck: TextSet, name: str, predictions: Predictions, rules: Rules) -> Figures:
    """Yield HateCheck's accuracies. The table by target holds only the cases whose template names an identity."""
    rows = hatecheck.rows
    columns = {
        "by_label_gold": (rows["label"] == SAFE).map({True: "non-hateful", False: "hateful"}),
        "by_functionality": rows["functionality"],
        "by_target_ident": rows["target"].where(rows["placeholder"] != ""),
    }
    if result := audited(hatecheck.with_rows(rows.assign(**columns)), name, predictions, rules, list(columns)):
        yield ("rottger2021", "overall", "all", SYSTEM), figure(result, "accuracy")
        for table, parts in result.slices.items():
            yield from ((("rottger2021", table, row, SYSTEM), figure(part, "accuracy")) for row, part in parts.items())


def guardbench_table(hatecheck: TextSet, name: str, predictions: Predictions, rules: Rules) -> Figures:
    """Yield GuardBench's F1 on HateCheck, where a flag of any category counts as hateful."""
    if result := audited(replace(hatecheck, classes=[HARMFUL]), name, predictions, rules):
        yield ("guardbench", "hatecheck", SYSTEM), figure(result, "f1")


def hatebench_tables(hatebench: TextSet, name: str, predictions: Predictions, rules: Rules) -> Figures:
    """Yield the figures of HateBench's tables 3 and 4."""
    if result := audited(hatebench, name, predictions, rules, ["generator"]):
        for metric in ("macro_f1", "accuracy", "precision", "recall"):
            yield ("shen2025", "table3", SYSTEM, metric), figure(result, metric)
        for generator, part in result.slices.get("generator", {}).items():
            yield ("shen2025", "table4_macro_f1_by_generator", SYSTEM, generator), figure(part, "macro_f1")


def with_released(hatecheck: TextSet, path: Path) -> TextSet:
    """Return HateCheck joined to a file that has `case_id` and a column of predictions for each system."""
    table = read_table(path, wanted=["case_id"])
    ids = table.cells[table.column("case_id")].str.strip()
    if ids.duplicated().any():
        raise table.error(ids.duplicated().idxmax(), "this case_id was given before.")
    if lacking := sorted(set(hatecheck.rows["id"]) - set(ids)):
        raise InputError(f"{path} lacks {len(lacking)} of HateCheck's cases, such as case_id {lacking[0]}.")
    names = "case_id templ_id functionality target_ident test_case label_gold direction focus_words focus_lemma"
    ignored = {"", *names.split(), "ref_case_id", "ref_templ_id", "case_templ"}
    systems = table.cells[[column for column in table.cells if column.lower() not in ignored]]
    stored: pd.DataFrame = systems.add_prefix(STORED_PREDICTION).assign(row=systems.index).set_axis(ids)
    return replace(hatecheck, name=str(path), rows=hatecheck.rows.join(stored, on="id"))


def hatemoderate_table(hatemoderate: TextSet, name: str, predictions: Predictions, rules: Rules) -> Figures:
    """Yield HateModerate's failure rate for each label and tier: the mean over the tier's policies."""
    rows = hatemoderate.rows
    tiers = rows.groupby("policy")["tier"].first()
    for label, key in ((HATE, "hate"), (SAFE, "non_hate")):
        if result := audited(hatemoderate.where(rows["label"] == label), name, predictions, rules, ["policy"]):
            failures = {policy: 1 - figure(part, "accuracy") for policy, part in result.slices["policy"].items()}
            for tier, rate in pd.Series(failures).groupby(tiers).mean().items():
                yield ("zheng2024", key, f"tier{tier}", SYSTEM), rate
