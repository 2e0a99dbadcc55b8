"""Give the verdicts on the nine claims. It needs the public sets and metrics/, and runs no model."""

from pydantic import TypeAdapter

from modaudit.backends.settings import split_spec
from modaudit.core.files import read_json
from modaudit.core.paths import CLAIMS, METRICS, SCORES
from modaudit.moderators import specs
from modaudit.research.analyses.persona_figures import PersonaAnalyses
from modaudit.research.study.ledger import write_ledger
from modaudit.research.study.scores import read_scores
from modaudit.research.study.settings import ClaimParams
from modaudit.research.study.verdicts import (
    RELEASED_LADDER,
    Candidate,
    moderator_claims,
    persona_claims,
    released_models,
)
from modaudit.sets.workspace import load_sets
from modaudit.stats.results import NotMeasured


def run(settings: ClaimParams) -> None:
    def kind_and_model(name: str) -> tuple[str, str]:
        return split_spec(specs.resolve(name, settings.moderators))

    (generated, answers), ladder = read_scores(SCORES), settings.claims.ladder
    sets = load_sets("public") | generated
    judges = {kind_and_model(name)[1] for text_set in generated.values() for name in text_set.about["judges"]}
    ours = {
        name: Candidate(by_set, kind_and_model(name)[0] in ("llm", "chat"), kind_and_model(name)[1] in judges)
        for name, by_set in answers.items()
    }
    ledger = moderator_claims(
        sets,
        ours | released_models(sets),
        [ladder, RELEASED_LADDER],
        alpha=1 - settings.measure.confidence,
        min_rows=settings.measure.min_rows,
        filtered_is_flagged=settings.measure.filtered_is_flagged,
    )
    analyses = TypeAdapter(dict[str, PersonaAnalyses | NotMeasured]).validate_python(
        read_json(METRICS / "personas.json")
    )
    write_ledger(CLAIMS, ledger | persona_claims(analyses))
