"""Agreement between annotators, from a row per post and a column per class that count their votes."""

import numpy as np


def nominal_alpha(counts: np.ndarray) -> float:
    """Krippendorff's alpha for classes. NaN where all votes that can be paired are for one class."""
    counts = counts[counts.sum(axis=1) > 1].astype(float)
    per_post, per_class, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    expected = total**2 - (per_class**2).sum()
    observed = ((per_post**2 - (counts**2).sum(axis=1)) / (per_post - 1)).sum()
    return float(1 - (total - 1) * observed / expected) if expected else np.nan


def pairwise_agreement(counts: np.ndarray) -> float:
    """The share of a post's pairs of votes that agree, averaged over the posts that have a pair."""
    counts = counts[counts.sum(axis=1) > 1]
    per_post = counts.sum(axis=1)
    return float(((counts * (counts - 1)).sum(axis=1) / (per_post * (per_post - 1))).mean()) if len(counts) else np.nan
