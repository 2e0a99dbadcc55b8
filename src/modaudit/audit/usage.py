"""Latency and cost, from the calls that a run really made. They vary between runs, so the pipeline has neither."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from modaudit.audit.predict import Meter
from modaudit.audit.results import Cost, Latency
from modaudit.audit.run import Audit
from modaudit.moderators.base import Moderator
from modaudit.moderators.column import CategoryColumns, ColumnModerator
from modaudit.scoring.calls import Call
from modaudit.scoring.worker import Price
from modaudit.stats.results import NotMeasured

_FEWEST_CALLS_FOR_P95 = 20
FROM_A_FILE = NotMeasured.because("Its verdicts were read from a file.")
_CACHED = NotMeasured.because("No call was made, and answers from the cache do not count. See --no-cache.")
_PARTLY_CACHED = NotMeasured.because("All texts of one kind, such as the long ones, were cached. See --no-cache.")
_NO_ANSWER = NotMeasured.because("No call of this run was answered.")
_ONLY_LOADING = NotMeasured.because("The first call may load a model, and no other was made.")


def with_usage(audit: Audit, meters: Mapping[str, Meter]) -> Audit:
    results = dict(audit.results)
    for name, meter in meters.items():
        if not isinstance(result := results[name], NotMeasured):
            moderator = meter[0].part.moderator
            from_file = isinstance(moderator, ColumnModerator | CategoryColumns)
            results[name] = result.model_copy(
                update={
                    "latency": FROM_A_FILE if from_file else _latency(moderator, meter),
                    "cost": FROM_A_FILE if from_file else _cost(moderator, meter),
                }
            )
    return replace(audit, results=results)


def _timed(calls: list[Call]) -> list[Call] | NotMeasured:
    if not calls:
        return _CACHED
    if not (answered := [call for call in calls if call.answered]):
        return _NO_ANSWER
    return [call for call in answered if not call.may_have_loaded] or _ONLY_LOADING


def _latency(moderator: Moderator, meter: Meter) -> Latency | NotMeasured:
    calls = [call for reading in meter for call in reading.calls]
    if isinstance(timed := _timed(calls), NotMeasured):
        return timed
    times, texts = 1000 * np.array([call.seconds for call in timed]), sum(call.texts for call in timed)
    seconds = _per_text(meter, _seconds_each)
    return Latency(
        median_ms=np.median(times),
        p95_ms=np.percentile(times, 95, method="inverted_cdf") if len(timed) >= _FEWEST_CALLS_FOR_P95 else None,
        ms_per_text=None if isinstance(seconds, NotMeasured) else 1000 * seconds,
        calls=len(timed),
        texts_per_call=texts / len(timed),
        has_windows=any(reading.part.windows and reading.calls for reading in meter),
        concurrency=moderator.limits.concurrency if moderator.host else 1,
        failed_calls=sum(not call.answered for call in calls),
    )


def _cost(moderator: Moderator, meter: Meter) -> Cost | NotMeasured:
    if not (price := moderator.price):
        return NotMeasured.because("It has no entry with a `price`.")
    if price.per_thousand is not None:
        units = sum(reading.part.moderator.billed_units(reading.part.asked) for reading in meter)
        texts = sum(len(reading.part.texts) for reading in meter)
        return Cost(dollars_per_thousand=price.per_thousand * units / texts, basis="texts")
    if price.per_hour is None and not (price.input or price.output):
        return Cost(dollars_per_thousand=0, basis="tokens")
    if price.per_hour is not None and moderator.host:
        return NotMeasured.because("A server takes many calls at once, so `per_hour` cannot price one.")
    if price.per_hour is None:
        dollars = _per_text(meter, partial(_dollars_each, price))
        return (
            dollars if isinstance(dollars, NotMeasured) else Cost(dollars_per_thousand=1000 * dollars, basis="tokens")
        )
    if isinstance(seconds := _per_text(meter, _seconds_each), NotMeasured):
        return seconds
    return Cost(dollars_per_thousand=1000 * seconds * price.per_hour / 3600, basis="machine time")


def _per_text(meter: Meter, each: Callable[[list[Call]], float | NotMeasured]) -> float | NotMeasured:
    """A text in context takes more than a bare one, and a long one several windows. Each kind has its own mean."""
    total, texts = 0.0, 0
    for part, calls in meter:
        if len(part.texts):
            if isinstance(mean := each(calls), NotMeasured):
                return _PARTLY_CACHED if not calls and any(reading.calls for reading in meter) else mean
            total, texts = total + mean * len(part.asked), texts + len(part.texts)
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
