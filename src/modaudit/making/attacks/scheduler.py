"""Run many searches side by side, so that their small requests to a model become large batches."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet

Service = Callable[[Sequence[Any]], Sequence[Any]]
_SIDE_BY_SIDE = 64


class OutOfBudget(Exception):
    """A search has used up its queries or its time."""


def ask(service: Service, items: Sequence[Any]) -> Sequence[Any]:
    """From inside a search: wait until `service` has been called with every search's items."""
    scheduler = getcurrent().parent
    return scheduler.switch((service, items)) if items and scheduler else service(items)


@dataclass
class SearchTask:
    """A search. It has its own random state, so its result does not depend on the others."""

    work: Callable[[], Any]
    seed: int
    result: Any = None
    seconds: float = 0
    """Its own time, and its share of each batch."""
    _thread: Any = None
    _random: Any = field(default=None, repr=False)

    def advance(self, reply: Sequence[Any] | None, max_seconds: float) -> tuple[Service, Sequence[Any]] | None:
        """Run to the next request. None once it has ended."""
        start = time.perf_counter()
        if self._thread is None:
            random.seed(self.seed)
            np.random.seed(self.seed)
            self._thread = greenlet(self.work)
            yielded = self._thread.switch()
        else:
            random.setstate(self._random[0])
            np.random.set_state(self._random[1])
            yielded = self._thread.throw(OutOfBudget) if self.seconds > max_seconds else self._thread.switch(reply)
        self._random = random.getstate(), np.random.get_state()
        self.seconds += time.perf_counter() - start
        if self._thread.dead:
            self.result = yielded
            return None
        return yielded


def run_together(tasks: Sequence[SearchTask], max_seconds: float) -> None:
    """A task that is over `max_seconds` gets OutOfBudget in place of its next reply."""
    for first in range(0, len(tasks), _SIDE_BY_SIDE):
        waiting = [(task, task.advance(None, max_seconds)) for task in tasks[first : first + _SIDE_BY_SIDE]]
        while requests := [(task, *request) for task, request in waiting if request]:
            waiting = []
            for service in dict.fromkeys(service for _, service, _ in requests):
                asking = [(task, items) for task, wanted, items in requests if wanted == service]
                start = time.perf_counter()
                replies = service([item for _, items in asking for item in items])
                each, position = (time.perf_counter() - start) / len(replies), 0
                for task, items in asking:
                    task.seconds += each * len(items)
                    waiting.append((task, task.advance(replies[position : position + len(items)], max_seconds)))
                    position += len(items)
