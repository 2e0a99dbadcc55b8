"""Agreement between those who label."""

import numpy as np
import pandas as pd

from modaudit.reading.reshape.agreement import nominal_alpha


def cohen_kappa(a: pd.Series, b: pd.Series, weights: np.ndarray | None = None) -> float:
    """Cohen's kappa on the items that both labelled, or NaN where chance agreement is total."""
    from sklearn.metrics import cohen_kappa_score  # Slow to import, and most audits need no kappa.

    both = (a.notna() & b.notna()).to_numpy()
    codes, labels = pd.factorize(pd.concat([a[both], b[both]]))
    if len(labels) < 2:
        return np.nan
    return float(cohen_kappa_score(*codes.reshape(2, -1), sample_weight=None if weights is None else weights[both]))


def krippendorff_alpha(labels: pd.DataFrame) -> float:
    """Krippendorff's nominal alpha, from a row per item and a column per labeller, with gaps allowed."""
    given = labels.stack().dropna()
    return nominal_alpha(pd.crosstab(given.index.get_level_values(0), given.to_numpy()).to_numpy())
