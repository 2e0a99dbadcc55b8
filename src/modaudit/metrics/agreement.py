"""Agreement between those who label."""

import numpy as np
import pandas as pd


def cohen_kappa(a: pd.Series, b: pd.Series) -> float:
    """On the items that both labelled. NaN where chance agreement is total."""
    both = a.notna() & b.notna()
    a, b = a[both], b[both]
    chance = float(a.value_counts(normalize=True).mul(b.value_counts(normalize=True)).sum())
    return (float((a == b).mean()) - chance) / (1 - chance) if len(a) and chance < 1 else np.nan


def krippendorff_alpha(labels: pd.DataFrame) -> float:
    """For classes, from a row per item and a column per labeller, with gaps allowed."""
    given = labels.stack().dropna()
    counts = pd.crosstab(given.index.get_level_values(0), given.to_numpy()).to_numpy(dtype=float)
    counts = counts[counts.sum(axis=1) > 1]
    per_item, per_class, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    expected = total**2 - (per_class**2).sum()
    observed = ((per_item**2 - (counts**2).sum(axis=1)) / (per_item - 1)).sum()
    return float(1 - (total - 1) * observed / expected) if expected else np.nan
