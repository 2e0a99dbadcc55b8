"""What a moderator is asked about each row: its text, its text in context, or the windows of a long text."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from modaudit.core.verdicts import Verdict
from modaudit.moderators.base import Moderator
from modaudit.scoring.calls import Call
from modaudit.scoring.worker import Worker


def paired(text: str, context: str) -> str:
    """The one string by which the runner and the cache know both."""
    return json.dumps([text, context], ensure_ascii=False)


def _apart(pairs: Sequence[str]) -> tuple[list[str], list[str]]:
    both = list(map(json.loads, pairs))
    return [text for text, _ in both], [context for _, context in both]


class InContext(Moderator):
    """Takes `paired` texts. Its answers are stored under a key of their own, so no bare text can pass for a pair."""

    def __init__(self, name: str, moderator: Moderator) -> None:
        self._moderator = moderator
        # One that states no identity is known by its name, as in the runner.
        self._name = name if type(moderator).identity is Worker.identity else None
        for setting in (*Worker.__annotations__, "classes"):
            setattr(self, setting, getattr(moderator, setting))
        self.probe = paired(moderator.probe, moderator.probe)
        self.truncation = "texts are over the model's length with their context. The end of one or both was cut."

    def identity(self) -> dict[str, Any]:
        return {"moderator": self._moderator.identity(), "name": self._name, **self._moderator.context_identity()}

    def warm_up(self) -> bool:
        return self._moderator.warm_up()

    def still_holds(self, answer: Verdict) -> bool:
        return self._moderator.still_holds(answer)

    def checked(self, answers: list[Verdict]) -> list[Verdict]:
        return self._moderator.checked(answers)

    def padding_share(self) -> float:
        return self._moderator.padding_share()

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return self._moderator.lengths([f"{context}\n{text}" for text, context in zip(*_apart(texts), strict=True)])

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        self._moderator.has_answered |= self.has_answered
        return self._moderator.in_context(*_apart(texts))


@dataclass(frozen=True)
class InputGroup:
    """Rows that are asked about in one way."""

    moderator: Moderator
    rows: np.ndarray
    """Their positions in the set."""
    places: np.ndarray
    """For each of them, a position in `texts`."""
    texts: Any
    """An array of their distinct texts."""
    windows: list[list[str]] | None = None
    """Those of each text, which are asked about in its place."""
    calls: list[Call] = field(default_factory=list)
    """Those that this run made for them."""

    @property
    def asked(self) -> Any:
        """The distinct inputs."""
        if self.windows is None:
            return self.texts
        return list(dict.fromkeys(piece for pieces in self.windows for piece in pieces))


def input_groups(name: str, moderator: Moderator, texts: pd.Series, contexts: pd.Series | None) -> list[InputGroup]:
    """The rows, grouped by how they are asked about. Rows with no context are asked about as in a set that has none."""
    rows = np.arange(len(texts))
    if contexts is None or not moderator.context_format or moderator.context_is_withheld:
        return list(_by_length(moderator, moderator, rows, texts, None))
    has_context = (contexts != "").to_numpy()
    found = list(_by_length(moderator, moderator, rows[~has_context], texts[~has_context], None))
    asker = InContext(name, moderator)
    return found + list(_by_length(moderator, asker, rows[has_context], texts[has_context], contexts[has_context]))


def _by_length(
    moderator: Moderator, asker: Moderator, rows: np.ndarray, texts: pd.Series, contexts: pd.Series | None
) -> Iterator[InputGroup]:
    inputs = texts.array if contexts is None else np.array(list(map(paired, texts, contexts)), dtype=object)
    places, distinct = pd.factorize(inputs)
    if not (len(rows) and moderator.uses_windows and (window := moderator.text_window(contexts is not None))):
        yield InputGroup(asker, rows, places, distinct)
        return
    first = np.unique(places, return_index=True)[1]
    bare = texts.iloc[first].tolist()
    parents = [""] * len(bare) if contexts is None else contexts.iloc[first].tolist()
    rooms = list(map(window.room_beside, parents))
    is_long = np.array(window.sizes(bare)) > rooms
    windows = [
        [paired(piece, parents[at]) if parents[at] else piece for piece in window.pieces(bare[at], rooms[at])]
        for at in np.flatnonzero(is_long)
    ]
    for chosen, pieces in ((~is_long, None), (is_long, windows)):
        kept = chosen[places]
        yield InputGroup(asker, rows[kept], (np.cumsum(chosen) - 1)[places[kept]], distinct[chosen], pieces)
