"""What a lower precision costs: the labels that it changes on a sample."""

from dataclasses import replace

import numpy as np

from modaudit.audit.predict import predict
from modaudit.audit.results import PrecisionCheck
from modaudit.backends.settings import split_spec
from modaudit.core.errors import OutOfMemory
from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner
from modaudit.sets.predictions import Predictions
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet
from modaudit.stats.judged import judge, judgeable
from modaudit.stats.results import NotMeasured


def with_precision_check(
    runner: Runner,
    name: str,
    entry: ModeratorSettings,
    text_set: TextSet,
    predictions: Predictions,
    threshold: float | None = None,
) -> Predictions:
    """Unless they were made in float32, the predictions with a comparison under `about["precision"]`."""
    if entry.precision == "float32" or split_spec(entry)[0] not in specs.LOCAL or predictions.rows.empty:
        return predictions
    check: PrecisionCheck | NotMeasured = NotMeasured.because("`precision_sample` is 0.", name=entry.precision)
    if entry.precision_sample:
        sample = sample_set(judgeable(text_set, predictions.classes), entry.precision_sample, 0)
        try:
            exact = predict(runner, name, specs.build(entry.model_copy(update={"precision": "float32"})), sample)
        except OutOfMemory:
            check = NotMeasured.because("The model does not fit in memory in float32.", name=entry.precision)
        else:
            lower, full = (judge(sample, answers, threshold=threshold) for answers in (predictions, exact))
            check = PrecisionCheck(
                name=entry.precision,
                rows=len(full),
                labels_changed=int((lower.predicted != full.predicted).sum()),
                largest_score_change=np.nan_to_num(np.abs(lower.score - full.score)).max(),
            )
    return replace(predictions, about=predictions.about | {"precision": check.stored()})
