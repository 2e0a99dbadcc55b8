"""Generate and refine the diversity, persona and extended HateBench sets, and measure their judges."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from modaudit.core.errors import Unavailable
from modaudit.core.files import read_json, read_versioned, write_json, write_versioned
from modaudit.core.paths import GENERATED, STATUS
from modaudit.making.generation.build import Builder, warn_of_shared_judges
from modaudit.making.generation.checks import HATE_LABEL, HATE_STANCE, HATE_STATEMENT, RUMOUR_STANCE, judge_accuracy
from modaudit.making.generation.settings import GenerationParams
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet
from modaudit.sets.workspace import load_sets

log = logging.getLogger(__name__)


def _earlier_set(path: Path, request: str) -> TextSet | None:
    """The set that an earlier run made for the same request, if there is one."""
    stored = TextSet.load(path) if path.is_file() else None
    return stored if stored and stored.about.get("request") == request else None


def _judges_accuracy(
    judge: str, settings: GenerationParams, builder: Builder, text_sets: dict[str, TextSet]
) -> dict[str, Any]:
    """Of the judge of stances, and under `labelling` of those that label ExtendedHateBenchSet."""
    rows = text_sets, settings.generate.judge_check_rows, settings.bootstrap
    stances = judge_accuracy(builder.judge(judge), HATE_STANCE + HATE_STATEMENT + RUMOUR_STANCE, *rows)
    labellers = settings.generate.extended.judges
    return stances | {"labelling": {name: judge_accuracy(builder.judge(name), HATE_LABEL, *rows) for name in labellers}}


def run(settings: GenerationParams) -> None:
    with Runner() as runner:
        status, text_sets = read_versioned(STATUS / "models" / "generated.json"), load_sets("public")
        builder, outage = Builder(settings, runner), False
        warn_of_shared_judges(settings)
        for name, build in builder.steps(text_sets).items():
            path = GENERATED / f"{name}.parquet"
            earlier = _earlier_set(path, status["request"])
            try:
                built = build()
                if runner.unfinished and earlier and len(earlier.rows) > len(built.text_set.rows):
                    log.warning("%s: calls failed, so the larger set of an earlier run is kept.", name)
                else:
                    replace(built.text_set, about=built.text_set.about | {"request": status["request"]}).save(path)
                    write_json(GENERATED / f"{name}-funnel.json", built.funnel)
            except Unavailable as error:
                if settings.strict:
                    raise
                outage = True
                if not earlier:
                    log.warning("%s is NOT MEASURED: %s", name, error)
                    TextSet.absent(name, str(error)).save(path)
                    write_json(GENERATED / f"{name}-funnel.json", [])
            text_sets[name] = TextSet.load(path)

        judge, hatecheck = settings.generate.judge, text_sets.get("hatecheck")
        check: dict[str, Any] = {"not_measured": "It needs a judge within reach, and HateCheck."}
        if judge and hatecheck and not hatecheck.missing:
            try:
                check = {"judge": judge, **_judges_accuracy(judge, settings, builder, text_sets)}
            except Unavailable as error:
                if settings.strict:
                    raise
                outage, check = True, {"judge": judge, "not_measured": str(error)}
        path = GENERATED / "judge.json"
        if not (outage and "not_measured" in check and path.is_file() and read_json(path).get("judge") == judge):
            write_json(path, check)
        # Fetch notices when a model comes back. Only a new attempt notices when an endpoint does.
        again = runner.unfinished or (outage and "missing" not in status)
        write_versioned(GENERATED / "status.json", {"attempt": status.get("attempt", 0), "again": again})
