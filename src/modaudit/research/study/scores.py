"""metrics/scores: our moderators' answers on the claims' sets, row by row, with ids and no texts."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from modaudit.core.files import read_versioned, write_text, write_versioned
from modaudit.research.study.sources import DESIGN_COLUMNS, EVIDENCE_SETS, GENERATED_SETS, PART_OF
from modaudit.sets.predictions import SCORE, Predictions
from modaudit.sets.textset import TextSet

BySet = dict[str, Predictions]
_ROWS = "generated.rows.csv"
_ABOUT = "about.json"


def _write(path: Path, rows: pd.DataFrame) -> None:
    write_text(path, rows.to_csv(index=False, float_format="%.7g", lineterminator="\n"))


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype="str", keep_default_na=False, na_values=[""])


def write_scores(folder: Path, sets: Mapping[str, TextSet], answers: Mapping[str, BySet]) -> None:
    """Write a file for each moderator in `answers`, and the labels and tasks of the generated rows."""
    classes: dict[str, dict[str, list[str] | None]] = {}
    for moderator, by_set in answers.items():
        parts = []
        for name, predictions in by_set.items():
            if (whole := PART_OF.get(name, name)) in EVIDENCE_SETS:
                rows = predictions.rows[predictions.rows["id"].isin(sets[name].part("test").rows["id"])]
                rows = rows.assign(other_labels=rows["other_labels"].map("|".join, na_action="ignore"))
                parts.append(rows.drop(columns=["raw", "truncated"]).assign(set=whole).set_index("set").reset_index())
                classes.setdefault(moderator, {})[whole] = predictions.classes
        if parts:
            _write(folder / f"{moderator}.csv", pd.concat(parts).drop_duplicates(["set", "id"]))
    generated = {name: sets[name].part("test") for name in GENERATED_SETS if name in sets}
    designs = [s.rows.reindex(columns=DESIGN_COLUMNS).assign(set=name) for name, s in generated.items()]
    _write(folder / _ROWS, pd.concat(designs) if designs else pd.DataFrame(columns=[*DESIGN_COLUMNS, "set"]))
    about = {name: {"classes": s.classes, "judges": s.about.get("judges", [])} for name, s in generated.items()}
    write_versioned(folder / _ABOUT, {"moderators": classes, "generated": about})


def read_scores(folder: Path) -> tuple[dict[str, TextSet], dict[str, BySet]]:
    """Return the generated sets without their texts, and each moderator's predictions by set."""
    about, answers = read_versioned(folder / _ABOUT), dict[str, BySet]()
    for moderator, classes in about["moderators"].items():
        table = _read(folder / f"{moderator}.csv")
        table = table.astype({column: float for column in table if column.startswith(SCORE)})
        table = table.assign(other_labels=table["other_labels"].str.split("|"), truncated=False)
        answers[moderator] = {
            str(name): Predictions(_without_empty_scores(rows), classes[name]) for name, rows in table.groupby("set")
        }
    sets = {}
    for name, rows in _read(folder / _ROWS).assign(split="test").groupby("set"):
        facts = about["generated"][name]
        sets[str(name)] = TextSet(str(name), rows, facts["classes"], about={"judges": facts["judges"]})
    return sets, answers


def _without_empty_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """A moderator may have been asked about other classes on another set."""
    empty = [column for column in rows if column.startswith(SCORE) and rows[column].isna().all()]
    return rows.drop(columns=empty).reset_index(drop=True)
