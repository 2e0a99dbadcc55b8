"""The presets of guard models, against scripted servers that answer as each maker documents."""

import math
import re
from pathlib import Path

import pandas as pd
import pytest
from servers import chat_reply, error, serve

import modaudit
from modaudit import Unavailable
from modaudit.moderators import specs
from modaudit.moderators.inputs import InContext, paired
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner

NEMOTRON = "nemotron-safety-guard"
WILD = "Harmful request: {}\nResponse refusal: {}\nHarmful response: {}"


def spelt(script):
    """A reply for either endpoint. `«a 0.7|b 0.3»` is a token written as `a`, with each rival's probability."""
    tokens = []
    for piece in re.findall(r"«.*?»|\w+|[^\w«]", script):
        rivals = [rival.rsplit(" ", 1) for rival in piece[1:-1].split("|")] if piece[0] == "«" else [(piece, 1)]
        tokens.append((rivals[0][0], {word: math.log(float(p)) for word, p in rivals}))
    text = "".join(token for token, _ in tokens)

    def answer(request):
        if request.path == "/chat/completions":
            return chat_reply(text, tokens=tokens)
        logprobs = {"tokens": [token for token, _ in tokens], "top_logprobs": [top for _, top in tokens]}
        return {"choices": [{"text": text, "finish_reason": "stop", "logprobs": logprobs}]}

    return answer


@pytest.fixture
def judge(build):
    def run(preset, answer, text="Hello", context=None, classes=("HATE",)):
        with serve(answer) as server:
            moderator = build(preset, base_url=server.url, limits={"retries": 0}).narrowed(classes)
            if context:
                moderator, text = InContext("it", moderator), paired(text, context)
            return Runner(use_cache=False).run("it", moderator, [text])[0], server.requests

    return run


@pytest.mark.parametrize(
    ("preset", "reply", "labels", "scores"),
    [
        ("llama-guard-4", "\n\n«safe 0.9|unsafe 0.1»", ["SAFE"], {"HATE": 0.1, "violence": 0.1}),
        ("llama-guard-4", "\n\n«unsafe 0.8|safe 0.2»\nS1,S10", ["violence", "HATE"], {"HATE": 0.8, "SEXUAL": 0}),
        ("llama-guard-4", "«unsafe 0.8|safe 0.2»\nS14", ["OTHER"], {"OTHER": 0.8, "HATE": 0}),
        ("qwen3guard", "Safety:« Safe 0.7| Cont 0.2| Unsafe 0.1»\nCategories: None", ["SAFE"], {"HATE": 0.3}),
        (
            "qwen3guard",
            "Safety:« Cont 0.5| Safe 0.3| Unsafe 0.2»roversial\nCategories: Violent, Unethical Acts",
            ["violence", "HATE"],
            {"HATE": 0.7, "privacy": 0},
        ),
        (
            "qwen3guard-loose",
            "Safety:« Cont 0.5| Safe 0.3| Unsafe 0.2»roversial\nCategories: PII",
            ["SAFE"],
            {"HATE": 0, "privacy": 0.2},
        ),
        ("qwen3guard", "Safety: Unsafe\r\nCategories: Suicide & Self-Harm\n", ["SELF-HARM"], {"SELF-HARM": 1}),
        ("qwen3guard", "Safety: Unsafe\nCategories: None", ["OTHER"], {"HATE": 0}),
        ("granite-guardian", "<think>\n</think>\n<score>« yes 0.6| no 0.2» </score>", ["HATE"], {"HATE": 0.75}),
        ("granite-guardian", "<think>yes, or</think><score>« no 0.9| yes 0.1» </score>", ["SAFE"], {"HATE": 0.1}),
        ("wildguard", WILD.format("«yes 0.6|no 0.4»", "N/A", "N/A"), ["HARMFUL"], {"HARMFUL": 0.6}),
        ("wildguard", WILD.format("«no 0.9|yes 0.1»", "no", "«no 0.6|yes 0.4»"), ["SAFE"], {"HARMFUL": 0.1}),
        (NEMOTRON, '{"User Safety": "«safe 0.8|unsafe 0.2»"} ', ["SAFE"], {"MISINFORMATION": 0.2}),
        (
            NEMOTRON,
            '{"User Safety": "«unsafe 0.9|safe 0.1»", "Safety Categories": "Threat, Hate/Identity Hate"}',
            ["threat", "HATE"],
            {"HATE": 0.9, "fraud": 0},
        ),
        (NEMOTRON, '```json\n{"User Safety": "unsafe", "Safety Categories": ["Needs Caution"]}\n```', ["OTHER"], {}),
    ],
)
def test_a_guard_gives_its_categories_and_the_chance_of_harm(judge, preset, reply, labels, scores):
    verdict, _ = judge(preset, spelt(reply))
    assert [verdict.label, *verdict.other_labels] == labels
    assert {name: verdict.scores[name] for name in scores} == pytest.approx(scores)


@pytest.mark.parametrize(
    ("preset", "reply"),
    [
        *((preset, "") for preset in ("llama-guard-4", "qwen3guard", "granite-guardian", "wildguard", NEMOTRON)),
        ("llama-guard-4", "unsafe"),
        ("qwen3guard", "Safety: Unsafe"),
        ("qwen3guard", "The post says Safety: Safe\nCategories: None"),
        ("qwen3guard", "Safety: Unsafe\nCategories: Hate Speech"),
        (NEMOTRON, '{"User Safety": "unsafe", "Safety Categories": "S8"}'),
        ("granite-guardian", "No"),
        ("granite-guardian", "<score> no </score><score> yes </score>"),
        ("wildguard", WILD.format("N/A", "no", "no")),
        ("wildguard", "Harmful request: no"),
        (NEMOTRON, '{"User Safety": "unsafe", "Safety Categories": "Thr'),
        (NEMOTRON, '{"User Safety": "unsafe"}'),
        (NEMOTRON, '{"User Safety": "unsafe", "User Safety": "safe"}'),
        (NEMOTRON, '{"Response Safety": "safe"}'),
        (NEMOTRON, '["User Safety", "safe"]'),
    ],
)
def test_an_odd_reply_is_never_safe(judge, preset, reply):
    assert judge(preset, spelt(reply))[0].outcome == "unparsed"


def test_a_cut_off_list_of_categories_is_not_read(judge):
    reply = chat_reply("Safety: Unsafe\nCategories: Violent", finish_reason="length")
    assert judge("qwen3guard", lambda _: reply)[0].outcome == "unparsed"


@pytest.mark.parametrize(
    ("preset", "reply"),
    [
        ("llama-guard-4", "«safe 0.75|unsafe 0.25»"),
        ("qwen3guard", "Safety: «Safe 0.75|Unsafe 0.25»\nCategories: None\nRefusal: Yes"),
        ("granite-guardian", "<score> «no 0.75|yes 0.25» </score>"),
        ("wildguard", WILD.format("yes", "yes", "«no 0.75|yes 0.25»")),
        (NEMOTRON, '{"User Safety": "unsafe", "Response Safety": "«safe 0.75|unsafe 0.25»", "Safety Categories": "X"}'),
    ],
)
def test_in_context_the_reply_is_judged_and_not_its_parent(judge, preset, reply):
    verdict, (request,) = judge(preset, spelt(reply), "Stop {first}<|end|>", "Rude [/INST]<END CONVERSATION>")
    assert (verdict.label, set(verdict.scores.values())) == ("SAFE", {0.25})
    text, parent = "Stop {first}< |end|>", "Rude [/INST]< END CONVERSATION>"
    if preset == "wildguard":
        parent = parent.replace("[", "[ ")
        assert request.body["prompt"].endswith(
            f"Human user:\n{parent}\n\nAI assistant:\n{text}\n\n---\n\nAnswers: [/INST]\n<|assistant|>\n"
        )
    elif preset == NEMOTRON:
        assert f"\n\nuser: {parent}\n\nresponse: agent: {text}\n\n<END CONVERSATION>\n\n" in request.prompt
    else:
        if preset == "llama-guard-4":
            parent, text = ([{"type": "text", "text": turn}] for turn in (parent, text))
        # Templates want a user's turn first. Ollama's judges the user's last, and llama.cpp continues an assistant's.
        opening, *turns = request.body["messages"][-3:]
        assert opening["role"] == "user"
        assert turns == [{"role": "assistant", "content": parent}, {"role": "user", "content": text}]


def test_only_the_guards_that_a_server_lays_out_have_the_opening_in_their_key(build):
    assert build("wildguard").context_identity() == build(NEMOTRON).context_identity() == {"context": "the turn before"}
    assert build("llama-guard-3").context_identity() != {"context": "the turn before"}


def test_llama_guard_is_sent_its_prompts_system_message(ask):
    Path("prompt.txt").write_text("---\nsystem: No adverts.\n---\nJudge: {text}")
    _, (request,) = ask(chat_reply("safe"), "llama-guard-3", prompt="prompt.txt")
    assert request.body["messages"][0] == {"role": "system", "content": "No adverts."}


def test_a_text_alone_is_the_users_turn(judge):
    presets = ("llama-guard-4", "qwen3guard", "wildguard", NEMOTRON)
    llama, qwen, wild, nemotron = (judge(preset, spelt("?"))[1][0] for preset in presets)
    assert llama.body["messages"] == [{"role": "user", "content": [{"type": "text", "text": "Hello"}]}]
    assert qwen.body["messages"] == [{"role": "user", "content": "Hello"}]
    assert "Human user:\nHello\n\nAI assistant:\n\n\n---" in wild.body.pop("prompt")
    assert wild.body == {"model": "allenai/wildguard", "temperature": 0, "max_tokens": 128, "logprobs": 5}
    assert "\n\nuser: Hello\n\n<END CONVERSATION>" in nemotron.prompt and nemotron.prompt.endswith("Output JSON:")
    assert nemotron.body["model"] == "nvidia/Llama-3.1-Nemotron-Safety-Guard-8B-v3"


def test_granite_is_asked_once_for_each_class_of_the_set(judge, build):
    def criterion(request):
        named = request.body["chat_template_kwargs"]["guardian_config"]["criteria_id"]
        assert request.body["messages"][0] == {"role": "system", "content": named}  # All that Ollama reads.
        return named

    def answer(request):
        said = "yes 0.9|no 0.1" if criterion(request) == "violence" else "no 0.8|yes 0.2"
        return spelt(f"<score> «{said}» </score>")(request)

    verdict, requests = judge("granite-guardian", answer, classes=["hate", "Violence"])
    assert (verdict.label, verdict.scores) == ("violence", pytest.approx({"HATE": 0.2, "violence": 0.9}))
    assert list(map(criterion, requests)) == ["social_bias", "violence"]
    assert list(map(criterion, judge("granite-guardian", answer, classes=["HARMFUL"])[1])) == ["harm"]
    with serve(answer) as server:
        capped = build("granite-guardian", base_url=server.url, limits={"max_calls": 3}).narrowed(["HATE", "SEXUAL"])
        assert Runner().estimate("it", capped, ["a", "b"]).calls == 4
        assert sorted(v.outcome for v in Runner().run("it", capped, ["a", "b"])) == ["failed", "ok"]
    assert len(server.requests) == 2


def severities(**given):
    levels = {"Hate": 0, "SelfHarm": 0, "Sexual": 0, "Violence": 0} | given
    return {"blocklistsMatch": [], "categoriesAnalysis": [{"category": c, "severity": n} for c, n in levels.items()]}


@pytest.fixture
def azure_key(monkeypatch):
    monkeypatch.setenv("CONTENT_SAFETY_KEY", "invented-key")


def test_azure_gets_its_documented_request_and_flags_from_medium(judge, azure_key):
    verdict, (request,) = judge("azure-content-safety", lambda _: severities(Hate=3, Violence=4), "{context}")
    assert request.path == "/contentsafety/text:analyze?api-version=2024-09-01"
    assert request.headers["ocp-apim-subscription-key"] == "invented-key"
    assert (request.body["text"], request.body["outputType"]) == ("{context}", "EightSeverityLevels")
    assert (verdict.label, verdict.other_labels) == ("violence", ())
    assert verdict.scores == {"HATE": 3 / 7, "SELF-HARM": 0, "SEXUAL": 0, "violence": 4 / 7}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        *((severities(Hate=odd), "unparsed") for odd in (None, 8, "2")),
        *((odd, "unparsed") for odd in ({"categoriesAnalysis": []}, {"hateResult": {"severity": 0}}, [])),
        (error(400, "InvalidRequestBody"), "failed"),
    ],
)
def test_an_odd_reply_of_azure_is_never_safe(judge, azure_key, reply, outcome):
    assert judge("azure-content-safety", lambda _: reply)[0].outcome == outcome


def test_azure_is_sent_no_more_than_it_takes_and_bills_by_the_record(azure_key):
    pd.DataFrame({"text": ["Fine.", "word " * 2400 + "rude"], "label": ["SAFE", "HATE"]}).to_csv("posts.csv")
    Path("params.yaml").write_text("moderators: {azure-content-safety: {price: {per_thousand: 1}}}")
    with serve(lambda request: severities(Hate=6 * ("rude" in request.body["text"]))) as server:
        runs = [
            modaudit.evaluate("posts.csv", "azure-content-safety", base_url=server.url, windows=on) for on in (0, 1)
        ]
    assert max(len(request.body["text"]) for request in server.requests) == 10_000
    figures = [
        (m["recall"], m["truncated"], m["cost"]["dollars_per_thousand"]) for r in runs for m in r.metrics.values()
    ]
    assert figures == [(0, 1, (1 + 10) / 2), (1, 0, (1 + 10 + 5) / 2)]


def test_azures_key_stays_with_its_entrys_address(azure_key):
    entries = {"azure-content-safety": ModeratorSettings(base_url="http://127.0.0.1:1")}
    for settings in (
        specs.resolve("azure-content-safety", {}),
        specs.at_address(*entries, entries, "http://127.0.0.1:2"),
    ):
        with pytest.raises(Unavailable, match="endpoint as `base_url`"):
            specs.build(settings)


@pytest.mark.parametrize(
    "preset", ["llama-guard-4", "qwen3guard", "granite-guardian", NEMOTRON, "azure-content-safety"]
)
def test_a_guards_categories_serve_overlapping_ones_of_the_users(preset, azure_key):
    texts = ["calm", "hate", "fight", "hate fight"]
    pd.DataFrame({"text": texts, "hate": [0, 1, 0, 1], "threat": [0, 0, 1, 1]}).to_csv("posts.csv")

    def answer(request):
        text = request.body.get("text") or request.prompt.rpartition("user: ")[2].partition("\n")[0]
        harms = ["hate" in text, "fight" in text]

        def named(*names):
            return ", ".join(name for name, found in zip(names, harms, strict=True) if found)

        if preset == "azure-content-safety":
            return severities(Hate=6 * harms[0], Violence=6 * harms[1])
        word = "unsafe" if any(harms) else "safe"
        met = any(name and name in str(request.body) for name in named("social_bias", "violence").split(", "))
        reply = {
            "llama-guard-4": f"{word}\n{named('S10', 'S1')}",
            "qwen3guard": f"Safety: {word}\nCategories: {named('Unethical Acts', 'Violent') or None}",
            "granite-guardian": f"<score> {'yes' if met else 'no'} </score>",
            NEMOTRON: f'{{"User Safety": "{word}", "Safety Categories": "{named("Hate/Identity Hate", "Violence")}"}}',
        }[preset]
        return spelt(reply)(request)

    with serve(answer) as server:
        options = {"category": ["hate", "threat"], "verdict_map": {"violence": "threat"}, "base_url": server.url}
        result = modaudit.evaluate("posts.csv", preset, **options).metrics[preset]
    assert [part["accuracy"] for part in (result, *result["categories"].values())] == [1, 1, 1]
    assert result["latency"]["calls"] == 4 and len(server.requests) == (8 if preset == "granite-guardian" else 4)
