"""Call an endpoint from several threads, retrying what may pass."""

import random
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from typing import Generic

from modaudit.core.errors import Unavailable
from modaudit.core.verdicts import Outcome
from modaudit.scoring.calls import Call, timing
from modaudit.scoring.resuming import answering_model
from modaudit.scoring.worker import Amended, Answer, Limits, Rejected, TryAgain, Worker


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


_LONGEST_BACKOFF = 60
_LONGEST_RETRY_AFTER = 900
_FAILURES_IN_A_ROW = 20


class RemoteRun(Generic[Answer]):
    """`keep` gets each answer before its thread makes another call, so a kill loses only calls in flight."""

    def __init__(
        self, worker: Worker[Answer], pacer: Pacer, keep: Callable[[Sequence[str], list[Answer]], None]
    ) -> None:
        self.worker, self.pacer, self.keep = worker, pacer, keep
        self.unfinished = False
        """Whether a rerun could answer more."""
        self.calls: list[Call] = []
        self._stop, self._lock = threading.Event(), threading.Lock()
        self._reached = False
        self._failures = self._rejections = 0

    def run(self, batches: Iterable[Sequence[str]]) -> None:
        waiting = iter(batches)

        def work() -> None:
            while not self._stop.is_set():
                with self._lock:
                    batch = next(waiting, None)
                if batch is None:
                    return
                try:
                    self._ask(batch)
                except BaseException:
                    self._stop.set()  # At once, or the other threads would go on calling with a bad key.
                    raise

        threads = self.worker.limits.concurrency
        with ThreadPoolExecutor(threads) as pool:
            try:
                futures = [pool.submit(work) for _ in range(threads)]
                for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                    future.result()
            finally:
                self._stop.set()

    def _ask(self, texts: Sequence[str]) -> None:
        worker, limits = self.worker, self.worker.limits
        tokens = sum(worker.lengths(texts)) + worker.reply_tokens * len(texts)
        for attempt in range(limits.retries + 1):
            if not self.pacer.admit(tokens, self._stop, worker.requests_per_call):
                self.unfinished = True
                return self._fail(texts, "not asked: the cap on calls was reached")
            worker.warm_up()
            self.calls.append(call := Call(len(texts)))
            try:
                with timing(call):
                    answers = worker(texts)
                if len(answers) != len(texts):
                    # Nothing says which text a short list left out, so none of it can be used.
                    raise TryAgain(f"{len(answers)} results came for {len(texts)} texts")
            except Amended:
                self._reached = True
                return self._ask(texts)
            except Rejected as error:
                self._reached = True
                self._count_rejection()
                if len(texts) == 1:
                    return self._fail(texts, str(error))
                self._ask(texts[: len(texts) // 2])
                return self._ask(texts[len(texts) // 2 :])
            except TryAgain as error:
                self._reached |= not error.unreachable
                if not self._reached and attempt >= min(1, limits.retries):
                    raise Unavailable(f"Cannot reach {worker.host}: {error}.") from error
                if attempt == limits.retries:
                    self.unfinished = True
                    return self._give_up(texts, error)
                self._back_off(error, attempt)
            else:
                self._reached, self._failures, self._rejections = True, 0, 0
                call.answered = True
                if model := answering_model(worker, call.model):
                    answers = [replace(answer, model=model) for answer in answers]
                return self.keep(texts, answers)

    def _count_rejection(self) -> None:
        """After many in a row, a harmless text shows whether the texts are at fault, or every call would be."""
        with self._lock:
            self._rejections += 1
            if self._rejections % _FAILURES_IN_A_ROW:
                return
        worker = self.worker
        tokens = sum(worker.lengths([worker.probe])) + worker.reply_tokens
        if not self.pacer.admit(tokens, self._stop, worker.requests_per_call):
            return
        try:
            with suppress(TryAgain, Amended):
                worker([worker.probe])
        except Rejected as error:
            # The server's words may be shown, since this call held none of the user's texts.
            cause = " ".join(str(error).split())[:400]
            raise Unavailable(f"{self.worker.host} fails every call, whatever the text: {cause}") from error

    def _back_off(self, error: TryAgain, attempt: int) -> None:
        if error.wait is None:
            longest = min(self.worker.limits.backoff * 2**attempt, _LONGEST_BACKOFF)
            self._stop.wait(longest * random.uniform(0.5, 1))
        elif error.wait > _LONGEST_RETRY_AFTER:
            raise Unavailable(f"{self.worker.host} asks to wait {error.wait:.0f} s. Run again then to resume.")
        else:
            self.pacer.pause(error.wait)

    def _give_up(self, texts: Sequence[str], error: Exception) -> None:
        self._failures += 1
        if self._failures >= _FAILURES_IN_A_ROW:
            raise Unavailable(
                f"{self.worker.host} failed {_FAILURES_IN_A_ROW} calls in a row: {error}. Run again to resume."
            )
        self._fail(texts, str(error))

    def _fail(self, texts: Sequence[str], cause: str) -> None:
        self.keep(texts, [self.worker.answer_type(outcome=Outcome.FAILED, raw=cause)] * len(texts))
