"""Bounds on one HTTP call: the time for the whole reply, and its size once unpacked."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from modaudit.scoring.worker import Rejected, TryAgain

Result = TypeVar("Result")

LARGEST_REPLY = 32_000_000
"""In bytes. A streamed reply of 4,096 tokens with log-probabilities is a tenth of it."""


def _late(seconds: float) -> TryAgain:
    return TryAgain(f"no whole reply came within {seconds:g} s (`limits.timeout`)")


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """An HTTP client's timeout starts anew with each byte that arrives. This one does not."""
    future = Future[Result]()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:  # noqa: BLE001 - it is raised again in the caller's thread
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return future.result(seconds)
    except TimeoutError:
        raise _late(seconds) from None


def step_timeouts(seconds: float) -> tuple[float, float, float, float]:
    """To connect, read, write and wait for the pool. Connecting fails first, so a silent host is out of reach."""
    return seconds / 2, seconds, seconds, seconds


def client_options(seconds: float) -> dict[str, Any]:
    """For an httpx client, which then stops reading a reply that is too large, or that nobody waits for."""

    def bound(response: Any) -> None:
        deadline, chunks = time.monotonic() + seconds, response.iter_bytes
        # One chunk of gzip grows a thousandfold at most. Other packings, or two on top of each other, have no bound.
        if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip", "deflate"):
            raise Rejected("the reply was packed in a way that was not asked for")

        def bounded() -> Iterator[bytes]:
            size = 0
            for chunk in chunks():
                if (size := size + len(chunk)) > LARGEST_REPLY:
                    raise Rejected(f"the reply was over the limit of {LARGEST_REPLY / 1e6:g} MB")
                if time.monotonic() > deadline:
                    raise _late(seconds)
                yield chunk

        # The `openai` client reads an error's body by itself, so the bound has to sit in the response.
        response.iter_bytes = bounded

    return {
        "event_hooks": {"response": [bound]},
        "headers": {"Accept-Encoding": "gzip"},
        # A redirect would take the texts and the key to a host that the run has not named.
        "follow_redirects": False,
    }
