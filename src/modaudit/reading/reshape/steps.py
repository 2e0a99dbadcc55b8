"""What was done to a user's files to get one row per post. Each record is stored with the result, and told."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any


def _rows(numbers: list[int], count: int) -> str:
    return f"(row {', '.join(map(str, numbers))}{', ...' if count > len(numbers) else ''})"


@dataclass(frozen=True, kw_only=True)
class Filtered:
    conditions: list[str]
    rows: int
    kept: int

    def __str__(self) -> str:
        return f"Only the {self.kept:,} of {self.rows:,} rows with {', '.join(self.conditions)} were read."


@dataclass(frozen=True, kw_only=True)
class Joined:
    file: str
    key: list[str]
    """Empty if the files were joined line by line."""
    where: list[str]
    matched: int
    unmatched: int
    """Rows of the first file that found no partner. `unmatched_rows` has the numbers of the first few."""
    unmatched_rows: list[int]
    unused: int
    """Likewise, of the joined file."""
    unused_rows: list[int]
    repeats: int
    respelt: bool
    long_keys: bool

    def __str__(self) -> str:
        how = f"by {' and '.join(map(repr, self.key))}" if self.key else "line by line"
        scope = f", for {', '.join(self.where)}" if self.where else ""
        parts = [
            f"Joined {self.file} {how}{scope}: {self.matched:,} of {self.matched + self.unmatched:,} rows matched."
        ]
        if self.unmatched:
            parts.append(f"The others have empty cells for its columns {_rows(self.unmatched_rows, self.unmatched)}.")
        if self.long_keys:
            parts.append("Ids of over 15 digits lose their last ones in a spreadsheet or as floats.")
        if self.unused:
            parts.append(f"{self.unused:,} of its own rows matched none {_rows(self.unused_rows, self.unused)}.")
        if self.repeats:
            parts.append(f"{self.repeats:,} of its rows repeat another, and count once.")
        if self.respelt:
            parts.append("Some ids matched only as numbers, as 7.0 matches 7.")
        return " ".join(parts)


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """Among the annotators of all posts that have a vote, tied ones included."""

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


def stored_steps(
    filtered: Filtered | None, joins: Sequence[Joined], agreement: Mapping[str, Agreement], scales: Mapping[str, object]
) -> dict[str, Any]:
    """For a set's `about`, without the steps that were not taken."""
    steps = {
        "where": filtered and asdict(filtered),
        "joins": list(map(asdict, joins)),
        "agreement": {column: asdict(record) for column, record in agreement.items()},
        "score_scales": {column: str(scale) for column, scale in scales.items()},
    }
    return {key: step for key, step in steps.items() if step}
