"""The time and the tokens that each call to a worker took."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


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
