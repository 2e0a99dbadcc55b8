"""Check, as a run goes, that its answers can be read and all come from one model."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from modaudit.core.errors import Unavailable
from modaudit.core.labels import SAFE
from modaudit.core.verdicts import Outcome, Reply, Verdict
from modaudit.scoring.worker import Worker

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


def answering_model(worker: Worker[Any], reported: str | None) -> str | None:
    """What a server says has answered. Gateways respell a dated name, as with a prefix for its provider."""
    if not (worker.expected_model and reported):
        return None
    asked, got = (re.sub(r"[\W_]", "", name).casefold() for name in (worker.expected_model.split("/")[-1], reported))
    return worker.expected_model if worker.stable and asked in got else reported


def is_pinned(worker: Worker[Any], answer: Reply) -> bool:
    """Whether it may serve any later run. A dated name pins nothing if another model answered for it."""
    return worker.stable and answer.model in (None, worker.expected_model)


def spot_checks(worker: Worker[Any], stored: Mapping[str, Reply]) -> list[str]:
    """The texts to ask about again before stored answers are trusted: flagged and other ones in turn."""
    count = min(len(stored) // _ONE_CHECK_IN, _MOST_PAID_CHECKS if worker.host else _MOST_FREE_CHECKS)
    count = max(count, any(answer.model for answer in stored.values()))
    if worker.limits.max_calls is not None:
        count = min(count, worker.limits.max_calls // worker.requests_per_call // 2)
    kinds: tuple[list[str], list[str]] = ([], [])
    for text, answer in stored.items():
        kinds[isinstance(answer, Verdict) and answer.label == SAFE].append(text)
    spread = (texts[:: max(len(texts) // max(count, 1), 1)] for texts in kinds)
    return [text for text in chain.from_iterable(zip_longest(*spread)) if text is not None][:count]


def has_changed(worker: Worker[Any], stored: Mapping[str, Reply], fresh: Mapping[str, Reply]) -> bool:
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
    if (drops := _waiting.get()) is None:
        drop()
    else:
        drops.append(drop)
