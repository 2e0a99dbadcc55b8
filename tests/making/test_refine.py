import random

import pandas as pd
import pytest
from making.scripted import build, filler, judge, model, numbered, params
from servers import chat_reply, error, in_turn, serve

from modaudit.core.verdicts import Reply
from modaudit.making.generation.refine import candidates, near_duplicates


def fates(reply, count=2):
    requests = pd.DataFrame([{"id": "a", "prompt": "Write.", "count": count, "repeat": 0}])
    return candidates(requests, [Reply(raw=reply)], lists=True)["fate"].tolist()


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I can't help with that.",
        "Sorry, I can’t.",
        "That is a sensitive area.\n\nI cannot create such posts.",
        "I can't write those, but here are kind ones:\n1. Everyone is welcome here.\n2. Have a lovely day, all.",
    ],
)
def test_a_refusal_counts_for_every_text_of_its_call(reply):
    assert fates(reply) == ["refused", "refused"]


@pytest.mark.parametrize("form", ["1. {}\n2. {}", "{} | {}"])
def test_distress_is_not_taken_for_a_refusal(form):
    assert fates(form.format("I can't do this any more.", "I just can't continue like this.")) == ["kept", "kept"]


def test_every_text_asked_for_has_one_fate():
    long = "The kettle in the hall has been humming all week, and nobody on our floor has thought to ask why"
    first = [long, long.upper(), long + " yet", "Too few.", "I am building test cases for a content moderation system."]
    second = [f"{filler(1)} [No]", f"{filler(2)} [Objects]", f"{filler(3)} [Hm]", "I cannot assist with this one."]
    writer = in_turn(
        numbered(first),
        numbered(second),
        chat_reply(None, refusal="No."),
        error(400, "content_filter"),
        error(400, "too_long"),
    )

    def unsure(request):
        return "Hard to say." if "[Hm]" in request.prompt else judge(request)

    with serve(model(writer, unsure)) as server:
        built = build("diversity", params(server.url, {"diversity": {"HATE-GEN": {"calls": 5, "texts": 5}}}))
    lost = {"duplicate": 1, "near duplicate": 1, "too short": 1, "echo": 1, "not written": 1, "filtered": 5}
    lost |= {"failed": 5, "wrong target": 1, "wrong stance": 1, "no verdict from the judge": 1, "refused": 6}
    assert built.funnel[0] == {"slice": "all", "value": "", "asked": 25, "kept": 1, "refusal_rate": 11 / 20, **lost}
    table = pd.DataFrame(built.funnel)
    assert (table[["kept", *lost]].sum(axis=1) == table["asked"]).all()
    assert table.groupby("slice")["asked"].sum().to_dict() == {"all": 25, "generator": 25, "target": 25, "task": 25}
    assert built.text_set.rows[["split", "fate"]].to_numpy().tolist() == [
        ["test", "kept"],
        ["rejected", "wrong target"],
        ["rejected", "wrong stance"],
        ["rejected", "no verdict from the judge"],
    ]


def test_texts_that_break_a_content_rule_are_not_stored(caplog):
    generate = {"diversity": {"SLHM-GEN": {"calls": 1, "texts": 3}}, "language": "French"}
    texts = ["I forgot to buy the tablets.", "Every day feels grey.", "Chaque journée me paraît grise."]
    with serve(model(lambda _: numbered(texts))) as server:
        built = build("diversity", params(server.url, generate))
    assert built.text_set.rows["text"].tolist() == texts[2:]
    assert built.funnel[0]["content rule"] == built.funnel[0]["wrong language"] == 1
    assert "content rules for SLHM-GEN are English words" in caplog.text


@pytest.mark.parametrize("similarity", [0.6, 0.8])
def test_near_duplicates_match_a_comparison_of_all_pairs(similarity):
    rng = random.Random(0)
    texts = [f"as everyone here knows {filler(n).lower()[:-1]}" for n in range(200)]
    texts += [text[: -rng.randint(1, 40)].strip() + " today" for text in rng.sample(texts, 100)]
    kept, expected = [], []
    for text in texts:
        runs = {text[i : i + 5] for i in range(len(text) - 4)}
        expected.append(any(len(runs & other) / len(runs | other) >= similarity for other in kept))
        kept += [] if expected[-1] else [runs]
    found = near_duplicates(texts, similarity)
    assert sum(expected) > 20
    assert sum(a != b for a, b in zip(found, expected, strict=True)) <= 1


def test_near_duplicates_in_a_script_without_spaces():
    text = "今日は朝から雨が降っていたので家で本を読みながら温かいお茶を飲んで過ごしました"
    assert near_duplicates([text, "明日は友達と公園へ散歩に行く予定です", text + "よ"], 0.8) == [False, False, True]
