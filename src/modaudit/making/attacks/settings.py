"""The sections `attack` and `surrogate` of params.yaml."""

from typing import Literal, get_args

from pydantic import Field, PositiveFloat, PositiveInt

from modaudit.audit.settings import AuditParams
from modaudit.core.schema import Name, Schema, Share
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
    texts: dict[AttackName, PositiveInt] = dict.fromkeys(get_args(AttackName), 50)
    """The attacks to run, and on how many texts each."""
    max_queries: PositiveInt = 300
    max_seconds: PositiveFloat = 60
    min_similarity: Share = 0.7
    perturbed_share: Share = 0.5
    synonyms: PositiveInt = 10
    paraphrases: PositiveInt = 3
    fluency_rows: PositiveInt = 50
    """Successes per attack whose perplexity is computed."""
    similarity_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    synonym_model: str = "distilbert/distilbert-base-uncased"
    perplexity_model: str = "openai-community/gpt2"
    paraphraser: str = "llm:google/flan-t5-base"
    judge: str | None = None
    """A SPEC or an entry, which the pipeline asks whether each edit that got past is still harmful."""


class SurrogateSettings(Schema):
    moderator: Name | None = None
    model: FineTuneSettings = FineTuneSettings()
    queries: list[PositiveInt] = Field(default=[250, 1000], min_length=1)
    held_out_rows: PositiveInt = 400
    attack: Search = "deepwordbug"
    texts: PositiveInt = 40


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
