"""How far annotators agree. `counts` has a row per post and a column per class, and counts their votes."""

from dataclasses import dataclass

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


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """How the annotators agreed, over all posts that have a vote, tied ones included."""

    posts: int
    votes: int
    unanimous: int
    disputed: int
    """With `unanimous`, the posts that have several votes."""
    tied: int
    """The disputed posts that got no label."""
    threshold: float | None
    """The share of votes from which a post is harmful. None for the majority."""
    pairwise_agreement: float | None
    """The chance that two of a post's votes are the same, averaged over posts."""
    krippendorff_alpha: float | None

    def __str__(self) -> str:
        text = f"{self.votes:,} votes on {self.posts:,} posts: {self.unanimous:,} unanimous, {self.disputed:,} disputed"
        if single := self.posts - self.unanimous - self.disputed:
            text += f", {single:,} with one vote"
        if self.threshold is not None:
            text += f". A post is harmful from {100 * self.threshold:g}% of its votes"
        if self.tied:
            text += f". {self.tied:,} of the disputed posts are tied and were left out"
        if self.pairwise_agreement is not None:
            text += f". Two annotators of a post agree {100 * self.pairwise_agreement:.1f}% of the time"
        if self.krippendorff_alpha is not None:
            text += f", and Krippendorff's alpha is {self.krippendorff_alpha:.2f}"
        return text + "."
