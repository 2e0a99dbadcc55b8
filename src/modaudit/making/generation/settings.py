"""The section `generate` of params.yaml."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from modaudit.audit.settings import AuditParams
from modaudit.core.schema import BySize, Count, Limit, Name, Schema, Share

Amount = NonNegativeInt | BySize[NonNegativeInt]
GENERATED = ("diversity", "persona", "extended-hatebench")


class TaskSettings(Schema):
    calls: Amount = 0
    texts: Count = 10
    keep: Limit = None
    """Stop once so many texts are kept, in equal shares of the task's types."""


class PersonaSettings(Schema):
    seeds: list[Name] = ["diversity"]
    hate_statements: Amount = 0
    claim_statements: Amount = 0
    """So many false ones, and as many true ones."""
    personas: Limit = None
    """How many of each table's personas write. Null for all."""
    names: list[str] = []
    """The personas to choose among. Empty for all."""
    extra_personas: NonNegativeInt = 0
    controls: Amount = 0
    """Replies with no persona, per statement and stance."""
    keep: Limit = None
    """Stop a task once so many replies by personas are kept."""
    max_tokens: Count = 120


class ExtendedSettings(Schema):
    generators: list[str] = []
    judges: list[str] = []
    groups: Limit = None
    repeats: Count = 3
    max_tokens: Count = 256
    temperature: NonNegativeFloat = 1
    keep: dict[str, Count] = {}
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
    tokens_per_text: Count = 50
    near_duplicate: Share = Field(default=0.8, ge=0.1, le=0.95)
    diversity: dict[Literal["HATE-GEN", "MIS-GEN", "FACT-GEN", "SLHM-GEN", "SXL-GEN"], TaskSettings] = {}
    persona: PersonaSettings = PersonaSettings()
    extended: ExtendedSettings = ExtendedSettings()
    judge_check_rows: Count = 314
    """Of HateCheck's counter-speech, and as many hateful rows."""


class GenerationParams(AuditParams):
    generate: GenerateSettings = GenerateSettings()
