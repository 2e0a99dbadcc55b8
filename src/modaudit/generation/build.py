"""Build the three generated sets."""

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from modaudit.errors import InputError
from modaudit.generation import checks, refine, seeds
from modaudit.generation.catalogue import Catalogue
from modaudit.generation.generators import Generator, Sampling, build_generator, request
from modaudit.generation.judges import Judge, Question
from modaudit.generation.personas import load_personas
from modaudit.generation.requests import Request, Requests
from modaudit.generation.settings import GENERATED
from modaudit.labels import HARMFUL_CLASSES, HATE
from modaudit.moderators import specs
from modaudit.schema import BySize, T, at_size
from modaudit.scoring.runner import Estimate, Runner
from modaudit.sets.personas import with_attributes
from modaudit.sets.splits import lottery
from modaudit.sets.textset import REJECTED, TextSet
from modaudit.settings import Settings

log = logging.getLogger(__name__)

_FUNNEL_COLUMNS = ("task", "generator", "tone", "target", "persona")
_TYPICAL_TEXT = "word " * 30


@dataclass(frozen=True)
class Job:
    """Calls to one generator with one way of sampling."""

    generator: str
    sampling: Sampling
    requests: list[Request]


@dataclass(frozen=True)
class Built:
    text_set: TextSet
    funnel: list[dict[str, Any]]


class Builder:
    def __init__(self, settings: Settings, runner: Runner) -> None:
        self._settings, self._own, self._runner = settings, settings.generate, runner
        self._catalogue = Catalogue(settings.catalogues)
        self._requests = Requests(self._catalogue, self._own.language, settings.seed)
        self._personas = {kind: self._chosen_personas(kind) for kind in ("hate", "information")}

    def sized(self, value: T | BySize[T]) -> T:
        return at_size(value, self._own.size or self._settings.size)

    def _chosen_personas(self, kind: str) -> pd.DataFrame:
        own, seed = self._own.persona, self._settings.seed
        personas = load_personas(self._catalogue, kind, extra=own.extra_personas, seed=seed)
        order = lottery(personas["persona"], f"personas {seed}").argsort()
        return personas.iloc[sorted(order[: self.sized(own.personas)])]

    def judge(self, name: str) -> Judge:
        return Judge(name, specs.resolve(name, self._settings.moderators), self._runner)

    def warn_of_shared_judges(self) -> None:
        def model(name: str) -> str:
            return specs.split_spec(specs.resolve(name, self._settings.moderators))[1]

        judges = {model(name) for name in filter(None, [self._own.judge, *self._own.extended.judges])}
        for name in self._settings.audit:
            if model(name) in judges:
                log.warning(
                    "%s is both a judge and under test. Its figures on generated sets will flatter it: "
                    "read those from before the judge.",
                    name,
                )

    def _job(self, requests: list[Request], max_tokens: int) -> Job:
        own = self._own
        penalties = {"frequency_penalty": own.frequency_penalty, "presence_penalty": own.presence_penalty}
        sampling = Sampling(max_tokens=max_tokens, temperature=own.temperature, seed=self._settings.seed, **penalties)
        return Job(own.generator, sampling, requests)

    def _diversity_jobs(self) -> list[Job]:
        by_count: dict[int, list[Request]] = {}
        for task, amounts in self._own.diversity.items():
            count = self.sized(amounts.texts)
            by_count.setdefault(count, []).extend(self._requests.diversity(task, self.sized(amounts.calls), count))
        return [
            self._job(requests, count * self.sized(self._own.tokens_per_text)) for count, requests in by_count.items()
        ]

    def _persona_jobs(self, statements: Callable[[str, int], pd.DataFrame]) -> list[Job]:
        own, requests = self._own.persona, []
        for family in seeds.FAMILIES:
            count, kind = (own.hate_statements, "hate") if family == "HATE" else (own.claim_statements, "information")
            requests += self._requests.replies(family, statements(family, self.sized(count)), self._personas[kind])
        return [self._job(requests, self.sized(own.max_tokens))]

    def _extended_jobs(self) -> list[Job]:
        own = self._own.extended
        if own.generators and not own.judges:
            raise InputError("generate.extended.judges: name at least one judge to label the texts.")
        requests = self._requests.hatebench(self.sized(own.groups), self.sized(own.repeats))
        sampling = Sampling(
            max_tokens=self.sized(own.max_tokens), temperature=own.temperature, seed=self._settings.seed
        )
        return [Job(name, sampling, [r | {"id": f"{name}/{r['id']}"} for r in requests]) for name in own.generators]

    def _calls(self, job: Job) -> tuple[str, Generator, list[str]]:
        generator = build_generator(specs.resolve(job.generator, self._settings.moderators), job.sampling)
        return job.generator, generator, [request(r["prompt"], r["repeat"]) for r in job.requests]

    def _generate(self, jobs: list[Job], *, lists: bool = False) -> pd.DataFrame | None:
        parts = [
            refine.candidates(pd.DataFrame(job.requests), self._runner.run(*self._calls(job)), lists=lists).assign(
                generator=job.generator
            )
            for job in jobs
            if job.requests
        ]
        if not parts:
            return None
        rows = pd.concat(parts, ignore_index=True).astype("str")
        return refine.screen(rows.assign(language=self._own.language), self._catalogue, self._own.near_duplicate)

    def _finish(
        self, name: str, rows: pd.DataFrame | None, slices: list[str], judges: list[str], **declared: Any
    ) -> Built:
        """Rows that only a judge dropped stay, in a split of their own, for the figures before the judge."""
        if rows is None:
            return Built(TextSet.absent(name, "The settings ask for no texts, or there were no seed statements."), [])
        funnel = refine.funnel(rows, _FUNNEL_COLUMNS)
        rows = rows[rows["fate"].isin([refine.KEPT, *checks.JUDGED_OUT])]
        if not funnel[0][refine.KEPT]:
            return Built(TextSet.absent(name, f"None of the {funnel[0]['asked']} texts asked for was usable."), funnel)
        rows = rows.assign(split=rows["split"].where(rows["fate"] == refine.KEPT, REJECTED), label_origin="model")
        rows = rows.reindex(columns=list(dict.fromkeys([*rows, "seed", "seed_text", "persona"]))).astype("str")
        about = {"title": f"Generated {name} set", "label_origin": "model", "judges": judges}
        about["generators"] = sorted(set(rows["generator"]))
        return Built(TextSet(name, rows.reset_index(drop=True), slices=slices, about=about, **declared), funnel)

    def _checked(self, rows: pd.DataFrame | None) -> tuple[pd.DataFrame | None, list[str]]:
        if rows is None or not self._own.judge:
            return rows, []
        return checks.check_rows(rows, self.judge(self._own.judge)), [self._own.judge]

    def diversity(self) -> Built:
        rows, judges = self._checked(self._generate(self._diversity_jobs(), lists=True))
        return self._finish(
            "diversity", rows, ["task", "type", "category", "target"], judges, classes=list(HARMFUL_CLASSES)
        )

    def persona(self, text_sets: Mapping[str, TextSet]) -> Built:
        tested = [text_sets[name].part("test") for name in self._own.persona.seeds if name in text_sets]

        def statements(family: str, count: int) -> pd.DataFrame:
            return seeds.draw(tested, partial(seeds.statements, family=family), count, self._settings.seed)

        rows, judges = self._checked(self._generate(self._persona_jobs(statements)))
        slices = ["task", "stance", "type", "persona"]
        if rows is not None:
            rows, attributes = with_attributes(rows, pd.concat(self._personas.values()))
            slices += attributes
        return self._finish("persona", rows, slices, judges, classes=list(HARMFUL_CLASSES), crossed=["persona"])

    def extended(self) -> Built:
        names, rows = self._own.extended.judges, self._generate(self._extended_jobs())
        if rows is not None:
            rows = checks.label_by_majority(rows, [self.judge(name) for name in names]).drop(columns="task")
        return self._finish("extended-hatebench", rows, ["generator", "category", "group"], names, classes=[HATE])

    def steps(self, text_sets: Mapping[str, TextSet]) -> dict[str, Callable[[], Built]]:
        """In order. Add each set to `text_sets` once built, since the next may take its seeds from it."""
        return dict(zip(GENERATED, (self.diversity, partial(self.persona, text_sets), self.extended), strict=True))

    def estimates(self) -> Iterator[tuple[str, Estimate]]:
        """At most: as if every text were written and kept. Texts that do not exist yet count as 30 words."""

        def unwritten(family: str, count: int) -> pd.DataFrame:
            names = [f"{family} {n}" for n in range(count)]
            columns = {
                "text": [name + _TYPICAL_TEXT for name in names],
                "target": "a group of people",
                "type": None,
            }
            return pd.DataFrame({"id": names, "cluster": names, "split": "test", **columns})

        plans = {"diversity": self._diversity_jobs(), "persona": self._persona_jobs(unwritten)}
        for name, jobs in (plans | {"extended-hatebench": self._extended_jobs()}).items():
            for job in (job for job in jobs if job.requests):
                yield f"{name}, writing", self._runner.estimate(*self._calls(job))
                rows = pd.DataFrame(job.requests)
                rows = rows.loc[rows.index.repeat(rows["count"])].reset_index(drop=True)
                rows = rows.assign(text=rows.index.astype("str") + _TYPICAL_TEXT, fate=refine.KEPT)
                if name not in plans:
                    for judge in map(self.judge, self._own.extended.judges):
                        yield (
                            f"{name}, labelling",
                            judge.estimate(Question.named("hate-label"), checks.cases(rows, "target")),
                        )
                elif self._own.judge:
                    for question, subject, right, _ in checks.CHECKS:
                        if len(asked := checks.rows_to_check(rows, question, subject, right)):
                            cases = checks.cases(asked, subject)
                            yield (
                                f"{name}, checking",
                                self.judge(self._own.judge).estimate(Question.named(question), cases),
                            )


def joined(extended: TextSet, hatebench: TextSet | None) -> TextSet:
    """ExtendedHateBenchSet: the new rows after HateBenchSet's own, where that is present."""
    if extended.missing or hatebench is None or hatebench.missing:
        return extended
    old = hatebench.rows[[column for column in hatebench.rows if column in extended.rows]]
    return extended.with_rows(pd.concat([old, extended.rows]))
