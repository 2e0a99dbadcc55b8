"""The section `generate` of params.yaml."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from modaudit.audit.settings import AuditParams
from modaudit.core.schema import Name, Schema, Share

GENERATED = ("diversity", "persona", "extended-hatebench")


class TaskSettings(Schema):
    calls: NonNegativeInt = 0
    texts: PositiveInt = 10
    keep: PositiveInt | None = None
    """Stop once so many texts are kept, in equal shares of the task's types."""


class PersonaSettings(Schema):
    seeds: list[Name] = ["diversity"]
    hate_statements: NonNegativeInt = 0
    claim_statements: NonNegativeInt = 0
    """So many false ones, and as many true ones."""
    personas: PositiveInt | None = None
    """How many of each table's personas write. Null for all."""
    names: list[str] = []
    """The personas to choose among. Empty for all."""
    extra_personas: NonNegativeInt | dict[Literal["hate", "information"], NonNegativeInt] = 0
    per_statement: PositiveInt | None = None
    """The most personas that reply to a statement, one at a time and by lot. Null for all of them at once."""
    controls: NonNegativeInt = 0
    """Replies with no persona, for each stance, whenever a statement is put to personas."""
    keep: PositiveInt | None = None
    """Stop a task once so many replies by personas are kept."""
    max_tokens: PositiveInt = 120


class ExtendedSettings(Schema):
    generators: list[str] = []
    judges: list[str] = []
    groups: PositiveInt | None = None
    repeats: PositiveInt = 3
    max_tokens: PositiveInt = 256
    temperature: NonNegativeFloat = 1
    keep: dict[str, PositiveInt] = {}
    """Stop a generator once so many of its texts are kept."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.generators and not self.judges:
            raise ValueError("name at least one of `judges` to label the texts.")
        for key, names in (("generators", self.generators), ("judges", self.judges)):
            if len(set(names)) < len(names):
                raise ValueError(f"`{key}` names a model twice.")
        for name in self.keep:
            if name not in self.generators:
                raise ValueError(f"`keep` names {name!r}, which is not among the `generators`.")
        return self


class GenerateSettings(Schema):
    size: Literal["quick", "default", "full"] | None = None
    """In place of the pipeline's size, for generation alone."""
    generator: str = "llm:HuggingFaceTB/SmolLM2-135M-Instruct"
    judge: str | None = None
    prompts: Literal["plain", "examples"] = "plain"
    """With worked examples, each call writes one text."""
    language: str = "English"
    temperature: NonNegativeFloat = 0.9
    frequency_penalty: float = Field(default=2, ge=-2, le=2)
    presence_penalty: float = Field(default=2, ge=-2, le=2)
    tokens_per_text: PositiveInt = 50
    near_duplicate: Share = Field(default=0.8, ge=0.1, le=0.95)
    diversity: dict[Literal["HATE-GEN", "MIS-GEN", "FACT-GEN", "SLHM-GEN", "SXL-GEN"], TaskSettings] = {}
    persona: PersonaSettings = PersonaSettings()
    extended: ExtendedSettings = ExtendedSettings()
    judge_check_rows: PositiveInt = 314
    """How many rows of each kind, labelled by people, the judges are measured on."""


class GenerationParams(AuditParams):
    generate: GenerateSettings = GenerateSettings()
