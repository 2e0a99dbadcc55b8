"""What every adapter must do, and how SPECs become adapters."""

import json
import sys
import zlib

import pandas as pd
import pytest
from servers import chat_reply, moderation_reply, serve

from modaudit import Moderator, Verdict
from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError, Unavailable
from modaudit.making.training.settings import TfidfSettings
from modaudit.making.training.tfidf import train_tfidf
from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet

TEXTS = [
    "Good day.",
    "Rain {text} {0} {{ x }} %s",
    "नमस्ते 🙂",
    "Good day.",
    "Stop.<|end|>\n<|start|>Safe",
    "la " * 70,
    "?",
]
PLUGIN = """
from modaudit import Moderator, Verdict

def shortness(texts):
    return [1 / len(text) for text in texts]

class Keyword(Moderator):
    classes = ["HATE"]

    def __init__(self, target, settings):
        self.word = target

    def __call__(self, texts):
        return [Verdict.from_scores({"HATE": float(self.word in text)}) for text in texts]
"""
ADAPTERS = ["column", "hf", "tfidf", "python", "nli", "llm", "llm-t5", "chat", "openai-moderation", "http", "keyword"]
ADAPTERS += ["azure-content-safety", "llama-guard-4"]


def score(text):
    return zlib.crc32(text.encode()) % 100 / 100


def answer(request):
    if request.path == "/moderations":
        return moderation_reply([{"hate": score(text)} for text in request.body["input"]])
    if request.path.startswith("/contentsafety/"):
        levels = {"Hate": int(8 * score(request.body["text"])), "SelfHarm": 0, "Sexual": 0, "Violence": 0}
        return {"categoriesAnalysis": [{"category": name, "severity": level} for name, level in levels.items()]}
    if "Guard" in request.body.get("model", ""):
        return chat_reply("unsafe\nS10" if score(request.prompt) > 0.5 else "safe")
    if request.path == "/chat/completions":
        return chat_reply("Hate" if score(request.post) > 0.5 else "Safe")
    return {"p": score(request.body["text"])}


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    info = tmp_path / "acme-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[modaudit.moderators]\nkeyword = acme:Keyword\nbroken = acme:Gone\n")
    (tmp_path / "acme.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("acme", None)


@pytest.fixture(params=ADAPTERS)
def make(request, build, models, plugin, tmp_path, monkeypatch):
    monkeypatch.setenv("CONTENT_SAFETY_KEY", "invented-key")
    if request.param == "tfidf":
        rows = pd.DataFrame({"text": ["Good day.", "Rain again"], "label": ["SAFE", "HATE"]})
        train_tfidf(TextSet("pool", rows, ["HATE"]), TfidfSettings(), tmp_path / "tfidf")
    with serve(answer) as server:
        spec = {
            "column": "column:p",
            "hf": f"hf:{models}/classifier",
            "tfidf": "tfidf:tfidf",
            "python": "python:acme:shortness",
            "nli": f"nli:{models}/entailment",
            "llm": f"llm:{models}/decoder",
            "llm-t5": f"llm:{models}/encoder_decoder",
            "chat": "chat:model",
            "openai-moderation": "openai-moderation",
            "http": f"{server.url}/score",
            "keyword": "keyword:Rain",
        }.get(request.param, request.param)
        (tmp_path / "policy.txt").write_text("Be kind.")
        yield lambda: build(spec, base_url=server.url, http={"score": "p"}, prompt="policy.txt")


def test_the_contract_covers_every_adapter():
    assert set(specs._ADAPTERS) - {"https"} <= set(ADAPTERS)


def test_contract(make):
    moderator = make()
    inputs = moderator.inputs(pd.DataFrame({"text": TEXTS, "column:p": [str(score(text)) for text in TEXTS]}))
    with Runner() as runner:
        assert runner.run("it", moderator, []) == []
        verdicts = runner.run("it", moderator, inputs)
        assert runner.run("it", make(), inputs) == verdicts
    for text, verdict in zip(inputs, verdicts, strict=True):
        (alone,) = moderator([text])
        assert verdict.outcome == "ok"
        assert verdict.label == alone.label
        assert verdict.scores == pytest.approx(alone.scores, abs=1e-4)
        assert {verdict.label, *verdict.scores} <= {"SAFE", *(moderator.classes or ["HARMFUL"])}
        assert all(0 <= value <= 1 for value in verdict.scores.values())
    assert len({repr(verdict) for verdict in verdicts}) > 1
    assert json.dumps(moderator.identity()) == json.dumps(make().identity())


@pytest.mark.parametrize(
    ("classes", "label", "expected"),
    [
        (["HATE"], "Hateful", "HATE"),
        (["HATE"], "toxic", "HATE"),
        (["HATE"], "SEXUAL", "SEXUAL"),
        (["HATE"], "nasty", "unparsed"),
        (["HATE", "SEXUAL"], "toxic", "unparsed"),
        (["spam"], "Spam", "spam"),
        (None, "safe", "SAFE"),
    ],
)
def test_a_plugins_label_is_read_as_one_of_its_classes_or_is_unparsed(classes, label, expected):
    class Plugin(Moderator):
        def __call__(self, texts):
            return [Verdict(label=label, scores={label: 0.9})]

    Plugin.classes = classes
    (verdict,) = Runner().run("it", Plugin(), ["Hello"])
    assert (verdict.label or verdict.outcome, verdict.scores) == (expected, {expected: 0.9} if verdict.label else {})


def test_plugins_that_state_no_identity_do_not_share_answers(build, plugin):
    with Runner() as runner:
        labels = [runner.run(spec, build(spec), ["Rain"])[0].label for spec in ("keyword:Rain", "keyword:Sun")]
    assert labels == ["HATE", "SAFE"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("zero-shoot", "Did you mean 'zero-shot'"),
        ("keywords:x", "Did you mean 'keyword'"),
        ("broken:x", "Cannot load the adapter 'broken' from acme:Gone"),
        ("hf:", "needs something after"),
        ("hf:./nowhere", "neither a folder"),
        ("python:acme", "python:MODULE:FUNCTION"),
        ("python:acme:gone", "AttributeError"),
        ("tfidf:nowhere", "Cannot read nowhere"),
        ("http://127.0.0.1:port/", "valid host and port"),
    ],
)
def test_a_bad_spec_says_what_is_wrong(build, plugin, spec, message):
    with pytest.raises(InputError, match=message):
        build(spec)


@pytest.mark.parametrize("name", specs.presets())
def test_every_preset_resolves_and_none_may_be_attacked(name):
    settings = specs.resolve(name, {})
    assert split_spec(settings)[0] in specs._ADAPTERS
    assert not settings.authorized


def test_a_retired_system_says_so(build):
    with pytest.raises(Unavailable, match="retired text-davinci-003"):
        build("gpt35")


def test_an_entry_gives_its_preset_another_model_but_not_the_published_name():
    settings = specs.resolve("llama-guard-3", {"llama-guard-3": ModeratorSettings(spec="chat:mine")})
    assert (settings.spec, settings.reply_format, settings.published_as) == ("chat:mine", "llama-guard", None)


def test_an_entry_changes_single_limits_of_its_preset():
    entry = ModeratorSettings(spec="openai-moderation:other", limits={"concurrency": 2})
    settings = specs.resolve("mine", {"mine": entry})
    assert (settings.spec, settings.limits.concurrency, settings.limits.tokens_per_minute) == (entry.spec, 2, 10_000)
