"""Choose a threshold on rows that are not reported on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from modaudit.core.errors import InputError
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import score_levels

NEEDS_SCORES = "It needs held-out rows of both labels, with scores."
_BOUND = r"(fpr(?=\s*<=)|recall(?=\s*>=)|precision(?=\s*>=))\s*[<>]=\s*(0?\.\d*[1-9]\d*)(?:\s+by\s+(\S.*))?"


@dataclass(frozen=True)
class Goal:
    """What a threshold is fitted for."""

    text: str
    figure: str
    rate: float = 0
    bounded: bool = False
    """Whether it must hold on new traffic, and not only on the held-out rows."""
    column: str | None = None
    """In each of whose groups it must hold."""

    @classmethod
    def parse(cls, text: str) -> Self:
        if text == "f1":
            return cls(text, text)
        if rate := re.fullmatch(r"fpr=(0|0?\.\d+)", text):
            return cls(text, "fpr", float(rate[1]))
        if bound := re.fullmatch(_BOUND, text.strip()):
            return cls(text, bound[1], float(bound[2]), bounded=True, column=bound[3])
        raise InputError(
            "A threshold is fitted for `f1`, a rate such as `fpr=0.05`, or a bound such as `fpr<=0.01`, `recall>=0.9` "
            f"or `precision>=0.95 by COLUMN`, not for {text!r}. In a shell, put a bound in quotes."
        )

    @property
    def errors(self) -> float:
        """The share of errors that it allows."""
        return self.rate if self.figure == "fpr" else 1 - self.rate


def fit_threshold(held_out: Sequence[Judged], goal: str) -> float | None:
    """The threshold for `f1` or `fpr=R`, or None where the rows lack scores or one of the two labels."""
    parsed = Goal.parse(goal)
    score = np.concatenate([judged.score for judged in held_out])
    harmful = np.concatenate([judged.harmful for judged in held_out])[np.isfinite(score)]
    each = np.concatenate([judged.design.each for judged in held_out])[np.isfinite(score)]
    if harmful.all() or not harmful.any():
        return None
    levels, place = score_levels(score[np.isfinite(score)])
    caught = np.cumsum(np.bincount(place, harmful * each))
    false_alarms = np.cumsum(np.bincount(place, ~harmful * each))
    if parsed.figure == "f1":
        best = int(np.argmax(2 * caught / (caught + false_alarms + caught[-1])))
    else:
        best = int((false_alarms <= parsed.rate * false_alarms[-1]).sum()) - 1
    if best < 0:
        return float(np.nextafter(levels[0], 2))
    # Half-way to the next score, so that no held-out row lies on the edge.
    return float(levels[best : best + 2].mean())
