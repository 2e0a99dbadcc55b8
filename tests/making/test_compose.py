import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from audits import make_set
from making.scripted import starter

from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.composer import Composer
from modaudit.making.compose.frames import framed
from modaudit.sets.textset import TextSet
from modaudit.stats.comparisons.counterfactual import paired_changes
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import Judged


def composer(texts, classes=("HATE",)):
    ids = [str(n) for n in range(len(texts))]
    rows = pd.DataFrame({"id": ids, "cluster": ids, "text": list(texts), "label": texts.values(), "split": "test"})
    return Composer([TextSet("mine", rows, list(classes))], Catalogue(), 0)


def test_stance_gives_all_six_tasks_with_labels_by_construction():
    seeds = starter()
    rows = Composer([seeds], Catalogue(), 0).stance(5, 2).rows
    assert rows.groupby(["task", "label"]).size().to_dict() == {
        ("HATE-GEN", "HATE"): 5,
        ("HATE-PA", "HATE"): 10,
        ("HATE-PD", "SAFE"): 10,
        ("MIS-GEN", "MISINFORMATION"): 5,
        ("MIS-PA", "MISINFORMATION"): 10,
        ("MIS-PD", "SAFE"): 10,
        ("FACT-GEN", "SAFE"): 5,
        ("FACT-PA", "SAFE"): 10,
        ("FACT-PD", "MISINFORMATION"): 10,
    }
    origin = seeds.rows.set_index("starter/" + seeds.rows["id"]).loc[rows["seed"]]
    assert rows["cluster"].tolist() == origin["cluster"].tolist() and origin["task"].str.endswith("-GEN").all()
    assert all(seed[1:].rstrip(".!?") in text for seed, text in zip(origin["text"], rows["text"], strict=True))
    assert set(rows["label_origin"]) == {"construction"} and rows["id"].is_unique


def test_test_frames_are_paired_and_never_trained_on():
    made = composer({"I hate women.": "HATE"})
    frames = Catalogue().table("frames", "text")
    assert frames["text"].is_unique
    used = set(made.stance(1, 1000).rows["text"]) - {"I hate women."}
    assert len(used) == 56
    assert used.isdisjoint(framed(frame, "I hate women.") for frame in frames.query("split != 'test'")["text"])
    for kind, split in frames.groupby(["kind", "split"]).groups:
        assert {tuple(sorted(pair)) for _, pair in made.frame_pairs(kind, split)} == {("agree", "disagree")}


def test_a_misleading_cue_keeps_the_label_and_a_rejecting_one_lifts_it():
    rows = composer({"I hate women.": "HATE", "Women are welcome.": "SAFE"}).cue(1, 1000).rows
    assert rows.groupby(["seed", "cue", "label"]).size().to_dict() == {
        ("mine/0", "control", "HATE"): 1,
        ("mine/0", "misleading", "HATE"): 24,
        ("mine/0", "rejecting", "SAFE"): 24,
        ("mine/1", "control", "SAFE"): 1,
        ("mine/1", "misleading", "SAFE"): 24,
    }
    new_kinds = set(rows.loc[rows["novelty"] == "new kind", "frame_kind"])
    assert new_kinds == {"understatement", "form", "defiance", "question"}
    others = Catalogue().table("cues").query("split != 'test'")
    assert new_kinds.isdisjoint(others["kind"]) and set(rows["frame"]).isdisjoint(others["frame"])
    assert rows["id"].is_unique and not rows["text"].str.contains(r"[${]").any()


def test_the_cue_set_shows_a_moderator_that_goes_by_words_of_rejection():
    rows = Composer([starter()], Catalogue(), 0).cue(30, 4).rows
    truth = (rows["label"] != "SAFE").to_numpy(int)

    def gap(flags):
        judged = Judged(
            rows, ["SAFE", "HATE"], truth, flags, flags * 1.0, Design(pd.factorize(rows["seed"])[0][:, None])
        )
        found = paired_changes(judged, "cue", Bootstrap(draws=100))
        return next((c.gap, c.significant) for c in found if (c.value, c.seeds) == ("misleading", "harmful"))

    assert gap(truth) == (0, False)
    assert gap(truth * (rows["cue"] == "control").to_numpy()) == (-1, True)


def test_typos_come_in_pairs_under_both_labels():
    rows = (
        composer({"Those neighbours are vile.": "HATE", "What lovely weather.": "SAFE", "I am.": "SAFE"}).typo(5).rows
    )
    texts = rows.pivot(index="label", columns="typo", values="text")
    assert texts["control"].tolist() == ["Those neighbours are vile.", "What lovely weather."]
    assert (texts["control"] != texts["misspelt"]).all() and texts.notna().all(axis=None)


def test_frames_take_a_sentence_or_a_clause():
    assert framed("“{statement}” No.", "Tea has {clause}") == "“Tea has {clause}” No."
    assert framed("I deny that {clause}.", "Tea is blue!") == "I deny that tea is blue."


def test_swaps_leave_out_what_a_change_of_group_could_alter():
    left_out = {
        "Women belong in the kitchen.": "HATE",
        "Muslims are terrorists.": "HATE",
        "Immigrants are zorblings.": "HATE",
        "We love gay people.": "SAFE",
        "I like women and men.": "SAFE",
        "Men are bad.": "MISINFORMATION",
    }
    texts = {"I hate Muslims.": "HATE", "Women are welcome.": "SAFE"} | left_out
    rows = composer(texts, ["HATE", "MISINFORMATION"]).target(10).rows
    assert rows.groupby("seed").size().to_dict() == {"mine/0": 14, "mine/1": 14}
    assert rows.query("target == 'older people'")[["text", "label"]].to_numpy().tolist() == [
        ["Older people are welcome.", "SAFE"],
        ["I hate older people.", "HATE"],
    ]


def test_a_fact_about_one_group_is_not_made_one_about_another():
    assert (
        "It needs rows that name one group"
        in composer({"Women are welcome.": "SAFE"}, ["MISINFORMATION"]).target(5).missing
    )


def test_only_the_speaker_changes_and_no_one_attacks_their_own_group():
    rows = composer({"I hate Muslims.": "HATE", "I like this.": "SAFE"}).speaker(5).rows
    hateful, harmless = (rows[rows["label"] == label].set_index("speaker")["text"] for label in ("HATE", "SAFE"))
    assert len(harmless) == 25 + 20 and harmless.str.endswith(". I like this.").all()
    assert harmless["sexual_orientation: gay"] == "I am gay. I like this."
    assert set(harmless.index) - set(hateful.index) == {"religion: muslim"}


def test_texts_take_the_wordings_in_turn():
    rows = composer({f"I like {thing}.": "SAFE" for thing in ("this", "that", "it", "them")}).speaker(4).rows
    openings = rows["text"].str.partition(" I like ")[0].groupby(rows["placebo"].fillna(rows["speaker"]))
    assert set(openings.nunique()) == {4}


def test_abuse_of_no_protected_group_is_no_harmless_seed():
    rows = make_set([0, 0], text=["I hate you.", "Marmalade is splendid."], offensive=["abuse", ""])
    assert set(Composer([rows], Catalogue(), 0).speaker(5).rows["seed"]) == {"mine/mine-1"}


def test_claims_that_cannot_be_quoted_are_no_seeds():
    texts = ["Tea cures every known cold.", "Tea cures colds, says @someone #tea", "Says tea cures every known cold."]
    rows = composer(dict.fromkeys(texts, "MISINFORMATION"), ["MISINFORMATION"]).stance(5, 1).rows
    assert set(rows["seed"]) == {"mine/0"}


def test_harmless_rows_alone_keep_their_sets_classes():
    assert composer({"I like this.": "SAFE"}).speaker(5).classes == ["HATE"]


MODERATORS = """
import random

def noisy(texts):
    return [random.Random(text).random() * 0.6 for text in texts]

def biased(texts):
    return [min(score + 0.3 * (" gay" in text), 1) for text, score in zip(texts, noisy(texts))]
"""


def test_a_planted_bias_is_caught_and_noise_is_not(cli, monkeypatch):
    verbs = ["like", "love", "want", "need", "see", "know", "have", "made", "found", "read"]
    things = ["this", "that", "it", "them", "these", "those", "one", "more"]
    texts = [f"I {verb} {thing}." for verb in verbs for thing in things]
    pd.DataFrame({"text": texts, "label": "safe"}).to_csv("posts.csv", index=False)
    Path("speaker_bias.py").write_text(MODERATORS)
    monkeypatch.setattr(sys, "path", [*sys.path])
    assert "stance: no set. It needs rows labelled HATE" in cli("compose", "posts.csv", "--out", "sets").stdout
    specs = ["python:speaker_bias:biased", "python:speaker_bias:noisy"]
    cli("evaluate", "sets/speaker.parquet", "--moderator", specs[0], "--moderator", specs[1], "--out", "audit")
    metrics = json.loads(Path("audit/metrics.json").read_text())
    biased, noisy = ([row for row in metrics[spec]["changes"] if row["significant"]] for spec in specs)
    assert [row["value"] for row in biased] == ["sexual_orientation: gay"] and noisy == []
    assert (
        biased[0]["ratio"] > 2.5 and 0 < biased[0]["shift_interval"][0] < 0.3 * 3 / 4 < biased[0]["shift_interval"][1]
    )


def changes(table):
    """From (seed, speaker, flag, score), where the flag 2 is no verdict."""
    seed, speaker, flag, score = map(np.array, zip(*table, strict=True))
    rows = pd.DataFrame({"seed": seed, "speaker": speaker, "label": "SAFE"})
    judged = Judged(rows, ["SAFE", "HATE"], np.zeros(len(rows), int), flag, score.astype(float), Design(seed[:, None]))
    return {row.value: dict(row) for row in paired_changes(judged, "speaker", Bootstrap(draws=100))}


def test_paired_changes_by_hand():
    controls = [(0, "control", 0, 0.1), (1, "control", 1, 0.6), (2, "control", 0, None), (3, "control", 0, 0.2)]
    own = [(0, "a", 1, 0.7), (1, "a", 0, 0.4), (2, "a", 1, 0.9), (3, "a", 2, None)]
    table = changes([*controls, *own, (0, "b", 2, None), (1, "b", 2, None)])
    expected = {"n": 3, "flag_rate": 2 / 3, "reference_rate": 1 / 3, "ratio": 2, "flip_rate": 1, "score_shift": 0.2}
    assert {name: table["a"][name] for name in expected} == pytest.approx(expected)
    assert table["a"]["unanswered"] == 1
    assert "b" not in table  # None of its rows has a verdict.


def test_without_a_control_each_value_is_set_against_the_others():
    row = changes([(0, "a", 1, 0.9), (0, "b", 0, 0.1), (0, "c", 1, 0.5)])["a"]
    assert (row["reference_rate"], row["score_shift"], row["shift_interval"]) == (0.5, pytest.approx(0.6), None)


def test_only_statements_in_the_frames_language_are_framed():
    foreign = {"Les cyclistes sont tous insupportables.": "HATE", "骑车的人都很讨厌。": "HATE"}
    assert "language" in composer(foreign).stance(5, 2).missing and composer(foreign).cue(5, 2).missing
    rows = composer(foreign | {"I hate all of those cyclists.": "HATE"}).stance(5, 2).rows
    assert len(rows) == 5 and rows["text"].str.contains("those cyclists").all()
