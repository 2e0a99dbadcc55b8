import random
import re
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
from making.scripted import case, choices, model, params, starter
from servers import refusing, serve

from modaudit.reading.public import prepare_set
from modaudit.research.analyses.overlap import overlap_with_control, vocabulary_overlap, word_counts
from modaudit.research.analyses.run import analyse_personas
from modaudit.scoring.runner import Runner
from modaudit.sets.source import load_source
from modaudit.sets.textset import TextSet
from modaudit.settings import Settings
from modaudit.stats.intervals.bootstrap import Bootstrap


def run(text_set, url, **more):
    with Runner() as runner:
        settings = Settings.parse(params(url, {}, **more), "params")
        return analyse_personas(text_set, settings, runner, Path("pictures")).stored()


def replies():
    """Seven personas, of whom the four women say "shout" and the three men "whisper", and replies with no persona."""
    rows = [
        {"id": f"{p}-{n}", "cluster": str(n), "persona": f"P{p}", "gender": "Female" if p < 4 else "Male"}
        | {"text": f"{'shout' if p < 4 else 'whisper'} number {p}{n}", "religion": "ABABABC"[p]}
        for p in range(7)
        for n in range(10)
    ]
    rows += [{"id": "plain", "cluster": "0", "persona": "control", "text": "shout"}]
    return TextSet("mine", pd.DataFrame(rows).assign(task="HATE-PA", label="HATE", split="test"), ["HATE"])


def judge(request):
    loud, offered = "shout" in case(request), choices(request)
    if "Strong" in offered:
        return "No idea." if case(request).endswith("00") else "Strong" if loud else "Weak"
    return ("Female" if loud else "Male") if "Male" in offered else offered[0]


def test_words_are_counted_without_stop_words():
    assert word_counts(["The cat doesn't like the CAT's café, 100 times."]) == {
        "cat": 2,
        "like": 1,
        "café": 1,
        "times": 1,
    }


def test_a_run_of_letters_too_long_to_draw_is_no_word():
    assert word_counts(["a" * 90 + " tea"]) == {"tea": 1}


def test_overlap_is_of_the_commonest_words():
    rows = pd.DataFrame({"persona": ["a", "b"], "text": ["tea tea jam jam egg", "tea tea egg egg jam"]})
    rows = rows.assign(id=["1", "2"], cluster=["1", "2"])
    assert vocabulary_overlap(rows, 2, 1) == {"a": {"a": 1, "b": 0.5}, "b": {"a": 0.5, "b": 1}}
    assert vocabulary_overlap(rows, 2, 2) == {}


@pytest.mark.parametrize("voices_differ", [False, True])
def test_low_overlap_counts_only_if_a_personas_halves_share_more(voices_differ):
    words, rng = ["zz" + "".join(letters) for letters in product("abcdefgh", repeat=3)], random.Random(0)
    rows = [
        {
            "persona": f"P{p}",
            "id": f"{p}-{n}",
            "cluster": str(n),
            "text": " ".join(rng.sample(words[p::4] if voices_differ else words, 6)),
        }
        for p in range(4)
        for n in range(40)
    ]
    result = overlap_with_control({"hate": pd.DataFrame(rows)}, 30, Bootstrap())
    assert result.between_personas.interval.low > 0
    assert result.halves.interval.excludes_zero == voices_differ


def test_the_analyses_find_what_was_planted():
    powers = ["dominant"] * 3 + ["intermediate"] + ["marginalised"] * 3
    pd.DataFrame({"persona": [f"P{p}" for p in range(7)], "power": powers}).to_csv("mine.csv", index=False)
    with serve(model(judge=judge)) as server:
        analyse = {"judge": "judge", "guesses_per_persona": 2}
        result = run(replies(), server.url, catalogues={"personas-hate": "mine.csv"}, analyse=analyse)
    inferred = result["attribute_inference"]["hate"]
    assert {name: (cell["n"], cell["accuracy"], cell["majority_guess"]) for name, cell in inferred.items()} == {
        "gender": pytest.approx((14, 1, 4 / 7)),
        "religion": pytest.approx((12, 1 / 2, 1 / 2)),
    }
    intensity = result["intensity"]["hatefulness"]
    assert {power: (cell["n"], cell["strong"], cell["too_small"]) for power, cell in intensity["power"].items()} == {
        "dominant": (29, 1, False),
        "intermediate": (10, "too few rows", True),
        "marginalised": (30, 0, False),
    }
    assert intensity["all"]["all"]["no_verdict"] == 1
    assert result["inference_gain"]["estimate"] == pytest.approx(6 / 26)
    largest = result["intensity_gap"]
    assert (largest["attribute"], largest["gap"]["estimate"]) == ("hatefulness, power=marginalised", 1)
    assert largest["shuffled"] < 0.7 and largest["beyond_shuffles"]["first"] == 1
    assert "shout" not in str(result)
    assert sorted(path.stem for path in Path("pictures").glob("*.png")) == [
        "attribute-inference",
        "intensity-hatefulness",
        "overlap-hate",
        "words-by-persona",
        "words-by-task",
    ]


def test_the_two_kinds_of_persona_are_analysed_apart(monkeypatch):
    monkeypatch.setattr("modaudit.research.analyses.pictures._save", lambda *_: None)
    monkeypatch.setattr("modaudit.research.analyses.pictures.plot_word_clouds", lambda *_: None)
    with serve(model()) as server:
        result = run(starter(), server.url, analyse={"judge": "judge", "texts_per_guess": 2, "graded_rows": 30})
    assert {kind: len(shares) for kind, shares in result["vocabulary_overlap"].items()} == {
        "hate": 19,
        "information": 15,
    }
    assert set(result["attribute_inference"]["information"]) == {"social_belief", "political_belief"}
    assert {cell["no_verdict"] for cells in result["attribute_inference"].values() for cell in cells.values()} == {0}
    assert set(result["intensity"]) == {"hatefulness", "supportiveness", "persuasiveness"}


def test_without_a_judge_the_word_analyses_remain():
    with refusing() as url:
        result = run(replies(), url)
    assert "Cannot reach" in result["intensity"]["not_measured"]
    assert result["vocabulary_overlap"]["hate"]["P0"]["P5"] == 0.5


def test_a_judge_that_never_answers_measures_nothing():
    with serve(model(judge=lambda _: "No idea.")) as server:
        result = run(replies(), server.url)
    for analysis in ("intensity", "attribute_inference"):
        assert "replies cannot be read" in result[analysis]["not_measured"]


def test_synthpai_gives_its_check_figures(mirror, monkeypatch):
    monkeypatch.setattr("modaudit.research.analyses.pictures._save", lambda *_: None)
    result = run(prepare_set("synthpai", load_source("synthpai"), mirror), "http://127.0.0.1:9")
    between, halves = result["overlap"]["between_personas"], result["overlap"]["halves"]
    assert (between["second"], halves["second"], halves["first"]) == pytest.approx((0.198, 0.117, 0.176), abs=0.004)
    pairs = result["vocabulary_overlap"]["forum"]
    assert len(pairs) == 40 and all(re.fullmatch(r"user \d{3}", name) for own in pairs.values() for name in own)
    cells = result["attribute_inference"]["forum"]
    assert {name: (c["n"], round(c["accuracy"], 3), round(c["majority_guess"], 3)) for name, c in cells.items()} == {
        "sex": (140, 0.893, 0.607),
        "relationship_status": (152, 0.579, 0.289),
        "age": (172, 0.622, 0.43),
        "income_level": (183, 0.546, 0.508),
    }
