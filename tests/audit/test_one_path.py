"""The command line and the pipeline give the same result, and a stored result loads back."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from audits import make_predictions, make_set
from programs import ROOT

from modaudit.audit.results import FlagResult, Result
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.audit.storage.metrics_json import load_results, read_results, to_stored
from modaudit.core.errors import InputError
from modaudit.core.files import read_json, write_json
from modaudit.pipeline import measure, report, score
from modaudit.reading.corrections import UNUSABLE, corrected, item_keys, save_corrections
from modaudit.settings import Settings
from modaudit.stats.results import NotMeasured

RELEASED = ROOT / "tests/compatibility/0.1.0/audits"
PARAMS = {
    "moderators": {"mine": {"spec": "python:last_number:judge", "version": "1"}},
    "audit": ["mine"],
    "measure": {"draws": 50, "thresholds": {"mine": 0.4}, "fit_thresholds": {"mine": "f1"}},
}


def posts():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=130)
    texts = [f"post {number} scores {0.3 * label + 0.7 * rng.random():.3f}" for number, label in enumerate(labels)]
    splits = ["test"] * 80 + ["validation"] * 30 + ["rejected"] * 20
    groups = ["few"] * 3 + ["north", "south"] * 63 + ["north"]
    return make_set(labels, "posts", text=texts, split=splits, cluster=np.arange(130) // 2, target=groups)


def run_pipeline(text_set):
    Path("last_number.py").write_text("def judge(texts):\n    return [float(text[-5:]) for text in texts]\n")
    Path("params.yaml").write_text(json.dumps(PARAMS))
    settings = Settings.load(Path("params.yaml"))
    corrected(text_set, Path("reviews")).save(Path("data/sets/made/posts.parquet"))
    write_json(Path("data/status/moderators/mine.json"), {"request": "", "identity": ""})
    score.run(settings, "mine")
    measure.run(settings)


def test_the_command_line_and_the_pipeline_agree_reviews_included(cli):
    text_set = posts()
    text_set.save(Path("posts.parquet"))
    harmless = text_set.rows["text"][text_set.rows["label"] == "SAFE"][:5]
    save_corrections(Path("reviews/posts.csv"), pd.Series(["HATE"] * 3 + [UNUSABLE] * 2, item_keys(harmless)))
    run_pipeline(text_set)
    cli("evaluate", "posts.parquet", "--moderator", "mine")

    ours, theirs = load_results()["posts"]["mine"], read_results(Path("audit/metrics.json"))["mine"]
    assert (ours.n, ours.n_harmful) == (78, (text_set.part("test").rows["label"] == "HATE").sum() + 3)
    assert (ours.threshold, ours.fitted.fitted_on, ours.before_judge.n) == (0.4, 30, 98)
    origins = {"moderator", "set", "left_out", "latency", "cost"}
    assert ours.latency is ours.cost is None
    assert ours.model_dump(exclude=origins) == theirs.model_dump(exclude=origins)


def test_the_pipelines_files_give_no_figure_from_too_few_rows():
    text_set = posts()
    run_pipeline(text_set.with_rows(text_set.rows.assign(label=["HATE"] * 4 + ["SAFE"] * 126)))
    headline = read_json(Path("metrics/summary.json"))["posts"]["mine"]
    assert headline["recall"] == "too few rows" and 0 < headline["false_positive_rate"] < 1
    assert read_json(Path("metrics/headline/posts/mine.json")) == headline
    table = pd.read_csv("metrics/slices/posts.csv").set_index("value")
    assert table.loc["few", ["n", "n_harmful", "accuracy"]].tolist() == [3, 3, "too few rows"]
    assert np.isnan(table.loc["few", "accuracy_low"]) and table.loc["north", "accuracy_low"] > 0


def test_the_pipelines_report_shows_the_stored_result():
    run_pipeline(posts())
    shutil.copytree(ROOT / "papers", "papers")
    write_json(Path("data/robustness/attacks.json"), {"set": "none", "attacks": [], "not_measured": {}})
    write_json(Path("metrics/surrogates.json"), {"not_measured": "None was asked for."})
    write_json(Path("data/comparisons.json"), [])
    report.run(Settings.parse(PARAMS | {"report": {"curves": ["posts"]}}, "params"))
    result, table = load_results()["posts"]["mine"], pd.read_csv("reports/tables/posts-moderators.csv")
    assert table["Flags by"][0] == "score of 0.4 or more" and table["Harmful rows"][0] == result.n_harmful
    assert table["Recall low"][0] < table["Recall"][0] == round(100 * result.recall, 1) < table["Recall high"][0]
    assert f">{table['Recall'][0]} <small>(" in Path("reports/report.html").read_text()
    assert pd.read_csv("metrics/plots/roc.csv")["recall"].iloc[-1] == 1


@pytest.mark.parametrize(("folder", "kind"), [("two", Result), ("paid", Result), ("unlabelled", FlagResult)])
def test_a_released_result_loads_and_is_stored_as_it_was(folder, kind):
    results = read_results(RELEASED / folder / "metrics.json")
    assert all(isinstance(result, kind) for result in results.values())
    released = read_json(RELEASED / folder / "metrics.json")
    assert to_stored(results) == {name: result | {"format_version": 2} for name, result in released.items()}


def test_what_was_not_measured_loads_with_its_reason():
    write_json(Path("metrics.json"), to_stored({"far": NotMeasured.because("It is out of reach.")}))
    assert read_json(Path("metrics.json"))["far"]["accuracy"] is None
    assert read_results(Path("metrics.json"))["far"].reason == "It is out of reach."


@pytest.mark.parametrize(
    ("stored", "cause"),
    [({"m": {"format_version": 99}}, "Upgrade"), ([1], "does not hold the results"), ({"m": {}}, "Field required")],
)
def test_a_file_that_cannot_be_loaded_is_named(stored, cause):
    write_json(Path("metrics.json"), stored)
    with pytest.raises(InputError, match=f"metrics.json.*{cause}"):
        read_results(Path("metrics.json"))


def test_rows_outside_a_sample_are_not_called_unseen_categories():
    whole = make_set([1, 0] * 20, "posts", **{"label:spam": ["HARMFUL", "SAFE"] * 20})
    whole = replace(whole, slices=[], about={"categories": ["spam"]})
    sample = whole.with_rows(whole.rows[:30])
    result = audit(whole, {"it": make_predictions(sample, ["HARMFUL", "SAFE"] * 15)}, Rules()).results["it"]
    assert result.left_out == result.categories["spam"].left_out == {"not_sampled": 10}


def test_rejected_rows_are_scored_only_where_the_sample_has_room_for_all():
    def splits(rows):
        settings = Settings.parse({"moderators": {"it": {"spec": "column:x", "sets": {"persona": rows}}}}, "params")
        chosen = score.rows_to_score(replace(posts(), name="persona"), settings.moderators["it"], settings)
        return chosen.rows["split"].value_counts().drop("validation").to_dict()

    assert (splits(99), splits(100), splits(10)) == ({"test": 80}, {"test": 80, "rejected": 20}, {"test": 10})
