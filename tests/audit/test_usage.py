"""Latency and cost. The clock is scripted, so nothing here depends on the machine's speed."""

from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from servers import chat_reply, error, in_turn, serve

import modaudit
from modaudit import InputError, Moderator, Verdict
from modaudit.audit.storage.metrics_json import read_results, to_stored
from modaudit.core.files import write_json
from modaudit.moderators.windows import Window
from modaudit.report.outputs import render_page
from modaudit.report.sections.usage import usage_lines
from modaudit.scoring import calls
from modaudit.scoring.retries import Pacer
from modaudit.scoring.worker import Price


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(calls, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    return clock


def run(moderator, rows, **options):
    pd.DataFrame({"text": [f"Post {n}" for n in rows], "label": [n % 2 for n in rows]}).to_csv("posts.csv")
    return modaudit.evaluate("posts.csv", {"it": moderator}, **options)


def paid(server, price, rows):
    entry = f"spec: 'chat:m', base_url: '{server.url}', version: 1, limits: {{concurrency: 1, backoff: 0}}"
    Path("params.yaml").write_text(f"moderators: {{paid: {{{entry}, price: {price}}}}}")
    return run("paid", rows).metrics["it"]


class Slow(Moderator):
    """Loads for a minute. The batch that begins with post n takes n / 2 ms."""

    stable, batch_rows, price = True, 2, Price(per_hour=3.6)

    def __init__(self, clock):
        self.clock, self.loading = clock, 60

    def __call__(self, texts):
        self.clock.now += self.loading + int(texts[0].split()[1]) / 2000
        self.loading = 0
        return [Verdict(label="SAFE")] * len(texts)


def test_one_measurement_is_one_batch_and_loading_is_none(clock):
    done = run(Slow(clock), range(82))
    expected = {"median_ms": 20.5, "p95_ms": 38, "ms_per_text": 10.25, "calls": 40, "texts_per_call": 2}
    assert done.metrics["it"]["latency"] == pytest.approx(expected | {"concurrency": 1, "failed_calls": 0})
    assert list(usage_lines(done._audit.results["it"])) == [
        "Latency: median 20.5 ms a call, 95th percentile 38 ms (40 calls of 2 texts on average). "
        "That is 10.3 ms a text.",
        "Price of 1,000 texts: $0.0103, by machine time.",
    ]
    write_json(Path("metrics.json"), done.metrics)
    assert to_stored(read_results(Path("metrics.json"))) == done.metrics


def test_cached_answers_are_not_fast_ones(clock):
    assert "first call may load" in run(Slow(clock), range(2)).metrics["it"]["latency"]["not_measured"]
    run(Slow(clock), range(82))
    done = run(Slow(clock), range(82))
    assert all("from the cache" in done.metrics["it"][key]["not_measured"] for key in ("latency", "cost"))
    assert "<td>not measured</td>" * 4 in render_page(done._audit)
    latency = run(Slow(clock), range(86)).metrics["it"]["latency"]
    assert (latency["calls"], latency["median_ms"], latency["p95_ms"]) == (1, pytest.approx(42), None)


def test_a_long_text_takes_the_time_of_all_its_windows(clock):
    class Short(Slow):
        batch_rows = 1

        def warm_up(self):
            return True

        def text_window(self, with_context):
            return Window(8, lambda texts: list(map(len, texts)))

        def __call__(self, texts):
            clock.now += 0.01
            return [Verdict(label="SAFE")]

    result = run(Short(clock), [1, 123456], windows=True).metrics["it"]
    windows, latency = result["moderator"]["windows"]["windows"], result["latency"]
    assert windows > 1 and latency["has_windows"] and latency["median_ms"] == pytest.approx(10)
    assert latency["ms_per_text"] == pytest.approx(10 * (1 + windows) / 2)
    assert result["cost"]["dollars_per_thousand"] == pytest.approx(latency["ms_per_text"] / 1000)


def test_waiting_for_a_turn_and_failed_attempts_are_not_latency(clock, monkeypatch):
    admit, script = Pacer.admit, in_turn(error(503), chat_reply("Safe"))

    def slow_turn(*arguments):
        clock.now += 5
        return admit(*arguments)

    def answer(request):
        clock.now += 0.1
        return script(request)

    monkeypatch.setattr(Pacer, "admit", slow_turn)
    with serve(answer) as server:
        result = paid(server, "null", range(20))
    figures = [result["latency"][key] for key in ("median_ms", "p95_ms", "calls", "failed_calls")]
    assert figures == pytest.approx([100, 100, 20, 1])
    assert result["cost"] == {"not_measured": "It has no entry with a `price`."}


@pytest.mark.parametrize(
    ("price", "usage", "dollars"),
    [
        ("{input: 2, output: 10}", {"prompt_tokens": 300, "completion_tokens": 4}, 0.64),
        ("{input: 2, output: 10}", {"prompt_tokens": 300, "completion_tokens": 4, "total_tokens": 400}, 1.6),
        ("{input: 2}", None, None),
        ("{input: 2}", {"prompt_tokens": 0, "completion_tokens": 0}, None),
        ("{input: 2}", {"prompt_tokens": "many"}, None),
        ("{input: 0}", None, 0),
        ("{per_thousand: 0.38}", None, 0.38),
        ("{per_hour: 2}", None, None),
    ],
)
def test_the_price_of_a_thousand_texts_is_not_lowered_by_the_cache(price, usage, dollars):
    with serve(lambda _: chat_reply("Safe") | {"usage": usage}) as server:
        costs = [paid(server, price, range(rows))["cost"] for rows in (2, 4)]
    assert [cost.get("dollars_per_thousand") for cost in costs] == [dollars] * 2
    assert ("not_measured" in costs[0]) == (dollars is None) and len(server.requests) == 4


@pytest.mark.parametrize("price", [{}, {"output": 1}, {"input": 1, "per_hour": 1}, {"per_thousand": 1, "output": 1}])
def test_a_price_has_one_basis(price):
    with pytest.raises(InputError, match="give one of"):
        Price.parse(price, "price")
