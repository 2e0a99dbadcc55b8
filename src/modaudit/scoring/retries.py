"""Get one batch answered, on any engine: time each call, keep to the rate limits, retry, and split."""

import logging
import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Generic

from modaudit.core.errors import InputError, OutOfMemory, Unavailable, is_out_of_memory
from modaudit.core.verdicts import Outcome
from modaudit.scoring.calls import Call, timing
from modaudit.scoring.resuming import answering_model
from modaudit.scoring.worker import Amended, Answer, Limits, Rejected, TryAgain, Worker

log = logging.getLogger(__name__)

Batch = Sequence[str]

_LONGEST_BACKOFF = 60
_LONGEST_RETRY_AFTER = 900
_FAILURES_IN_A_ROW = 20


class Pacer:
    """Spaces calls evenly, since services enforce a limit per minute over shorter spans too."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.calls = 0
        self._lock = threading.Lock()
        self._next_call = self._paused_until = 0.0

    def pause(self, seconds: float) -> None:
        """Hold back every connection, as Retry-After asks."""
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def admit(self, tokens: int, stop: threading.Event, requests: int = 1) -> bool:
        """Wait for a call's turn. False if the run has stopped or the cap on calls is reached."""
        limits = self.limits
        minutes = max(
            requests / limits.requests_per_minute if limits.requests_per_minute else 0,
            tokens / limits.tokens_per_minute if limits.tokens_per_minute else 0,
        )
        while not stop.is_set():
            with self._lock:
                if limits.max_calls is not None and self.calls + requests > limits.max_calls:
                    return False
                now = time.monotonic()
                wait = max(self._next_call, self._paused_until) - now
                if wait <= 0:
                    self.calls += requests
                    self._next_call = now + 60 * minutes
                    return True
            stop.wait(wait)
        return False


class Caller(Generic[Answer]):
    """Makes and counts the calls to one worker. Several threads may share it."""

    def __init__(self, name: str, worker: Worker[Answer], pacer: Pacer | None = None) -> None:
        self.name, self.worker, self._pacer = name, worker, pacer or Pacer(Limits())
        self.calls: list[Call] = []
        self.unfinished = False
        """Whether a rerun could answer more."""
        self.stop = threading.Event()
        """Once it is set, no call is begun."""
        self._host, self._lock = worker.host or name, threading.Lock()
        self._reached = False
        self._failures = self._rejections = 0

    def answers(self, batch: Batch) -> Iterator[tuple[Batch, list[Answer]]]:
        """The batch in parts, each with its answers. A text that gets none has the outcome `failed`.

        A part is halved if it holds a rejected text. If memory runs out, so are all later batches.
        """
        done = 0
        while done < len(batch):
            part = batch[done : done + max(len(batch) // self.worker.pieces, 1)]
            try:
                answers = self._with_retries(part)
            except (MemoryError, RuntimeError) as error:
                # The error holds the failed pass's tensors, so the next try must come after this block.
                self._halve_batches(part, error)
                continue
            done += len(part)
            if answers is None:
                yield from self.answers(part[: len(part) // 2])
                yield from self.answers(part[len(part) // 2 :])
            else:
                yield part, answers

    def _halve_batches(self, part: Batch, error: Exception) -> None:
        if not is_out_of_memory(error):
            raise error
        if len(part) == 1:
            raise OutOfMemory("One text alone runs out of memory. Lower `max_length` or `precision`.") from None
        self.worker.pieces *= 2
        log.warning("A batch of %d texts ran out of memory. Batches are halved.", len(part))

    def _with_retries(self, texts: Batch) -> list[Answer] | None:
        """None where one of several texts was rejected."""
        retries, attempt = self.worker.limits.retries, 0
        while self._admit(texts):
            try:
                answers = self._call(texts)
            except Amended:
                self._reached, attempt = True, 0
            except Rejected as error:
                self._reached = True
                self._count_rejection()
                return self._failed(texts, str(error)) if len(texts) == 1 else None
            except TryAgain as error:
                self._reached |= not error.unreachable
                if not self._reached and attempt >= min(1, retries):
                    raise Unavailable(f"Cannot reach {self._host}: {error}.") from error
                if attempt == retries:
                    return self._give_up(texts, error)
                self._back_off(error, attempt)
                attempt += 1
            else:
                self._reached, self._failures, self._rejections = True, 0, 0
                return answers
        self.unfinished = True
        return self._failed(texts, "not asked: the cap on calls was reached")

    def _admit(self, texts: Batch) -> bool:
        worker = self.worker
        tokens = sum(worker.lengths(texts)) + worker.reply_tokens * len(texts) if worker.host else 0
        return self._pacer.admit(tokens, self.stop, worker.requests_per_call)

    def _call(self, texts: Batch) -> list[Answer]:
        """One timed call, with a check that every text has its answer."""
        worker = self.worker
        call = Call(len(texts), may_have_loaded=not (worker.warm_up() or worker.has_been_called or worker.host))
        try:
            with timing(call):
                answers = worker(texts)
        except (Amended, Rejected, TryAgain):
            self.calls.append(call)
            raise
        self.calls.append(call)
        worker.has_been_called = True
        if len(answers) != len(texts):
            # Nothing says which text a short list left out, so none of it can be used.
            if worker.host:
                raise TryAgain(f"{len(answers)} results came for {len(texts)} texts")
            raise InputError(f"{self.name} gave {len(answers)} results for {len(texts)} texts.")
        call.answered = any(answer.outcome != Outcome.FAILED for answer in answers)
        model = answering_model(worker, call.model)
        return [replace(answer, model=model) for answer in answers] if model else answers

    def _count_rejection(self) -> None:
        """After many in a row, a harmless text shows whether the texts are at fault, or every call would be."""
        with self._lock:
            self._rejections += 1
            if self._rejections % _FAILURES_IN_A_ROW:
                return
        if not self._admit(probe := [self.worker.probe]):
            return
        try:
            with suppress(TryAgain, Amended):
                self.worker(probe)
        except Rejected as error:
            # The server's words may be shown, since this call held none of the user's texts.
            cause = " ".join(str(error).split())[:400]
            raise Unavailable(f"{self._host} fails every call, whatever the text: {cause}") from error

    def _back_off(self, error: TryAgain, attempt: int) -> None:
        if error.wait is None:
            longest = min(self.worker.limits.backoff * 2**attempt, _LONGEST_BACKOFF)
            self.stop.wait(longest * random.uniform(0.5, 1))
        elif error.wait > _LONGEST_RETRY_AFTER:
            raise Unavailable(f"{self._host} asks to wait {error.wait:.0f} s. Run again then to resume.")
        else:
            self._pacer.pause(error.wait)

    def _give_up(self, texts: Batch, error: Exception) -> list[Answer]:
        self.unfinished = True
        self._failures += 1
        if self._failures >= _FAILURES_IN_A_ROW:
            raise Unavailable(f"{self._host} failed {_FAILURES_IN_A_ROW} calls in a row: {error}. Run again to resume.")
        return self._failed(texts, str(error))

    def _failed(self, texts: Batch, cause: str) -> list[Answer]:
        return [self.worker.answer_type(outcome=Outcome.FAILED, raw=cause)] * len(texts)
