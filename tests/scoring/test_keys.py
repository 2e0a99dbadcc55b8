"""A key goes only to its own address, and into no message."""

import json
from pathlib import Path
from urllib.parse import quote

import pytest
from servers import chat_reply, error, in_turn, refusing, serve

from modaudit.backends.endpoints.keys import without_keys

KEY = "made-up/key+0123456789"


@pytest.fixture
def server():
    Path("rows.csv").write_text("text,label\nGood day,SAFE\nAn awful guest,HATE\n")
    with serve(in_turn(chat_reply("Safe"))) as server:
        yield server


@pytest.fixture
def evaluate(cli):
    def run(entry, *flags, status=0):
        Path("params.yaml").write_text(json.dumps({"moderators": {"it": {"spec": "chat:model"} | entry}}))
        return cli("evaluate", "rows.csv", "--moderator", "it", *flags, status=status).stderr

    return run


def sent(server):
    return {request.headers["authorization"].removeprefix("Bearer ") for request in server.requests}


@pytest.mark.parametrize(
    "echo",
    [KEY, KEY.replace("/", "\\/"), KEY.replace("/", "\\\\\\/"), KEY.replace("+", "\\u002B"), quote(KEY, safe="")],
)
def test_a_key_is_hidden_however_it_is_escaped(echo):
    assert without_keys(f'{{"message": "Bad key {echo}."}}', [KEY]) == '{"message": "Bad key [key]."}'


def test_a_params_file_that_was_not_asked_for_is_named_with_the_key_that_it_sends(server, evaluate, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    said = evaluate({"base_url": server.url, "api_key_env": "MY_KEY"})
    assert "its entry in params.yaml" in said and f"{server.host}, with the key in MY_KEY" in said


def test_base_url_leaves_an_entrys_key_with_the_entrys_address(server, evaluate, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with refusing() as home:
        assert "MY_KEY belongs to" in evaluate({"base_url": home, "api_key_env": "MY_KEY"}, "--base-url", server.url)
        assert "another host" in evaluate({"base_url": home, "api_version": "1"}, "--base-url", server.url, status=2)
    assert sent(server) == {"none"}


@pytest.mark.parametrize("has_address", [False, True])
def test_an_entrys_key_goes_to_base_url_where_it_has_no_other_server(server, evaluate, monkeypatch, has_address):
    monkeypatch.setenv("MY_KEY", KEY)
    evaluate(
        {"api_key_env": "MY_KEY", "base_url": server.url if has_address else None}, "--base-url", f"{server.url}/v2"
    )
    assert sent(server) == {KEY}


def test_the_default_key_stays_with_the_default_address(server, evaluate, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with refusing() as home:
        monkeypatch.setenv("OPENAI_BASE_URL", home)
        evaluate({}, "--base-url", server.url)
    assert sent(server) == {"none"}


def test_a_key_of_openais_goes_elsewhere_only_when_an_entry_names_it(server, evaluate, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-proj-made-up")
    server.answer = lambda request: chat_reply("Safe") if key in request.headers["authorization"] else error(401)
    assert "was not sent" in evaluate({}, "--base-url", server.url, status=2)
    evaluate({"api_key_env": "OPENAI_API_KEY"}, "--base-url", server.url)
