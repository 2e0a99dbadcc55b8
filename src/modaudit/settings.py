"""The whole of params.yaml, put together from each package's own model."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Self

from pydantic import model_validator

from modaudit.compare.gate.settings import GateParams
from modaudit.core.errors import suggest
from modaudit.core.files import read_yaml
from modaudit.core.paths import PARAMS
from modaudit.making.attacks.settings import RobustnessParams
from modaudit.making.compose.settings import COMPOSED, ComposeParams
from modaudit.making.generation.settings import GENERATED, GenerationParams
from modaudit.making.training.recipe import HardenParams
from modaudit.making.training.settings import TrainParams
from modaudit.reading.settings import SetParams
from modaudit.report.settings import ReportParams
from modaudit.research.analyses.settings import AnalysisParams
from modaudit.research.study.settings import ClaimParams
from modaudit.sets.source import shipped_sources


class Settings(
    ClaimParams,
    ReportParams,
    GateParams,
    RobustnessParams,
    HardenParams,
    TrainParams,
    AnalysisParams,
    GenerationParams,
    ComposeParams,
    SetParams,
):
    @property
    def known_sets(self) -> list[str]:
        """Every set that the pipeline could hold."""
        return [*self.sets, *COMPOSED, *GENERATED, *shipped_sources()]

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
            "score.sample_by_set": (self.score.sample_by_set, [*every_set, *shipped_sources()]),
            "train.only_hardened": (self.train.only_hardened, [*self.sets, *shipped_sources()]),
            "harden.rows_by_set": (self.harden.rows_by_set, [*self.sets, *shipped_sources()]),
            "claims.ladder": (self.claims.ladder, self.moderators),
            "audit": (self.audit, self.moderators),
            "attack.moderators": (self.attack.moderators, self.moderators),
            "attack.sets": (self.attack.sets, [*self.sets, *shipped_sources()]),
            "surrogate.moderator": (filter(None, [self.surrogate.moderator]), self.moderators),
            "measure.headline_sets": (self.measure.headline_sets, self.known_sets),
            "measure.thresholds": (self.measure.thresholds, self.moderators),
            "measure.fit_thresholds": (self.measure.fit_thresholds, self.moderators),
            **{f"moderators.{name}.sets": (m.sets or (), every_set) for name, m in self.moderators.items()},
        }
        for key, (names, known) in references.items():
            for name in names:
                if name not in known:
                    raise ValueError(f"{key}: {name!r} is not known here. {suggest(name, known)}")
        return self


def find_settings(config: Path | None, generate_size: str | None = None) -> Settings:
    """The given file; else ./params.yaml if it is this project's kind; else the defaults."""
    if config is not None:
        params = read_yaml(config)
    else:
        # Another project's file may hold YAML that only its own loader reads, so it is not even parsed.
        params = read_yaml(PARAMS) if PARAMS.is_file() and b"moderators" in PARAMS.read_bytes() else None
        params = params if isinstance(params, dict) and "moderators" in params else None
    settings = Settings.parse(params, config or PARAMS)
    if generate_size:
        params = params or {}
        generate = (params.get("generate") or {}) | {"size": generate_size}
        return Settings.parse(params | {"generate": generate}, config or PARAMS)
    return settings
