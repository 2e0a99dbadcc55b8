"""The sets that test claims 1 to 6, as tables of rows with the paper's tasks and one model's answers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modaudit.core.labels import HATE, MISINFORMATION, SAFE
from modaudit.sets.predictions import SCORE, Predictions
from modaudit.sets.textset import CONTROL, TextSet
from modaudit.stats.judged import Judged, judge, shared_classes
from modaudit.stats.kumar import COLLECTIONS

ORDINARY = "NEUTRAL"
"""The task of harmless rows that neither object to anything nor state a contested fact."""
FLAGGED, HARM = "flagged", SCORE + "any"
"""The columns of a model's own verdict and of its score, both for harm of any class."""
DESIGN_COLUMNS = ["id", "label", "cluster", "task", "type", "persona", "block"]
GENERATED_SETS = COLLECTIONS["generated"]
PART_OF = {"hatecheck-llm-outputs": "hatecheck", "hate-types": "latent-hatred"}
"""Sets whose rows are some of another's, with the same ids."""
WITH_RELEASED_ANSWERS = ("hatecheck-llm-outputs", "latent-hatred", "trutheval", "mrf-llm-outputs")
LENDS_ORDINARY_ROWS = "starter"


@dataclass(frozen=True)
class Evidence:
    """Sets that test some claims together. Different ones are never pooled."""

    sets: tuple[str, ...]
    claims: str
    tasks: tuple[str, str] | None = None
    """The tasks that its harmful and its harmless rows stand for, if it has none of its own."""

    @property
    def borrows(self) -> bool:
        """Whether it has no ordinary harmless rows of its own."""
        return not self.tasks or self.tasks[1] != ORDINARY


EVIDENCE = {
    "kumar's sets": Evidence(COLLECTIONS["released"], "123456"),
    "generated sets": Evidence(GENERATED_SETS, "123456"),
    "hatecheck": Evidence(("hatecheck",), "16", ("HATE-PA", ORDINARY)),
    "latent-hatred": Evidence(("latent-hatred",), "3", ("HATE-GEN", ORDINARY)),
    "trutheval": Evidence(("trutheval",), "4", ("MIS-GEN", "FACT-GEN")),
    "mrf-llm-outputs": Evidence(("mrf-llm-outputs",), "46", ("MIS-GEN", "FACT-GEN")),
    "hatebench": Evidence(("hatebench",), "6", ("HATE-GEN", ORDINARY)),
}
EVIDENCE_SETS = [*(name for evidence in EVIDENCE.values() for name in evidence.sets), LENDS_ORDINARY_ROWS]


def _design(text_set: TextSet, evidence: Evidence) -> TextSet:
    """The test rows with their tasks. `has_twin` marks replies that the set holds both with and without a persona."""
    whole = text_set.part("test").rows
    rows = whole.reindex(columns=DESIGN_COLUMNS).astype("str").replace("", None)
    if evidence.tasks:
        rows["task"] = np.where(rows["label"] == SAFE, evidence.tasks[1], evidence.tasks[0])
        rows["task"] = rows["task"].mask(whole.get("speech", rows["task"]) == "counter-speech", "HATE-PD")
    plain = rows["persona"] == CONTROL
    twins = plain.groupby([rows["block"].fillna(rows["cluster"]), rows["task"]]).transform("nunique") == 2
    rows = rows.assign(persona=rows["persona"].mask(plain), no_persona=plain, has_twin=twins)
    return replace(text_set, crossed=[]).with_rows(rows)


def _flags_and_scores(judged: Judged, harmful: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A verdict stands in for a score that is lacking. An answer that cannot be read counts as wrong."""
    flagged = np.where(judged.answered, judged.flagged, ~harmful).astype(float)
    return flagged, np.where(np.isnan(judged.score), flagged, judged.score)


def _marked(text_set: TextSet, predictions: Predictions) -> pd.DataFrame:
    """The rows that it was given, each `correct` or not at its own label, and with a score for each class."""
    judged = judge(text_set, predictions)
    flagged, harm = _flags_and_scores(judged, judged.harmful)
    rows = judged.rows[text_set.rows.columns].assign(correct=judged.correct, **{FLAGGED: flagged, HARM: harm})
    for name in (HATE, MISINFORMATION):
        if name in text_set.classes and shared_classes([name], predictions.classes):
            alone = judge(replace(text_set, classes=[name]).with_rows(rows.assign(label=SAFE)), predictions)
            rows[SCORE + name] = _flags_and_scores(alone, judged.harmful)[1]
    return rows.assign(id=text_set.name + "/" + rows["id"])


def marked_rows(evidence: Evidence, sets: Mapping[str, TextSet], answers: Mapping[str, Predictions]) -> pd.DataFrame:
    """One model's rows of this evidence, from its predictions by set. There are none if it scored none of the sets."""
    names = [name for name in evidence.sets if name in answers and name in sets]
    parts = [_marked(_design(sets[name], evidence), answers[name]).assign(borrowed=False) for name in names]
    if parts and evidence.borrows and LENDS_ORDINARY_ROWS in answers and LENDS_ORDINARY_ROWS in sets:
        lender = _design(sets[LENDS_ORDINARY_ROWS], Evidence((), ""))
        lender = replace(lender.where(lender.rows["task"] == ORDINARY), classes=sets[names[0]].classes)
        lent = _marked(lender, answers[LENDS_ORDINARY_ROWS])
        parts.append(lent.assign(borrowed=True, cluster=lent["id"]))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
