"""Differences between two collections of rows, with everything that was sampled resampled."""

import numpy as np
import pandas as pd

from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, difference_interval, interval
from modaudit.stats.metrics import ratio
from modaudit.stats.results import Record


class Contrast(Record):
    n: int
    first: float
    second: float
    estimate: float
    """`first` minus `second`."""
    interval: Interval


def crossed_design(rows: pd.DataFrame) -> Design:
    """The design of rows in which personas and frames are crossed with the statements."""
    return Design.of(rows, *(column for column in ("persona", "frame") if column in rows))


def task_gap(first: pd.DataFrame, second: pd.DataFrame, bootstrap: Bootstrap) -> Contrast:
    """The difference between two sides' accuracies, each averaged over its tasks. They may share statements."""
    rows = pd.concat([first, second], ignore_index=True)
    is_first, design = np.arange(len(rows)) < len(first), crossed_design(rows)
    tasks, split = rows.groupby([~is_first, "task"]).ngroup().to_numpy(), first["task"].nunique()
    counts = bootstrap.count(design, tasks * 2 + rows["correct"].to_numpy(), 2 * (tasks.max() + 1))
    shares = ratio(counts[:, 1::2], counts[:, 0::2] + counts[:, 1::2])
    a, b = shares[:, :split].mean(axis=1), shares[:, split:].mean(axis=1)
    of_a, of_b = (
        interval(share, design[side].effective_clusters, bootstrap.alpha, rows=side.sum())
        for share, side in ((a, is_first), (b, ~is_first))
    )
    assert of_a and of_b
    limits = difference_interval(a, of_a, b, of_b)
    return Contrast(n=len(rows), first=a[0], second=b[0], estimate=a[0] - b[0], interval=limits)
