"""How each moderator was given the texts, how long it took, and what it costs."""

from collections.abc import Iterator

import numpy as np

from modaudit.audit.results import Cost, Latency, Measured
from modaudit.audit.usage import FROM_A_FILE
from modaudit.core.tables import NOT_MEASURED
from modaudit.report.document import PAGE, RECORD, TERMINAL, Block, Text, Topic, section
from modaudit.report.subject import TargetView
from modaudit.stats.results import NotMeasured

_ADVICE = " --windows scores all of a text."


@section()
def usage(view: TargetView) -> Iterator[Block]:
    for name, result in view.measured.items():
        for note in input_notes(result):
            yield Text(note, "caveat", shown=view.once, moderator=name, topic=Topic.NOT_MEASURED)
        shown = TERMINAL | RECORD if isinstance(result.latency, Latency) else TERMINAL
        yield from (Text(line, shown=shown & view.once, moderator=name) for line in usage_lines(result))
    if any(line for result in view.measured.values() for line in usage_lines(result)):
        yield _latency_and_price(view)


@section(
    "Latency and price",
    shown=PAGE,
    style="fold",
    intro="One measurement is one call of this run, for which every text in its batch waits. Cached answers, loading "
    "a model, and waiting for a rate limit or a retry are left out. A 95th percentile needs 20 calls.",
)
def _latency_and_price(view: TargetView) -> Iterator[Block]:
    rows = []
    for name, result in view.measured.items():
        latency, cost = result.latency, result.cost
        times = [latency.median_ms, latency.p95_ms, latency.ms_per_text] if isinstance(latency, Latency) else [None] * 3
        figures = [*times, cost.dollars_per_thousand if isinstance(cost, Cost) else None]
        notes = [f"{_batches(latency)}."] if isinstance(latency, Latency) else []
        notes += dict.fromkeys(part.reason for part in (latency, cost) if isinstance(part, NotMeasured))
        accuracy = [view.totals(name)[0].text("accuracy")] if view.labelled else []
        rows.append([name, " ".join(notes), *accuracy, *(NOT_MEASURED if f is None else _short(f) for f in figures)])
    units = ["Median call, ms", "95th percentile, ms", "A text, ms", "1,000 texts, $"]
    yield view.table("usage", ["Moderator", "Note", *["Accuracy"] * view.labelled, *units], rows, text_columns=2)


def usage_lines(result: Measured) -> Iterator[str]:
    """The latency and the price as sentences. There are none for scores from a file."""
    if result.latency and result.latency != FROM_A_FILE:
        yield f"Latency: {_latency_text(result.latency)}"
    if result.cost and result.cost != FROM_A_FILE:
        yield f"Price of 1,000 texts: {_cost_text(result.cost)}"


def _short(number: float) -> str:
    """Three digits, so that no small time or price reads as 0."""
    return f"{number:,.0f}" if number >= 100 else np.format_float_positional(number, 3, fractional=False, trim="-")


def _batches(latency: Latency) -> str:
    one, many = ("text or window", "texts or windows") if latency.has_windows else ("text", "texts")
    size = f"1 {one}" if latency.texts_per_call == 1 else f"{_short(latency.texts_per_call)} {many} on average"
    at_once = f", up to {latency.concurrency} at once" if latency.concurrency > 1 else ""
    failed = f", without {latency.failed_calls:,} that failed" if latency.failed_calls else ""
    return f"{latency.calls:,} {'call' if latency.calls == 1 else 'calls'} of {size}{at_once}{failed}"


def _latency_text(latency: Latency | NotMeasured) -> str:
    if isinstance(latency, NotMeasured):
        return f"{NOT_MEASURED}. {latency.reason}"
    tail = "too few calls for a 95th percentile"
    if latency.p95_ms is not None:
        tail = f"95th percentile {_short(latency.p95_ms)} ms"
    each = ""
    if latency.ms_per_text is not None and (latency.texts_per_call > 1 or latency.has_windows):
        each = f" That is {_short(latency.ms_per_text)} ms a text."
    return f"median {_short(latency.median_ms)} ms a call, {tail} ({_batches(latency)}).{each}"


def _cost_text(cost: Cost | NotMeasured) -> str:
    if isinstance(cost, NotMeasured):
        return f"{NOT_MEASURED}. {cost.reason}"
    return f"${_short(cost.dollars_per_thousand)}, by {cost.basis}."


def input_notes(result: Measured) -> Iterator[str]:
    """Sentences on context, windows and texts that were cut short."""
    context, windows = result.context_use, result.window_use
    if context and context.given_as:
        yield f"It got the context of {context.rows:,} rows {context.given_as}."
    elif context and context.rows:
        yield f"It judged each text without its context. {context.not_given}"
    if isinstance(windows, NotMeasured):
        yield f"No text was scored in windows. {windows.reason}"
    elif windows and windows.rows:
        yield f"{windows.rows:,} long texts were scored in {windows.windows:,} windows, each text by its worst window."
    if not (cut := getattr(result, "truncated", 0)):
        return
    if not (context and context.given_as):
        yield f"It read only the start of {cut:,} texts that are over its length." + ("" if windows else _ADVICE)
    elif windows:
        yield f"It read only the start of the context of {cut:,} rows that are over its length."
    else:
        yield f"It read only the start of the text or the context of {cut:,} rows that are over its length.{_ADVICE}"
