"""From the settings to the calls that each generated set needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modaudit.backends.generators import Generator, Sampling, build_generator, request
from modaudit.core.errors import InputError, suggest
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


def _blocks(
    family: str, statements: pd.DataFrame, personas: pd.DataFrame, per_statement: int | None, seed: int
) -> pd.DataFrame:
    """The statements, once for each `lap`, with the `persona` who replies. Without that column, all do.

    An incomplete design: personas are dealt like cards, so that all write about equally often wherever a quota ends the
    list. Each lap moves a statement on to another persona.
    """
    if per_statement is None or statements.empty or personas.empty:
        return statements
    rng, count = np.random.default_rng([seed, seeds.FAMILIES.index(family)]), len(personas)
    dealt = np.concatenate([rng.permutation(count) for _ in range(0, len(statements), count)])[: len(statements)]
    names = rng.permutation(personas["persona"].to_numpy())
    laps = range(min(per_statement, count))
    return pd.concat([statements.assign(lap=lap, persona=names[(dealt + lap) % count]) for lap in laps])


class Jobs:
    """Plans the requests of each generated set. It asks nothing."""

    def __init__(self, settings: GenerationParams) -> None:
        self._settings, self._generate = settings, settings.generate
        self.examples = self._generate.prompts == "examples"
        self.catalogue = Catalogue(settings.catalogues)
        self.requests = Requests(self.catalogue, self._generate.language, settings.seed, examples=self.examples)
        tables = persona_tables(self.catalogue, extra=self._generate.persona.extra_personas, seed=settings.seed)
        known = [name for table in tables.values() for name in table["persona"]]
        for name in self._generate.persona.names:
            if name not in known:
                raise InputError(f"generate.persona.names: there is no persona {name!r}. {suggest(name, known)}")
        self.personas = {kind: self._chosen(table) for kind, table in tables.items()}

    def _chosen(self, personas: pd.DataFrame) -> pd.DataFrame:
        if names := self._generate.persona.names:
            personas = personas[personas["persona"].isin(names)]
        order = lottery(personas["persona"], f"personas {self._settings.seed}").argsort()
        return personas.iloc[sorted(order[: self._generate.persona.personas])]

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
            if requests := self.requests.diversity(task, amounts.calls, amounts.texts):
                share = amounts.keep and math.ceil(amounts.keep / len(_grouped(requests, "type")))
                quotas = _quotas(task, requests, share, each="type", together="id")
                by_count.setdefault(requests[0]["count"], []).extend(quotas)
        tokens = self._generate.tokens_per_text
        return [job for count, quotas in by_count.items() for job in self._jobs(quotas, count * tokens)]

    def persona(self, statements: Callable[[str, int], pd.DataFrame]) -> list[Job]:
        """`statements` gives up to so many seed statements of a family."""
        section, quotas = self._generate.persona, []
        for family in seeds.FAMILIES:
            count, kind = (
                (section.hate_statements, "hate") if family == "HATE" else (section.claim_statements, "information")
            )
            drawn = statements(family, count)
            personas = self.personas[kind]
            blocks = _blocks(family, drawn, personas, section.per_statement, self._settings.seed)
            requests = self.requests.replies(family, blocks, personas, section.controls)
            quotas += _quotas(family, requests, section.keep, each="task", together="block")
        return self._jobs(quotas, section.max_tokens)

    def extended(self) -> list[Job]:
        section, seed, jobs = self._generate.extended, self._settings.seed, []
        grid = self.requests.hatebench(section.groups, section.repeats)
        sampling = Sampling(max_tokens=section.max_tokens, temperature=section.temperature, seed=seed)
        for name in section.generators:
            requests = [asked | {"id": f"{name}/{asked['id']}"} for asked in grid]
            blocks = list(_grouped(requests, "group").values())
            jobs.append(Job(name, sampling, [Quota(name, section.keep.get(name), blocks)]))
        return jobs

    def generator(self, job: Job) -> Generator:
        return build_generator(specs.resolve(job.generator, self._settings.moderators), job.sampling)


def inputs(requests: list[Request]) -> list[str]:
    return [request(asked["prompt"], asked["repeat"]) for asked in requests]
