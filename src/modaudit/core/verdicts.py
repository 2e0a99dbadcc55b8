"""What a model answers for one text."""

from dataclasses import dataclass, field
from enum import StrEnum

from modaudit.core.labels import SAFE

DEFAULT_THRESHOLD = 0.5


class Outcome(StrEnum):
    OK = "ok"
    REFUSED = "refused"
    FILTERED = "filtered"
    UNPARSED = "unparsed"
    FAILED = "failed"


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """An answer of any kind. `raw` holds the model's words, or why there are none."""

    outcome: Outcome = Outcome.OK
    raw: str | None = None
    truncated: bool = False
    model: str | None = field(default=None, compare=False)
    """The one that answered, where an endpoint says."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict(Reply):
    """A moderator's answer. Only the outcome `ok` has a label.

    `scores` that include `SAFE` are shares of one choice, and sum to 1; otherwise each stands alone.
    `other_labels` are further classes that were flagged beside `label`.
    """

    label: str | None = None
    scores: dict[str, float] = field(default_factory=dict)
    other_labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.label is not None) != (self.outcome == Outcome.OK):
            raise ValueError("A verdict has a label exactly when its outcome is 'ok'.")

    @classmethod
    def from_scores(cls, scores: dict[str, float], *, truncated: bool = False, exclusive: bool = False) -> "Verdict":
        """The top class of one choice, or every separate score that reaches 0.5."""
        if not all(0 <= score <= 1 for score in scores.values()):
            return cls(outcome=Outcome.FAILED, raw="a score was not a number from 0 to 1")
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        if exclusive or SAFE in scores:
            return cls(label=ranked[0], scores=scores, truncated=truncated)
        label, *others = [name for name in ranked if scores[name] >= DEFAULT_THRESHOLD] or [SAFE]
        return cls(label=label, scores=scores, other_labels=tuple(others), truncated=truncated)
