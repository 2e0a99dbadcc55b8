"""What the terminal and the report say of latency, cost, context and long texts."""

from collections.abc import Iterator, Mapping

import numpy as np

from modaudit.audit.results import Cost, Latency, Measured, Result
from modaudit.audit.usage import FROM_A_FILE
from modaudit.report.cells import figure_text
from modaudit.report.exports import ReportTable
from modaudit.stats.results import NotMeasured

_NOT_MEASURED = "not measured"
_ADVICE = " --windows scores all of a text."


def _short(number: float) -> str:
    """Three digits, so that no small time or price reads as 0."""
    return f"{number:,.0f}" if number >= 100 else np.format_float_positional(number, 3, fractional=False, trim="-")


def _batches(latency: Latency) -> str:
    one, many = ("text or window", "texts or windows") if latency.has_windows else ("text", "texts")
    size = f"1 {one}" if latency.texts_per_call == 1 else f"{_short(latency.texts_per_call)} {many} on average"
    at_once = f", up to {latency.concurrency} at once" if latency.concurrency > 1 else ""
    failed = f", without {latency.failed_calls:,} that failed" if latency.failed_calls else ""
    return f"{latency.calls:,} {'call' if latency.calls == 1 else 'calls'} of {size}{at_once}{failed}"


def latency_text(latency: Latency | NotMeasured) -> str:
    if isinstance(latency, NotMeasured):
        return f"{_NOT_MEASURED}. {latency.reason}"
    tail = "too few calls for a 95th percentile"
    if latency.p95_ms is not None:
        tail = f"95th percentile {_short(latency.p95_ms)} ms"
    each = ""
    if latency.ms_per_text is not None and (latency.texts_per_call > 1 or latency.has_windows):
        each = f" That is {_short(latency.ms_per_text)} ms a text."
    return f"median {_short(latency.median_ms)} ms a call, {tail} ({_batches(latency)}).{each}"


def cost_text(cost: Cost | NotMeasured) -> str:
    if isinstance(cost, NotMeasured):
        return f"{_NOT_MEASURED}. {cost.reason}"
    return f"${_short(cost.dollars_per_thousand)}, by {cost.basis}."


def usage_lines(result: Measured) -> Iterator[str]:
    if result.latency and result.latency != FROM_A_FILE:
        yield f"Latency: {latency_text(result.latency)}"
    if result.cost and result.cost != FROM_A_FILE:
        yield f"Price of 1,000 texts: {cost_text(result.cost)}"


def usage_table(name: str, results: Mapping[str, Measured]) -> ReportTable:
    """Empty where no moderator was run."""
    rows: list[list[object]] = []
    labelled = any(isinstance(result, Result) for result in results.values())
    was_run = any(line for result in results.values() for line in usage_lines(result))
    for moderator, result in results.items() if was_run else ():
        latency, cost = result.latency, result.cost
        times = [latency.median_ms, latency.p95_ms, latency.ms_per_text] if isinstance(latency, Latency) else [None] * 3
        figures = [*times, cost.dollars_per_thousand if isinstance(cost, Cost) else None]
        notes = [f"{_batches(latency)}."] if isinstance(latency, Latency) else []
        notes += dict.fromkeys(part.reason for part in (latency, cost) if isinstance(part, NotMeasured))
        accuracy = [figure_text(result, "accuracy")] if isinstance(result, Result) else []
        rows.append(
            [moderator, " ".join(notes), *accuracy, *(_NOT_MEASURED if f is None else _short(f) for f in figures)]
        )
    headers = ["Moderator", "Note", *["Accuracy"] * labelled, "Median call, ms", "95th percentile, ms", "A text, ms"]
    return ReportTable(name, [*headers, "1,000 texts, $"], rows, 2)


def input_notes(result: Measured) -> Iterator[str]:
    """How it was given the texts."""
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
