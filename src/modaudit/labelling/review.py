"""Have people check a set's labels: blind sheets out, agreement and corrections back."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import SAFE, LabelMap
from modaudit.labelling import sheet as sheet_files
from modaudit.reading.corrections import UNUSABLE, item_keys
from modaudit.reading.labels import read_labels
from modaudit.reading.tables.readers import read_table
from modaudit.sets.splits import lottery, sample_set
from modaudit.sets.textset import REJECTED, TextSet
from modaudit.stats.agreement import cohen_kappa, krippendorff_alpha
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval


def _choices(text_set: TextSet) -> list[str]:
    return [SAFE, *text_set.classes, UNUSABLE]


def export_sheet(text_set: TextSet, path: Path, size: int, seed: int) -> int:
    """A stratified sample in random order."""
    rows = text_set.rows[text_set.rows["split"] != REJECTED].drop_duplicates("text")
    rows = sample_set(replace(text_set.with_rows(rows), varied=None), size, seed).rows
    write_sheet(text_set, rows["text"].iloc[lottery(item_keys(rows["text"]), seed).argsort()], path)
    return len(rows)


def write_sheet(text_set: TextSet, texts: pd.Series, path: Path) -> None:
    """With nothing that hints at a row's label."""
    sheet_files.check_new_sheet(path)
    choices = " / ".join(_choices(text_set))
    sheet = pd.DataFrame({"item": item_keys(texts), "text": texts, "label": "", "choices": choices})
    sheet_files.write_sheet(sheet, path)


def read_sheets(text_set: TextSet, paths: Sequence[Path]) -> pd.DataFrame:
    """A row per item and a column per sheet. An empty cell is no answer."""
    texts = text_set.rows["text"].drop_duplicates()
    known, choices = texts.set_axis(item_keys(texts)), _choices(text_set)
    answers = {}
    for path in dict.fromkeys(paths):
        table = read_table(path, wanted=["item"])
        items = table.cells[table.column("item")].str.strip()
        hint = f"Use one of {', '.join(choices)}."
        labels = read_labels(table, table.column("label"), LabelMap({c: c for c in choices}), fix=hint)
        for wrong, cause in (
            (
                ~items.isin(known.index),
                f"this item is not in {text_set.name}. Was the sheet made from another set?",
            ),
            (items.duplicated(), "this item is in the sheet twice."),
            (labels.notna() & ~labels.isin(choices), f"{text_set.name} has no such class. {hint}"),
        ):
            if wrong.any():
                raise table.error(wrong.idxmax(), cause)
        sheet_files.check_alignment(table, pd.DataFrame({"text": items.map(known)}), "item")
        if labels.isna().all():
            raise InputError(f"{path}: the column 'label' has not been filled in.")
        answers[str(path)] = labels.set_axis(items)
    return pd.DataFrame(answers).dropna(how="all")


def majority(answers: pd.DataFrame) -> pd.Series:
    """The label that more than half of an item's answers give. Items without one are left out."""
    top = answers.mode(axis=1)[0]
    return top[2 * answers.eq(top, axis=0).sum(axis=1) > answers.notna().sum(axis=1)]


def agreement(text_set: TextSet, answers: pd.DataFrame, bootstrap: Bootstrap) -> dict[str, Any]:
    people = majority(answers)
    rows = text_set.rows.set_index(item_keys(text_set.rows["text"]))
    rows = rows[~rows.index.duplicated()].loc[people.index]
    design = Design.of(rows)
    right = (rows["label"] == people).to_numpy()
    return {
        "items": len(answers),
        "without_majority": len(answers) - len(people),
        "set_labels": rate_with_interval(right, design, bootstrap, "accuracy"),
        "set_label_origins": rows["label_origin"].value_counts().to_dict(),
        "kappa_with_set_labels": cohen_kappa(rows["label"], people),
        "kappa_between_sheets": {
            f"{a} and {b}": cohen_kappa(answers[a], answers[b]) for a, b in combinations(answers, 2)
        },
        "alpha": krippendorff_alpha(answers),
    }
