"""One entry under `moderators` in params.yaml."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from modaudit.schema import Limit, Name, Schema
from modaudit.scoring.worker import Limits, Price


class HttpSettings(Schema):
    headers: dict[str, str] = {}
    """`$NAME` is replaced by that environment variable."""
    body: Any = {"text": "{text}"}
    score: str | None = None
    label: str | None = None
    """Like `score`, a JMESPath into the reply."""


class ModelSettings(Schema):
    """What moderators, generators and judges have in common."""

    spec: str | None = None
    """A SPEC, or the name of a preset. By default, the preset of the entry's name."""
    version: str | None = None
    """Your word that a function or endpoint answers the same until this changes."""
    revision: str | None = None
    device: str | None = None
    precision: Literal["float32", "float16", "bfloat16", "int8"] = "float32"
    max_length: int | None = Field(default=None, ge=8)
    batch_tokens: PositiveInt | None = None
    batch_rows: PositiveInt | None = None
    base_url: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The variable's name. Messages show it, so the pattern turns away a key that was pasted here."""
    api_version: str | None = None
    """Set for Azure's versioned API."""
    request: dict[str, Any] = {}
    """Fields of a chat request to add or change. Null removes one."""
    limits: Limits = Limits()
    price: Price | None = None
    options: dict[str, Any] = {}
    """For adapters from other packages."""
    retired: str | None = None


class ModeratorSettings(ModelSettings):
    classes: list[str] | None = Field(default=None, min_length=1)
    label_map: dict[str, str] = {}
    """From the system's outputs or categories to classes."""
    prompt: str | None = "zero-shot"
    reply_format: Literal["class-name", "llama-guard"] = "class-name"
    hypotheses: dict[str, str] = {}
    http: HttpSettings = HttpSettings()
    precision_sample: NonNegativeInt = 200
    """How many rows are also scored in float32, when `precision` is lower."""
    authorized: bool = False
    """Your word that you may attack this endpoint. Without it, only local moderators are attacked."""
    sets: list[Name] | None = None
    sample: Limit = None
    published_as: str | None = None
    substitute_for: str | None = None
