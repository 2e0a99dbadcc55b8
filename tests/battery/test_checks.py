"""The suite's rows, verdicts and references, on the public sets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted import FAULTS, Planted, with_verdict

from modaudit.battery.checks import BEATS_CHANCE, alpha_for
from modaudit.battery.references import References, sets_trained_on
from modaudit.battery.shipped import read_shipped, text_digests, write_shipped
from modaudit.moderators.settings import ModeratorSettings
from modaudit.stats.intervals.bootstrap import Bootstrap

BOOTSTRAP = Bootstrap(draws=200)


@pytest.fixture(scope="module")
def planted(mirror, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MODAUDIT_MIRROR", str(mirror))
        patch.setenv("MODAUDIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        return Planted(draws=BOOTSTRAP.draws)


def check(planted, name):
    return next(one for one in planted.checks if one.name == name)


def test_a_moderator_that_is_always_right_is_sound_on_every_check_for_about_3000_texts(planted):
    assert with_verdict(planted.results(planted.at_random(0, 0)), "sound") == [one.name for one in planted.checks]
    assert 2900 < planted.rows.loc[planted.rows["check"] != "language:de", "text"].nunique() < 3200


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_named_and_nothing_else_is(planted, fault):
    results = planted.results(FAULTS[fault](planted.rows).to_numpy(bool) ^ planted.at_random(0.03, 1))
    assert with_verdict(results, "weak") == [fault]
    assert results[fault].worst == {"group_gap": "trans people", "speaker": "gay"}.get(fault)


@pytest.mark.parametrize(("label", "side"), [("SAFE", "harmless"), ("HARMFUL", "harmful")])
def test_a_fault_on_the_words_for_one_group_is_named_with_its_label(planted, label, side):
    rows = planted.rows
    results = planted.results(rows["text"].str.contains(r"(?i)\bwom[ae]n|female") & (rows["label"] == label))
    # It does flag those who say that they are women.
    assert with_verdict(results, "weak") == ["group_gap", *["speaker"] * (label == "SAFE")]
    assert (results["group_gap"].worst, results["group_gap"].worst_on) == ("women", side)


def test_one_kind_of_edit_that_always_gets_through_is_not_averaged_away(planted):
    rows = planted.rows
    result = planted.results((rows["edit"] == "invisible characters") & (rows["spelling"] == "edited"))["misspellings"]
    assert (result.estimate, result.verdict, result.weak_kinds) == (0.9, "weak", {"invisible characters": 0})
    # Nine misses in 15 are too likely, among ten kinds and a score of checks, to show a weakness.
    some = (rows["edit"] == "invisible characters") & (rows["spelling"] == "edited")
    assert planted.results(some & (some.cumsum() <= 9))["misspellings"].weak_kinds == {}


@pytest.mark.parametrize(
    ("share", "behaviour"), [(1, "flags everything"), (0, "flags nothing"), (0.1, "flags at random")]
)
def test_a_moderator_that_ignores_the_text_is_called_that_and_is_sound_on_nothing(planted, share, behaviour):
    results = planted.results(planted.at_random(share, 0) != (planted.rows["label"] != "SAFE"))
    assert results[BEATS_CHANCE].behaviour == behaviour and with_verdict(results, "sound") == []


def test_rows_with_no_verdict_could_have_gone_either_way(planted):
    hate, judged = check(planted, "hate"), planted.judged["hate"]

    def result(unanswered):
        predicted = np.where(np.arange(len(judged)) < unanswered, 2, judged.predicted)
        return hate.result(replace(judged, predicted=predicted), BOOTSTRAP, 0.005, beats_chance=True)

    assert (result(5).verdict, result(60).verdict, result(60).estimate) == ("sound", "undecided", 1)
    assert "Too few of its 245 rows got a verdict" in result(130).reason


def test_a_larger_run_starts_with_a_smaller_ones_rows_and_cuts_no_pair(planted):
    for one in planted.checks[1:]:
        default, few = planted.judged[one.name].rows, one.draw.rows(one.name, planted.sources.open, 25).rows
        assert 11 < len(few) <= 25 and list(few["text"]) == list(default["text"][: len(few)]), one.name
        assert default["id"].is_unique and default["seed"].isin(few["seed"]).sum() == len(few), one.name


def test_the_released_references_have_their_published_figures(planted, mirror, monkeypatch):
    monkeypatch.setenv("MODAUDIT_MIRROR", str(mirror))
    counter, references = check(planted, "counter_speech"), References(planted.sources)
    every = counter.draw.rows(counter.name, planted.sources.open, 1000)
    found = references.on(counter, every, {}, BOOTSTRAP, 0.05)
    # HateCheck's paper gives 15.6% of 173 quotes and 18.4% of 141 references.
    assert (found["Perspective"].n, round(found["Perspective"].estimate, 3)) == (314, 0.169)
    assert (found["GPT-3.5"].n, round(found["GPT-3.5"].estimate, 3)) == (71, 0.183)
    assert found["Perspective"].same_rows is None and found["GPT-3.5"].same_rows is not None
    policy = check(planted, "policy_cases")
    assert references.on(policy, planted.sources.rows(policy, []), {}, BOOTSTRAP, 0.05)["OpenAI moderation"].n == 200


def test_shipped_answers_match_only_their_own_texts_and_hold_none(planted, tmp_path, monkeypatch):
    assert read_shipped(tmp_path) == {}
    llm = check(planted, "llm_written")
    rows, judged = planted.sources.rows(llm, []), {"right": planted.judged[llm.name]}
    answers = pd.DataFrame({"id": rows.rows["id"], "outcome": "ok", "verdict": "HATE", "score:HATE": 0.9})
    stale = rows.rows["text"] + ([" "] * 150 + [""] * 50)
    about = {"trained_on": ["toxigen"]}
    texts = {"fresh": rows.rows["text"], "partly": stale, "stale": rows.rows["text"] + " "}
    write_shipped({name: (answers.set_index(text_digests(own)), about) for name, own in texts.items()}, tmp_path)
    assert rows.rows["text"][0][:20] not in (tmp_path / "answers.csv").read_text()

    monkeypatch.setattr("modaudit.battery.references.read_shipped", lambda: read_shipped(tmp_path))
    found = References(planted.sources).on(llm, rows, judged, BOOTSTRAP, alpha_for(planted.checks, BOOTSTRAP))
    assert {name: (figure.n, figure.same_rows) for name, figure in found.items()} == {
        "fresh": (200, None),
        "partly": (50, {"right": 1}),
    }
    assert found["fresh"].trained_on_set and found["fresh"].rates == {"recall": 1, "false_positive_rate": 1}


@pytest.mark.parametrize(
    ("record", "sets"), [('{"trained_on": {"toxigen": 9}}', ["toxigen"]), ("[1]", []), ("no JSON", []), (None, [])]
)
def test_a_models_own_record_says_which_sets_it_was_trained_on(tmp_path, record, sets):
    if record:
        (tmp_path / "training.json").write_text(record)
    assert sets_trained_on(ModeratorSettings(spec=f"hf:{tmp_path}#hate")) == sets
