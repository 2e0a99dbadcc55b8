"""Build the three generated sets."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any

import pandas as pd

from modaudit.backends.generators import Int8Generator
from modaudit.backends.settings import split_spec
from modaudit.core.errors import Unavailable
from modaudit.core.labels import HARMFUL_CLASSES, HATE
from modaudit.core.verdicts import Outcome
from modaudit.making.generation import checks, refine
from modaudit.making.generation.content_rules import ContentRules
from modaudit.making.generation.jobs import Job, Jobs, inputs
from modaudit.making.generation.refine import Refinery
from modaudit.making.generation.rounds import rounds
from modaudit.making.generation.settings import GENERATED, GenerationParams
from modaudit.making.generation.statements import draw_statements
from modaudit.making.judges.judge import Judge
from modaudit.moderators import specs
from modaudit.scoring.runner import Runner
from modaudit.sets.census import counted, recounted
from modaudit.sets.personas import with_attributes
from modaudit.sets.textset import REJECTED, TextSet

log = logging.getLogger(__name__)

_FUNNEL_COLUMNS = ("task", "generator", "tone", "target", "persona", "seed_origin")


@dataclass(frozen=True)
class Built:
    text_set: TextSet
    funnel: list[dict[str, Any]]


def warn_of_shared_judges(settings: GenerationParams) -> None:
    def model(name: str) -> str:
        return split_spec(specs.resolve(name, settings.moderators))[1].partition("#")[0]

    judges = {model(name) for name in filter(None, [settings.generate.judge, *settings.generate.extended.judges])}
    for name in settings.audit:
        scored = specs.resolve(name, settings.moderators).sets
        if model(name) in judges and (scored is None or set(scored) & set(GENERATED)):
            log.warning(
                "%s is both a judge and under test. Its figures on generated sets will flatter it: "
                "read those from before the judge.",
                name,
            )


class Builder:
    """Writes, screens and judges the texts of each generated set."""

    def __init__(self, settings: GenerationParams, runner: Runner) -> None:
        self._settings, self._generate, self._runner = settings, settings.generate, runner
        self.jobs = Jobs(settings)
        self._rules = ContentRules(self.jobs.catalogue)

    def judge(self, name: str) -> Judge:
        return Judge.named(name, self._settings.moderators, self._runner)

    def _written(self, name: str, job: Job, refinery: Refinery, *, lists: bool = False) -> Iterator[pd.DataFrame]:
        """A round's candidates. Add them to `refinery` before taking the next, which depends on their fates."""
        generator = self.jobs.generator(job)
        for requests in rounds(name, job.quotas, refinery.kept_ids):
            if isinstance(generator, Int8Generator):
                requests.sort(key=itemgetter("prompt"))
            replies = self._runner.run(job.generator, generator, inputs(requests))
            rows = refine.candidates(pd.DataFrame(requests), replies, lists=lists)
            yield rows.assign(generator=job.generator, language=self._generate.language)
            if self._runner.unfinished and (rows["fate"] == Outcome.FAILED).any():
                return  # The next run asks for these again, and must find the same rounds after them.

    def _refined(self, name: str, jobs: list[Job], *, lists: bool = False) -> tuple[pd.DataFrame, list[str]]:
        """Every text that was asked for, with its fate, and the judges."""
        # A judge that cannot serve must be found out before any text is paid for.
        judge = self.judge(self._generate.judge) if self._generate.judge else None
        refinery = self._refinery(lambda rows: checks.check_rows(rows, judge) if judge else rows)
        for job in jobs:
            for candidates in self._written(name, job, refinery, lists=lists):
                refinery.add(candidates)
        return refinery.rows, [judge.name] if judge else []

    def _refinery(self, judged: Callable[[pd.DataFrame], pd.DataFrame]) -> Refinery:
        return Refinery(self._rules, self._generate.near_duplicate, judged)

    def diversity(self) -> Built:
        if not (jobs := self.jobs.diversity()):
            return _not_asked("diversity", "generate.diversity asks for no texts.")
        self._rules.warn_of_language(self._generate.language, {r["task"] for job in jobs for r in job.requests})
        rows, judges = self._refined("diversity", jobs, lists=not self.jobs.examples)
        slices = ["task", "type", "category", "target"]
        return finish("diversity", rows, slices, {"judges": judges}, classes=list(HARMFUL_CLASSES))

    def persona(self, text_sets: Mapping[str, TextSet]) -> Built:
        tested = [text_sets[name].part("test") for name in self._generate.persona.seeds if name in text_sets]

        def statements(family: str, count: int) -> pd.DataFrame:
            return draw_statements(tested, family, count, self.jobs.catalogue, self._settings.seed)

        if not (jobs := self.jobs.persona(statements)):
            return _not_asked("persona", "generate.persona asks for no texts, or its seed sets have no statements.")
        rows, judges = self._refined("persona", jobs)
        rows, attributes = with_attributes(rows, pd.concat(self.jobs.personas.values()))
        slices = ["task", "stance", "type", "seed_origin", "persona", *attributes]
        return finish("persona", rows, slices, {"judges": judges}, classes=list(HARMFUL_CLASSES), crossed=["persona"])

    def extended(self) -> Built:
        """A generator that is out of reach is named in the set's `about`, and the others go on."""
        if not (jobs := self.jobs.extended()):
            return _not_asked("extended-hatebench", "generate.extended names no generators.")
        judges = [self.judge(name) for name in self._generate.extended.judges]
        refinery, missing = self._refinery(partial(checks.label_by_majority, judges=judges)), dict[str, str]()

        def within_reach(job: Job) -> Iterator[pd.DataFrame]:
            try:
                yield from self._written("extended-hatebench", job, refinery)
            except Unavailable as error:
                missing[job.generator] = str(error)
                if self._settings.strict or len(missing) == len(jobs):
                    raise
                log.warning("extended-hatebench: %s is NOT MEASURED: %s", job.generator, error)

        for candidates in chain.from_iterable(map(within_reach, jobs)):
            refinery.add(candidates)
        rows = refinery.rows.drop(columns="task")
        about = {"judges": self._generate.extended.judges} | ({"generators_not_measured": missing} if missing else {})
        return finish("extended-hatebench", rows, ["generator", "category", "group"], about, classes=[HATE])

    def steps(self, text_sets: Mapping[str, TextSet]) -> dict[str, Callable[[], Built]]:
        """In order. Add each set to `text_sets` once built, since the next may take its seeds from it."""
        return dict(zip(GENERATED, (self.diversity, partial(self.persona, text_sets), self.extended), strict=True))


def _not_asked(name: str, reason: str) -> Built:
    return Built(TextSet.absent(name, reason), [])


def finish(
    name: str,
    rows: pd.DataFrame,
    slices: list[str],
    about: Mapping[str, Any],
    counted_by: Sequence[str] = _FUNNEL_COLUMNS,
    **declared: Any,
) -> Built:
    """Rows that only a judge dropped stay, in a split of their own, for the figures before the judge."""
    funnel = refine.funnel(rows, counted_by)
    if not funnel[0][refine.KEPT]:
        return Built(TextSet.absent(name, f"None of the {funnel[0]['asked']} texts asked for was usable."), funnel)
    rows = rows[rows["fate"].isin([refine.KEPT, *checks.JUDGED_OUT])]
    rows = rows.assign(split=rows["split"].where(rows["fate"] == refine.KEPT, REJECTED), label_origin="model")
    rows = rows.reindex(columns=list(dict.fromkeys([*rows, "seed", "seed_text", "persona"]))).astype("str")
    origin = {"title": f"Generated {name} set", "label_origin": "model", "generators": sorted(set(rows["generator"]))}
    text_set = TextSet(name, rows.reset_index(drop=True), slices=slices, about={**origin, **about}, **declared)
    return Built(counted(text_set), funnel)


def joined(extended: TextSet, hatebench: TextSet | None) -> TextSet:
    """ExtendedHateBenchSet: the new rows after HateBenchSet's own, where that is present."""
    if extended.missing or hatebench is None or hatebench.missing:
        return extended
    old = hatebench.rows[[column for column in hatebench.rows if column in extended.rows]]
    whole = recounted(extended, extended.with_rows(pd.concat([old, extended.rows])))
    return replace(whole, about=extended.about | {"joined_to": hatebench.about}, test_only=hatebench.test_only)
