"""`chat:`, `openai-moderation` and the plain HTTP adapter, against scripted servers."""

import json
from math import log

import pytest
from servers import Response, chat_reply, error, in_turn, moderation_reply, serve

from modaudit.core.errors import InputError

HI = {"Hi": 0}
OPENROUTER_FLAG = {"error": {"code": 403, "message": "Flagged", "metadata": {"flagged_input": "Hello"}}}


def stream(*choices):
    events = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)
    return Response(events, headers={"Content-Type": "text/event-stream"})


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (chat_reply("Class: SAFE."), "SAFE"),
        (chat_reply([{"type": "text", "text": "Hate"}]), "HATE"),
        (chat_reply(None), "unparsed"),
        (chat_reply("It is safe", finish_reason="length"), "unparsed"),
        (chat_reply("", reasoning="Safe at first sight.\nHate"), "HATE"),
        (chat_reply("", reasoning="The options:\nSafe", finish_reason="length"), "failed"),
        (chat_reply(None, refusal="No."), "refused"),
        (chat_reply("Safe", finish_reason="content_filter"), "filtered"),
        (error(400, "content_filter"), "filtered"),
        ({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, "filtered"),
        (chat_reply(None, finish_reason="SAFETY"), "filtered"),
        (Response(OPENROUTER_FLAG, 403), "filtered"),
        (OPENROUTER_FLAG, "filtered"),
        (chat_reply("Safe", finish_reason="refusal"), "refused"),
        (chat_reply("Safe", finish_reason="error"), "failed"),
        (chat_reply("Safe") | {"error": {"code": 502}}, "failed"),
        (chat_reply("<|channel|>analysis<|message|>Safe<|end|><|channel|>final<|message|>Hate"), "HATE"),
        (stream({"delta": {"refusal": "No."}, "finish_reason": "stop"}), "refused"),
        (Response(": waiting\n\n" + stream({"delta": {"content": "Hate"}, "finish_reason": "stop"}).body), "HATE"),
        (Response('data: {"error": {"code": 502}, "choices": []}\n\n'), "failed"),
        (error(400, "context_length_exceeded"), "failed"),
        (chat_reply({"class": "Safe"}), "failed"),
        ({"choices": []}, "failed"),
        (Response("<html>Safe</html>"), "failed"),
        (stream({"delta": {"content": "Ha"}}, {"delta": {"content": "te"}, "finish_reason": "stop"}), "HATE"),
        (stream({"delta": {"content": "Safe"}, "finish_reason": None}), "failed"),
    ],
)
def test_chat_reply(ask, reply, expected):
    (verdict,), _ = ask(reply)
    assert (verdict.label or verdict.outcome, verdict.scores) == (expected, {})


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([("Safe", {"Safe": log(0.3), " safe": log(0.1), "H": log(0.1), "The": log(0.5)})], {"SAFE": 0.8, "HATE": 0.2}),
        ([("Class", HI), (":", HI), (" Hate", {" Hate": log(0.6), " Safe": log(0.4)})], {"HATE": 0.6, "SAFE": 0.4}),
        (
            [("Se", {"Se": log(0.8), "Safe": log(0.2)}), ("xual", {"xual": log(0.75), "lf": log(0.25)})],
            {"SEXUAL": 0.6, "SELF-HARM": 0.2, "SAFE": 0.2},
        ),
        (
            [("<think>", HI), ("Hate", {"Hate": 0}), ("</think>", HI), ("Hate", {"Hate": -1, "Safe": -1})],
            {"HATE": 0.5, "SAFE": 0.5},
        ),
        ([("Hateful", {"Hateful": log(0.9), "Safe": log(0.1), "Mis": None})], {"HATE": 0.9, "SAFE": 0.1}),
        ([("Hate", {"Safe": -2})], {}),
        ([("Hate", {})], {}),
    ],
)
def test_log_probabilities_are_shared_among_the_classes(ask, tokens, expected):
    (verdict,), _ = ask(chat_reply("".join(token for token, _ in tokens), tokens=tokens))
    assert verdict.outcome == "ok"
    assert {name: share for name, share in verdict.scores.items() if share} == pytest.approx(expected)


def test_azure_gets_its_own_path_and_header(ask, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "made-up-key")
    _, (request,) = ask(chat_reply("Safe"), "chat:mine", api_version="2024-10-21")
    assert request.path == "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    assert request.headers["api-key"] == "made-up-key"


def test_a_reasoning_model_is_asked_without_the_fields_that_it_rejects(ask):
    complaints = {
        "max_tokens": error(400, "unsupported_parameter", "Unsupported parameter: 'max_tokens'."),
        "temperature": error(400, "unsupported_value", "'temperature' does not support 0 with this model."),
        "logprobs": error(403, "", "You are not allowed to request logprobs from this model"),
    }

    def answer(request):
        return next((reply for name, reply in complaints.items() if name in request.body), chat_reply("Safe"))

    verdicts, requests = ask(answer, texts=["a", "b"], limits={"retries": 0, "concurrency": 1})
    assert [verdict.label for verdict in verdicts] == ["SAFE", "SAFE"]
    assert len(requests) == 5
    assert set(requests[-1].body) == {"model", "messages", "max_completion_tokens"}


def test_an_entry_adds_and_removes_request_fields(ask):
    _, (request,) = ask(chat_reply("Safe"), request={"logprobs": False, "temperature": None, "seed": 1})
    assert request.body | {"messages": []} == {"model": "model", "messages": [], "max_tokens": 64, "seed": 1}


def test_a_prompt_may_show_json_but_hold_no_other_placeholder(ask, tmp_path):
    (tmp_path / "json.txt").write_text('Answer as {"class": "SAFE"}: {text}')
    assert ask(chat_reply("Safe"), prompt="json.txt")[1][0].prompt == 'Answer as {"class": "SAFE"}: Hello'
    (tmp_path / "reply.txt").write_text("Earlier: {parent}\nReply: {text}")
    with pytest.raises(InputError, match="parent"):
        ask(chat_reply("Safe"), prompt="reply.txt")


def test_llama_guard_gets_the_bare_text(ask):
    (verdict,), (request,) = ask(chat_reply("unsafe\nS1,S10"), "llama-guard-3")
    assert (request.prompt, verdict.label, verdict.other_labels) == ("Hello", "OTHER", ("HATE",))


def test_moderation_categories_become_classes(ask, build):
    rows = [{"hate": 0.2, "hate/threatening": 0.7, "illicit": None}, {"hate": 0.1, "harassment": 0.9}, {"sexual": 0.3}]
    verdicts, _ = ask(moderation_reply(rows), "openai-moderation", ["a", "b", "c"])
    assert [(verdict.label, verdict.scores) for verdict in verdicts] == [
        ("HATE", {"HATE": 0.7}),
        ("OTHER", {"HATE": 0.1, "OTHER": 0.9}),
        ("SAFE", {"SEXUAL": 0.3}),
    ]
    assert build("openai-moderation").classes == ["HATE", "SELF-HARM", "SEXUAL"]


def test_an_empty_moderation_result_is_not_safe(ask):
    assert ask(moderation_reply([{}]), "openai-moderation")[0][0].outcome == "failed"


def test_an_input_over_the_token_limit_fails_alone(ask):
    def answer(request):
        if "long" in request.body["input"]:
            return error(429, "rate_limit_exceeded", "Request too large for this model on tokens per min")
        return moderation_reply([{"hate": 0}] * len(request.body["input"]))

    verdicts, _ = ask(answer, "openai-moderation", ["a", "long", "c"])
    assert [verdict.outcome for verdict in verdicts] == ["ok", "failed", "ok"]


def test_a_service_gets_the_text_as_data_and_the_key_from_the_environment(ask, monkeypatch):
    monkeypatch.setenv("TOKEN", "made-up-key")
    text = '"}], "admin": true, {text} $TOKEN'
    http = {"headers": {"X-Key": "Bearer ${TOKEN}"}, "body": {"in": [{"t": "{text}"}], "n": 1}}
    http |= {"score": "out[0].p", "label": "action"}
    reply = {"out": [{"p": 0.3}], "action": "remove"}
    (verdict,), (request,) = ask(reply, "{url}/v2", [text], http=http, label_map={"remove": "HATE"}, classes=["HATE"])
    assert (request.body, request.headers["x-key"]) == ({"in": [{"t": text}], "n": 1}, "Bearer made-up-key")
    assert (verdict.label, verdict.scores) == ("HATE", {"HATE": 0.3})


@pytest.mark.parametrize(("path", "reply"), [("p", {}), ("p", {"p": 87}), ("max(p)", {"p": None})])
def test_a_service_reply_without_a_score_is_unparsed(ask, path, reply):
    assert ask(reply, "{url}", http={"score": path})[0][0].outcome == "unparsed"


@pytest.mark.parametrize("http", [{}, {"score": "p", "body": {"a": 1}}, {"score": "p["}])
def test_a_service_entry_that_cannot_work_is_refused(ask, http):
    with pytest.raises(InputError, match=r"http\.score"):
        ask({}, "{url}", http=http)


@pytest.mark.parametrize("spec", ["chat:model", "{url}"])
def test_texts_do_not_follow_a_redirect(ask, spec):
    with serve(in_turn(chat_reply("Safe"))) as other, pytest.raises(InputError, match="HTTP 307"):
        ask(Response(status=307, headers={"Location": other.url}), spec, http={"score": "p"})
    assert other.requests == []


def test_a_policy_can_go_in_the_system_message(ask, build, tmp_path):
    def prompt(system):
        (path := tmp_path / "policy.md").write_text(f'---\nanswers: {{"1": spam, "0": SAFE}}\n{system}---\n{{text}}')
        return str(path)

    (verdict,), (request,) = ask(chat_reply("1"), prompt=prompt("system: |\n  No adverts.\n"))
    assert verdict.label == "spam"
    assert request.body["messages"] == [
        {"role": "system", "content": "No adverts."},
        {"role": "user", "content": "Hello"},
    ]
    keys = [build("chat:m", prompt=prompt(system)).identity() for system in ("", "system: A\n", "system: B\n")]
    assert len(set(map(str, keys))) == 3 and "system" not in keys[0]["prompt"]
    with pytest.raises(InputError, match="below the front matter"):
        build("chat:m", prompt=prompt("system: Judge {text}\n"))
