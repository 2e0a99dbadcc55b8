"""One entry under `moderators` in params.yaml."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from modaudit.backends.settings import ModelSettings, split_spec
from modaudit.core.schema import Limit, Name, Schema


class HttpSettings(Schema):
    headers: dict[str, str] = {}
    """`$NAME` is replaced by that environment variable."""
    body: Any = {"text": "{text}"}
    score: str | None = None
    label: str | None = None
    """Like `score`, a JMESPath into the reply."""


class ModeratorSettings(ModelSettings):
    classes: list[str] | None = Field(default=None, min_length=1)
    label_map: dict[str, str] = {}
    """From the system's outputs or categories to classes."""
    prompt: str | None = "zero-shot"
    policy: str | None = None
    """A Markdown file or a shipped policy, which a language model follows in place of a prompt."""
    reply_format: Literal[
        "class-name",
        "llama-guard",
        "llama-guard-4",
        "qwen3guard",
        "granite-guardian",
        "wildguard",
        "nemotron",
        "gpt-oss-safeguard",
        "cope",
        "shieldgemma",
    ] = "class-name"
    hypotheses: dict[str, str] = {}
    http: HttpSettings = HttpSettings()
    context: bool = True
    """Whether it is given the post that a text replies to, where a set has it."""
    windows: bool = False
    """Whether a text over its length is scored in windows, and not cut."""
    precision_sample: NonNegativeInt = 200
    """How many rows are also scored in float32, when `precision` is lower."""
    authorized: bool = False
    """Your word that you may attack this endpoint. Without it, only local moderators are attacked."""
    enabled: bool = True
    """False keeps the pipeline from fetching and scoring it, as at a size that is too small for it."""
    sets: list[Name] | dict[Name, PositiveInt | None] | None = None
    """The sets that the pipeline scores it on, each with its own number of rows if they are a mapping."""
    sample: Limit = None
    published_as: str | None = None
    substitute_for: str | None = None

    @model_validator(mode="after")
    def _one_question(self) -> Self:
        if self.policy and self.prompt not in (None, type(self).model_fields["prompt"].default):
            raise ValueError("give `policy` or `prompt`, not both. A policy brings its own question")
        return self

    @property
    def takes_policy(self) -> bool:
        """Whether it is a language model that brings no policy of its own."""
        asked = ("class-name", "gpt-oss-safeguard", "cope", "shieldgemma")
        return split_spec(self)[0] in ("chat", "llm") and self.reply_format in asked

    @property
    def follows_policy(self) -> bool:
        return bool(self.policy) and self.takes_policy
