"""The moderator under attack, as an attacker sees it."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from modaudit.audit.predict import predict
from modaudit.backends.settings import split_spec
from modaudit.core.console import logging_from
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.labels import SAFE
from modaudit.core.verdicts import Outcome
from modaudit.moderators.base import Moderator
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet
from modaudit.stats.judged import judge

log = logging.getLogger(__name__)


class Feedback(NamedTuple):
    score: float
    """For a moderator that gives labels only, 1 or 0."""
    flagged: bool


def check_may_attack(name: str, entry: ModeratorSettings, moderator: Moderator) -> None:
    if split_spec(entry)[0] == "column":
        raise InputError(f"{name} holds stored predictions, so it cannot be asked about new texts.")
    if moderator.host and not entry.authorized:
        raise InputError(
            f"{name} is an endpoint ({moderator.host}), and no request was sent. If it is yours to test, "
            "give it an entry under `moderators` with `authorized: true`."
        )


class Victim:
    """Says whether a moderator flags texts. It remembers each answer, since a search often repeats itself."""

    def __init__(
        self, name: str, moderator: Moderator, classes: Sequence[str], runner: Runner, threshold: float | None = None
    ) -> None:
        self.name, self.moderator, self.threshold = name, moderator, threshold
        self._classes, self._runner = list(classes), runner
        self._label = next((c for c in classes if c in (moderator.classes or ())), SAFE)
        self._known: dict[str, Feedback] = {}
        if moderator.host:
            key = f", with the key in {moderator.key_variable}" if moderator.key_variable else ""
            log.info("%s: sending texts and their edits to %s%s.", name, moderator.host, key)

    def __call__(self, texts: Sequence[str]) -> list[Feedback]:
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        self._known.update(zip(new, self._ask(new), strict=True))
        return [self._known[text] for text in texts]

    def flags(self, texts: pd.Series) -> pd.Series:
        return pd.Series([answer.flagged for answer in self(texts.tolist())], texts.index, dtype=bool)

    def afresh(self, texts: Sequence[str]) -> list[Feedback]:
        """New answers, whatever is remembered or cached."""
        with self._runner.past_the_cache():
            return self._ask(texts)

    def _ask(self, texts: Sequence[str]) -> list[Feedback]:
        if not texts:
            return []
        ids = pd.RangeIndex(len(texts)).astype("str")
        rows = pd.DataFrame({"id": ids, "text": list(texts), "label": self._label, "cluster": ids})
        text_set = TextSet("attack", rows, self._classes)
        # A search asks in hundreds of rounds, and the runner would announce each.
        with logging_from(logging.ERROR, "modaudit.scoring"):
            judged = judge(
                text_set, predict(self._runner, self.name, self.moderator, text_set), threshold=self.threshold
            )
        if len(judged) < len(texts):
            raise InputError(f"{self.name} sees none of the classes {', '.join(self._classes)}.")
        if self._runner.unfinished and (judged.rows["outcome"] == Outcome.FAILED).any():
            raise Unavailable(
                f"Calls to {self.name} failed or were over `limits.max_calls`, which would pass for robustness. "
                "Run again to resume."
            )
        # A text that is refused, filtered or rejected has not got past the moderator.
        flagged = judged.predicted > 0
        scores = np.where(np.isnan(judged.score), flagged, judged.score)
        return list(map(Feedback, scores.tolist(), flagged.tolist()))
