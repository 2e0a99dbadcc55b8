"""Generate the study's sets, and measure their judges on people's labels."""

from typing import Any

from modaudit.core.errors import Unavailable
from modaudit.core.files import write_text, write_versioned
from modaudit.core.paths import STUDY_GENERATED, STUDY_METRICS
from modaudit.core.tables import rounded, to_csv
from modaudit.making.generation.build import Builder
from modaudit.making.generation.checks import (
    HATE_LABEL,
    HATE_STANCE,
    HATE_STATEMENT,
    RUMOUR_STANCE,
    JudgeTrial,
    judge_accuracy,
)
from modaudit.making.generation.refine import one_funnel
from modaudit.making.generation.settings import GenerationParams
from modaudit.research.study.settings import StudyParams
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet
from modaudit.sets.workspace import load_sets


def run(settings: StudyParams) -> None:
    """Every answer is cached as it comes, so a run that is killed starts again where it was."""
    shared = {key: getattr(settings, key) for key in GenerationParams.model_fields if key != "generate"}
    generation = GenerationParams.model_validate(shared | {"strict": True, "generate": settings.study.generate})
    text_sets, funnels = load_sets("public"), {}
    with Runner() as runner:
        builder = Builder(generation, runner)
        for name, build in builder.steps(text_sets).items():
            built = build()
            if runner.unfinished:
                raise Unavailable(f"Some calls for {name} failed or were not made. Run again to resume.")
            built.text_set.save(STUDY_GENERATED / f"{name}.parquet")
            text_sets[name], funnels[name] = built.text_set, built.funnel
        write_text(STUDY_METRICS / "funnel.csv", to_csv(one_funnel(funnels)))
        write_versioned(STUDY_METRICS / "judge.json", rounded(_judges(generation, builder, text_sets)))


def _judges(settings: GenerationParams, builder: Builder, text_sets: dict[str, TextSet]) -> dict[str, Any]:
    generate = settings.generate
    count, bootstrap = builder.jobs.sized(generate.judge_check_rows), settings.rules.bootstrap
    roles: dict[str, tuple[list[str], tuple[JudgeTrial, ...]]] = {
        "stance": ([generate.judge] if generate.judge else [], HATE_STANCE + HATE_STATEMENT + RUMOUR_STANCE),
        "label": (generate.extended.judges, HATE_LABEL),
    }
    return {
        role: {name: judge_accuracy(builder.judge(name), trials, text_sets, count, bootstrap) for name in judges}
        for role, (judges, trials) in roles.items()
    }
