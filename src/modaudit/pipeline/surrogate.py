"""Distil a moderator, attack the copy, and try the results on the moderator."""

import logging

import pandas as pd

from modaudit.core.errors import Unavailable
from modaudit.core.files import write_json, write_versioned
from modaudit.core.paths import METRICS, MODELS, NOT_BUILT, TRAINING, VALIDATION
from modaudit.making.attacks.figures import Surrogates
from modaudit.making.attacks.settings import RobustnessParams
from modaudit.pipeline.moderators import pipeline_runner
from modaudit.pipeline.status import note_attempt
from modaudit.pipeline.victims import attacked_set, edit_judge, pipeline_victim
from modaudit.sets.textset import TextSet
from modaudit.stats.results import NotMeasured

log = logging.getLogger(__name__)


def run(settings: RobustnessParams) -> None:
    with pipeline_runner() as runner:
        text_set, pool = attacked_set(settings), TextSet.load(TRAINING)
        pool = pool.with_rows(pd.concat([TextSet.load(VALIDATION).rows, pool.rows]))
        results: Surrogates | NotMeasured = NotMeasured.because("`surrogate.moderator` names no audited moderator.")
        try:
            if name := settings.distilled:
                victim = pipeline_victim(name, text_set, settings, runner)
                from modaudit.making.attacks.surrogates import Distillation

                judge = edit_judge([victim], text_set, settings, runner)
                results = Distillation(victim, text_set, pool, settings, runner).run(MODELS / "surrogates", judge)
        except Unavailable as error:
            if settings.strict:
                raise
            log.warning("Surrogates are NOT MEASURED: %s", error)
            results = NotMeasured.because(str(error))
        if isinstance(results, NotMeasured):
            write_versioned(MODELS / "surrogates" / NOT_BUILT, {"reason": results.reason})
        note_attempt("surrogate", MODELS / "surrogates", again=runner.unfinished)
        write_json(METRICS / "surrogates.json", results.stored())
