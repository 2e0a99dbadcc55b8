"""The persona analyses: attribute inference, word clouds, vocabulary overlap and intensity."""

from modaudit.core.files import read_versioned, write_json, write_versioned
from modaudit.core.paths import METRICS, REPORTS, STATUS
from modaudit.core.tables import rounded
from modaudit.research.analyses.run import analyse_personas
from modaudit.research.analyses.settings import AnalysisParams
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet
from modaudit.sets.workspace import load_sets


def run(settings: AnalysisParams) -> None:
    with Runner() as runner:
        text_sets, folder = load_sets(), REPORTS / "personas"
        folder.mkdir(parents=True, exist_ok=True)
        results = {
            name: analyse_personas(
                text_sets.get(name, TextSet.absent(name, "It is not enabled.")), settings, runner, folder / name
            )
            for name in settings.analyse.sets
        }
        write_json(METRICS / "personas.json", rounded({name: result.stored() for name, result in results.items()}))
        # Fetch reads this, and has the stage run again if an endpoint left it unfinished.
        attempt = read_versioned(STATUS / "models" / "analyse.json").get("attempt", 0)
        write_versioned(STATUS.parent / "analyse" / "status.json", {"attempt": attempt, "again": runner.unfinished})
