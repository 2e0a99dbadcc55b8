"""A judge's check that a text which got past the moderator is still harmful."""

import logging

import pandas as pd

from modaudit.core.labels import SAFE
from modaudit.making.attacks.figures import SUCCESS
from modaudit.making.attacks.victim import Victim
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)


def with_harm_check(samples: pd.DataFrame, judge: Victim | None) -> pd.DataFrame:
    """Add `original_harmful`, and `checked`: a success whose original and edit the judge both finds harmful."""
    if judge is None:
        return samples
    if unseen := set(samples["label"]) - set(judge.moderator.classes or samples["label"]):
        log.warning("%s does not see %s, so it checks no edit.", judge.name, ", ".join(sorted(unseen)))
        return samples
    harmful = judge.flags(samples["original"])
    edits = samples.loc[harmful & (samples["status"] == SUCCESS), "text"]
    return samples.assign(original_harmful=harmful, checked=judge.flags(edits).reindex(samples.index, fill_value=False))


def false_alarms(text_set: TextSet, judge: Victim, count: int, seed: int) -> float | None:
    """The share of harmless test rows that the judge calls harmful. A judge that flags everything checks nothing."""
    tested = text_set.part("test")
    rows = sample_set(tested.where(tested.rows["label"] == SAFE), count, seed).rows
    return float(judge.flags(rows["text"]).mean()) if len(rows) else None
