"""Read a sample's filled sheets, and weight each labelled row by the rows of the file that it stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.audit.sampled import SAMPLE, SampleFacts, Stratum
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE, LabelMap
from modaudit.labelling.budget.keys import Stamp, column_hash, decode
from modaudit.labelling.sheet import CHANGED_KEY, SAMPLE_SHEET, read_sheet
from modaudit.sets.textset import REPEAT, STORED_PREDICTION, STRATUM, WEIGHT, TextSet, memberships, text_hashes
from modaudit.stats.design import VERDICTS


@dataclass(frozen=True)
class Answers:
    stamp: Stamp
    rows: pd.DataFrame
    """A row per drawn row: its `position` in the file, its `label` if it has one, and the fields of its key."""


def read_answers(paths: Sequence[Path], whole: TextSet, labels: LabelMap, threshold: float | None = None) -> Answers:
    """The drawn rows with their labels. The sheets may be rounds of one sample, or parts or copies of a round."""
    ids = text_hashes(whole.rows["id"])
    file, index, sheets = column_hash(ids, whole.rows["text"]), pd.Index(ids), []
    for path in dict.fromkeys(paths):
        advice = "Map each with --label-map FROM=TO."
        sheet = read_sheet(path, SAMPLE_SHEET, labels, advice=advice, threshold=threshold)
        drawn = sheet.codes.astype(object).map(decode)
        sheet.refuse(drawn.isna(), CHANGED_KEY)
        rows = pd.DataFrame(drawn.tolist(), drawn.index).assign(label=sheet.labels)
        sheet.refuse(
            rows["stamp"].map(lambda stamp: stamp.file != file),
            f"this row was drawn from another file than {whole.name}, or the file's rows, ids or texts have "
            "changed since. Use the file as it was, read with the same flags.",
        )
        rows["position"] = index.get_indexer(rows["row"].astype("uint64"))
        sheet.check_alignment(whole.rows.iloc[rows["position"]].set_axis(rows.index)[["id", "text"]])
        sheets.append(rows.assign(where=[f"{sheet.table.name}, row {number}" for number in rows.index]))
    rows = pd.concat(sheets, ignore_index=True)
    stamp = rows["stamp"][0]
    if (other := rows["stamp"].map(lambda found: found != stamp)).any():
        raise InputError(
            f"{rows['where'][other.idxmax()]} is from another sample than {rows['where'][0]}. To add to a sample, "
            "give its sheets to `modaudit sample --labels`."
        )
    given = rows.dropna(subset="label").drop_duplicates(["position", "label"])
    if len(twice := given[given.duplicated("position", keep=False)].sort_values("position", kind="stable")):
        first, second = twice["where"].iloc[:2]
        raise InputError(f"{first} and {second} give one post different labels. Settle on one.")
    return Answers(stamp, pd.concat([given, rows]).drop_duplicates("position").sort_values("position"))


_MOST_UNREPRESENTED = 20


def labelled_sample(whole: TextSet, answers: Answers) -> TextSet:
    """The set of the labelled rows, with weights and strata.

    Weights come from the rows that did get a label, so blanks that pile up in one stratum tilt nothing.
    """
    given = answers.rows.dropna(subset="label")
    if given.empty:
        raise InputError("The column 'label' of the sheet has not been filled in.")
    if len(given) < len(answers.rows) and (given["label"] == SAFE).nunique() == 1:
        only = "harmless" if given["label"].iloc[0] == SAFE else "harmful"
        raise InputError(
            f"Every label in the sheet says {only}, and {len(answers.rows) - len(given):,} rows have none. An empty "
            "cell means that nobody read the post. Give each post that was read a label, such as `yes` or `no`, or "
            "delete the rows that were not."
        )
    strata = given.groupby("stratum").agg(
        labelled=("label", "size"),
        rows=("stratum_rows", "first"),
        block=("block", "first"),
        block_rows=("block_rows", "first"),
    )
    # A band of scores with no label is spoken for by the other bands of its groups and verdict.
    sizes = strata["rows"] * strata["block_rows"] / strata.groupby("block")["rows"].transform("sum")
    strata = strata.assign(borrowed=sizes - strata["rows"], verdict=strata["block"] % len(VERDICTS))
    place = strata.index.get_indexer(given["stratum"])
    rows = whole.rows.iloc[given["position"]]
    groups = {column: memberships(whole.rows[column]) for column in whole.slices}
    facts = SampleFacts(
        file_rows=len(whole.rows),
        blank=max(len(answers.rows), answers.stamp.first_budget) - len(given),
        strata=[Stratum.model_validate(stratum) for stratum in strata.to_dict("records")],
        group_rows={column: values.value_counts().to_dict() for column, values in groups.items()},
        grouped_rows={column: values.index.nunique() for column, values in groups.items()},
        moderator=answers.stamp.moderator,
        rule=answers.stamp.rule,
        column=_drawn_column(whole.rows, answers.stamp.moderator),
    )
    if facts.unrepresented > _MOST_UNREPRESENTED:
        raise InputError(_too_few(facts, whole, answers.rows[~answers.rows["block"].isin(strata["block"])]))
    # Rows were drawn one by one, whatever their clusters.
    rows = rows.assign(label=given["label"].array, cluster=rows["id"]).drop(columns=REPEAT, errors="ignore")
    rows = rows.assign(**{WEIGHT: (sizes / strata["labelled"]).to_numpy()[place], STRATUM: place})
    classes = sorted(set(given["label"]) - {SAFE}) or [HARMFUL]
    return replace(whole.with_rows(rows), classes=classes, about=whole.about | {SAMPLE: facts.stored()})


def _drawn_column(rows: pd.DataFrame, moderator: str) -> str | None:
    stored = [column for column in rows if column.startswith(STORED_PREDICTION)]
    ids = text_hashes(rows["id"]) if stored else np.array([])
    return next((column for column in stored if column_hash(ids, rows[column]) == moderator), None)


def _too_few(facts: SampleFacts, whole: TextSet, blank: pd.DataFrame) -> str:
    cause = f"No labelled row can stand for {facts.unrepresented:,} rows of {whole.name}, so figures would be biased."
    if blank.empty:
        return f"{cause} Restore the deleted rows, or draw more with `modaudit sample --labels`."
    ids = whole.rows["id"].iloc[blank.groupby("block").head(2)["position"]].sort_values()
    return f"{cause} Label more of the sheet, at the least these ids: {', '.join(ids[:20])}."
