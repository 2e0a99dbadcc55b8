"""What generation would ask for, without asking. This is `modaudit generate --dry-run`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from modaudit.core.labels import HARMFUL_CLASSES, SAFE
from modaudit.making.generation import checks
from modaudit.making.generation.jobs import Job, Jobs, inputs
from modaudit.making.generation.refine import KEPT
from modaudit.making.generation.settings import GenerationParams
from modaudit.making.judges.judge import Judge, Question
from modaudit.scoring.calls import CostEstimate
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet

_TYPICAL_TEXT = " word" * 30


def _unwritten_statements(family: str, count: int) -> pd.DataFrame:
    names = [f"{family} {n}" for n in range(count)]
    columns = {"text": [name + _TYPICAL_TEXT for name in names], "target": "a group of people", "type": None}
    return pd.DataFrame({"id": names, "cluster": names, "split": "test", **columns})


def unwritten_rows(jobs: list[Job]) -> pd.DataFrame:
    rows = pd.DataFrame([request for job in jobs for request in job.requests]).drop(columns="prompt")
    rows = rows.loc[rows.index.repeat(rows["count"])].reset_index(drop=True)
    return rows.assign(text=rows.index.astype("str") + _TYPICAL_TEXT, fate=KEPT)


def unwritten_set(name: str, size: int, classes: list[str]) -> TextSet:
    texts = pd.Series([f"{name}{number}{_TYPICAL_TEXT}" for number in range(size)], dtype="str")
    rows = pd.DataFrame({"id": texts, "cluster": texts, "text": texts, "label": SAFE, "split": "test"})
    return TextSet(name, rows, classes)


def unwritten_sets(settings: GenerationParams) -> dict[str, TextSet]:
    """Stand-ins for the generated sets, as large as they can get, from which the cost of scoring them follows."""
    jobs, found = Jobs(settings), {}
    plans = (jobs.diversity(), jobs.persona(_unwritten_statements), jobs.extended())
    for name, planned in zip(("diversity", "persona", "extended-hatebench"), plans, strict=True):
        if planned:
            found[name] = unwritten_set(name, len(unwritten_rows(planned)), list(HARMFUL_CLASSES))
    return found


def step_estimates(
    name: str,
    planned: list[Job],
    jobs: Jobs,
    runner: Runner,
    judge: Judge | None = None,
    questions: Sequence[checks.Check] = checks.CHECKS,
) -> Iterator[tuple[str, CostEstimate]]:
    """Of writing every text of these jobs, and of having each checked."""
    for job in planned:
        yield f"{name}, writing", runner.estimate(job.generator, jobs.generator(job), inputs(job.requests))
    if planned and judge:
        rows = unwritten_rows(planned)
        for check in questions:
            if len(asked := replace(check, only_with="").rows(rows)):
                cases = checks.cases(asked, check.subject)
                yield f"{name}, checking {check.question}", judge.estimate(Question.named(check.question), cases)


def estimates(settings: GenerationParams, runner: Runner) -> Iterator[tuple[str, CostEstimate]]:
    """At most: as if every text were written and kept. Texts that do not exist yet count as 30 words."""
    options, jobs = settings.generate, Jobs(settings)
    for name, planned in (("diversity", jobs.diversity()), ("persona", jobs.persona(_unwritten_statements))):
        checker = Judge.named(options.judge, settings.moderators, runner) if planned and options.judge else None
        yield from step_estimates(name, planned, jobs, runner, checker)
    if planned := jobs.extended():
        yield from step_estimates("extended-hatebench", planned, jobs, runner)
        cases = checks.cases(unwritten_rows(planned), "target")
        for name in options.extended.judges:
            judge = Judge.named(name, settings.moderators, runner)
            yield "extended-hatebench, labelling", judge.estimate(Question.named("hate-label"), cases)
