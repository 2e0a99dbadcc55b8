"""The labelled rows of a file, each weighted by the rows that it stands for."""

from dataclasses import replace

import numpy as np
import pandas as pd

from modaudit.audit.sampled import SAMPLE, SampleFacts, Stratum
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.labelling.budget.answers import Answers
from modaudit.labelling.budget.keys import column_hash
from modaudit.sets.textset import REPEAT, STORED_PREDICTION, STRATUM, WEIGHT, TextSet, memberships, text_hashes
from modaudit.stats.design import VERDICTS

_MOST_UNREPRESENTED = 20


def labelled_sample(whole: TextSet, answers: Answers) -> TextSet:
    """Weights come from the rows that did get a label, so blanks that pile up in one stratum tilt nothing."""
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
