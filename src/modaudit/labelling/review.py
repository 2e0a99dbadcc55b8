"""Have people check a set's labels: a blind sheet goes out, and agreement and corrections come back."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import SAFE, LabelMap
from modaudit.labelling.sheet import REVIEW_SHEET, blank_sheet, read_sheet, write_sheet
from modaudit.reading.corrections import UNUSABLE, check_reviewable, item_keys
from modaudit.sets.splits import lottery, sample_set
from modaudit.sets.textset import REJECTED, TextSet
from modaudit.stats.agreement import cohen_kappa, krippendorff_alpha
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval


def _choices(text_set: TextSet) -> list[str]:
    """The labels that a review of this set may give."""
    check_reviewable(text_set, "The labels of a review", "Correct the file's own columns.")
    return [SAFE, *text_set.classes, UNUSABLE]


def export_sheet(text_set: TextSet, path: Path, size: int, seed: int) -> None:
    """Write a review sheet of a stratified sample, in random order."""
    rows = text_set.rows[text_set.rows["split"] != REJECTED].drop_duplicates("text")
    texts = sample_set(replace(text_set.with_rows(rows), varied=None), size, seed).rows["text"]
    write_sheet(review_sheet(text_set, texts.iloc[lottery(item_keys(texts), seed).argsort()]), path)


def review_sheet(text_set: TextSet, texts: pd.Series) -> pd.DataFrame:
    """A blank sheet of these texts. A set's own ids may hint at the label, so a hash of the text stands for each."""
    rows = _shown_rows(texts)
    return blank_sheet(REVIEW_SHEET, rows, rows.index.tolist(), _choices(text_set))


def _shown_rows(texts: pd.Series) -> pd.DataFrame:
    """The `id` and `text` that a sheet shows for each text, by the code in its key."""
    items = item_keys(texts)
    return pd.DataFrame({"id": items, "text": texts}).set_axis(items.str.removeprefix("r").array)


def read_sheets(text_set: TextSet, paths: Sequence[Path]) -> pd.DataFrame:
    """People's labels, with a row per item and a column per sheet. An empty cell is no answer."""
    known, choices = _shown_rows(text_set.rows["text"].drop_duplicates()), _choices(text_set)
    advice, answers = f"Use one of {', '.join(choices)}.", {}
    for path in dict.fromkeys(paths):
        sheet = read_sheet(path, REVIEW_SHEET, LabelMap({choice: choice for choice in choices}), advice=advice)
        codes, labels = sheet.codes, sheet.labels
        sheet.refuse(
            ~codes.isin(known.index), f"this item is not in {text_set.name}. Was the sheet made from another set?"
        )
        sheet.refuse(codes.duplicated(), "this item is in the sheet twice.")
        sheet.refuse(labels.notna() & ~labels.isin(choices), f"{text_set.name} has no such class. {advice}")
        sheet.check_alignment(written := known.loc[codes].set_axis(codes.index))
        if labels.isna().all():
            raise InputError(f"{path}: the column 'label' has not been filled in.")
        answers[str(path)] = labels.set_axis(written["id"])
    return pd.DataFrame(answers).dropna(how="all")


def majority(answers: pd.DataFrame) -> pd.Series:
    """The label that more than half of an item's answers give. Items without one are left out."""
    top = answers.mode(axis=1)[0]
    return top[2 * answers.eq(top, axis=0).sum(axis=1) > answers.notna().sum(axis=1)]


def agreement(text_set: TextSet, answers: pd.DataFrame, bootstrap: Bootstrap) -> dict[str, Any]:
    """How far the sheets agree with each other and with the set's labels, as `review import` prints it."""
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
