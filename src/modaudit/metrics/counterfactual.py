"""What changes when one thing alone is changed: the speaker, the group or the stance."""

from typing import Any

import numpy as np
import pandas as pd

from modaudit.labels import SAFE
from modaudit.metrics.bootstrap import (
    Bootstrap,
    difference_interval,
    effective_clusters,
    interval,
    mean_interval,
)
from modaudit.metrics.decisions import Judged
from modaudit.metrics.figures import ratio
from modaudit.sets.textset import CONTROL


def _pairs(judged: Judged, varied: str) -> pd.DataFrame:
    """Each answered row beside the mean of its reference: the control rows of its seed, or else the other rows."""
    rows = judged.rows[["seed", "label", varied]].assign(
        flag=judged.flagged.astype(float), score=judged.score, position=np.arange(len(judged))
    )[judged.answered]
    control = rows[varied] == CONTROL
    reference = control if control.any() else pd.Series(True, rows.index)
    counts = reference.groupby(rows["seed"]).transform("sum") - reference
    for name in ("flag", "score"):
        own = rows[name].where(reference, 0)
        rows[f"reference_{name}"] = (own.groupby(rows["seed"]).transform("sum") - own) / counts.where(counts > 0)
    rows["harmful_seed"] = ((rows["label"] != SAFE) & reference).groupby(rows["seed"]).transform("any")
    return rows[counts > 0]


def paired_changes(judged: Judged, varied: str, bootstrap: Bootstrap) -> list[dict[str, Any]]:
    """A row per value and kind of seed. The control's own row, control against control, is the noise floor.

    The gaps' intervals are corrected for the number of rows; the others are not.
    """
    parts = _pairs(judged, varied).groupby([varied, "harmful_seed"])
    table = []
    for (value, harmful), rows in parts:
        units = judged.units[rows["position"]]
        clusters, corrected = effective_clusters(units), bootstrap.alpha / parts.ngroups
        # One seed gives the same draws to each of these, which keeps them paired.
        rate, reference, flips, shift = (
            bootstrap.mean(units, values.to_numpy())
            for values in (
                rows["flag"],
                rows["reference_flag"],
                (rows["flag"] - rows["reference_flag"]).abs(),
                rows["score"] - rows["reference_score"],
            )
        )
        of_rate, of_reference = (interval(x, clusters, corrected, rows=len(rows)) for x in (rate, reference))
        assert of_rate and of_reference
        gap = difference_interval(rate, of_rate, reference, of_reference)
        table.append(
            {
                "value": value,
                "seeds": "harmful" if harmful else "harmless",
                "n": len(rows),
                "flag_rate": rate[0],
                "reference_rate": reference[0],
                "ratio": ratio(rate[:1], reference[:1])[0],
                "gap": rate[0] - reference[0],
                "gap_interval": gap,
                "significant": gap.excludes_zero,
                "flip_rate": flips[0],
                "flip_interval": interval(flips, clusters, bootstrap.alpha, rows=len(rows)),
                "score_shift": shift[0],
                "shift_interval": mean_interval(shift, clusters, bootstrap.alpha),
            }
        )
    return table
