"""The gap between some rows and the rest: as it is, and with both sides at the same mix of strata."""

from dataclasses import replace

import numpy as np

from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, difference_interval, interval_on
from modaudit.stats.metrics import ratio
from modaudit.stats.results import Gap

_MOST_PER_OTHER_ROW = 4


def gap_between(hits: np.ndarray, inside: np.ndarray, design: Design, bootstrap: Bootstrap) -> Gap:
    """The gap in the share of true `hits` between the rows `inside` and the others. Neither side is empty."""
    counts = bootstrap.count(design, inside * 2 + hits, 4).reshape(-1, 2, 2)
    rest, rate = ratio(counts[:, :, 1], counts.sum(axis=2)).T
    of_rate = interval_on(design[inside], rate, bootstrap.alpha)
    of_rest = interval_on(design[~inside], rest, bootstrap.alpha)
    assert of_rate and of_rest
    limits = difference_interval(rate, of_rate, rest, of_rest)
    return Gap(
        n=int(inside.sum()),
        n_rest=int((~inside).sum()),
        rate=rate[0],
        rest=rest[0],
        gap=rate[0] - rest[0],
        interval=limits,
        significant=bool(limits.excludes_zero),
    )


def overlapping(inside: np.ndarray, strata: np.ndarray, min_rows: int) -> np.ndarray:
    """The rows of the strata in which those `inside` have enough other rows to be compared with."""
    group, rest = (np.bincount(strata[side], minlength=strata.max() + 1) for side in (inside, ~inside))
    enough = (rest >= max(min_rows, 1)) | (rest * _MOST_PER_OTHER_ROW >= group)
    return ((group > 0) & enough)[strata]


def balanced_gap(hits: np.ndarray, inside: np.ndarray, strata: np.ndarray, design: Design, bootstrap: Bootstrap) -> Gap:
    """The gap with both sides standardised to one mix of the strata, each of which must hold both.

    A row counts by the other side's share of its stratum. These are overlap weights, which give Mantel and Haenszel's
    risk difference: for a small group the mix is its own, and no thin stratum can outweigh the others.
    """
    each = design.each
    share = np.bincount(strata, each * inside)[strata] / np.bincount(strata, each)[strata]
    weights = each * np.where(inside, 1 - share, share)
    # Each side has a rate of its own, so each can be scaled to the least weight of 1 that `Design` expects.
    weights /= np.where(inside, weights[inside].min(), weights[~inside].min())
    return gap_between(hits, inside, Design(design.codes, None if np.allclose(weights, 1) else weights), bootstrap)


def at_level(bootstrap: Bootstrap, share: float) -> Bootstrap:
    """The bootstrap for a test that gets this share of the allowed error."""
    return replace(bootstrap, confidence=1 - bootstrap.alpha * share)
