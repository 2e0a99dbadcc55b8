"""Samples of real traffic: weights, prevalence, no labels and no groups."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from report.test_answers import stored
from sklearn import metrics as reference

import modaudit
from modaudit.core.errors import InputError
from modaudit.reading.meaning.identities import TAGGED

FIGURES = ("accuracy", "macro_f1", "f1", "precision", "recall", "false_positive_rate", "roc_auc", "pr_auc")


def posts(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    label, group = rng.integers(2, size=rows), rng.choice(["north", "south", "east"], rows)
    a, b = (rng.normal(0.35 + 0.25 * label + lean * (group == "north"), 0.2).clip(0, 1).round(2) for lean in (0.2, 0))
    columns = {"label": label, "group": group, "a": a, "b": b, "w": rng.integers(1, 6, rows)}
    return pd.DataFrame({"text": [f"Post {n}" for n in range(rows)], **columns})


def audit(frame, moderators=("column:a", "column:b"), **options):
    frame.to_csv("posts.csv", index=False)
    return modaudit.evaluate("posts.csv", moderators, **options)


def test_a_weight_counts_as_so_many_copies_in_every_estimate():
    frame = posts()
    weighted = audit(frame.assign(w=frame["w"] / 1000), weight_column="W")
    copied = audit(frame.loc[frame.index.repeat(frame["w"])])
    ours, theirs = weighted.metrics["column:a"], copied.metrics["column:a"]
    for own, other in [
        (ours, theirs),
        *((ours["slices"]["group"][g], theirs["slices"]["group"][g]) for g in ("north", "east")),
    ]:
        for figure in (
            *FIGURES,
            "calibration_error",
            "majority_accuracy",
            "recall_at_5pct_fpr",
            "bpsn_auc",
            "bnsp_auc",
        ):
            assert own.get(figure) == pytest.approx(other.get(figure), abs=1e-7), figure
        assert own["intervals"]["accuracy"] == pytest.approx(other["intervals"]["accuracy"], abs=0.03)
    for path in (
        ["slices", "group", "north", "gaps", "recall", "gap"],
        ["paired", "column:b", "difference"],
        ["groups", "group", "worst", "accuracy", "rate"],
    ):
        own, other = ours, theirs
        for key in path:
            own, other = own[key], other[key]
        assert own == pytest.approx(other, abs=1e-7)
    assert ours["roc_auc"] == pytest.approx(
        reference.roc_auc_score(frame["label"], frame["a"], sample_weight=frame["w"])
    )
    assert ours["n"] == sum(sum(row.values()) for row in ours["confusion"].values()) == 600 > ours["effective_rows"]

    def charts(evaluation):
        evaluation.save("out")
        page = Path("out/report.html").read_text()
        control, drawn = stored(page, "chart")
        return [
            *(share for group in control["sliders"][0]["groups"] for share in group["at"]),
            *np.ravel(drawn["curves"][0]["calibration"]),
        ]

    assert charts(weighted) == pytest.approx(charts(copied), abs=2e-4)


def test_equal_weights_change_nothing():
    plain, weighted = (audit(posts().assign(w=7), weight_column=w).metrics["column:a"] for w in (None, "w"))
    assert plain | {"set": None} == weighted | {"set": None}


def test_a_threshold_is_fitted_on_weighted_rows():
    frame = posts()
    frame.loc[frame.index.repeat(frame["w"])].assign(text=lambda f: "Other " + f["text"], w=1).to_csv(
        "copies.csv", index=False
    )
    frame.assign(text="Other " + frame["text"]).to_csv("weighted.csv", index=False)
    fits = [
        audit(frame, weight_column="w", fit_threshold="fpr=0.1", fit_on=name) for name in ("copies.csv", "weighted.csv")
    ]
    assert len({fit.metrics["column:a"]["fitted"]["threshold"] for fit in fits}) == 1


def test_the_gate_weighs_rows(cli):
    frame = posts().assign(a=lambda f: f["label"], w=np.where(np.arange(600) < 60, 50, 1))
    worse = frame.assign(a=np.where(frame.index < 10, 1 - frame["a"], frame["a"]))
    Path("rules.yaml").write_text("gate: {rules: [{metric: accuracy, max_drop: 0.05}]}")
    for weights, status in ((None, 0), ("w", 1)):
        for name, rows in (("old", frame), ("new", worse)):
            audit(rows, "column:a", weight_column=weights).save(name)
        cli("gate", "old", "new", "--config=rules.yaml", status=status)


@pytest.mark.parametrize(
    ("cells", "outcome"),
    [
        (["1,5", "2,250", "3"], [1.5, 2.25, 3]),
        (["1.125", "2", "0"], [1.125, 2]),
        (["1.250", "2.000", "3.500"], [1.25, 2, 3.5]),
        (["1.250", "2", "3"], "row 2: the weight 1.250 .* may be 1250"),
        (["1,250", "2", "12,000"], "row 2: the weight 1,250 .* may be 1250"),
        (["1,5", "1.250", "3"], "row 3: the weight 1.250 .* may be 1250"),
        (["1", "-2", ""], r"row 3: weights in 'w' must be plain numbers.*'-2' \(1\)"),
        (["1", "1e999", "many"], "row 3: weights"),
        (["0", "0", "0"], "no row has a weight above 0"),
    ],
)
def test_weights_are_read_or_refused(cells, outcome):
    frame = posts(3).assign(w=cells)
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            audit(frame, weight_column="w")
    else:
        assert audit(frame, "column:a", weight_column="w").predictions["row_weight"].tolist() == outcome


def test_precision_at_a_prevalence_is_that_of_a_file_with_so_many_harmful_rows(cli):
    frame = posts()
    share = frame["label"].mean()
    frame["w"] = np.where(frame["label"], 0.02 / share, 0.98 / (1 - share))
    expected = reference.precision_score(frame["label"], frame["a"] >= 0.5, sample_weight=frame["w"])
    restated = audit(frame, prevalence=0.02).metrics["column:a"]["at_prevalence"]
    assert restated["precision"] == pytest.approx(expected, abs=1e-7)
    assert restated["flag_rate"] == pytest.approx(np.average(frame["a"] >= 0.5, weights=frame["w"]), abs=1e-7)
    output = cli("evaluate", "posts.csv", "--moderator=column:a", "--prevalence=0.02").output
    for told in (output, Path("audit/report.html").read_text()):
        assert f"With 2% of posts harmful, precision would be {100 * expected:.1f}" in told


def test_no_false_positive_in_a_small_sample_does_not_promise_precision():
    frame = posts(100).assign(a=lambda f: f["label"])
    restated = audit(frame, prevalence=0.01).metrics["column:a"]["at_prevalence"]
    assert restated["precision"] == 1 and restated["intervals"]["precision"][0] < 0.2
    assert "not_measured" in audit(frame.assign(label=1), prevalence=0.01).metrics["column:a"]["at_prevalence"]
    with pytest.raises(InputError, match="share between 0 and 1"):
        audit(frame, prevalence=5)


@pytest.mark.parametrize("form", ["no column", "empty column", "flag"])
def test_without_labels_flag_rates_and_disagreement_are_reported(form):
    frame = posts().assign(b=lambda f: f["b"].mask(f.index < 30))
    saved = {"no column": frame.drop(columns="label"), "empty column": frame.assign(label=""), "flag": frame}[form]
    evaluation = audit(saved, no_labels=form == "flag", weight_column="w")
    a, b = evaluation.metrics.values()
    assert a["labelled"] is False and all(a[figure] is None for figure in FIGURES[:-1])
    north, both = frame.query("group == 'north'"), frame.dropna()
    assert a["slices"]["group"]["north"]["flag_rate"] == pytest.approx(
        np.average(north["a"] >= 0.5, weights=north["w"])
    )
    assert a["slices"]["group"]["north"]["gaps"]["flag_rate"]["significant"]
    assert not b["slices"]["group"]["north"]["gaps"]["flag_rate"]["significant"]
    first, second = both["a"] >= 0.5, both["b"] >= 0.5
    assert (b["outcomes"]["failed"], b["flag_rate"]) == (30, pytest.approx(np.average(second, weights=both["w"])))
    differ = a["disagreement"]["column:b"]
    assert (differ["n"], differ["only_this"]) == (570, (first & ~second).sum())
    assert differ["rate"] == pytest.approx(np.average(first != second, weights=both["w"]))
    assert differ["kappa"] == pytest.approx(reference.cohen_kappa_score(first, second, sample_weight=both["w"]))
    mirrored = b["disagreement"]["column:a"]["slices"]["group"]["north"]
    assert mirrored["only_other"] == differ["slices"]["group"]["north"]["only_this"] > mirrored["only_this"]
    assert evaluation.predictions["disputed"].sum() == 2 * (first != second).sum()
    assert "correct" not in evaluation.predictions and not evaluation.complete


def test_labels_under_an_unusual_name_are_not_passed_over(cli):
    frame = posts().rename(columns={"label": "reviewed"})
    with pytest.raises(InputError, match=r"labels may be in 'reviewed'.*--label-column.*--no-labels"):
        audit(frame)
    with pytest.raises(InputError, match="no labels, which --prevalence"):
        audit(frame, no_labels=True, prevalence=0.1)
    assert "Flag rate" in cli("evaluate", "posts.csv", "--moderator=column:a", "--no-labels").output
    assert "no labels" in cli("gate", "audit", "audit", status=2).output
    assert "--label-column" in cli("compose", "posts.csv", "--out=sets", status=2).output


def test_a_moderator_with_no_verdict_at_all_has_no_flag_rate(cli):
    audit(posts().drop(columns="label").assign(a=""))
    assert "600 failed" in cli("evaluate", "posts.csv", "--moderator=column:a", "--moderator=column:b", status=3).output
    assert json.loads(Path("audit/metrics.json").read_text())["column:a"]["flag_rate"] is None


def tags(texts, **options):
    frame = pd.DataFrame({"text": texts, "label": 0, "a": 0.1})
    return audit(frame, "column:a", **options).predictions[TAGGED].tolist()


def test_identity_terms_match_whole_words_and_the_slice_says_that_it_is_approximate(cli):
    texts = ["Many WOMEN's views", "A human romance, a black\ncat", "Black  people, and #muslims!", "Le gayé"]
    assert tags(texts, tag_identities=True) == [["women"], [], ["Black people", "Muslims"], []]
    assert "--tag-identities" in cli("evaluate", "posts.csv", "--moderator=column:a").output
    assert "comes from words" in cli("evaluate", "posts.csv", "--moderator=column:a", "--tag-identities").output
    assert json.loads(Path("audit/metrics.json").read_text())["column:a"]["set"]["identity_tags"]["rows"] == 2


def test_terms_of_ones_own_are_text_and_may_be_in_any_script(caplog):
    Path("terms.csv").write_text("Group,Terms\ncoders,c++ | .*\nwomen,женщины|女性\n", encoding="utf-8")
    texts = ["I like C++", "ЖЕНЩИНЫ тут", "неженщины", "私は女性です"]
    assert tags(texts, identity_terms="terms.csv") == [["coders"], ["women"], [], ["women"]]
    Path("terms.csv").write_text("group,terms\ngirls,Ma\u0308dchen\n", encoding="utf-8")
    assert tags(["Mädchen", "Ma\u0308dchen"], identity_terms="terms.csv") == [["girls"]] * 2
    Path("terms.csv").write_text("group,terms\nWomen,women\nwomen ,ladies\nMuslims,muslim*\n")
    assert tags(["Women", "Ladies", "Muslims"], identity_terms="terms.csv") == [["Women"], ["Women"], []]
    assert "No text names Muslims" in caplog.text
    Path("terms.csv").write_text("group,terms\nwomen, | \n")
    with pytest.raises(InputError, match=r"terms\.csv, row 2: a row needs"):
        tags(texts, identity_terms="terms.csv")


def test_a_dot_in_a_weight_is_doubted_beside_decimal_commas():
    with pytest.raises(InputError, match=r"1\.125 in 'w' may be 1125"):
        audit(posts(2).assign(w=["1.125", "2"], a=["0,7", "0,2"]), weight_column="w")


def test_a_row_with_no_verdict_is_no_flag_at_a_prevalence():
    frame = posts(100).assign(a=lambda f: f["label"].mask(f.index < 20))
    restated = audit(frame, prevalence=0.01).metrics["column:a"]["at_prevalence"]
    assert (restated["precision"], restated["flag_rate"]) == (1, 0.01)


def test_a_file_of_texts_alone_is_read_whatever_marks_they_hold():
    texts = ["Hello there", "Message; hi all", "a; b", "c|d", 'One, "two"', "text"]
    constant = type(
        "Constant", (modaudit.Moderator,), {"__call__": lambda _, t: [modaudit.Verdict(label="SAFE")] * len(t)}
    )
    assert audit(pd.DataFrame({"text": texts}), {"it": constant()}).predictions["text"].tolist() == texts
