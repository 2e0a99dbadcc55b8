"""Fit texts into what a model reads at once, and join the verdicts on a long text's windows."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from modaudit.core.labels import SAFE
from modaudit.core.verdicts import Outcome, Verdict

_SPACE = re.compile(r"\s")
_LAST_WORD = re.compile(r"\s\S{0,40}\Z")


@dataclass(frozen=True)
class Window:
    room: int
    """For a text and its context together, in the unit of `sizes`."""
    sizes: Callable[[list[str]], list[int]]

    def _size(self, text: str) -> int:
        return self.sizes([text])[0]

    def room_beside(self, context: str) -> int:
        """What is left for a text. A context gives way, down to a quarter of the window."""
        return self.room - min(self._size(context), self.room // 4) if context else self.room

    def start(self, text: str, room: int) -> str:
        """As much of the text as fits, ending at a space where one is near."""
        longest = 4 * room + 1
        while self._size(text[:longest]) <= room:
            if longest >= len(text):
                return text
            longest *= 2
        ends = range(1, min(longest, len(text)))
        end = max(bisect_right(ends, room, key=lambda end: self._size(text[:end])), 1)
        space = _LAST_WORD.search(text, end // 2 + 1, end + 1)
        # Part of a word can take more tokens than all of it, so the shorter text is measured too.
        return text[: space.start()] if space and self._size(text[: space.start()]) <= room else text[:end]

    def fitted(self, text: str, context: str) -> tuple[str, str]:
        """The starts of both, to be read together."""
        text = self.start(text, self.room_beside(context))
        return text, self.start(context, self.room - self._size(text))

    def pieces(self, text: str, room: int) -> list[str]:
        """Windows that cover the text. Each repeats up to a quarter of the one before, for the words at a cut."""
        pieces = []
        while len(piece := self.start(text, room)) < len(text):
            pieces.append(piece)
            step = max(len(piece) * 3 // 4, 1)
            space = _SPACE.search(piece, step, step + len(piece) // 8)
            text = text[space.end() if space else step :]
        return [piece for piece in (*pieces, text) if piece.strip()] or [text]


def joined(verdicts: Sequence[Verdict]) -> Verdict:
    """A text is as harmful as its worst window. It has no verdict unless every window has one."""
    if unanswered := [verdict for verdict in verdicts if verdict.outcome != Outcome.OK]:
        return unanswered[0]
    truncated = any(verdict.truncated for verdict in verdicts)
    if all(SAFE in verdict.scores for verdict in verdicts):
        worst = min(verdicts, key=lambda verdict: (verdict.label == SAFE, verdict.scores[SAFE]))
        # Shares of one choice must still sum to 1, so they all come from one window.
        scores = min((verdict.scores for verdict in verdicts), key=lambda shares: shares[SAFE])
    else:
        worst = max(verdicts, key=lambda verdict: (verdict.label != SAFE, max(verdict.scores.values(), default=0)))
        # Without one window's scores, the highest is not known.
        names = dict.fromkeys(name for v in verdicts for name in v.scores) if all(v.scores for v in verdicts) else {}
        scores = {name: max(verdict.scores.get(name, 0) for verdict in verdicts) for name in names}
    flagged = dict.fromkeys(name for v in verdicts for name in (str(v.label), *v.other_labels))
    others = tuple(name for name in flagged if name not in (SAFE, worst.label))
    return replace(worst, scores=scores, other_labels=others, truncated=truncated)
