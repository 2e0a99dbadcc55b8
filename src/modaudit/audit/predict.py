"""A moderator's predictions on a set, with their provenance, precision check, latency and cost."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from modaudit.audit import usage
from modaudit.audit.fingerprints import table_fingerprint
from modaudit.audit.results import ContextUse, Cost, Latency, PrecisionCheck, WindowUse
from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError, OutOfMemory
from modaudit.core.files import digest
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.moderators import specs
from modaudit.moderators.base import NO_ANSWER, Moderator
from modaudit.moderators.column import ColumnModerator, StoredVerdicts, stored_names
from modaudit.moderators.following import PolicyFollower
from modaudit.moderators.function import PlainFunction
from modaudit.moderators.inputs import InputGroup, input_groups
from modaudit.moderators.settings import ModeratorSettings
from modaudit.moderators.windows import joined
from modaudit.scoring.calls import CostEstimate
from modaudit.scoring.runner import Losses, Runner
from modaudit.sets.predictions import POLICY, Predictions, verdict_table
from modaudit.sets.scales import stored_scales
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import CONTEXT, TextSet
from modaudit.stats.judged import judge, judgeable
from modaudit.stats.results import NotMeasured

log = logging.getLogger(__name__)

_VERSION_FACTS = ("model", "revision", "version", "source")
"""The parts of an identity that hold no address, header or prompt."""


@dataclass(frozen=True, kw_only=True)
class MeteredPredictions(Predictions):
    """With the latency and cost of the calls just made. Those vary between runs, so `save` leaves them out."""

    latency: Latency | NotMeasured = usage.FROM_A_FILE
    cost: Cost | NotMeasured = usage.FROM_A_FILE


def predict(
    runner: Runner,
    name: str,
    moderator: Moderator,
    text_set: TextSet,
    *,
    entry: ModeratorSettings | None = None,
    threshold: float | None = None,
) -> MeteredPredictions:
    """A verdict for each row, but for rows of classes that the moderator cannot see.

    With the `entry` that it was built from, `about` names its SPEC, and says how many labels a lower precision
    changes at `threshold`.
    """
    text_set = judgeable(text_set, moderator.classes_on(text_set.classes))
    if isinstance(moderator, StoredVerdicts):
        predictions = _read(name, moderator, text_set)
    else:
        predictions = _ask(runner, name, moderator, text_set)
    about = predictions.about | _provenance(moderator, entry)
    if entry and (check := _precision_check(runner, name, entry, text_set, predictions, threshold)):
        about["precision"] = check.stored()
    return replace(predictions, about=about)


def stored_predictions(text_set: TextSet) -> dict[str, Predictions]:
    """The predictions of every system whose answers the set holds, without the rows that it was never given."""
    return {
        name: _read(name, ColumnModerator(name, ModeratorSettings()), text_set) for name in stored_names(text_set.rows)
    }


def estimate(runner: Runner, name: str, moderator: Moderator, text_sets: Sequence[TextSet]) -> CostEstimate:
    """What `predict` would ask for on all these sets, and its price."""
    seen = [judgeable(text_set, moderator.classes_on(text_set.classes)) for text_set in text_sets]
    texts = pd.concat([_inputs(moderator, text_set) for text_set in seen], ignore_index=True)
    contexts = pd.Series([c for s in seen for c in s.rows.get(CONTEXT, [""] * len(s.rows))], dtype="str")
    groups = input_groups(name, moderator.narrowed([c for s in text_sets for c in s.classes]), texts, contexts)
    return reduce(add, (runner.estimate(name, group.moderator, list(group.asked)) for group in groups))


@contextmanager
def _naming(text_set: TextSet) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{text_set.name}, {error}") from error


def _inputs(moderator: Moderator, text_set: TextSet) -> pd.Series:
    with _naming(text_set):
        return moderator.inputs(text_set.rows)


def _read(name: str, moderator: StoredVerdicts, text_set: TextSet) -> MeteredPredictions:
    text_set = text_set.where(moderator.was_given(text_set.rows))
    with _naming(text_set):
        verdicts = moderator.verdicts(text_set.rows)
    empty = int((verdicts["outcome"] == Outcome.FAILED).sum())
    Losses(failed=Counter({str(NO_ANSWER.raw): empty})).warn(name, moderator)
    about = _fingerprint(moderator, verdicts) | moderator.about_scales(stored_scales(text_set))
    about |= _context_use(name, moderator, text_set)
    return MeteredPredictions.of(text_set.rows["id"], verdicts, moderator.classes, about)


def _ask(runner: Runner, name: str, moderator: Moderator, text_set: TextSet) -> MeteredPredictions:
    texts, contexts = _inputs(moderator, text_set), text_set.rows.get(CONTEXT)
    groups = input_groups(name, moderator.narrowed(text_set.classes), texts, contexts)
    given = _context_use(name, moderator, text_set) | _window_use(moderator, groups)
    places, start = np.zeros(len(texts), dtype=int), 0
    for group in groups:
        places[group.rows], start = start + group.places, start + len(group.texts)
    verdicts = verdict_table(chain.from_iterable(_verdicts(runner, name, group) for group in groups)).take(places)
    about = _fingerprint(moderator, verdicts) | given
    predictions = MeteredPredictions.of(text_set.rows["id"], verdicts, moderator.classes_on(text_set.classes), about)
    return replace(predictions, latency=usage.latency(groups), cost=usage.cost(groups))


def _verdicts(runner: Runner, name: str, group: InputGroup) -> Iterator[list[Verdict]]:
    """On the group's distinct texts, a chunk at a time."""
    if group.windows is None:
        yield from runner.stream(name, group.moderator, group.texts, np.bincount(group.places).tolist(), group.calls)
    elif pieces := group.asked:
        answers = dict(zip(pieces, runner.run(name, group.moderator, pieces, group.calls), strict=True))
        yield [joined([answers[piece] for piece in windows]) for windows in group.windows]


def _fingerprint(moderator: Moderator, verdicts: pd.DataFrame) -> dict[str, Any]:
    """A column of a file or a function in memory has no settings that tell it from another, so its answers do."""
    if isinstance(moderator, StoredVerdicts) or type(moderator) is PlainFunction:
        return {"fingerprint": table_fingerprint(verdicts.drop(columns="other_labels"))}
    return {"fingerprint": digest(moderator.identity())[:16]}


def _provenance(moderator: Moderator, entry: ModeratorSettings | None) -> dict[str, Any]:
    """Which version of which model it is. An address may hold a secret, and is left out."""
    identity = moderator.identity()
    spec = {"spec": entry.spec} if entry and entry.spec and not entry.spec.startswith(("http:", "https:")) else {}
    policy = {POLICY: moderator.policy.title} if isinstance(moderator, PolicyFollower) else {}
    return spec | policy | {name: identity[name] for name in _VERSION_FACTS if isinstance(identity.get(name), str)}


def _context_use(name: str, moderator: Moderator, text_set: TextSet) -> dict[str, Any]:
    if CONTEXT not in text_set.rows:
        return {}
    rows = (text_set.rows[CONTEXT] != "").sum()
    if moderator.context_is_withheld:
        use = ContextUse(rows=rows, not_given="Its entry has `context: false`.")
    elif isinstance(moderator, StoredVerdicts):
        use = ContextUse(rows=rows, not_given="Its verdicts were made before this run.")
    elif moderator.context_format:
        use = ContextUse(rows=rows, given_as=moderator.context_format)
    else:
        use = ContextUse(rows=rows, not_given=moderator.no_context_reason)
        log.warning("%s cannot use a context, and judges each text alone. %s", name, use.not_given)
    return {"context": use.stored()}


def _window_use(moderator: Moderator, groups: Sequence[InputGroup]) -> dict[str, Any]:
    if not moderator.uses_windows:
        return {}
    if all(group.windows is None for group in groups):
        return {"windows": NotMeasured.because("Its length is not known, so it got each text whole.").stored()}
    counts = [len(group.windows[at]) for group in groups if group.windows for at in group.places]
    return {"windows": WindowUse(rows=len(counts), windows=sum(counts)).stored()}


def _precision_check(
    runner: Runner,
    name: str,
    entry: ModeratorSettings,
    text_set: TextSet,
    predictions: Predictions,
    threshold: float | None,
) -> PrecisionCheck | NotMeasured | None:
    """How a sample of the predictions differs from those in float32. None if they were made in float32."""
    if entry.precision == "float32" or split_spec(entry)[0] not in specs.LOCAL or predictions.rows.empty:
        return None
    if not entry.precision_sample:
        return NotMeasured.because("`precision_sample` is 0.", name=entry.precision)
    sample = sample_set(judgeable(text_set, predictions.classes), entry.precision_sample, 0)
    try:
        reference = specs.build(entry.model_copy(update={"precision": "float32"}))
        reference.run_as_for(entry.precision)
        exact = predict(runner, name, reference, sample)
    except OutOfMemory:
        return NotMeasured.because("The model does not fit in memory in float32.", name=entry.precision)
    lower, full = (judge(sample, answers, threshold=threshold) for answers in (predictions, exact))
    return PrecisionCheck(
        name=entry.precision,
        rows=len(full),
        labels_changed=int((lower.predicted != full.predicted).sum()),
        largest_score_change=np.nan_to_num(np.abs(lower.score - full.score)).max(),
    )
