"""Where the batches of a local model are computed."""

import logging
from collections.abc import Iterator, Sequence

from modaudit.core.errors import OutOfMemory, is_out_of_memory
from modaudit.core.verdicts import Outcome
from modaudit.scoring.calls import Call, timing
from modaudit.scoring.worker import Answer, Worker


def fill_batches(lengths: Sequence[int], *, tokens: int, rows: int, padding: float = 1) -> list[list[int]]:
    """Positions per batch. The longest go first, so that a lack of memory shows at once.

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


log = logging.getLogger(__name__)

Batch = Sequence[str]


class Engine:
    """In this process."""

    chunk_rows = 50_000
    """How many texts and answers are held at once."""

    def answers(self, worker: Worker[Answer], batches: Sequence[Batch]) -> Iterator[tuple[Batch, list[Answer], Call]]:
        """Each text comes back once, in any order and grouping. A batch that runs out of memory is halved."""
        for batch in batches:
            done = 0
            while done < len(batch):
                part = batch[done : done + max(len(batch) // worker.pieces, 1)]
                if (answers := _attempt(worker, part, call := Call(len(part)))) is not None:
                    done += len(part)
                    yield part, answers, call
                elif len(part) == 1:
                    raise OutOfMemory("One text alone runs out of memory. Lower `max_length` or `precision`.")
                else:
                    worker.pieces *= 2
                    log.warning("A batch of %d texts ran out of memory. Batches are halved.", len(part))

    def close(self) -> None:
        """Give back what it holds."""


def _attempt(worker: Worker[Answer], batch: Batch, call: Call) -> list[Answer] | None:
    """None if memory ran out. The error holds the failed pass's tensors, so it must end before the next try."""
    try:
        call.may_have_loaded = not (worker.warm_up() or worker.has_been_called)
        with timing(call):
            answers = worker(batch)
        worker.has_been_called = True
        call.answered = any(answer.outcome != Outcome.FAILED for answer in answers)
        return answers
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            return None
        raise
