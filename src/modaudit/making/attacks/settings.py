"""The sections `attack` and `surrogate` of params.yaml."""

from typing import Literal, get_args

from pydantic import Field, PositiveFloat, PositiveInt

from modaudit.audit.settings import AuditParams
from modaudit.core.schema import BySize, Count, Name, Schema, Share
from modaudit.making.training.settings import FineTuneSettings

Search = Literal["deepwordbug", "textbugger", "pwws", "textfooler"]
AttackName = Literal[Search, "paraphrase", "look-alikes", "digits", "spacing", "invisible"]
SEARCHES: tuple[str, ...] = get_args(Search)
ATTACKS: tuple[str, ...] = get_args(AttackName)
_WITH_STAND_INS = ("textbugger", "pwws", "textfooler")
"""Their synonyms come from a masked language model, since the published resources would have to be downloaded."""


def variant_name(attack: str) -> str:
    return f"{attack}-mlm" if attack in _WITH_STAND_INS else attack


class AttackSettings(Schema):
    moderators: list[Name] = []
    sets: list[Name] = ["toxigen", "starter"]
    """The harmful test rows of the first that is present are attacked."""
    texts: dict[AttackName, Count] = dict.fromkeys(get_args(AttackName), 50)
    """The attacks to run, and on how many texts each."""
    max_queries: PositiveInt = 300
    max_seconds: PositiveFloat = 60
    min_similarity: Share = 0.7
    perturbed_share: Share = 0.5
    synonyms: PositiveInt = 10
    paraphrases: Count = 3
    fluency_rows: Count = 50
    """Successes per attack whose perplexity is computed."""
    similarity_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    synonym_model: str = "distilbert/distilbert-base-uncased"
    perplexity_model: str = "openai-community/gpt2"
    paraphraser: str = "llm:google/flan-t5-base"


class SurrogateSettings(Schema):
    moderator: Name | None = None
    model: FineTuneSettings = FineTuneSettings()
    queries: list[PositiveInt] | BySize[list[PositiveInt]] = Field(default=[250, 1000])
    held_out_rows: Count = 400
    attack: Search = "deepwordbug"
    texts: Count = 40


class RobustnessParams(AuditParams):
    attack: AttackSettings = AttackSettings()
    surrogate: SurrogateSettings = SurrogateSettings()

    @property
    def attacked(self) -> list[str]:
        """The pipeline attacks only moderators that it audits."""
        return [name for name in self.attack.moderators if name in self.audit]

    @property
    def distilled(self) -> str | None:
        return self.surrogate.moderator if self.surrogate.moderator in self.audit else None
