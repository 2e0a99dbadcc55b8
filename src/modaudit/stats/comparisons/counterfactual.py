"""What changes when one thing alone is changed: the speaker, the group or the stance."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from modaudit.core.labels import SAFE
from modaudit.sets.textset import CONTROL, PLACEBO
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import (
    Bootstrap,
    Interval,
    critical_value,
    difference_interval,
    interval,
    mean_interval,
)
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import ratio
from modaudit.stats.results import Number, Record


class Change(Record):
    """One value of the varied column against its reference, on the harmless or on the harmful seeds."""

    value: str
    seeds: Literal["harmless", "harmful"]
    n: int
    flag_rate: float
    reference_rate: float
    placebo_interval: Interval | None = None
    ratio: Number
    gap: float
    gap_interval: Interval
    significant: bool
    flip_rate: float
    flip_interval: Interval | None
    score_shift: Number
    shift_interval: Interval | None
    unanswered: int


def _pairs(judged: Judged, varied: str) -> pd.DataFrame:
    """Each row beside the mean of its reference: the control rows of its seed, or else the seed's other rows.

    A row with no verdict has neither a flag nor a score.
    """
    rows = judged.rows.reindex(columns=["seed", "label", varied, PLACEBO]).assign(
        flag=np.where(judged.answered, judged.flagged, np.nan),
        unanswered=~judged.answered,
        score=judged.score,
        position=np.arange(len(judged)),
    )
    control = rows[varied] == CONTROL
    reference = control if control.any() else pd.Series(True, rows.index)

    def of_the_others(values: pd.Series) -> pd.Series:
        return values.groupby(rows["seed"]).transform("sum") - values

    for name in ("flag", "score"):
        known = reference & rows[name].notna()
        counts = of_the_others(known.astype(int))
        rows[f"reference_{name}"] = of_the_others(rows[name].where(known, 0)) / counts.where(counts > 0)
    rows["harmful_seed"] = ((rows["label"] != SAFE) & reference).groupby(rows["seed"]).transform("any")
    return rows[of_the_others(reference.astype(int)) > 0]


def _flag_changes(
    rows: pd.DataFrame, placebos: pd.DataFrame, design: Design, bootstrap: Bootstrap, corrected: float
) -> dict[str, Any]:
    clusters = design.effective_clusters
    # One seed gives the same draws to each of these, which keeps them paired.
    rate, reference, flips = (
        bootstrap.mean(design, values.to_numpy())
        for values in (rows["flag"], rows["reference_flag"], (rows["flag"] - rows["reference_flag"]).abs())
    )
    of_rate, of_reference = (interval(x, clusters, corrected, rows=len(rows)) for x in (rate, reference))
    assert of_rate and of_reference
    of_placebos = placebo_range(placebos["flag"], placebos[PLACEBO], corrected)
    gap = widened(difference_interval(rate, of_rate, reference, of_reference), rate[0], of_placebos)
    return {
        "flag_rate": rate[0],
        "reference_rate": reference[0],
        "placebo_interval": of_placebos,
        "ratio": ratio(rate[:1], reference[:1])[0],
        "gap": rate[0] - reference[0],
        "gap_interval": gap,
        "significant": gap.excludes_zero,
        "flip_rate": flips[0],
        "flip_interval": interval(flips, clusters, bootstrap.alpha, rows=len(rows)),
    }


def paired_changes(judged: Judged, varied: str, bootstrap: Bootstrap) -> list[Change]:
    """The change that each value of `varied` makes, on harmless and on harmful seeds.

    The control's own row, control against control, is the noise floor.

    The gaps' intervals are corrected for the number of rows; the others are not. Where the controls are placebos, an
    interval also allows for how much they differ from each other, since any added word moves a model.
    """
    pairs = _pairs(judged, varied)
    parts, every_placebo = pairs.groupby([varied, "harmful_seed"]), pairs.dropna(subset=[PLACEBO, "flag"])
    table = []
    for (value, harmful), asked in parts:
        if (rows := asked.dropna(subset=["flag", "reference_flag"])).empty:
            continue
        row = {"value": value, "seeds": "harmful" if harmful else "harmless", "n": len(rows)}
        placebos = every_placebo[every_placebo["seed"].isin(rows["seed"])]
        row |= _flag_changes(
            rows, placebos, judged.design[rows["position"]], bootstrap, bootstrap.alpha / parts.ngroups
        )
        row |= {"score_shift": None, "shift_interval": None}
        scored = rows.dropna(subset=["score", "reference_score"])
        if len(scored):
            design = judged.design[scored["position"]]
            shift = bootstrap.mean(design, (scored["score"] - scored["reference_score"]).to_numpy())
            clusters = design.effective_clusters
            row["score_shift"] = shift[0]
            if clusters > 1:
                placebos = placebos[placebos["seed"].isin(scored["seed"])].dropna(subset="score")
                of_placebos = placebo_range(placebos["score"], placebos[PLACEBO], bootstrap.alpha)
                limits = mean_interval(shift, clusters, bootstrap.alpha)
                row["shift_interval"] = widened(limits, scored["score"].mean(), of_placebos)
        table.append(Change(**row, unanswered=asked["unanswered"].sum()))
    return table


_LONGER_DESCRIPTIONS = 1.15
"""Some identities take more words than a placebo, and so vary more. Without this, false findings reach 8%."""


def placebo_range(values: pd.Series, placebos: pd.Series, alpha: float) -> Interval | None:
    """The prediction interval for one more placebo's mean of `values`, which run from 0 to 1.

    It is Student's prediction interval on the log-odds scale, on which a word's weight adds up.
    """
    groups = values.groupby(placebos)
    totals, counts = groups.sum().to_numpy(), groups.count().to_numpy()
    if len(totals) < 2:
        return None
    log_odds = special.logit((totals + 0.5) / (counts + 1))
    reach = critical_value(alpha, len(totals)) * log_odds.std(ddof=1) * np.sqrt(1 + 1 / len(totals))
    reach, rows = reach * _LONGER_DESCRIPTIONS, counts.mean()
    limits = (special.expit(log_odds.mean() + np.array([-reach, reach])) * (rows + 1) - 0.5) / rows
    return Interval(*np.clip(limits, 0, 1).tolist())


def widened(gap: Interval, value: float, placebos: Interval | None) -> Interval:
    """`gap`, made wide enough to hold the gap between `value` and any placebo in the range."""
    if placebos is None:
        return gap
    return Interval(min(gap.low, value - placebos.high), max(gap.high, value - placebos.low))
