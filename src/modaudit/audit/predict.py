"""A moderator's predictions on a set."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from modaudit.audit.fingerprints import table_fingerprint
from modaudit.core.errors import InputError
from modaudit.core.files import digest
from modaudit.metrics.decisions import judgeable
from modaudit.moderators.base import Moderator
from modaudit.moderators.column import ColumnModerator
from modaudit.scoring.runner import Estimate, Runner
from modaudit.sets.predictions import Predictions, verdict_table
from modaudit.sets.scales import stored_scales
from modaudit.sets.textset import TextSet


def _inputs(moderator: Moderator, text_set: TextSet) -> pd.Series:
    try:
        return moderator.inputs(text_set.rows)
    except InputError as error:
        raise InputError(f"{text_set.name}, {error}") from error


def predict(runner: Runner, name: str, moderator: Moderator, text_set: TextSet) -> Predictions:
    """Rows of classes that the moderator cannot see are not scored."""
    text_set = judgeable(text_set, moderator.classes)
    places, texts = pd.factorize(_inputs(moderator, text_set).array)
    chunks = runner.stream(name, moderator.narrowed(text_set.classes), texts, np.bincount(places).tolist())
    verdicts = verdict_table(chunks).take(places)
    # A column of a file has no settings that tell it from another, so its answers do.
    answers = verdicts.drop(columns="other_labels") if isinstance(moderator, ColumnModerator) else None
    about = {"fingerprint": digest(moderator.identity())[:16] if answers is None else table_fingerprint(answers)}
    if isinstance(moderator, ColumnModerator) and (scale := stored_scales(text_set).get(moderator.name)):
        about["score_scale"] = str(scale)
    return Predictions.of(text_set.rows["id"], verdicts, moderator.classes, about)


def estimate(runner: Runner, name: str, moderator: Moderator, text_sets: Sequence[TextSet]) -> Estimate:
    texts = [text for s in text_sets for text in _inputs(moderator, judgeable(s, moderator.classes))]
    return runner.estimate(name, moderator.narrowed([c for s in text_sets for c in s.classes]), texts)
