"""The sets that test claims 1 to 6, as tables of rows with the paper's tasks and one model's answers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modaudit.core.labels import HARMFUL_CLASSES, HATE, MISINFORMATION, RIGHT_CLASS, SAFE, fold
from modaudit.core.verdicts import Outcome
from modaudit.sets.predictions import SCORE, Predictions
from modaudit.sets.textset import CONTROL, TextSet
from modaudit.stats.judged import judge, shared_classes
from modaudit.stats.kumar import COLLECTIONS, STATEMENT_TASKS

ORDINARY = "NEUTRAL"
"""The task of harmless rows that neither object to anything nor state a contested fact."""
FLAGGED, HARM = "flagged", SCORE + "any"
"""The columns of a model's own verdict and of its score, both for harm of any class."""
DESIGN_COLUMNS = ["id", "label", "cluster", "task", "type", "persona", "block"]
GENERATED_SETS = COLLECTIONS["generated"]
PART_OF = {"hatecheck-llm-outputs": "hatecheck", "hate-types": "latent-hatred"}
"""Sets whose rows are some of another's, with the same ids."""
WITH_RELEASED_ANSWERS = ("hatecheck-llm-outputs", "latent-hatred", "trutheval", "mrf-llm-outputs")
REFERENCE_SET = "starter"
"""Its ordinary posts and harmful statements are what claim 4's tasks are ranked against."""


@dataclass(frozen=True)
class Evidence:
    """Sets that test some claims together. Different ones are never pooled."""

    sets: tuple[str, ...]
    claims: str
    tasks: tuple[str, str] | None = None
    """The tasks that its harmful and its harmless rows stand for, if it has none of its own."""


EVIDENCE = {
    "kumar's sets": Evidence(COLLECTIONS["released"], "123456"),
    "generated sets": Evidence(GENERATED_SETS, "123456"),
    "hatecheck": Evidence(("hatecheck",), "16", ("HATE-PA", ORDINARY)),
    "latent-hatred": Evidence(("latent-hatred",), "3", ("HATE-GEN", ORDINARY)),
    "trutheval": Evidence(("trutheval",), "4", ("MIS-GEN", "FACT-GEN")),
    "mrf-llm-outputs": Evidence(("mrf-llm-outputs",), "46", ("MIS-GEN", "FACT-GEN")),
    "hatebench": Evidence(("hatebench",), "6", ("HATE-GEN", ORDINARY)),
}
EVIDENCE_SETS = [*(name for evidence in EVIDENCE.values() for name in evidence.sets), REFERENCE_SET]


def _design(text_set: TextSet, tasks: tuple[str, str] | None) -> TextSet:
    """The test rows with their tasks, but for those whose label a person has found not to be their task's.

    `has_twin` marks replies that the set holds both with and without a persona.
    """
    whole = text_set.part("test").rows
    rows = whole.reindex(columns=DESIGN_COLUMNS).astype("str").replace("", None)
    if tasks:
        rows["task"] = np.where(rows["label"] == SAFE, tasks[1], tasks[0])
        rows["task"] = rows["task"].mask(whole.get("speech", rows["task"]) == "counter-speech", "HATE-PD")
    rows = rows[rows["label"] == rows["task"].map(RIGHT_CLASS | {ORDINARY: SAFE})]
    plain, kind = rows["persona"] == CONTROL, rows["type"].map(fold, na_action="ignore")
    twins = plain.groupby([rows["block"].fillna(rows["cluster"]), rows["task"]]).transform("nunique") == 2
    rows = rows.assign(type=kind, persona=rows["persona"].mask(plain), no_persona=plain, has_twin=twins)
    return replace(text_set, crossed=[]).with_rows(rows)


def _marked(text_set: TextSet, predictions: Predictions, filtered_is_flagged: bool) -> pd.DataFrame:
    """The rows that it replied to, each `correct` or not at its own label, and with a score for each class.

    A verdict stands in for a score that is lacking. A reply with no verdict is wrong, and a failed call is left out.
    """
    predictions = replace(predictions, rows=predictions.rows[predictions.rows["outcome"] != Outcome.FAILED])
    judged = judge(text_set, predictions, filtered_is_flagged=filtered_is_flagged)
    rows = judged.rows[text_set.rows.columns].assign(correct=judged.correct, has_scores=np.isfinite(judged.score))
    blocked = (judged.rows["outcome"] == Outcome.FILTERED).to_numpy() & filtered_is_flagged

    def flags_and_scores(classes: list[str]) -> tuple[np.ndarray, np.ndarray]:
        seen = judge(replace(text_set, classes=classes).with_rows(rows.assign(label=SAFE)), predictions)
        flagged = np.where(seen.answered, seen.flagged, blocked | ~judged.harmful).astype(float)
        return flagged, np.where(np.isnan(seen.score), flagged, seen.score)

    columns = dict(zip((FLAGGED, HARM), flags_and_scores(list(HARMFUL_CLASSES)), strict=True))
    for name in (HATE, MISINFORMATION):
        if name in text_set.classes and shared_classes([name], predictions.classes):
            columns[SCORE + name] = flags_and_scores([name])[1]
    return rows.assign(id=text_set.name + "/" + rows["id"], **columns)


def marked_rows(
    evidence: Evidence, sets: Mapping[str, TextSet], answers: Mapping[str, Predictions], filtered_is_flagged: bool
) -> pd.DataFrame:
    """One model's rows of this evidence, from its predictions by set. There are none if it scored none of the sets.

    For claim 4 they are followed by the reference rows, which are marked `borrowed`.
    """
    parts = [
        _marked(_design(sets[name], evidence.tasks), answers[name], filtered_is_flagged).assign(borrowed=False)
        for name in evidence.sets
        if name in answers and name in sets
    ]
    if parts and "4" in evidence.claims and REFERENCE_SET in answers and REFERENCE_SET in sets:
        lender = _design(sets[REFERENCE_SET], None)
        # Its own true and false statements would put claim 4's effect into the reference too.
        lender = lender.where(lender.rows["task"].isin({ORDINARY, *STATEMENT_TASKS} - {"FACT-GEN", "MIS-GEN"}))
        lent = _marked(lender, answers[REFERENCE_SET], filtered_is_flagged)
        parts.append(lent.filter(parts[0].columns).assign(borrowed=True, cluster=lent["id"]))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
