"""How texts were given to a moderator, how long it took over them, and what they cost."""

from typing import Literal

from modaudit.stats.results import Record


class ContextUse(Record):
    rows: int
    """Those that have a context."""
    given_as: str | None = None
    not_given: str | None = None
    """Why the moderator saw each text alone."""


class WindowUse(Record):
    rows: int
    """Those whose text was scored in windows."""
    windows: int


class Latency(Record):
    """Of the calls that this run made. One measurement is one call, for which every text in its batch waits."""

    median_ms: float
    p95_ms: float | None
    """None with too few calls."""
    ms_per_text: float | None
    """A text's share of the calls' time, with all its windows. None if some kind of text was not timed."""
    calls: int
    texts_per_call: float
    has_windows: bool = False
    """Whether some of those were windows of a long text."""
    concurrency: int
    """The most calls that could be in flight to an endpoint, and 1 for a local model."""
    failed_calls: int
    """They are not in the times, though a time-out is slower than all of those."""


class Cost(Record):
    dollars_per_thousand: float
    """Of distinct texts like these, with none cached."""
    basis: Literal["tokens", "texts", "machine time"]
    """What the entry's price is for."""
