"""A moderator's predictions on a set."""

import logging
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import add
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from modaudit.audit.fingerprints import table_fingerprint
from modaudit.audit.results import ContextUse, WindowUse
from modaudit.core.errors import InputError
from modaudit.core.files import digest
from modaudit.core.verdicts import Verdict
from modaudit.moderators.base import Moderator
from modaudit.moderators.column import CategoryColumns, ColumnModerator
from modaudit.moderators.function import PlainFunction
from modaudit.moderators.inputs import Part, parts
from modaudit.moderators.windows import joined
from modaudit.scoring.calls import Call, CostEstimate
from modaudit.scoring.runner import Runner
from modaudit.sets.predictions import Predictions, verdict_table
from modaudit.sets.scales import stored_scales
from modaudit.sets.textset import CONTEXT, TextSet
from modaudit.stats.judged import judgeable
from modaudit.stats.results import NotMeasured

log = logging.getLogger(__name__)


class Reading(NamedTuple):
    part: Part
    calls: list[Call]
    """Those that this run made for it."""


Meter = list[Reading]


def _inputs(moderator: Moderator, text_set: TextSet) -> pd.Series:
    try:
        return moderator.inputs(text_set.rows)
    except InputError as error:
        raise InputError(f"{text_set.name}, {error}") from error


def predict(
    runner: Runner, name: str, moderator: Moderator, text_set: TextSet, meter: Meter | None = None
) -> Predictions:
    """Rows of classes that the moderator cannot see are not scored. The calls that it makes are added to `meter`."""
    text_set = judgeable(text_set, moderator.classes)
    if isinstance(moderator, CategoryColumns):
        if meter is not None:
            meter += [Reading(Part(moderator, np.arange(0), np.arange(0), []), [])]
        return _from_columns(name, moderator, text_set)
    texts, contexts = _inputs(moderator, text_set), text_set.rows.get(CONTEXT)
    asked = parts(name, moderator.narrowed(text_set.classes), texts, contexts)
    given = _how_given(name, moderator, contexts, asked)
    readings = [Reading(part, []) for part in asked]
    places, start = np.zeros(len(texts), dtype=int), 0
    for part in asked:
        places[part.rows], start = start + part.places, start + len(part.texts)
    verdicts = verdict_table(chain.from_iterable(_verdicts(runner, name, *reading) for reading in readings)).take(
        places
    )
    if meter is not None:
        meter += readings
    # A column of a file or a function in memory has no settings that tell it from another, so its answers do.
    is_nameless = isinstance(moderator, ColumnModerator) or type(moderator) is PlainFunction
    answers = verdicts.drop(columns="other_labels") if is_nameless else None
    about = {"fingerprint": digest(moderator.identity())[:16] if answers is None else table_fingerprint(answers)}
    if isinstance(moderator, ColumnModerator) and (scale := stored_scales(text_set).get(moderator.name)):
        about["score_scale"] = str(scale)
    return Predictions.of(text_set.rows["id"], verdicts, moderator.classes, about | given)


def _from_columns(name: str, moderator: CategoryColumns, text_set: TextSet) -> Predictions:
    verdicts, stored = moderator.verdicts(text_set), stored_scales(text_set)
    about = _how_given(name, moderator, text_set.rows.get(CONTEXT), [])
    about["fingerprint"] = table_fingerprint(verdicts.drop(columns="other_labels"))
    if scales := {category: str(stored[column]) for category, column in moderator.columns.items() if column in stored}:
        about["score_scales"] = scales
    return Predictions.of(text_set.rows["id"], verdicts, moderator.classes, about)


def _verdicts(runner: Runner, name: str, part: Part, calls: list[Call]) -> Iterator[list[Verdict]]:
    """On the part's distinct texts, a chunk at a time."""
    if part.windows is None:
        yield from runner.stream(name, part.moderator, part.texts, np.bincount(part.places).tolist(), calls)
    elif pieces := part.asked:
        answers = dict(zip(pieces, runner.run(name, part.moderator, pieces, calls), strict=True))
        yield [joined([answers[piece] for piece in windows]) for windows in part.windows]


def _how_given(name: str, moderator: Moderator, contexts: pd.Series | None, asked: Sequence[Part]) -> dict[str, Any]:
    about = {}
    if contexts is not None:
        use = ContextUse(rows=(contexts != "").sum(), given_as=moderator.context_format)
        if moderator.context_is_withheld:
            use = ContextUse(rows=use.rows, not_given="Its entry has `context: false`.")
        elif isinstance(moderator, ColumnModerator | CategoryColumns):
            use = ContextUse(rows=use.rows, not_given="Its verdicts were made before this run.")
        elif not moderator.context_format:
            use = ContextUse(rows=use.rows, not_given=moderator.no_context_reason)
            log.warning("%s cannot use a context, and judges each text alone. %s", name, use.not_given)
        about["context"] = use.stored()
    if moderator.uses_windows and not isinstance(moderator, ColumnModerator | CategoryColumns):
        counts = [len(part.windows[at]) for part in asked if part.windows for at in part.places]
        about["windows"] = WindowUse(rows=len(counts), windows=sum(counts)).stored()
        if all(part.windows is None for part in asked):
            about["windows"] = NotMeasured.because("Its length is not known, so it got each text whole.").stored()
    return about


def estimate(runner: Runner, name: str, moderator: Moderator, text_sets: Sequence[TextSet]) -> CostEstimate:
    seen = [judgeable(text_set, moderator.classes) for text_set in text_sets]
    texts = pd.concat([_inputs(moderator, text_set) for text_set in seen], ignore_index=True)
    contexts = pd.Series([c for s in seen for c in s.rows.get(CONTEXT, [""] * len(s.rows))], dtype="str")
    asked = parts(name, moderator.narrowed([c for s in text_sets for c in s.classes]), texts, contexts)
    return reduce(add, (runner.estimate(name, part.moderator, list(part.asked)) for part in asked))
