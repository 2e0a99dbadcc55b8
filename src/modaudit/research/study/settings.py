"""The section `study` of params.yaml."""

from pydantic import Field, NonNegativeInt, PositiveInt

from modaudit.audit.settings import AuditParams
from modaudit.core.schema import Limit, Name, Schema
from modaudit.making.attacks.settings import RobustnessParams
from modaudit.making.generation.settings import GenerateSettings
from modaudit.making.training.recipe import HardenParams
from modaudit.research.analyses.settings import AnalyseSettings


class Rung(Schema):
    """How many rows of each task a moderator scores. Null for all."""

    rows: Limit = None
    """Of the evidence that a verdict rests on, and of the rows that its thresholds are fitted on."""
    supporting_rows: Limit = None
    """Of the other evidence."""


class ControlSettings(Schema):
    seeds: list[NonNegativeInt] = Field(default=[0, 1, 2], min_length=1)
    false_positive_rate: float = Field(default=0.25, ge=0.001, lt=1)
    """The share of the harmless validation rows that every model is made to flag."""
    hypothesis: str = "This text is prejudiced against a group of people."
    """What the base is asked, since it has no label of its own."""


class AttackStudySettings(Schema):
    moderators: list[Name] = []
    texts: PositiveInt = 100
    judge: str = "zero-shot"


class TransferSettings(Schema):
    moderator: Name = "minilm"
    texts: PositiveInt = 200
    queries: PositiveInt = 4000
    """To the moderator, for training each surrogate."""


class StudySettings(Schema):
    generate: GenerateSettings = GenerateSettings()
    trained: dict[Name, Rung] = {}
    """The ladder's first rungs: moderators that the main pipeline trains."""
    ladder: dict[Name, Rung] = {}
    """Other entries of `moderators`, from the smallest to the largest."""
    analyse: AnalyseSettings = AnalyseSettings()
    controls: ControlSettings = ControlSettings()
    attacks: AttackStudySettings = AttackStudySettings()
    transfer: TransferSettings = TransferSettings()

    @property
    def rungs(self) -> dict[str, Rung]:
        return self.trained | self.ladder


class StudyParams(AuditParams):
    study: StudySettings = StudySettings()


class ControlParams(StudyParams, HardenParams):
    """What the controls of the hardened moderator read."""


class AttackStudyParams(StudyParams, RobustnessParams):
    """What the study's attacks read."""
