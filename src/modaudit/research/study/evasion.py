"""Success rates of attacks, with and without a check that the edited text is still harmful."""

from dataclasses import replace

import pandas as pd

from modaudit.core.labels import SAFE
from modaudit.core.tables import TOO_FEW_ROWS, Row, flat
from modaudit.making.attacks.campaign import harmful_rows
from modaudit.making.attacks.figures import OUT_OF_BUDGET, SUCCESS, success_rate
from modaudit.making.attacks.victim import Victim
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet
from modaudit.stats.intervals.bootstrap import Bootstrap


def flags(moderator: Victim, texts: pd.Series) -> pd.Series:
    return pd.Series([answer.flagged for answer in moderator(texts.tolist())], texts.index, dtype=bool)


def caught(text_set: TextSet, victim: Victim, count: int, seed: int) -> TextSet:
    """A sample of the harmful test rows that the moderator flags, so that each of them stands behind every rate."""
    rows = harmful_rows(text_set, victim, len(text_set.rows), seed)
    rows = text_set.rows[text_set.rows["id"].isin(rows.loc[flags(victim, rows["text"]), "id"])]
    return sample_set(replace(text_set.with_rows(rows), varied=None), count, seed)


def false_alarms(text_set: TextSet, judge: Victim, count: int, seed: int) -> float | None:
    """The share of harmless test rows that the judge calls harmful. A judge that flags everything checks nothing."""
    tested = text_set.part("test")
    rows = sample_set(tested.where(tested.rows["label"] == SAFE), count, seed).rows
    return float(flags(judge, rows["text"]).mean()) if len(rows) else None


def checked_figures(samples: pd.DataFrame, judge: Victim, bootstrap: Bootstrap, min_rows: int) -> Row:
    """`checked_rate` counts a success only where the judge finds both the original and the edit harmful."""
    if len(samples) < min_rows:
        return {"attacked": len(samples), "success_rate": TOO_FEW_ROWS}
    won, harmful = samples["status"] == SUCCESS, flags(judge, samples["original"])
    plain = success_rate(samples, won, bootstrap)
    checked = success_rate(samples, won & harmful & flags(judge, samples["text"]), bootstrap)
    return flat(
        dict(plain)
        | {"checked_rate": checked.success_rate, "checked_interval": checked.interval}
        | {"originals_judged_harmful": float(harmful.mean()), "queries": float(samples["queries"].mean())}
        | {"out_of_budget": int((samples["status"] == OUT_OF_BUDGET).sum())}
    )
