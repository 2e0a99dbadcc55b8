"""Decide which cached answers may be reused, and check that a run's answers all come from one model.

An answer is *pinned* if the worker's identity fixes it, as a model's weights or a dated name do. It serves any later
run. Any other answer serves only to resume an unfinished run, after spot checks, and is dropped when that run ends.
"""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, Generic

from modaudit.core.errors import Unavailable
from modaudit.core.labels import SAFE
from modaudit.core.verdicts import Outcome, Reply, Verdict
from modaudit.scoring.cache import AnswerCache, ResumableJob
from modaudit.scoring.worker import Answer, Worker

log = logging.getLogger(__name__)

_ENOUGH_UNPARSED = 25
_ONE_CHECK_IN = 20
_MOST_PAID_CHECKS, _MOST_FREE_CHECKS = 8, 200
_SCORE_NOISE = 0.05
_ENDPOINT_NOISE = 0.25
"""The share of its answers that an unchanged endpoint may give differently when it is asked again."""


@dataclass
class Watch:
    """What one run has seen of one worker."""

    name: str
    is_trusted: bool
    """Whether the answers that the cache holds for it are known to be those of today's model."""
    has_resumed: bool = False
    model: str | None = None
    replies: int = 0
    unparsed: int = 0

    def check_model(self, answers: Iterable[Reply]) -> None:
        for model in {answer.model for answer in answers if answer.model}:
            self.model = self.model or model
            if model != self.model:
                raise Unavailable(
                    f"The answers of {self.name} came from two models, {self.model!r} and {model!r}. Run again to "
                    "audit the one that answers now. If it is a router among models, give its entry a `version`."
                )

    def check_readable(self, worker: Worker[Any], answers: Sequence[Reply]) -> None:
        self.replies += sum(answer.outcome != Outcome.FAILED for answer in answers)
        self.unparsed += sum(answer.outcome == Outcome.UNPARSED for answer in answers)
        if self.unparsed >= _ENOUGH_UNPARSED and 2 * self.unparsed > self.replies:
            look = " With --max-calls 10, the replies are written to the column `raw`." if worker.host else ""
            raise Unavailable(
                f"{self.unparsed} of the first {self.replies} replies cannot be read, so no more "
                f"texts were sent. {worker.readable_form}{look}"
            )


class CachedAnswers(Generic[Answer]):
    """The cache's answers from one worker to some distinct texts, and the place to store further ones."""

    def __init__(self, cache: AnswerCache, key: str, name: str, worker: Worker[Answer], texts: list[str]) -> None:
        self._cache, self._worker = cache, worker
        self.owner = cache.owner(key, name, stable=worker.stable)
        self.job = None if worker.stable and not worker.expected_model else ResumableJob.of(self.owner, texts)
        """None where every answer is pinned."""
        self.answers = cache.read(self.owner, texts, worker, self.job)

    def needs_checks(self) -> bool:
        """Whether an earlier run may have left answers that today's model would not give."""
        return self.job is not None and not self._cache.is_empty(self.owner)

    def spot_checks(self) -> list[str]:
        """The texts to ask about again before the unpinned answers are trusted."""
        return _spot_checks(self._worker, self._unpinned(self.answers))

    def store(self, answers: Mapping[str, Answer]) -> None:
        """Write all but the failed ones, which the next run asks for again."""
        worker = self._worker
        answered = _without_failures(answers)
        own = (pair for pair in answered.items() if not worker.stable or _is_pinned(worker, pair[1]))
        self._cache.write(self.owner, own, reading=worker.reading)
        self._hold(answered)

    def resume(self, watch: Watch, ask: Callable[[list[str]], Mapping[str, Answer]]) -> None:
        """Take out of `answers` those that an unfinished run got from another model than today's."""
        stored, fresh = self._unpinned(self.answers), dict[str, Answer]()
        if stored and not watch.is_trusted:
            if not watch.has_resumed:
                log.info("%s: resuming an unfinished run, with %d answers from it.", watch.name, len(stored))
            watch.has_resumed = True
            fresh = _without_failures(ask(self.spot_checks()))
            watch.is_trusted = bool(fresh)
            watch.check_model(fresh.values())
        stale = {text for text, old in self.answers.items() if watch.model and old.model not in (None, watch.model)}
        if _has_changed(self._worker, stored, fresh):
            self._cache.drop_unpinned(self.owner)
            stale.update(stored)
        if stale:
            log.info("%s has changed since then, so %d texts are asked about afresh.", watch.name, len(stale))
        for text in stale:
            del self.answers[text]
        self.store(fresh)
        self.answers.update(fresh)
        self._hold(self.answers)
        watch.check_model(self.answers.values())

    def _unpinned(self, answers: Mapping[str, Answer]) -> dict[str, Answer]:
        return {text: answer for text, answer in answers.items() if not _is_pinned(self._worker, answer)}

    def _hold(self, answers: Mapping[str, Answer]) -> None:
        """Copy an endpoint's unpinned answers under this job, so that another run's end cannot drop them."""
        if self.job and self._worker.host and (unpinned := self._unpinned(answers)):
            self._cache.hold(self.job, unpinned.items(), reading=self._worker.reading)


def _without_failures(answers: Mapping[str, Answer]) -> dict[str, Answer]:
    return {text: answer for text, answer in answers.items() if answer.outcome != Outcome.FAILED}


def answering_model(worker: Worker[Any], reported: str | None) -> str | None:
    """What a server says has answered. Gateways respell a dated name, as with a prefix for its provider."""
    if not (worker.expected_model and reported):
        return None
    asked, got = (re.sub(r"[\W_]", "", name).casefold() for name in (worker.expected_model.split("/")[-1], reported))
    return worker.expected_model if worker.stable and asked in got else reported


def _is_pinned(worker: Worker[Any], answer: Reply) -> bool:
    """Whether it may serve any later run. A dated name pins nothing if another model answered for it."""
    return worker.stable and answer.model in (None, worker.expected_model)


def _spot_checks(worker: Worker[Any], stored: Mapping[str, Reply]) -> list[str]:
    """A few of the stored texts, flagged and other ones in turn."""
    count = min(len(stored) // _ONE_CHECK_IN, _MOST_PAID_CHECKS if worker.host else _MOST_FREE_CHECKS)
    count = max(count, any(answer.model for answer in stored.values()))
    if worker.limits.max_calls is not None:
        count = min(count, worker.limits.max_calls // worker.requests_per_call // 2)
    kinds: tuple[list[str], list[str]] = ([], [])
    for text, answer in stored.items():
        kinds[isinstance(answer, Verdict) and answer.label == SAFE].append(text)
    spread = (texts[:: max(len(texts) // max(count, 1), 1)] for texts in kinds)
    return [text for text in chain.from_iterable(zip_longest(*spread)) if text is not None][:count]


def _has_changed(worker: Worker[Any], stored: Mapping[str, Reply], fresh: Mapping[str, Reply]) -> bool:
    """Whether it now answers otherwise under the same name."""
    texts = [text for text, answer in fresh.items() if stored[text].model in (None, answer.model)]
    before, now = (worker.checked([answers[text] for text in texts]) for answers in (stored, fresh))
    return sum(map(_differ, before, now)) > (_ENDPOINT_NOISE * len(texts) if worker.host else 0)


def _differ(before: Reply, now: Reply) -> bool:
    if not (isinstance(before, Verdict) and isinstance(now, Verdict)):
        return before.outcome != now.outcome
    gaps = (abs(score - now.scores.get(name, score)) for name, score in before.scores.items())
    return before.label != now.label or max(gaps, default=0) > _SCORE_NOISE


_waiting: ContextVar[list[Callable[[], None]] | None] = ContextVar("waiting", default=None)


@contextmanager
def keeping_answers() -> Iterator[None]:
    """A run inside the block is finished only once the whole block has ended well, with its results saved."""
    drops: list[Callable[[], None]] = []
    token = _waiting.set(drops)
    try:
        yield
    finally:
        _waiting.reset(token)
    for drop in drops:
        when_finished(drop)


def when_finished(drop: Callable[[], None]) -> None:
    """Call `drop` at the end of the enclosing `keeping_answers`, or at once outside one."""
    if (drops := _waiting.get()) is None:
        drop()
    else:
        drops.append(drop)
