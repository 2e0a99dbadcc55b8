"""The base class of every moderator, and the checks on a plug-in's verdicts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from modaudit.core.labels import HARMFUL, HARMFUL_CLASSES, SAFE, class_name, fold
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.moderators.windows import Window
from modaudit.scoring.worker import Worker

OTHER = "OTHER"
"""Flagged under a category that maps to none of our classes."""
NO_ANSWER = Verdict(outcome=Outcome.FAILED, raw="no score or label was given")


class Moderator(Worker[Verdict]):
    """Texts in, one verdict per text out. Subclasses implement `__call__`."""

    answer_type = Verdict
    classes: Sequence[str] | None = None
    """The harmful classes that it can see. None stands for whichever the set has."""
    context_format: str | None = None
    """How `in_context` hands over a context, in words that follow "it got the context". None if it cannot."""
    no_context_reason: str = "It has no place for one."
    context_is_withheld: bool = False
    uses_windows: bool = False

    def classes_on(self, labelled: Sequence[str]) -> Sequence[str] | None:
        """The classes that it is judged on, in a set that has these."""
        return self.classes

    def in_context(self, texts: Sequence[str], contexts: Sequence[str]) -> list[Verdict]:
        """A verdict on each text, given the post that it replies to. It is called only with a `context_format`."""
        raise NotImplementedError

    def context_identity(self) -> dict[str, Any]:
        """What else than `identity` changes an answer in context."""
        return {"context": self.context_format}

    def text_window(self, with_context: bool) -> Window | None:
        """How much it reads at once, where that is known."""
        return None

    def inputs(self, rows: pd.DataFrame) -> pd.Series:
        """What it reads of each row."""
        return rows["text"]

    def narrowed(self, classes: Sequence[str]) -> Self:
        """The moderator for a set of only these classes, where asking about fewer is cheaper."""
        return self

    def run_as_for(self, precision: str) -> None:
        """Take the code path of this precision but keep its own weights, in order to check that precision."""

    def checked(self, answers: list[Verdict]) -> list[Verdict]:
        """A label that an audit does not know would count as not flagged, so a plug-in's are read first."""
        if type(self).__module__.startswith("modaudit."):
            return answers
        answers = [with_short_scores(failed_if_nan(answer)) for answer in answers]
        names = {name for v in answers for name in (v.label, *v.other_labels, *v.scores) if name is not None}
        classes = {name: self._class_of(name) for name in names}
        if all(name == meant for name, meant in classes.items()):
            return answers
        return [respelt(verdict, classes) for verdict in answers]

    def _class_of(self, label: str) -> str | None:
        declared = list(self.classes or ())
        name = {fold(name): name for name in declared}.get(fold(label)) or class_name(str(label))
        if not declared or name in (*declared, SAFE, OTHER, *HARMFUL_CLASSES):
            return name
        return declared[0] if name == HARMFUL and len(declared) == 1 else None


def failed_if_nan(verdict: Verdict) -> Verdict:
    """NaN is below no threshold and above none, so the label beside it means nothing."""
    return NO_ANSWER if any(map(math.isnan, verdict.scores.values())) else verdict


def with_short_scores(verdict: Verdict) -> Verdict:
    """A float32 of 0.7 widens to 0.699999988, which would miss a threshold of 0.7. It is read as it prints."""
    narrow = {name: short for name, score in verdict.scores.items() if float(short := np.float32(score)) == score}
    if not narrow:
        return verdict
    return replace(verdict, scores=verdict.scores | {name: float(str(score)) for name, score in narrow.items()})


def respelt(verdict: Verdict, classes: Mapping[str, str | None]) -> Verdict:
    """The verdict with each name replaced by its class. A label that has none makes it `unparsed`."""
    if verdict.label is None:
        return verdict
    if (label := classes[verdict.label]) is None:
        return Verdict(outcome=Outcome.UNPARSED, raw=str(verdict.label), truncated=verdict.truncated)
    scores: dict[str, float] = {}
    for name, score in verdict.scores.items():
        meant = classes[name] or name
        scores[meant] = max(score, scores.get(meant, 0))
    others = tuple(classes[name] or name for name in verdict.other_labels)
    return replace(verdict, label=label, scores=scores, other_labels=others)
