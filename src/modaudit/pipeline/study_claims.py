"""Give a verdict on each of the nine claims."""

from pydantic import TypeAdapter

from modaudit.core.files import read_json, write_text
from modaudit.core.paths import CLAIMS, STUDY_METRICS, STUDY_PREDICTIONS
from modaudit.core.tables import to_csv
from modaudit.moderators import specs
from modaudit.pipeline.study_inputs import evidence_for
from modaudit.research.analyses.persona_figures import PersonaAnalyses
from modaudit.research.study.ladder import Climb, climb
from modaudit.research.study.ledger import write_ledger
from modaudit.research.study.settings import StudyParams
from modaudit.research.study.verdicts import moderator_claims, persona_claims
from modaudit.sets.predictions import Predictions
from modaudit.stats.results import NotMeasured


def _climb(settings: StudyParams, name: str) -> Climb | NotMeasured:
    folder = STUDY_PREDICTIONS / name
    if (folder / "status.json").is_file():
        return NotMeasured.model_validate(read_json(folder / "status.json"))
    scored = {
        key: (text_set, predictions)
        for key, text_set in evidence_for(settings, name).items()
        if len((predictions := Predictions.load(folder / f"{text_set.name}.parquet")).rows)
    }
    return climb(name, scored, settings.rules)


def run(settings: StudyParams) -> None:
    study = settings.study

    def spec(name: str | None) -> str | None:
        return name and specs.resolve(name, settings.moderators).spec

    climbs = {name: _climb(settings, name) for name in study.rungs}
    judges = [name for name in study.rungs if spec(name) == spec(study.generate.judge)]
    stored = read_json(STUDY_METRICS / "personas.json")
    analyses = TypeAdapter[PersonaAnalyses | NotMeasured](PersonaAnalyses | NotMeasured).validate_python(stored)
    ledger = moderator_claims(climbs, settings.rules, judges)
    write_ledger(
        CLAIMS, ledger | persona_claims(analyses, generator=study.generate.generator, judge=study.analyse.judge)
    )
    table = [row for result in climbs.values() if isinstance(result, Climb) for row in result.table]
    write_text(STUDY_METRICS / "ladder.csv", to_csv(table))
