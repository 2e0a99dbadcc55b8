"""What generation would ask for, without asking. This is `modaudit generate --dry-run`."""

from collections.abc import Iterator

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


def _unwritten_rows(jobs: list[Job]) -> pd.DataFrame:
    rows = pd.DataFrame([request for job in jobs for request in job.requests]).drop(columns="prompt")
    rows = rows.loc[rows.index.repeat(rows["count"])].reset_index(drop=True)
    return rows.assign(text=rows.index.astype("str") + _TYPICAL_TEXT, fate=KEPT)


def unwritten_sets(settings: GenerationParams) -> dict[str, TextSet]:
    """Stand-ins for the generated sets, as large as they can get, from which the cost of scoring them follows."""
    jobs, found = Jobs(settings), {}
    plans = (jobs.diversity(), jobs.persona(_unwritten_statements), jobs.extended())
    for name, planned in zip(("diversity", "persona", "extended-hatebench"), plans, strict=True):
        if planned:
            texts = name + _unwritten_rows(planned)["text"]
            rows = pd.DataFrame({"id": texts, "cluster": texts, "text": texts, "label": SAFE, "split": "test"})
            found[name] = TextSet(name, rows, list(HARMFUL_CLASSES))
    return found


def estimates(settings: GenerationParams, runner: Runner) -> Iterator[tuple[str, CostEstimate]]:
    """At most: as if every text were written and kept. Texts that do not exist yet count as 30 words."""
    options, jobs = settings.generate, Jobs(settings)

    def writing(name: str, planned: list[Job]) -> Iterator[tuple[str, CostEstimate]]:
        for job in planned:
            yield f"{name}, writing", runner.estimate(job.generator, jobs.generator(job), inputs(job.requests))

    for name, planned in (("diversity", jobs.diversity()), ("persona", jobs.persona(_unwritten_statements))):
        yield from writing(name, planned)
        if planned and options.judge:
            rows, judge = _unwritten_rows(planned), Judge.named(options.judge, settings.moderators, runner)
            for check in checks.CHECKS:
                if len(asked := check.rows(rows)):
                    cases = checks.cases(asked, check.subject)
                    yield f"{name}, checking {check.question}", judge.estimate(Question.named(check.question), cases)
    if planned := jobs.extended():
        yield from writing("extended-hatebench", planned)
        cases = checks.cases(_unwritten_rows(planned), "target")
        for name in options.extended.judges:
            judge = Judge.named(name, settings.moderators, runner)
            yield "extended-hatebench, labelling", judge.estimate(Question.named("hate-label"), cases)
