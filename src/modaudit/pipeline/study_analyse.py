"""The persona analyses, on the study's generated replies."""

from modaudit.core.files import write_json
from modaudit.core.paths import STUDY, STUDY_GENERATED, STUDY_METRICS
from modaudit.core.tables import rounded
from modaudit.research.analyses.run import analyse_personas
from modaudit.research.analyses.settings import AnalysisParams
from modaudit.research.study.settings import StudyParams
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet


def run(settings: StudyParams) -> None:
    shared = {name: value for name, value in settings if name != "study"}
    analysis, folder = AnalysisParams(**shared, analyse=settings.study.analyse), STUDY / "pictures"
    folder.mkdir(parents=True, exist_ok=True)
    with Runner() as runner:
        result = analyse_personas(TextSet.load(STUDY_GENERATED / "persona.parquet"), analysis, runner, folder)
    write_json(STUDY_METRICS / "personas.json", rounded(result.stored()))
