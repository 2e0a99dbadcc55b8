"""Scales of scores that do not run from 0 to 1, and how to convert a score or a threshold either way."""

import math
import re
from dataclasses import dataclass
from typing import Self

from modaudit.core.errors import InputError
from modaudit.sets.textset import TextSet

LOGIT = "logit"
_NUMBER = r"(-?\d+(?:\.\d+)?)"


@dataclass(frozen=True)
class Scale:
    low: float = -math.inf
    high: float = math.inf
    """`high` is the harmful end, which may be the smaller number. Logits have no ends."""

    @classmethod
    def parse(cls, text: str) -> Self:
        if text.strip().lower().removesuffix("s") == LOGIT:
            return cls()
        match = re.fullmatch(rf"{_NUMBER}\s*(?:-|–|\.\.|to)\s*{_NUMBER}", text.strip())
        if not match or float(match[1]) == float(match[2]):
            raise InputError(
                f"--score-scale is `logit` or a range from harmless to harmful, such as 0-100, not {text!r}."
            )
        return cls(float(match[1]), float(match[2]))

    @property
    def is_logit(self) -> bool:
        return math.isinf(self.high)

    @property
    def falls(self) -> bool:
        return self.high < self.low

    def holds(self, score: float) -> bool:
        return min(self.low, self.high) <= score <= max(self.low, self.high)

    def __str__(self) -> str:
        return LOGIT if self.is_logit else f"{self.low:.15g}-{self.high:.15g}"

    @property
    def description(self) -> str:
        return "logits" if self.is_logit else f"scores from {self.low:.15g} to {self.high:.15g}"

    def share(self, score: float) -> float:
        """The score, brought to the range from 0 to 1."""
        if not self.is_logit:
            return (score - self.low) / (self.high - self.low)
        return 1 / (1 + math.exp(min(-score, 700)))

    def original(self, share: float) -> float:
        """The shortest number that gives this share, so that 57 does not come back as 56.99999999999999."""
        if not self.is_logit:
            score = self.low + share * (self.high - self.low)
        else:
            share = min(max(share, 1e-300), math.nextafter(1, 0))
            score = math.log(share / (1 - share))
        shorter = (round(score, digits) + 0.0 for digits in range(17))
        return next((number for number in shorter if self.share(number) == share), score)


UNIT = Scale(0, 1)


def stored_scales(text_set: TextSet) -> dict[str, Scale]:
    """The original scale of each column of scores that was brought to the range from 0 to 1."""
    return {column: Scale.parse(scale) for column, scale in text_set.about.get("score_scales", {}).items()}
