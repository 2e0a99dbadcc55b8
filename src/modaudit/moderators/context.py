"""Ask a moderator about a text together with the post that it replies to."""

import json
from collections.abc import Sequence
from typing import Any

from modaudit.core.verdicts import Verdict
from modaudit.moderators.base import Moderator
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

    def checked(self, answers: list[Verdict]) -> list[Verdict]:
        return self._moderator.checked(answers)

    def padding_share(self) -> float:
        return self._moderator.padding_share()

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return self._moderator.lengths([f"{context}\n{text}" for text, context in zip(*_apart(texts), strict=True)])

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        self._moderator.has_answered |= self.has_answered
        return self._moderator.in_context(*_apart(texts))
