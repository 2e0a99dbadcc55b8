"""Latency and cost, from the calls that a run really made. They vary between runs, so the pipeline has neither."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from modaudit.audit.results import Cost, Latency
from modaudit.moderators.inputs import InputGroup
from modaudit.scoring.calls import Call
from modaudit.scoring.worker import Price
from modaudit.stats.results import NotMeasured

_FEWEST_CALLS_FOR_P95 = 20
FROM_A_FILE = NotMeasured.because("Its verdicts were read from a file.")
_CACHED = NotMeasured.because("No call was made, and answers from the cache do not count. See --no-cache.")
_PARTLY_CACHED = NotMeasured.because("All texts of one kind, such as the long ones, were cached. See --no-cache.")
_NO_ANSWER = NotMeasured.because("No call of this run was answered.")
_ONLY_LOADING = NotMeasured.because("The first call may load a model, and no other was made.")


def latency(groups: Sequence[InputGroup]) -> Latency | NotMeasured:
    """The time that a moderator took over a call and over a text."""
    moderator = groups[0].moderator
    calls = [call for group in groups for call in group.calls]
    if isinstance(timed := _timed(calls), NotMeasured):
        return timed
    times, texts = 1000 * np.array([call.seconds for call in timed]), sum(call.texts for call in timed)
    seconds = _per_text(groups, _seconds_each)
    return Latency(
        median_ms=np.median(times),
        p95_ms=np.percentile(times, 95, method="inverted_cdf") if len(timed) >= _FEWEST_CALLS_FOR_P95 else None,
        ms_per_text=None if isinstance(seconds, NotMeasured) else 1000 * seconds,
        calls=len(timed),
        texts_per_call=texts / len(timed),
        has_windows=any(group.windows and group.calls for group in groups),
        concurrency=moderator.limits.concurrency if moderator.host else 1,
        failed_calls=sum(not call.answered for call in calls),
    )


def cost(groups: Sequence[InputGroup]) -> Cost | NotMeasured:
    """The price of a thousand texts like these."""
    moderator, texts = groups[0].moderator, sum(len(group.texts) for group in groups)
    if not (price := moderator.price):
        return NotMeasured.because("It has no entry with a `price`.")
    if not texts:
        return NotMeasured.because("It was given no text.")
    if price.per_thousand is not None:
        units = sum(group.moderator.billed_units(group.asked) for group in groups)
        return Cost(dollars_per_thousand=price.per_thousand * units / texts, basis="texts")
    if price.per_hour is None and not (price.input or price.output):
        return Cost(dollars_per_thousand=0, basis="tokens")
    if price.per_hour is not None and moderator.host:
        return NotMeasured.because("A server takes many calls at once, so `per_hour` cannot price one.")
    if price.per_hour is None:
        dollars = _per_text(groups, partial(_dollars_each, price))
        return (
            dollars if isinstance(dollars, NotMeasured) else Cost(dollars_per_thousand=1000 * dollars, basis="tokens")
        )
    if isinstance(seconds := _per_text(groups, _seconds_each), NotMeasured):
        return seconds
    return Cost(dollars_per_thousand=1000 * seconds * price.per_hour / 3600, basis="machine time")


def _timed(calls: list[Call]) -> list[Call] | NotMeasured:
    """The calls whose times count: those that were answered, and loaded no model."""
    if not calls:
        return _CACHED
    if not (answered := [call for call in calls if call.answered]):
        return _NO_ANSWER
    return [call for call in answered if not call.may_have_loaded] or _ONLY_LOADING


def _per_text(groups: Sequence[InputGroup], each: Callable[[list[Call]], float | NotMeasured]) -> float | NotMeasured:
    """A text in context takes more than a bare one, and a long one several windows. Each kind has its own mean."""
    total, texts = 0.0, 0
    for group in groups:
        if len(group.texts):
            if isinstance(mean := each(group.calls), NotMeasured):
                return _PARTLY_CACHED if not group.calls and any(other.calls for other in groups) else mean
            total, texts = total + mean * len(group.asked), texts + len(group.texts)
    return total / texts


def _seconds_each(calls: list[Call]) -> float | NotMeasured:
    if isinstance(timed := _timed(calls), NotMeasured):
        return timed
    return sum(call.seconds for call in timed) / sum(call.texts for call in timed)


def _dollars_each(price: Price, calls: list[Call]) -> float | NotMeasured:
    """A call that was billed and gave no answer, such as one lost to reasoning, adds to the price of the others."""
    if isinstance(timed := _timed(calls), NotMeasured):
        return timed
    if not (texts := sum(call.texts for call in calls if call.tokens and call.answered)):
        return NotMeasured.because("It reported no counts of tokens. A price `per_thousand` needs none.")
    return sum(price.of_tokens(*call.tokens) for call in calls if call.tokens) / texts
