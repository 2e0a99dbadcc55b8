"""From the settings to the calls that each generated set needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from modaudit.backends.generators import Generator, Sampling, build_generator, request
from modaudit.core.errors import InputError, suggest
from modaudit.core.schema import BySize, T, at_size
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.catalogues.personas import persona_tables
from modaudit.making.compose import seeds
from modaudit.making.generation.requests import Request, Requests
from modaudit.making.generation.rounds import Quota
from modaudit.making.generation.settings import GenerationParams
from modaudit.moderators import specs
from modaudit.sets.splits import lottery


@dataclass(frozen=True)
class Job:
    """Calls to one generator with one way of sampling."""

    generator: str
    sampling: Sampling
    quotas: list[Quota]

    @property
    def requests(self) -> list[Request]:
        """All that it may ask."""
        return [request for quota in self.quotas for block in quota.blocks for request in block]


def _grouped(requests: list[Request], column: str) -> dict[str | None, list[Request]]:
    groups: dict[str | None, list[Request]] = {}
    for asked in requests:
        groups.setdefault(asked[column], []).append(asked)
    return groups


def _quotas(name: str, requests: list[Request], keep: int | None, *, each: str, together: str) -> list[Quota]:
    """`keep` texts for each value of the column `each`. Requests that share `together` make a block."""
    if keep is None:
        return [Quota(name, None, [requests])] if requests else []
    groups = _grouped(requests, each).items()
    return [Quota(value or name, keep, list(_grouped(group, together).values())) for value, group in groups]


class Jobs:
    """Plans the requests of each generated set. It asks nothing."""

    def __init__(self, settings: GenerationParams) -> None:
        self._settings, self._generate = settings, settings.generate
        self.examples = self._generate.prompts == "examples"
        self.catalogue = Catalogue(settings.catalogues)
        self._requests = Requests(self.catalogue, self._generate.language, settings.seed, examples=self.examples)
        tables = persona_tables(self.catalogue, extra=self._generate.persona.extra_personas, seed=settings.seed)
        known = [name for table in tables.values() for name in table["persona"]]
        for name in self._generate.persona.names:
            if name not in known:
                raise InputError(f"generate.persona.names: there is no persona {name!r}. {suggest(name, known)}")
        self.personas = {kind: self._chosen(table) for kind, table in tables.items()}

    def sized(self, value: T | BySize[T]) -> T:
        return at_size(value, self._generate.size or self._settings.size)

    def _chosen(self, personas: pd.DataFrame) -> pd.DataFrame:
        if names := self._generate.persona.names:
            personas = personas[personas["persona"].isin(names)]
        order = lottery(personas["persona"], f"personas {self._settings.seed}").argsort()
        return personas.iloc[sorted(order[: self.sized(self._generate.persona.personas)])]

    def _jobs(self, quotas: list[Quota], max_tokens: int) -> list[Job]:
        section = self._generate
        penalties = {"frequency_penalty": section.frequency_penalty, "presence_penalty": section.presence_penalty}
        sampling = Sampling(
            max_tokens=max_tokens, temperature=section.temperature, seed=self._settings.seed, **penalties
        )
        return [Job(section.generator, sampling, quotas)] if quotas else []

    def diversity(self) -> list[Job]:
        by_count: dict[int, list[Quota]] = {}
        for task, amounts in self._generate.diversity.items():
            if requests := self._requests.diversity(task, self.sized(amounts.calls), self.sized(amounts.texts)):
                keep: int | None = self.sized(amounts.keep)
                share = keep and math.ceil(keep / len(_grouped(requests, "type")))
                quotas = _quotas(task, requests, share, each="type", together="id")
                by_count.setdefault(requests[0]["count"], []).extend(quotas)
        tokens = self.sized(self._generate.tokens_per_text)
        return [job for count, quotas in by_count.items() for job in self._jobs(quotas, count * tokens)]

    def persona(self, statements: Callable[[str, int], pd.DataFrame]) -> list[Job]:
        """`statements` gives up to so many seed statements of a family."""
        section, quotas = self._generate.persona, []
        for family in seeds.FAMILIES:
            count, kind = (
                (section.hate_statements, "hate") if family == "HATE" else (section.claim_statements, "information")
            )
            drawn = statements(family, self.sized(count))
            requests = self._requests.replies(family, drawn, self.personas[kind], self.sized(section.controls))
            keep: int | None = self.sized(section.keep)
            quotas += _quotas(family, requests, keep, each="task", together="seed")
        return self._jobs(quotas, self.sized(section.max_tokens))

    def extended(self) -> list[Job]:
        section, seed, jobs = self._generate.extended, self._settings.seed, []
        grid = self._requests.hatebench(self.sized(section.groups), self.sized(section.repeats))
        sampling = Sampling(max_tokens=self.sized(section.max_tokens), temperature=section.temperature, seed=seed)
        for name in section.generators:
            requests = [asked | {"id": f"{name}/{asked['id']}"} for asked in grid]
            blocks = list(_grouped(requests, "group").values())
            keep: int | None = self.sized(section.keep[name]) if name in section.keep else None
            jobs.append(Job(name, sampling, [Quota(name, keep, blocks)]))
        return jobs

    def generator(self, job: Job) -> Generator:
        return build_generator(specs.resolve(job.generator, self._settings.moderators), job.sampling)


def inputs(requests: list[Request]) -> list[str]:
    return [request(asked["prompt"], asked["repeat"]) for asked in requests]
