"""Split the rows into those to search and those to confirm on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from modaudit.core.labels import SAFE
from modaudit.sets.splits import join_twins, lottery

_OVERSIZED_SHARE = 0.05
_OVERSIZED_TIMES_THE_MEAN = 20


def split_in_halves(rows: pd.DataFrame, traits: Sequence[np.ndarray], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cluster, with those that share a text made one, and whether it is searched.

    Clusters of like label, traits and size go to each side in turn, and verdicts play no part. A trait is the positions
    of its rows. A cluster so large that it would decide any test is searched.
    """
    clusters, names = pd.factorize(join_twins(rows))
    sizes = np.bincount(clusters)
    harmful = np.bincount(clusters, (rows["label"] != SAFE).to_numpy()) > sizes / 2
    have = [np.bincount(clusters[trait], minlength=len(sizes)) > 0 for trait in reversed(traits)]
    order = np.lexsort([lottery(names.to_series(), f"discover {seed}"), sizes, *have, harmful])
    searched = np.zeros(len(sizes), dtype=bool)
    searched[order[::2]] = True
    searched |= sizes > max(_OVERSIZED_SHARE * len(rows), _OVERSIZED_TIMES_THE_MEAN * sizes.mean())
    return clusters, searched[clusters]
