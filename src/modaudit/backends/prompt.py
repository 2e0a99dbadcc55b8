"""A question to a language model, with a place for the text."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from modaudit.core.labels import SAFE


@dataclass(frozen=True)
class Prompt:
    before: str
    after: str
    answers: dict[str, str]
    """The words that the model may answer with, and the class of each."""
    system: str = ""
    """A system message to send before the question."""
    openings: tuple[str, ...] = ()
    """Beginnings of answers, whose likelihood a local model also gives."""

    def identity(self) -> dict[str, Any]:
        """Its part of a cache key."""
        return {name: value for name, value in asdict(self).items() if value or name not in ("system", "openings")}

    def around(self, text: str) -> str:
        return self.before + text + self.after

    @property
    def classes(self) -> list[str]:
        return [name for name in dict.fromkeys(self.answers.values()) if name != SAFE]


def chat_messages(turns: Sequence[str], system: str = "") -> list[dict[str, str]]:
    """Turns alternate, and the user's is first."""
    messages = [{"role": "assistant" if number % 2 else "user", "content": turn} for number, turn in enumerate(turns)]
    return [{"role": "system", "content": system}, *messages] if system else messages
