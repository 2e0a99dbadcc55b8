"""Overlapping categories: each is a two-class audit of its own, and the top level is their roll-up."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import modaudit
from modaudit import Evaluation, InputError, Unavailable, Verdict
from modaudit.api.options import Options
from modaudit.api.plan import Plan
from modaudit.audit.predict import predict
from modaudit.audit.targets import CategoryVerdicts
from modaudit.scoring.runner import Runner

# "toxic" and "offensive" are also two spellings of the one label HARMFUL.
NAMES = ["toxic", "offensive", "threat"]
COLUMNS = "column:{category}_score"


def posts(size=400, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"text": [f"Post {n}" for n in range(size)], "group": rng.choice(["anglers", "poets"], size)})
    for name, share in zip(NAMES, (0.4, 0.3, 0.2), strict=True):
        frame[name] = (rng.random(size) < share).astype(int)
        frame[f"{name}_score"] = np.clip(rng.normal(0.3 + 0.35 * frame[name], 0.2), 0, 1).round(3)
    return frame


@pytest.fixture(autouse=True)
def few_draws():
    Path("params.yaml").write_text("moderators: {}\nmeasure: {draws: 50}\n")


def audited(frame, moderator=COLUMNS, category=NAMES, **options):
    rows = frame if "by" in options else frame.drop(columns="group")
    return modaudit.evaluate(rows, {"it": moderator}, category=category, **options)


def looking_up(frame, answer):
    rows = frame.set_index("text").to_dict("index")
    return lambda texts: [answer(rows[text]) for text in texts]


def assert_as_scikit_learn(result, truth, flagged, score=None):
    expected = {
        "n": len(truth),
        "accuracy": metrics.accuracy_score(truth, flagged),
        "precision": metrics.precision_score(truth, flagged),
        "recall": metrics.recall_score(truth, flagged),
        "f1": metrics.f1_score(truth, flagged),
        "false_positive_rate": 1 - metrics.recall_score(truth, flagged, pos_label=0),
        "roc_auc": None if score is None else metrics.roc_auc_score(truth, score),
        "pr_auc": None if score is None else metrics.average_precision_score(truth, score),
    }
    assert {figure: result[figure] for figure in expected} == pytest.approx(expected)


def test_figures_are_those_of_scikit_learn_by_category_by_slice_and_rolled_up():
    frame = posts()
    frame["threat"] = frame["threat"].mask(frame.index % 5 == 0)
    result = audited(frame, by="group", threshold=0.45, category_threshold={"threat": 0.6}).metrics["it"]
    flags = pd.DataFrame({n: frame[f"{n}_score"] >= (0.6 if n == "threat" else 0.45) for n in NAMES})
    for name in NAMES:
        rows, part = frame.dropna(subset=name), result["categories"][name]
        assert_as_scikit_learn(part, rows[name], flags[name][rows.index], rows[f"{name}_score"])
        rows, part = rows[rows["group"] == "poets"], part["slices"]["group"]["poets"]
        assert_as_scikit_learn(part, rows[name], flags[name][rows.index], rows[f"{name}_score"])
        assert part["intervals"]["recall"][0] < part["recall"] < part["intervals"]["recall"][1]
    rows = frame.dropna()
    highest = rows.filter(like="_score").max(axis=1)
    assert_as_scikit_learn(result, rows[NAMES].any(axis=1), flags.any(axis=1)[rows.index], highest)
    assert result["left_out"] == result["categories"]["threat"]["left_out"] == {"not_labelled": 80}
    assert "cutoff" not in result and result["categories"]["threat"]["cutoff"] == 0.6


def scores(row):
    return {name: row[f"{name}_score"] for name in NAMES}


def test_every_source_of_scores_gives_the_same_verdicts():
    frame = posts(150)
    by_text = frame.set_index("text").filter(like="_score").set_axis(NAMES, axis=1)
    sources = {
        "pairs": "column:threat=threat_score, toxic=toxic_score,offensive=offensive_score",
        "mappings": looking_up(frame, lambda row: {n.upper(): s for n, s in scores(row).items()} | {"spam": 1.0}),
        "frame": lambda texts: by_text.loc[texts],
        "lists": lambda texts: by_text.loc[texts].to_dict("list"),
    }
    plan = Plan(frame, sources, Options(category=NAMES))
    for name, moderator in plan.moderators.items():
        parts = CategoryVerdicts.of(predict(Runner(), name, moderator, plan.tested), NAMES, {}).parts
        for category, part in parts.items():
            assert part.rows["score:HARMFUL"].tolist() == by_text[category].tolist()
            assert (part.rows["verdict"] == "HARMFUL").tolist() == (by_text[category] >= 0.5).tolist()


@pytest.mark.parametrize(
    "answer",
    [
        lambda row: {name: np.bool_(score >= 0.5) for name, score in scores(row).items()},
        lambda row: [name for name, score in scores(row).items() if score >= 0.5],
    ],
)
def test_labels_by_category_have_rates_and_no_auc(answer):
    frame = posts(100)
    result = audited(frame, looking_up(frame, answer)).metrics["it"]
    assert_as_scikit_learn(result["categories"]["offensive"], frame["offensive"], frame["offensive_score"] >= 0.5)
    assert result["roc_auc"] is None


def test_a_moderators_classes_are_matched_by_name_or_by_the_map():
    frame = posts(100).rename(columns={"toxic": "hateful"})
    ask = looking_up(
        frame, lambda row: Verdict.from_scores({"HATE": row["toxic_score"], "violence": row["threat_score"]})
    )

    class Guard(modaudit.Moderator):
        classes = ["HATE", "violence"]

        def __call__(self, texts):
            return ask(texts)

    evaluation = audited(frame, Guard(), ["hateful", "offensive", "threat"], verdict_map={"violence": "threat"})
    result = evaluation.metrics["it"]
    for name, score in (("hateful", frame["toxic_score"]), ("threat", frame["threat_score"])):
        assert_as_scikit_learn(result["categories"][name], frame[name], score >= 0.5, score)
    assert "no verdict on 'offensive'" in result["categories"]["offensive"]["not_measured"]
    only_unseen = frame.query("offensive == 1 and hateful == 0 and threat == 0")
    assert result["left_out"] == {"unseen_classes": len(only_unseen)} and result["not_judged"] == ["offensive"]
    assert not evaluation.complete
    with pytest.raises(Unavailable, match="only on 'HATE', 'violence'"):
        audited(frame, Guard(), ["offensive"])


def test_one_score_for_all_is_the_roll_ups_alone():
    frame = posts(100)
    result = audited(frame, "column:toxic_score").metrics["it"]
    assert_as_scikit_learn(result, frame[NAMES].any(axis=1), frame["toxic_score"] >= 0.5, frame["toxic_score"])
    assert all("one verdict for all" in part["not_measured"] for part in result["categories"].values())
    alone = audited(frame, "column:toxic_score", "toxic").metrics["it"]["categories"]["toxic"]
    assert_as_scikit_learn(alone, frame["toxic"], frame["toxic_score"] >= 0.5, frame["toxic_score"])


@pytest.mark.parametrize("source", ["column", "function"])
def test_a_missing_score_fails_its_category_alone(source):
    frame = posts(100)
    frame.loc[:9, "threat_score"] = np.nan
    result = audited(frame, COLUMNS if source == "column" else looking_up(frame, scores)).metrics["it"]
    assert [result["categories"][name]["outcomes"]["failed"] for name in NAMES] == [0, 0, 10]
    assert result["outcomes"]["failed"] == (frame.loc[:9, ["toxic_score", "offensive_score"]].max(axis=1) < 0.5).sum()


def test_each_category_is_fitted_as_it_would_be_alone():
    frame, other = posts(200), posts(200, seed=1)
    other.assign(text="Other " + other["text"], threat=other["threat"].mask(other.index < 50)).to_csv("other.csv")
    fitting = {"fit_threshold": "fpr=0.1", "fit_on": "other.csv"}
    evaluation = audited(frame, **fitting)
    result = evaluation.metrics["it"]
    alone = audited(frame, "column:threat_score", (), label_column="threat", **fitting).metrics["it"]
    assert result["categories"]["threat"]["fitted"] == alone["fitted"] and alone["fitted"]["fitted_on"] == 150
    flags = pd.DataFrame({n: frame[f"{n}_score"] >= result["categories"][n]["fitted"]["threshold"] for n in NAMES})
    highest = frame.filter(like="_score").max(axis=1)
    assert_as_scikit_learn(result["fitted_by_category"], frame[NAMES].any(axis=1), flags.any(axis=1), highest)
    alarms = evaluation.rows("false_positives", category="threat", fitted=True)
    assert alarms["row"].tolist() == frame.index[flags["threat"] & (frame["threat"] == 0)].tolist()


def test_the_command_writes_a_folder_that_opens_with_every_category(cli):
    frame = posts(120)
    frame.assign(threat=frame["threat"].map({0: "no", 1: "threat"}).mask(frame.index < 20, "NA")).to_csv("posts.csv")
    flags = [part for name in ("toxic", "threat") for part in ("--category", name)]
    moderators = ["--moderator", COLUMNS, "--moderator", "column:threat=threat_score"]
    output = cli("evaluate", "posts.csv", *flags, *moderators, "--category-threshold", "threat=0.6", status=3).output
    assert "leaves out 20 rows" in output and "toxic: NOT MEASURED" in output
    loaded = Evaluation.load("audit")
    assert loaded.metrics == json.loads(Path("audit/metrics.json").read_text())
    table = loaded.predictions.query("moderator == @COLUMNS")
    assert len(table) == 120 and table["label"].isna().sum() == table["label:threat"].isna().sum() == 20
    assert table["score:toxic"].tolist() == frame["toxic_score"].tolist()
    missed = loaded.rows("false_negatives", moderator=COLUMNS, category="toxic", where={"group": "poets"})
    assert (
        missed["text"].tolist() == frame.query("toxic == 1 and toxic_score < 0.5 and group == 'poets'")["text"].tolist()
    )
    assert len(loaded.rows(moderator=COLUMNS)) == 100
    loaded.save("again")
    assert Path("again/report.html").read_text() == Path("audit/report.html").read_text()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"category": ["toxic", "thret"]}, "no column 'thret'"),
        ({}, {"category": ["toxic", "Toxic"]}, "twice"),
        ({"any": 1}, {"category": ["any"]}, "roll-up"),
        ({}, {"label_column": "toxic"}, "neither --label-column"),
        ({}, {"category_threshold": {"spam": 0.5}}, "no --category"),
        ({}, {"category": []}, "needs --category"),
        ({}, {"moderator": "column:{category}"}, "with itself"),
        ({}, {"moderator": "column:spam=toxic_score"}, "'spam', which is no --category"),
        ({"threat": "perhaps"}, {}, "row 0: unknown labels in 'threat'"),
        ({"threat": None}, {}, "empty in every row"),
        ({"threat": [0, None] * 10, "toxic": [None, 0] * 10}, {}, "no row is labelled for every category"),
        ({"threat_score": 7.5}, {}, "row 0: the column 'threat_score'"),
    ],
)
def test_bad_input_is_named(change, options, message):
    with pytest.raises(InputError, match=message):
        audited(posts(20).assign(**change), **options)


@pytest.mark.parametrize("answer", [{"spam": 0.9}, {"toxic": 3.2}, [0.1, 0.2, 0.3]])
def test_answers_that_cannot_be_read_give_no_figures(answer):
    with pytest.raises(Unavailable, match="No answer of it could be read"):
        audited(posts(20), lambda texts: [answer] * len(texts))


def test_thresholds_are_in_the_units_of_the_file():
    frame = posts(100)
    frame[[f"{name}_score" for name in NAMES]] = (100 * frame.filter(like="_score")).round()
    evaluation = audited(frame, score_scale="0-100", threshold=40, category_threshold={"threat": 57})
    for name, threshold in (("toxic", 40), ("threat", 57)):
        score = frame[f"{name}_score"]
        assert_as_scikit_learn(evaluation.metrics["it"]["categories"][name], frame[name], score >= threshold, score)
        assert f'{name}</td><td class="words">score of {threshold} or more' in evaluation._repr_html_()
