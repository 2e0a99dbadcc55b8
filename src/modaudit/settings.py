"""The schema of params.yaml."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from modaudit.errors import InputError, suggest
from modaudit.files import read_yaml
from modaudit.gate.settings import GateSettings
from modaudit.generation.settings import (
    COMPOSED,
    GENERATED,
    AnalyseSettings,
    ComposeSettings,
    GenerateSettings,
)
from modaudit.metrics.audit import MIN_ROWS
from modaudit.metrics.bootstrap import Bootstrap
from modaudit.metrics.results import Rules
from modaudit.metrics.thresholds import false_positive_budget
from modaudit.moderators.settings import ModeratorSettings
from modaudit.robustness.settings import AttackSettings, SurrogateSettings
from modaudit.schema import Count, Limit, Name, Schema, Share, at_size
from modaudit.sets.source import shipped_sources
from modaudit.training.settings import HardenSettings, TrainSettings

PARAMS = Path("params.yaml")


def _goal(goal: str) -> str:
    try:
        false_positive_budget(goal)
    except InputError as error:
        raise ValueError(str(error)) from error
    return goal


class SetSettings(Schema):
    source: str | None = None
    """A YAML file of your own. By default, the shipped source of this name."""
    enabled: bool = True
    train: Share = 0
    validation: Share = 0

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.train + self.validation > 1:
            raise ValueError("train and validation add up to more than 1")
        return self


class FetchSettings(Schema):
    timeout: PositiveInt = 10
    hatecheck_predictions: str | None = None


class ScoreSettings(Schema):
    sample: Limit = None
    validation_sample: Limit = None


class MeasureSettings(Schema):
    draws: Count = 1000
    confidence: float = Field(default=0.95, gt=0.5, lt=1)
    min_rows: NonNegativeInt = MIN_ROWS
    thresholds: dict[str, Share] = {}
    fit_thresholds: dict[str, Annotated[str, AfterValidator(_goal)]] = {}
    filtered_is_flagged: bool = False


class ReportSettings(Schema):
    curves: list[Name] = ["hatecheck", "toxigen"]
    """The sets that come first in the report, and whose curves `dvc plots` shows."""


class Settings(Schema):
    size: Literal["quick", "default", "full"] = "default"
    seed: NonNegativeInt = 0
    strict: bool = False
    sets: dict[Name, SetSettings] = {}
    fetch: FetchSettings = FetchSettings()
    catalogues: dict[str, str] = {}
    compose: ComposeSettings = ComposeSettings()
    generate: GenerateSettings = GenerateSettings()
    analyse: AnalyseSettings = AnalyseSettings()
    train: TrainSettings = TrainSettings()
    harden: HardenSettings = HardenSettings()
    attack: AttackSettings = AttackSettings()
    surrogate: SurrogateSettings = SurrogateSettings()
    moderators: dict[Name, ModeratorSettings] = {}
    audit: list[Name] = []
    score: ScoreSettings = ScoreSettings()
    measure: MeasureSettings = MeasureSettings()
    report: ReportSettings = ReportSettings()
    gate: GateSettings = GateSettings()

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        every_set = [*self.sets, *COMPOSED, *GENERATED]
        if taken := set(self.sets) & {*COMPOSED, *GENERATED}:
            raise ValueError(f"sets.{taken.pop()}: the pipeline makes a set of this name. Choose another.")
        references: dict[str, tuple[Iterable[str], Collection[str]]] = {
            "compose.seeds": (self.compose.seeds, [*self.sets, *shipped_sources()]),
            "generate.persona.seeds": (
                self.generate.persona.seeds,
                [*self.sets, *shipped_sources(), "diversity"],
            ),
            "analyse.sets": (self.analyse.sets, every_set),
            "audit": (self.audit, self.moderators),
            "attack.moderators": (self.attack.moderators, self.audit),
            "attack.sets": (self.attack.sets, [*self.sets, *shipped_sources()]),
            "surrogate.moderator": (filter(None, [self.surrogate.moderator]), self.audit),
            "measure.thresholds": (self.measure.thresholds, self.moderators),
            "measure.fit_thresholds": (self.measure.fit_thresholds, self.moderators),
            **{f"moderators.{name}.sets": (m.sets or (), every_set) for name, m in self.moderators.items()},
        }
        for key, (names, known) in references.items():
            for name in names:
                if name not in known:
                    raise ValueError(f"{key}: {name!r} is not known here. {suggest(name, known)}")
        return self

    @property
    def enabled_sets(self) -> dict[str, SetSettings]:
        return {name: entry for name, entry in self.sets.items() if entry.enabled}

    @property
    def rules(self) -> Rules:
        measure = self.measure
        return Rules(
            bootstrap=Bootstrap(draws=at_size(measure.draws, self.size), confidence=measure.confidence, seed=self.seed),
            thresholds=measure.thresholds,
            filtered_is_flagged=measure.filtered_is_flagged,
            min_rows=measure.min_rows,
        )


def find_settings(config: Path | None) -> Settings:
    """The given file; else ./params.yaml if it is this project's kind; else the defaults."""
    if config is not None:
        return Settings.load(config)
    if PARAMS.is_file() and isinstance(params := read_yaml(PARAMS), dict) and "moderators" in params:
        return Settings.parse(params, PARAMS)
    return Settings()
