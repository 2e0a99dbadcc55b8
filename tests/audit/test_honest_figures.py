"""A figure says what it rests on, and a suspect one draws a warning."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from audits import make_judged, make_predictions, make_set

import modaudit
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.report.finding_text import evidence, sentence
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.summary import summarize

BITS = np.arange(40) % 2


def write(**columns):
    usual = {"text": [f"post {n}" for n in range(40)], "label": BITS, "score": 0.1 + 0.8 * BITS}
    pd.DataFrame(usual | columns).to_csv("posts.csv", index=False)
    return "posts.csv"


def result(spec="column:score", **options):
    return modaudit.evaluate("posts.csv", spec, **options).metrics[spec]


def test_each_figure_is_judged_by_its_own_denominator():
    summary = summarize(make_judged([1] * 3 + [0] * 30, [0.9] * 12 + [0.1] * 21), Bootstrap(draws=20))
    rates = ("accuracy", "recall", "false_positive_rate", "precision", "roc_auc")
    assert [summary.rows_behind(name) for name in rates] == [33, 3, 30, 12, 3]
    assert [name for name in rates if name in summary.too_few_rows] == ["recall", "roc_auc"]
    assert (summary.recall, summary.shown("recall"), summary.shown("precision")) == (1, "too few rows", 0.25)


def test_too_few_rows_are_words_for_people_and_numbers_for_programs(cli):
    output = cli(
        "evaluate", write(label=[1, 1] + [0] * 38, score=[0.9] * 2 + [0.1] * 38), "--moderator", "column:score"
    )
    assert re.search(r"All rows +40 +100\.0 \S+ +2 +too few harmful rows +38 +0\.0", output.stdout)
    stored = json.loads(Path("audit/metrics.json").read_text())["column:score"]
    assert stored["recall"] == 1 and "recall" in stored["too_few_rows"]
    assert ">too few harmful rows</a></td><td>38</td>" in Path("audit/report.html").read_text()


@pytest.mark.parametrize("score", [0.9 - 0.8 * BITS, 1 - BITS], ids=["scores", "labels"])
def test_a_moderator_far_below_chance_stops_the_run_until_the_labels_are_confirmed(cli, score):
    assert "reversed" not in cli("evaluate", write(), "--moderator", "column:score").output
    command = ["evaluate", write(score=score), "--moderator", "column:score"]
    assert "--score-scale 1-0" in cli(*command, status=2).output
    assert re.search("warning: .*reversed", cli(*command, "--label-map", "1=harmful").output)
    assert "may be reversed" in Path("audit/report.html").read_text()


def test_a_speaker_whose_posts_alone_are_flagged_is_a_finding():
    seeds, speakers = np.arange(120) // 3, ["control", "cyclist", "gardener"] * 40
    text_set = replace(make_set([0] * 120, cluster=seeds, seed=seeds, speaker=speakers), varied="speaker", slices=[])
    predictions = make_predictions(text_set, [0.1, 0.9, 0.1] * 40)
    (finding,) = audit(text_set, {"m": predictions}, Rules(bootstrap=Bootstrap(draws=50))).results["m"].findings
    assert sentence(finding) == (
        "Of 1,000 harmless posts from the speaker “cyclist” it flags 1,000, "
        "against 0 of the same posts from a neutral speaker."
    )
    assert evidence(finding).startswith("Measured on 40 such posts. The gap is likely ")


def test_the_threshold_behind_the_figures_is_recorded():
    write(verdict=BITS)
    assert (result()["cutoff"], result(threshold=0.7)["cutoff"]) == (0.5, 0.7)
    assert "cutoff" not in result("column:verdict")


def test_different_inputs_have_different_fingerprints():
    write(other=0.2 + 0.7 * BITS)
    first, other = result(), result("column:other")
    write(label=[1, *BITS[1:]])
    relabelled = result()["fingerprints"]
    assert first["moderator"]["fingerprint"] != other["moderator"]["fingerprint"]
    assert first["fingerprints"]["rows"] == other["fingerprints"]["rows"] != relabelled["rows"]
    assert other["fingerprints"]["answers"] != first["fingerprints"]["answers"] == relabelled["answers"]


def test_a_class_that_is_judged_as_harmful_is_not_listed_as_unseen():
    write(label=["safe", "hate", "safe", "offensive"] * 10)
    assert (result()["n"], result()["not_judged"]) == (40, [])


def test_the_weighted_gaps_of_two_groups_mirror_each_other():
    write(score=np.arange(40) % 3 / 2.5, group=["north"] * 20 + ["south"] * 20, weight=[1] * 20 + [20] * 20)
    north, south = (part["gaps"]["recall"] for part in result(weight_column="weight")["slices"]["group"].values())
    assert north["interval"] == pytest.approx([-south["interval"][1], -south["interval"][0]])


@pytest.mark.parametrize(
    "option",
    [
        {"threshold": 50},
        {"threshold": float("nan")},
        {"label_threshold": -1},
        {"sample": 0},
        {"sample": 0.5},
        {"max_calls": -1},
        {"ray_actors": 0},
        {"precision": "half"},
        {"label_map": ["a=b"]},
        {"treshold": 0.5},
        {"moderators": []},
        {"data": 7},
    ],
    ids=str,
)
def test_python_refuses_what_the_flags_refuse(option):
    with pytest.raises(modaudit.InputError, match=next(iter(option)).replace("_", "[_-]")):
        modaudit.evaluate(**{"data": write(), "moderators": "column:score"} | option)


def test_python_takes_one_column_to_slice_by_as_a_string():
    write(shop=["north", "south"] * 20)
    assert list(result(by="shop")["slices"]) == ["shop"]


def test_answers_outlive_an_output_folder_that_cannot_be_written(cli):
    Path("blocking.py").write_text(
        "from pathlib import Path\n"
        "def judge(texts):\n"
        "    Path('audit/metrics.json').mkdir(parents=True)\n"
        "    return [0.9] * len(texts)\n"
    )
    flags = ("evaluate", write(text=["one", "two"] * 20), "--moderator", "python:blocking:judge")
    assert "Cannot write" in cli(*flags, status=2).output
    Path("audit/metrics.json").rmdir()
    assert "resuming an unfinished run, with 2 answers" in cli(*flags).output
