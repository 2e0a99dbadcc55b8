"""The time and tokens that calls took, and what --dry-run estimates that they would cost."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Self

from modaudit.scoring.worker import Worker


@dataclass(slots=True)
class Call:
    """One attempt at one batch. Waiting for a turn, or before a retry, is no part of it."""

    texts: int
    seconds: float = 0
    answered: bool = False
    may_have_loaded: bool = False
    """Whether its time may include loading the model."""
    tokens: tuple[int, int] | None = None
    """In and out, as the server counted them."""
    model: str | None = None
    """The one that answered, as the server named it."""


_running: ContextVar[Call | None] = ContextVar("running", default=None)


@contextmanager
def timing(call: Call) -> Iterator[None]:
    token, start = _running.set(call), time.perf_counter()
    try:
        yield
    finally:
        call.seconds = time.perf_counter() - start
        _running.reset(token)


def count_tokens(sent: int, received: int) -> None:
    """Add to the call that this thread is making."""
    if call := _running.get():
        earlier = call.tokens or (0, 0)
        call.tokens = (earlier[0] + sent, earlier[1] + received)


def note_model(name: object) -> None:
    """Record the model that a server names in its reply to the call that this thread is making."""
    if (call := _running.get()) and name and isinstance(name, str):
        call.model = name


@dataclass(frozen=True)
class CostEstimate:
    """What a run would ask for. Tokens are approximate, and replies are taken at their longest."""

    name: str
    host: str | None
    texts: int
    calls: int
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    is_most: bool = False
    """Whether fewer calls may do."""

    @classmethod
    def of(cls, name: str, worker: Worker[Any], new: Sequence[str]) -> Self:
        if worker.host is None:
            return cls(name, None, len(new), 0)
        sent, received = sum(worker.lengths(new)), worker.reply_tokens * len(new)
        price, cost = worker.price, None
        if price and price.per_thousand is not None:
            cost = price.per_thousand * worker.billed_units(new) / 1000
        elif price and price.input is not None:
            cost = price.of_tokens(sent, received)
        calls = math.ceil(len(new) / worker.batch_rows) * worker.requests_per_call
        return cls(name, worker.host, len(new), calls, sent, received, cost, worker.may_need_fewer)

    def __add__(self, other: Self) -> Self:
        counts = ("texts", "calls", "input_tokens", "output_tokens")
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return replace(self, **{name: getattr(self, name) + getattr(other, name) for name in counts}, cost=cost)

    def __str__(self) -> str:
        if self.host is None:
            return f"{self.name}: {self.texts:,} texts on this machine, no calls."
        cost = "unknown (the entry has no `price`)" if self.cost is None else f"about ${self.cost:,.4f}"
        return (
            f"{self.name}: {'up to ' * self.is_most}{self.calls:,} calls to {self.host}, "
            f"about {self.input_tokens:,} input tokens and at most {self.output_tokens:,} output tokens. Cost: {cost}."
        )
