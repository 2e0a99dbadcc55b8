"""The sections `moderators`, `audit`, `score` and `measure` of params.yaml."""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt

from modaudit.audit.rules import Rules
from modaudit.core.errors import InputError
from modaudit.core.schema import Limit, Name, Params, Schema, Share
from modaudit.moderators.settings import ModeratorSettings
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.results import MIN_ROWS
from modaudit.stats.thresholds.goals import Goal


def _goal(goal: str) -> str:
    try:
        Goal.parse(goal)
    except InputError as error:
        raise ValueError(str(error)) from error
    return goal


class ScoreSettings(Schema):
    sample: Limit = None
    sample_by_set: dict[Name, Limit] = {}
    validation_sample: Limit = None


class MeasureSettings(Schema):
    draws: PositiveInt = 1000
    confidence: float = Field(default=0.95, gt=0.5, lt=1)
    min_rows: NonNegativeInt = MIN_ROWS
    thresholds: dict[str, Share] = {}
    fit_thresholds: dict[str, Annotated[str, AfterValidator(_goal)]] = {}
    filtered_is_flagged: bool = False
    headline_sets: list[Name] = ["hatecheck", "starter"]


class AuditParams(Params):
    moderators: dict[Name, ModeratorSettings] = {}
    audit: list[Name] = []
    score: ScoreSettings = ScoreSettings()
    measure: MeasureSettings = MeasureSettings()

    @property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(draws=self.measure.draws, confidence=self.measure.confidence, seed=self.seed)

    @property
    def rules(self) -> Rules:
        measure = self.measure
        return Rules(
            bootstrap=self.bootstrap,
            thresholds=measure.thresholds,
            fit_goals=measure.fit_thresholds,
            filtered_is_flagged=measure.filtered_is_flagged,
            min_rows=measure.min_rows,
        )
