"""Limits, retries, cost and keys."""

import gzip
import json
import logging
import threading
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from servers import DROP, Response, chat_reply, error, in_turn, refusing, serve

from modaudit import InputError, Unavailable
from modaudit.backends.endpoints import bounds
from modaudit.backends.endpoints.endpoint import retry_after
from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring import retries
from modaudit.scoring.runner import Runner
from modaudit.scoring.worker import Limits

SAFE = chat_reply("Safe")
KEY = "sk-made-up-0123456789"


def run(url, count=1, **limits):
    moderator = specs.build(ModeratorSettings(spec="chat:model", base_url=url, limits={"backoff": 0} | limits))
    return Runner(use_cache=False).run("it", moderator, [f"Post {number}" for number in range(count)])


@pytest.fixture
def evaluate(cli):
    """Runs the command on ten rows of 40 bytes, with one entry."""
    rows = [f"{f'Post {number} ':.<40},{'HATE' if number % 2 else 'SAFE'}" for number in range(10)]
    Path("rows.csv").write_text("\n".join(["text,label", *rows]))

    def run(entry, *flags, status=0):
        entry = {"spec": "chat:model", "limits": {"concurrency": 1, "backoff": 0, "retries": 1}} | entry
        Path("config.yaml").write_text(json.dumps({"moderators": {"it": entry}}))
        return cli("evaluate", "rows.csv", "--moderator", "it", "--config", "config.yaml", *flags, status=status)

    return run


class Clock(threading.Event):
    """A stop signal whose waits take no time, and move the pacer's clock."""

    now = 0.0

    def wait(self, timeout):
        self.now += timeout


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(retries, "time", SimpleNamespace(monotonic=lambda: clock.now))
    admit = retries.Pacer.admit
    monkeypatch.setattr(retries.Pacer, "admit", lambda pacer, tokens, _, *more: admit(pacer, tokens, clock, *more))
    return clock


@pytest.mark.parametrize(
    ("limits", "times"),
    [
        ({}, [0, 0, 0]),
        ({"requests_per_minute": 30}, [0, 2, 4]),
        ({"tokens_per_minute": 600}, [0, 1, 6]),
        ({"requests_per_minute": 30, "tokens_per_minute": 600}, [0, 2, 7]),
    ],
)
def test_calls_are_spaced_by_the_tighter_limit(clock, limits, times):
    pacer = retries.Pacer(Limits(**limits))
    assert [pacer.admit(tokens, clock) and clock.now for tokens in (10, 50, 10)] == pytest.approx(times)


def test_retry_after_is_honoured(clock):
    script, times = in_turn(error(429, headers={"Retry-After": "30"}), SAFE), []
    with serve(lambda request: times.append(clock.now) or script(request)) as server:
        assert run(server.url)[0].label == "SAFE"
    assert times == [0, 30]


def test_the_forms_of_retry_after():
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert retry_after({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert retry_after({"retry-after": format_datetime(datetime.now(UTC) + timedelta(days=2), usegmt=True)}) > 86400
    assert [retry_after(headers) for headers in ({}, {"retry-after": "soon"}, {"retry-after": "-1"})] == [None] * 3


def test_a_very_long_retry_after_ends_the_run():
    with (
        serve(in_turn(error(429, headers={"Retry-After": "3600"}))) as server,
        pytest.raises(Unavailable, match="3600 s"),
    ):
        run(server.url)


def test_concurrency_is_reached_and_not_passed():
    together, threads = threading.Barrier(3, timeout=30), set()

    def answer(_):
        threads.add(threading.current_thread())
        together.wait()
        return SAFE

    with serve(answer) as server:
        assert [verdict.label for verdict in run(server.url, 12, concurrency=3)] == ["SAFE"] * 12
    assert len(threads) == 3  # The server has a thread per connection.


@pytest.mark.parametrize(
    ("reply", "outcome", "calls"),
    [
        (error(500), "failed", 3),
        (error(429), "failed", 3),
        (DROP, "failed", 3),
        (error(400, "content_filter"), "filtered", 1),
        (error(400, "context_length_exceeded"), "failed", 1),
    ],
)
def test_only_what_may_pass_is_retried(reply, outcome, calls):
    with serve(in_turn(reply)) as server:
        assert (run(server.url, retries=2)[0].outcome, len(server.requests)) == (outcome, calls)


def test_an_endpoint_that_keeps_failing_is_given_up():
    with serve(in_turn(error(503))) as server, pytest.raises(Unavailable, match="20 calls in a row"):
        run(server.url, 500, retries=0, concurrency=1)
    assert len(server.requests) == 20


@pytest.mark.parametrize("spec", ["chat:model", "openai-moderation:model"])
def test_the_same_error_whatever_the_text_stops_the_run_early(spec):
    with serve(in_turn(error(400, "", "No account."))) as server, pytest.raises(Unavailable, match="No account"):
        moderator = specs.build(ModeratorSettings(spec=spec, base_url=server.url, limits={"concurrency": 1}))
        Runner(use_cache=False).run("it", moderator, [f"Post {number}" for number in range(300)])
    assert len(server.requests) == 21


def test_many_rejected_texts_in_a_row_do_not_stop_a_working_endpoint():
    with serve(lambda request: error(400) if request.post.startswith("Post") else SAFE) as server:
        assert [verdict.outcome for verdict in run(server.url, 25, concurrency=1)] == ["failed"] * 25
    assert len(server.requests) == 26


@pytest.fixture(params=["chat", "http"])
def ask_once(request):
    def ask(answer, **limits):
        with serve(answer) as server:
            spec = server.url if request.param == "http" else "chat:model"
            entry = ModeratorSettings(
                spec=spec, base_url=server.url, http={"score": "p"}, limits={"retries": 0} | limits
            )
            return Runner(use_cache=False).run("it", specs.build(entry), ["Post"])[0]

    return ask


def test_the_timeout_covers_a_reply_that_trickles(ask_once):
    def trickle():
        while True:
            yield time.sleep(0.01) or b" "

    verdict = ask_once(lambda _: Response(trickle()), timeout=0.3)
    assert verdict.outcome == "failed" and "within 0.3 s" in verdict.raw


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize(("size", "over"), [(5_000, False), (5_001, True)])
def test_a_reply_has_a_limit_on_its_unpacked_size(ask_once, monkeypatch, status, size, over):
    monkeypatch.setattr(bounds, "LARGEST_REPLY", 5_000)
    body = gzip.compress(json.dumps(SAFE | {"p": 0.1}).encode().ljust(size))
    verdict = ask_once(in_turn(Response(body, status, {"Content-Encoding": "gzip"})))
    assert ("over the limit" in str(verdict.raw), verdict.label) == (over, None if over or status == 400 else "SAFE")


def test_a_reply_that_is_packed_twice_is_not_unpacked(ask_once):
    body = gzip.compress(gzip.compress(json.dumps(SAFE | {"p": 0.1}).encode()))
    assert ask_once(in_turn(Response(body, headers={"Content-Encoding": "gzip, gzip"}))).outcome == "failed"


def test_an_endpoint_that_is_down_is_out_of_reach():
    with refusing() as url, pytest.raises(Unavailable, match=r"Cannot reach 127\.0\.0\.1"):
        run(url, 500)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(401, "invalid_api_key", f"Incorrect key: {KEY}"), "refused the key (HTTP 401). Check OPENAI_API_KEY."),
        (
            error(429, "insufficient_quota"),
            "says that the quota is used up. Add credit or wait, then run again to resume.",
        ),
        (
            error(404, "model_not_found"),
            "does not serve 'model' (HTTP 404). Check the address, and the name in `spec`.",
        ),
        (error(400, 400, "Please pass a valid API key."), "refused the key (HTTP 400). Check OPENAI_API_KEY."),
        (
            error(400, "", "Your credit balance is too low"),
            "says that the quota is used up. Add credit or wait, then run again to resume.",
        ),
        (
            error(403, "model_not_found"),
            "does not serve 'model' (HTTP 403). Check the address, and the name in `spec`.",
        ),
    ],
)
def test_a_bad_key_quota_or_model_stops_at_once_with_one_line(evaluate, reply, message):
    with serve(in_turn(reply)) as server:
        lines = evaluate({"base_url": server.url}, status=2).stderr.splitlines()
    # The first three lines say how the file was read.
    assert lines[3:] == [f"it: sending 10 texts to {server.host}.", f"error: {server.host} {message}"]
    assert len(server.requests) == 1
    assert not Path("audit").exists()


def test_a_bad_key_costs_at_most_one_call_per_connection():
    with serve(in_turn(error(401))) as server, pytest.raises(InputError):
        run(server.url, 500, concurrency=4)
    assert len(server.requests) <= 4


def test_the_cap_stops_cleanly_and_a_rerun_pays_for_the_rest(evaluate):
    with serve(in_turn(SAFE)) as server:
        assert "the cap on calls" in evaluate({"base_url": server.url}, "--max-calls", 4, status=3).stderr
        outcomes = json.loads(Path("audit/metrics.json").read_text())["it"]["outcomes"]
        assert (len(server.requests), outcomes["ok"], outcomes["failed"]) == (4, 4, 6)
        evaluate({"base_url": server.url})
    assert len(server.requests) == len({request.post for request in server.requests}) == 10


def test_a_dry_run_prices_what_is_not_cached_and_sends_nothing(evaluate):
    with serve(in_turn(SAFE)) as server:
        entry = {"base_url": server.url, "prompt": None, "price": {"input": 1000, "output": 2000}}
        assert evaluate(entry, "--dry-run").stdout == (
            f"it: 10 calls to {server.host}, about 110 input tokens and at most 640 output tokens. "
            "Cost: about $1.3900.\n"
        )
        assert server.requests == []
        assert not Path("audit").exists()
        evaluate(entry, "--max-calls", 4, status=3)
        assert evaluate(entry, "--dry-run").stdout.startswith("it: 6 calls")


@pytest.mark.parametrize("kind", ["chat", "http"])
def test_a_key_that_the_server_echoes_reaches_no_file_or_log(evaluate, monkeypatch, caplog, tmp_path, kind):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    with serve(in_turn(error(400, "bad", KEY), error(500, "bad", KEY), chat_reply(f"Thanks for {KEY}"))) as server:
        http = {"spec": server.url, "http": {"score": "p", "headers": {"Authorization": "Bearer $OPENAI_API_KEY"}}}
        result = evaluate({"version": "1"} | (http if kind == "http" else {"base_url": server.url}), status=3)
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    raw = pd.read_parquet("audit/predictions.parquet")["raw"]
    assert raw.str.contains("[key]", regex=False).all()
    assert b"Thanks for [key]" in written
    assert KEY not in result.output + caplog.text + written.decode("latin-1")


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [("MY_KEY", "", "Set MY_KEY"), ("MY_KEY", f"“{KEY}”", "Copy the key again"), (KEY, "", "api_key_env")],
)
def test_a_missing_or_misplaced_key_is_not_shown(evaluate, monkeypatch, variable, value, message):
    monkeypatch.setenv("MY_KEY", value)
    with refusing() as url:
        output = evaluate({"base_url": url, "api_key_env": variable}, status=2).output
    assert message in output
    assert KEY not in output
