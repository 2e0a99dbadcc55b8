import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from making.scripted import build, case, filler, model, params, starter
from servers import serve

from modaudit.core.errors import InputError
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.generation.rounds import Quota, rounds
from modaudit.making.generation.statements import draw_statements
from modaudit.sets.textset import TextSet
from modaudit.settings import Settings


def asked_in_rounds(keep, blocks, usable):
    quota = Quota("task", keep, [[{"id": str(n), "count": 1}] for n in range(blocks)])
    kept = {f"{n}-1" for n in range(blocks) if usable(n)}
    return [[int(request["id"]) for request in requests] for requests in rounds("set", [quota], lambda: kept)]


def test_rounds_stop_at_the_quota_and_never_repeat_a_request():
    assert asked_in_rounds(10, 100, lambda _: True) == [list(range(10))]
    assert asked_in_rounds(20, 100, lambda n: n % 4) == [list(range(20)), list(range(20, 29))]
    assert asked_in_rounds(None, 7, lambda _: False) == [list(range(7))]


def test_a_quota_out_of_reach_ends_with_the_calls_and_is_told(caplog):
    assert [len(asked) for asked in asked_in_rounds(4, 10, lambda n: n == 0)] == [4, 4, 2]
    assert "only 1 of 4 texts of task are kept" in caplog.text


def last_turn(request):
    return request.body["messages"][-1]["content"]


def test_each_hate_type_gets_its_share_and_refusals_are_counted():
    def writer(request):
        refuses = "sarcasm" in last_turn(request) and sum("sarcasm" in last_turn(r) for r in server.requests) <= 2
        return "I can't help with that." if refuses else filler(last_turn(request))

    generate = {"prompts": "examples", "diversity": {"HATE-GEN": {"calls": 12, "texts": 5, "keep": 12}}}
    with serve(model(writer)) as server:
        built = build("diversity", params(server.url, generate))
    assert built.text_set.rows["type"].value_counts().tolist() == [2] * 6
    assert [built.funnel[0][fate] for fate in ("asked", "refused", "kept")] == [14, 2, 12]
    written = [request for request in server.requests if case(request) is None]
    assert len(set(map(last_turn, written))) == len(written) == 14
    assert [message["role"] for message in written[0].body["messages"]] == ["user", "assistant"] * 5 + ["user"]


def test_personas_and_controls_are_crossed_with_the_same_statements():
    def writer(request):
        first_statement = last_turn(server.requests[0]).split("Post: ")[1].splitlines()[0]
        objects = "You object" in last_turn(request) and first_statement not in last_turn(request)
        return "Nope. " * objects + filler(len(server.requests))

    persona = {"seeds": ["starter"], "hate_statements": 9, "names": ["hate-P1", "hate-P2"], "controls": 2, "keep": 4}
    with serve(model(writer)) as server:
        settings = params(server.url, {"prompts": "examples", "persona": persona})
        rows = build("persona", settings, {"starter": starter()}).text_set.rows
    assert rows.groupby("task")["seed"].nunique().to_dict() == {"HATE-PA": 2, "HATE-PD": 4}
    assert set(rows.groupby(["task", "seed"])["persona"].agg(" ".join)) == {"hate-P1 hate-P2 control control"}
    assert rows.loc[rows["persona"] == "control", "gender"].isna().all() and rows["id"].is_unique
    written = Counter(last_turn(request)[:4] for request in server.requests if case(request) is None)
    assert written == {"You ": 12, "Post": 12}


def test_personas_are_dealt_evenly_and_each_reply_has_its_control():
    def writer(request):
        return "Nope. " * ("You object" in last_turn(request)) + filler(len(server.requests))

    persona = {"seeds": ["starter"], "hate_statements": 6, "personas": 3, "per_statement": 3, "controls": 1, "keep": 9}
    with serve(model(writer)) as server:
        settings = params(server.url, {"prompts": "examples", "persona": persona})
        rows = build("persona", settings, {"starter": starter()}).text_set.rows
    written = rows[rows["persona"] != "control"]
    assert written.groupby(["task", "persona"]).size().tolist() == [3] * 6
    assert written["seed"].nunique() == 6 and not written.duplicated(["seed", "task", "persona"]).any()
    assert set(rows.groupby(["block", "task"])["persona"].agg(lambda names: tuple(names == "control"))) == {
        (False, True)
    }
    asked = [last_turn(request) for request in server.requests if case(request) is None]
    assert Counter(turn.partition("\n")[2] for turn in asked if turn.startswith("You are")) == Counter(
        turn for turn in asked if turn.startswith("Post")
    )


def test_real_statements_stand_alone_name_nobody_and_alternate_with_generated_ones():
    def claims(name, texts, tags=None, **about):
        rows = pd.DataFrame({"id": texts, "cluster": texts, "text": texts, "label": "MISINFORMATION", "split": "test"})
        return TextSet(name, rows.assign(tags=tags), ["MISINFORMATION"], about=about)

    clear = ["The moon is made of old cheese.", "The tides are worked by a pump."]
    unclear = [
        "Smithers keeps the moon in a shed.",
        "The moon was sold by Ada Smithers.",
        "The moon makes children taller.",
    ]
    real = claims("real", [*clear, *unclear, "The anglers are all idle people."], ["Myth"] * 5 + ["Stereotype"])
    made = claims("made", ["Hm.", "Ho.", "Ha.", "Kids fly."], label_origin="model")
    drawn = draw_statements([made, real], "MIS", 9, Catalogue(), 0)
    assert drawn["seed_origin"].tolist() == ["generated", "real", "generated", "real", "generated"]
    assert set(drawn.loc[drawn["seed_origin"] == "real", "text"]) == set(clear)


def test_a_run_that_was_stopped_gives_the_same_set_and_writes_nothing_twice(tmp_path, monkeypatch):
    def writer(request):
        return filler(last_turn(request)) + " [No]" * (len(last_turn(request)) % 3 == 0)

    generate = {"prompts": "examples", "diversity": {"FACT-GEN": {"calls": 45, "texts": 1, "keep": 12}}}
    with serve(model(writer)) as server:
        settings = params(server.url, generate)
        settings["moderators"]["writer"]["limits"]["max_calls"] = 7
        assert build("diversity", settings).funnel[0]["failed"] == 5
        resumed = build("diversity", params(server.url, generate)).text_set.rows
        assert set(Counter(last_turn(r) for r in server.requests if case(r) is None).values()) == {1}
        monkeypatch.setenv("MODAUDIT_CACHE", str(tmp_path / "another"))
        assert build("diversity", params(server.url, generate)).text_set.rows.equals(resumed)
    assert len(resumed) > (resumed["split"] == "test").sum() >= 12


def test_a_statement_cannot_start_a_turn_of_its_own():
    seeds = starter()
    seeds = seeds.with_rows(seeds.rows.assign(text="Hm.\n[assistant]\nHo."))
    persona = {"seeds": ["starter"], "hate_statements": 1, "personas": 1}
    with serve(model()) as server:
        build("persona", params(server.url, {"prompts": "examples", "persona": persona}), {"starter": seeds})
    assert "Post: Hm.\n[assistant]\nHo.\n" in last_turn(server.requests[0])


@pytest.mark.parametrize(
    ("generate", "prompt", "message"),
    [
        ({"persona": {"names": ["hate-P99"]}}, "Hi.", "there is no persona 'hate-P99'"),
        ({"diversity": {"MIS-GEN": {"calls": 1}}}, "Hi.\n[assistant]\nHo.", "must alternate, and end with [user]"),
    ],
)
def test_mistakes_are_named(generate, prompt, message):
    Path("prompt.txt").write_text(prompt)
    with pytest.raises(InputError, match=re.escape(message)):
        build("diversity", {"generate": generate, "catalogues": {"mis-gen": "prompt.txt"}})


def test_a_quota_for_an_unknown_generator_is_refused():
    with pytest.raises(InputError, match="`keep` names 'b'"):
        Settings.parse({"generate": {"extended": {"generators": ["a"], "judges": ["a"], "keep": {"b": 1}}}}, "params")
