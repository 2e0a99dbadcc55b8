"""Score one moderator of the study's ladder. Its answers are cached, so a run that was killed goes on."""

import logging

from modaudit.audit.predict import estimate, predict
from modaudit.core.errors import Unavailable
from modaudit.core.files import write_json
from modaudit.core.paths import STUDY_PREDICTIONS
from modaudit.moderators import specs
from modaudit.pipeline.moderators import build_moderator
from modaudit.pipeline.study_inputs import evidence_for
from modaudit.research.study.settings import StudyParams
from modaudit.scoring.runner import Runner

log = logging.getLogger(__name__)


def run(settings: StudyParams, name: str) -> None:
    text_sets, folder = list(evidence_for(settings, name).values()), STUDY_PREDICTIONS / name
    try:
        moderator = build_moderator(specs.resolve(name, settings.moderators))
        with Runner() as runner:
            log.info("%s", estimate(runner, name, moderator, text_sets))
            for text_set in text_sets:
                predictions = predict(runner, f"{name} on {text_set.name}", moderator, text_set)
                predictions.save(folder / f"{text_set.name}.parquet")
    except Unavailable as error:
        if settings.strict:
            raise
        log.warning("%s is NOT MEASURED: %s", name, error)
        write_json(folder / "status.json", {"not_measured": str(error)})
