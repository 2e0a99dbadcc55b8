"""Keep calls to one endpoint within its limits."""

import threading
import time

from modaudit.scoring.worker import Limits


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
