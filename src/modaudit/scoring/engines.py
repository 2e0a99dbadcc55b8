"""Cut texts into batches, and run the batches: one after another, or from several threads for an endpoint."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

from modaudit.scoring.retries import Batch, Caller
from modaudit.scoring.worker import Answer, Worker

Keep = Callable[[Batch, list[Answer]], None]


def batches_for(worker: Worker[Any], texts: list[str]) -> list[list[str]]:
    """The texts in batches of the worker's size."""
    if worker.batch_tokens is None:
        return [texts[start : start + worker.batch_rows] for start in range(0, len(texts), worker.batch_rows)]
    batches = fill_batches(
        worker.lengths(texts), tokens=worker.batch_tokens, rows=worker.batch_rows, padding=worker.padding_share()
    )
    return [[texts[position] for position in batch] for batch in batches]


def fill_batches(lengths: Sequence[int], *, tokens: int, rows: int, padding: float = 1) -> list[list[int]]:
    """Positions per batch, with like lengths together. The longest go first, so a lack of memory shows at once.

    A batch ends early rather than spend more than the share `padding` of `tokens` on padding.
    """
    batches: list[list[int]] = []
    longest = wasted = 0
    for position in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        wasted += longest - lengths[position]
        size = len(batches[-1]) + 1 if batches else rows + 1
        if size <= rows and size * longest <= tokens and wasted <= padding * tokens:
            batches[-1].append(position)
        else:
            batches.append([position])
            longest, wasted = lengths[position], 0
    return batches


class Engine:
    """Runs batches in this process. An engine decides only where and when `Caller.answers` runs."""

    chunk_rows = 50_000
    """How many texts and answers are held at once."""

    def run(self, caller: Caller[Answer], batches: Sequence[Batch], keep: Keep[Answer]) -> None:
        """Hand each text to `keep` once, with its answer, in any order and grouping."""
        for batch in batches:
            for texts, answers in caller.answers(batch):
                keep(texts, answers)

    def close(self) -> None:
        """Give back what it holds."""


class ThreadEngine(Engine):
    """A thread keeps its answers before it makes another call, so a kill loses only the calls in flight."""

    def run(self, caller: Caller[Answer], batches: Sequence[Batch], keep: Keep[Answer]) -> None:
        waiting, lock = iter(batches), threading.Lock()

        def next_batch() -> Batch | None:
            with lock:
                return None if caller.stop.is_set() else next(waiting, None)

        def work() -> None:
            try:
                while batch := next_batch():
                    for texts, answers in caller.answers(batch):
                        with lock:
                            keep(texts, answers)
            except BaseException:
                caller.stop.set()  # At once, or the other threads would go on calling with a bad key.
                raise

        threads = caller.worker.limits.concurrency
        with ThreadPoolExecutor(threads) as pool:
            try:
                futures = [pool.submit(work) for _ in range(threads)]
                for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                    future.result()
            finally:
                caller.stop.set()
