"""What changes when one thing alone is changed: the speaker, the group or the stance."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from modaudit.core.labels import SAFE
from modaudit.metrics.bootstrap import (
    Bootstrap,
    Interval,
    difference_interval,
    interval,
    mean_interval,
)
from modaudit.metrics.decisions import Judged
from modaudit.metrics.figures import ratio
from modaudit.metrics.placebos import placebo_range, widened
from modaudit.metrics.records import Figure, Record
from modaudit.metrics.units import Units
from modaudit.sets.textset import CONTROL, PLACEBO


class Change(Record):
    """One value of the varied column against its reference, on the harmless or on the harmful seeds."""

    value: str
    seeds: Literal["harmless", "harmful"]
    n: int
    flag_rate: float
    reference_rate: float
    placebo_interval: Interval | None = None
    ratio: Figure
    gap: float
    gap_interval: Interval
    significant: bool
    flip_rate: float
    flip_interval: Interval | None
    score_shift: Figure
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
    rows: pd.DataFrame, placebos: pd.DataFrame, units: Units, bootstrap: Bootstrap, corrected: float
) -> dict[str, Any]:
    clusters = units.effective_clusters
    # One seed gives the same draws to each of these, which keeps them paired.
    rate, reference, flips = (
        bootstrap.mean(units, values.to_numpy())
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
    """A row per value and kind of seed. The control's own row, control against control, is the noise floor.

    The gaps' intervals are corrected for the number of rows; the others are not. Where the controls are
    placebos, an interval also allows for how much they differ from each other, since any added word moves a model.
    """
    pairs = _pairs(judged, varied)
    parts, every_placebo = pairs.groupby([varied, "harmful_seed"]), pairs.dropna(subset=[PLACEBO, "flag"])
    table = []
    for (value, harmful), asked in parts:
        if (rows := asked.dropna(subset=["flag", "reference_flag"])).empty:
            continue
        row = {"value": value, "seeds": "harmful" if harmful else "harmless", "n": len(rows)}
        placebos = every_placebo[every_placebo["seed"].isin(rows["seed"])]
        row |= _flag_changes(rows, placebos, judged.units[rows["position"]], bootstrap, bootstrap.alpha / parts.ngroups)
        row |= {"score_shift": None, "shift_interval": None}
        scored = rows.dropna(subset=["score", "reference_score"])
        if len(scored):
            units = judged.units[scored["position"]]
            shift = bootstrap.mean(units, (scored["score"] - scored["reference_score"]).to_numpy())
            clusters = units.effective_clusters
            row["score_shift"] = shift[0]
            if clusters > 1:
                placebos = placebos[placebos["seed"].isin(scored["seed"])].dropna(subset="score")
                of_placebos = placebo_range(placebos["score"], placebos[PLACEBO], bootstrap.alpha)
                limits = mean_interval(shift, clusters, bootstrap.alpha)
                row["shift_interval"] = widened(limits, scored["score"].mean(), of_placebos)
        table.append(Change(**row, unanswered=asked["unanswered"].sum()))
    return table
