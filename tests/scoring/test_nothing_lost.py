"""What was paid for or stored outlives failures and other runs. What was read wrongly does not."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from servers import chat_reply, error, in_turn, moderation_reply, serve

from modaudit import Outcome, Verdict
from modaudit.backends.generators import Sampling, build_generator
from modaudit.core.verdicts import Reply
from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring import cache_contents
from modaudit.scoring.cache import AnswerCache
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet


@pytest.fixture
def server():
    with serve(in_turn(chat_reply("Safe"))) as server:
        yield server


def entry(server, spec="chat:alias", **keys):
    return specs.resolve("it", {"it": ModeratorSettings(spec=spec, base_url=server.url, **keys)})


def paid(server, texts, worker=None, **limits):
    """How many calls one run makes."""
    before = len(server.requests)
    with Runner() as runner:
        runner.run("it", worker or specs.build(entry(server, limits={"concurrency": 1} | limits)), list(texts))
    return len(server.requests) - before


def test_answers_outlive_outputs_that_cannot_be_written(cli, server):
    Path("rows.csv").write_text("text,label\nGood day,SAFE\nAn awful guest,HATE\n")
    command = ["evaluate", "rows.csv", "--moderator", "chat:alias", "--base-url", server.url]
    server.answer = lambda _: Path("audit/metrics.json").mkdir(parents=True, exist_ok=True) or chat_reply("Safe")
    cli(*command, status=2)
    shutil.rmtree("audit")
    cli(*command)
    assert len(server.requests) == 2 and cache_contents.owners() == []


def test_a_run_that_finishes_takes_nothing_from_an_unfinished_one(server):
    assert paid(server, "abcd", max_calls=3) == 3
    assert paid(server, "ax") == 1
    assert [owner.answers for owner in cache_contents.owners()] == [3]
    assert paid(server, "ax") == 2, "A finished run's answers were reused."
    assert paid(server, "abcd") == 1
    assert cache_contents.owners() == []


def test_a_run_goes_on_storing_after_another_has_finished_beside_it(server):
    def answer(request):
        if request.post == "b":
            paid(server, "ax")
        return chat_reply("Safe")

    server.answer = answer
    paid(server, "abcd", max_calls=3)
    assert paid(server, "abcd") == 1


def test_a_purge_takes_an_unfinished_runs_copies_too(server):
    paid(server, "ab", max_calls=1)
    cache_contents.purge(cache_contents.owners())
    assert paid(server, "ab") == 2


def store_as_released(worker, text, answer):
    with closing(AnswerCache(Path(".cache/answers.sqlite"))) as cache:
        cache.write(cache.owner(Runner()._key("it", worker), "it", stable=True), [(text, answer)])


@pytest.mark.parametrize(
    ("spec", "answer", "calls"),
    [
        ("chat:m", Verdict(label="HATE", raw="Hate", scores={"HATE": 0.9, "SAFE": 0.1}), 0),
        ("chat:m", Verdict(outcome=Outcome.UNPARSED, raw="Hard to say"), 0),
        ("llama-guard-3", Verdict(label="SAFE", raw="safe"), 0),
        (
            "openai-moderation",
            Verdict(label="SAFE", scores=dict.fromkeys(["HATE", "SELF-HARM", "SEXUAL", "OTHER"], 0)),
            0,
        ),
        ("chat:m", Verdict(outcome=Outcome.UNPARSED, raw=""), 1),
        ("chat:m", Verdict(outcome=Outcome.UNPARSED, raw="<think>First"), 1),
        ("chat:m", Verdict(label="HATE", raw="Hate", scores={"HATE": 0.2, "SAFE": 0.8}), 1),
        ("chat:gpt-oss-20b", Verdict(label="HATE", raw="Hate", scores={"HATE": 0.9, "SAFE": 0.1}), 1),
        (
            "openai-moderation",
            Verdict(label="OTHER", raw="hate_and_discrimination", scores={"OTHER": 0.9, "SEXUAL": 0}),
            1,
        ),
    ],
)
def test_only_an_answer_that_was_read_wrongly_is_asked_for_again_and_only_once(server, spec, answer, calls):
    server.answer = in_turn(chat_reply("") | moderation_reply([{"hate_and_discrimination": 0.9, "pii": 0}]))
    worker = specs.build(entry(server, spec, version="1"))
    store_as_released(worker, "a", answer)
    assert [paid(server, "a", worker), paid(server, "a", worker)] == [calls, 0]


@pytest.mark.parametrize(("raw", "calls"), [("", 1), ("Owls hunt after", 0)])
def test_a_generators_reply_that_was_all_reasoning_is_asked_for_again(server, raw, calls):
    worker = build_generator(entry(server), Sampling(max_tokens=5, temperature=1))
    store_as_released(worker, "a", Reply(raw=raw, truncated=True))
    assert paid(server, "a", worker) == calls


FACTS = chat_reply("1. Bread rises because yeast gives off gas.\n2. Owls mostly hunt after dark.")


@pytest.mark.parametrize(
    "second",
    [[error(400)], [chat_reply(None, refusal="No.")], [chat_reply("1. Rivers run down to the sea."), error(500)]],
    ids=["fails", "refuses", "breaks off"],
)
def test_a_second_generate_that_goes_wrong_keeps_the_first_ones_set(cli, server, second):
    def generate(model, status):
        writer = {"spec": f"chat:{model}", "base_url": server.url, "limits": {"retries": 0}}
        plan = {"generator": "writer", "diversity": {"FACT-GEN": {"calls": 2, "texts": 2}}}
        Path("params.yaml").write_text(json.dumps({"moderators": {"writer": writer}, "generate": plan}))
        said = cli("generate", "--out", "sets", status=status).stderr
        return said, {path.name: path.read_bytes() for path in Path("sets").glob("diversity*")}

    server.answer = in_turn(FACTS)
    _, first = generate("first", 0)
    server.answer = in_turn(*second)
    said, after = generate("second", 3)
    assert len(first) == 2 and after == first and "from an earlier run" in said


def test_compose_replaces_neither_its_input_nor_a_set_that_it_cannot_make_again(cli):
    rows = [f"The cyclists of club {n} are {'rude,HATE' if n % 2 else 'kind,SAFE'}" for n in range(8)]
    Path("posts.csv").write_text("\n".join(["text,label", *rows]))
    Path("safe.csv").write_text("\n".join(["text,label", *rows[::2]]))
    cli("compose", "posts.csv", "--out", "sets")
    stance = Path("sets/stance.parquet")
    before = stance.read_bytes()
    assert "would replace the input" in cli("compose", stance, "--out", "sets", status=2).stderr
    assert "from an earlier run" in cli("compose", "safe.csv", "--out", "sets", status=3).stderr
    assert stance.read_bytes() == before and not TextSet.load(stance).missing
