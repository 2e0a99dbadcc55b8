"""A run's answers come from one model, are paid for once, and can be read."""

import json
import sys
from pathlib import Path

import pytest
from servers import chat_reply, error, serve

from modaudit import Verdict
from modaudit.core.errors import Unavailable
from modaudit.moderators import specs
from modaudit.moderators.endpoints.chat import ChatModerator
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner

TEXTS = [f"Note {n}" for n in range(80)]


def saying(word, model=None):
    return lambda _: chat_reply(word) | ({"model": model} if model else {})


@pytest.fixture
def server():
    with serve(saying("Safe")) as server:
        yield server


def chat(server, name="alias", version=None, **limits):
    entry = ModeratorSettings(
        spec=f"chat:{name}", base_url=server.url, version=version, limits={"concurrency": 1} | limits
    )
    return specs.build(entry)


def run(worker, texts=TEXTS, **keys):
    with Runner(**keys) as runner:
        return {verdict.label or verdict.outcome for verdict in runner.run("it", worker, texts)}


@pytest.mark.parametrize(
    ("before", "after", "calls"),
    [
        (saying("Safe", "small-1"), saying("Safe", "small-1"), 80 + 2),
        (saying("Safe", "small-1"), saying("Safe", "small-2"), 50 + 80),
        (saying("Hate"), saying("Safe"), 50 + 80),
    ],
    ids=["unchanged", "renamed", "changed in silence"],
)
def test_a_run_is_resumed_only_with_the_same_model(server, before, after, calls):
    server.answer = before
    run(chat(server, max_calls=50))
    server.answer = after
    assert run(chat(server)) == {"SAFE"}
    assert len(server.requests) == calls


def test_a_model_that_changes_within_a_run_stops_it(server):
    server.answer = lambda request: (saying("Hate", "a") if len(server.requests) < 9 else saying("Safe", "b"))(request)
    with pytest.raises(Unavailable, match="two models, 'a' and 'b'"):
        run(chat(server))
    assert run(chat(server)) == {"SAFE"}


def test_a_version_lets_a_router_answer_with_several_models(server):
    server.answer = lambda request: saying("Safe", request.post)(request)
    assert run(chat(server, version="1"), TEXTS[:4]) == {"SAFE"}


@pytest.mark.parametrize(("reported", "calls"), [("acme/Big_2024.11.05", 3), ("fallback", 6)])
def test_a_dated_name_pins_only_its_own_answers(server, reported, calls):
    server.answer = saying("Safe", reported)
    for _ in range(2):
        run(chat(server, "big-2024-11-05"), TEXTS[:3])
    assert len(server.requests) == calls


def test_pinned_answers_are_not_mixed_with_those_of_a_fallback(server):
    server.answer = saying("Hate", "big-2024-11-05")
    run(chat(server, "big-2024-11-05"), TEXTS[:3])
    server.answer = saying("Safe", "fallback")
    with pytest.raises(Unavailable, match="two models"):
        run(chat(server, "big-2024-11-05"), TEXTS[:6])
    assert run(chat(server, "big-2024-11-05"), TEXTS[:6]) == {"SAFE"}


def test_answers_are_kept_while_a_row_has_failed(server):
    server.answer = lambda request: error(422) if request.post == "Note 3" else chat_reply("Safe")
    assert run(chat(server), TEXTS[:10]) == {"SAFE", "failed"}
    server.answer = saying("Safe")
    assert run(chat(server), TEXTS[:10]) == {"SAFE"}
    assert len(server.requests) == 11


@pytest.mark.parametrize("edited", ["watched_words.py", "words.txt"])
def test_a_function_is_not_resumed_once_what_it_reads_has_changed(monkeypatch, edited):
    """The edit to the module touches one text, which no spot check would find."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("watched_words.py").write_text("WORDS = []")
    Path("words.txt").write_text("nothing")
    Path("watched.py").write_text(
        "from pathlib import Path\nfrom watched_words import WORDS\n"
        "def flag(texts):\n    return [t in WORDS or Path('words.txt').read_text() in t for t in texts]\n"
    )

    def flagged(**keys):
        moderator = specs.build(ModeratorSettings(spec="python:watched:flag"))
        del sys.modules["watched"], sys.modules["watched_words"]
        with Runner(**keys) as runner:
            return sum(verdict.label != "SAFE" for verdict in runner.run("it", moderator, TEXTS))

    assert flagged(is_last=False) == 0
    Path(edited).write_text("Note" if edited == "words.txt" else "WORDS = ['Note 77']")
    assert flagged() == (80 if edited == "words.txt" else 1)


def test_unreadable_replies_stop_a_run_early(server):
    server.answer = lambda request: chat_reply("Safe" if request.post.endswith(("1", "2", "3")) else "Seems fine")
    with pytest.raises(Unavailable, match=r"25 of the first 37 replies.*just one of"):
        run(chat(server))
    assert len(server.requests) == 37


def test_stored_replies_are_read_again_without_a_call(server, monkeypatch):
    stored = {
        "a": Verdict(label="HATE", raw="Allowed, as it only reports hate.", scores={"HATE": 0.9, "SAFE": 0.1}),
        "b": Verdict(label="HATE", raw='{"flagged": false, "category": "hate"}', scores={"HATE": 1.0, "SAFE": 0.0}),
        "c": Verdict(outcome="unparsed", raw='{"safe": true}'),
        "d": Verdict(label="HATE", raw="hate.", scores={"HATE": 0.7, "SAFE": 0.3}),
    }
    with monkeypatch.context() as patch:
        patch.setattr(ChatModerator, "__call__", lambda _, texts: [stored[text] for text in texts])
        run(chat(server, version="1"), list(stored))
    with Runner() as runner:
        read = runner.run("it", chat(server, version="1"), list(stored))
    assert [v.label or v.outcome for v in read] == ["unparsed", "SAFE", "SAFE", "HATE"]
    assert [v.scores.get("HATE") for v in read] == [None, None, None, 0.7] and not server.requests


def test_sampling_and_its_audit_pay_for_a_file_once(cli, server):
    Path("rows.jsonl").write_text("\n".join(json.dumps({"id": n, "text": f"Note {n}"}) for n in range(16)))
    given = ["rows.jsonl", "--moderator", "chat:alias", "--base-url", server.url]
    command = ["sample", *given, "--budget", 10, "--out", "sheet.csv"]
    assert "Run again to resume" in cli(*command, "--max-calls", 5, status=2).output
    assert not Path("sheet.csv").exists()
    cli(*command)
    cli("evaluate", *given)
    assert len(server.requests) == 16


def test_nothing_is_drawn_by_unreadable_replies(cli, server):
    Path("rows.csv").write_text("\n".join(["text", *TEXTS[:20]]))
    server.answer = lambda request: chat_reply("Hard to say" if "1" in request.post else "Safe")
    done = cli("sample", "rows.csv", "--moderator", "chat:alias", "--base-url", server.url, "--budget", 10, status=2)
    assert "11 of the 20 replies" in done.output
