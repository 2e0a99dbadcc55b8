"""What the release stored opens whole, gives the same figures, and is not paid for again."""

import json
import re
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from compatibility.interface import losses
from compatibility.service import service
from programs import ROOT, commit, run

import modaudit
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet

SET = "data/sets/public/posts.parquet"
PREDICTIONS = "data/predictions/tfidf/posts.parquet"
GENERATED = ["diversity", "persona", "extended-hatebench"]
PAID = ["chat", "moderation", "in-house"]
MAY_DIFFER = {
    r"/column:\w+/moderator/fingerprint": "It names a column's scores, and is the key to nothing.",
    r"/[^/]+/format_version": "It only rises.",
    r".*/(intervals?|clusters|p_value)\b": "Near-repeats are resampled together, and few errors get exact limits.",
}
"""Places in metrics.json that need not hold the release's value, each with the reason."""


def changed_figures(released, current):
    return [loss for loss in losses(released, current) if not any(re.match(place, loss) for place in MAY_DIFFER)]


def assert_holds(current, released_file):
    released = pd.read_parquet(released_file)
    pd.testing.assert_frame_equal(current[list(released)], released, check_dtype=False)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (Predictions, PREDICTIONS),
        *((TextSet, name) for name in [SET, "reviewed/posts.parquet", *(f"generated/{n}.parquet" for n in GENERATED)]),
    ],
)
def test_a_stored_table_opens_with_its_rows_and_header(kind, name):
    opened, header = kind.load(Path(name)), json.loads(pq.read_schema(name).metadata[b"modaudit"])
    assert_holds(opened.rows, name)
    del header["format"], header["format_version"]
    assert losses(header, {key: getattr(opened, key) for key in header}) == []


@pytest.mark.parametrize(
    ("folder", "moderators", "options"),
    [
        ("current", ["column:current"], {}),
        ("unlabelled", ["column:current"], {"no_labels": True}),
    ],
)
def test_evaluate_gives_the_released_figures_and_rows(read, folder, moderators, options):
    evaluation = modaudit.evaluate("posts.csv", moderators, **options)
    assert changed_figures(read(f"audits/{folder}/metrics.json"), evaluation.metrics) == []
    assert_holds(evaluation.predictions, f"audits/{folder}/predictions.parquet")


def test_the_tfidf_model_gives_the_stored_predictions_on_the_stored_set():
    scores = modaudit.evaluate(SET, "tfidf:models/tfidf").predictions.set_index("id")["score:HATE"]
    stored = pd.read_parquet(PREDICTIONS).set_index("id")["score:HATE"]
    assert len(scores) == 72 and scores.tolist() == pytest.approx(stored[scores.index].tolist())


def test_paid_verdicts_are_not_paid_for_again(read):
    with service(lambda request: {"risk": 0.5}) as server:
        evaluation = modaudit.evaluate("posts.csv", PAID)
        assert server.requests == []
        Path("more.csv").write_text("text,label\ngardeners are awful.,HATE\nA new text.,SAFE\n")
        modaudit.evaluate("more.csv", "in-house")
        assert [request.body for request in server.requests] == [{"text": "A new text."}]
    for name, released in read("audits/paid/metrics.json").items():
        kept = {key: released[key] for key in ("accuracy", "answered", "confusion", "outcomes", "moderator")}
        assert changed_figures(kept, evaluation.metrics[name]) == []
    assert_holds(evaluation.predictions, "audits/paid/predictions.parquet")


def test_generated_texts_and_their_judgements_are_not_paid_for_again(cli):
    with service(lambda request: {}) as server:
        cli("generate", "--out", "again", status=0)
    assert server.requests == []
    for name in GENERATED:
        again, released = (pd.read_parquet(f"{folder}/{name}.parquet") for folder in ("again", "generated"))
        assert again[["text", "label"]].equals(released[["text", "label"]])


def test_the_gate_compares_released_folders_with_each_other_and_with_new_ones(cli):
    cli("evaluate", "posts.csv", "--moderator", "column:current", "--out", "today")
    cli("gate", "audits/current", "today")
    for earlier in ("audits/current", "today"):
        assert re.search(r"recall.* 60\.0.* 0\.0", cli("gate", earlier, "audits/timid", status=1).output)


def test_the_gate_compares_todays_measure_stage_with_a_released_commit(cli, read):
    def measure():
        runpy.run_path(str(ROOT / "stages" / "measure.py"), run_name="__main__")

    run("git", "init", "-q", cwd=".")
    commit(".")
    released = read("metrics/summary.json")
    measure()
    assert losses(released, read("metrics/summary.json")) == []
    assert "cannot be read" not in cli("gate", "HEAD").output

    params = read("params.yaml")
    params["measure"]["thresholds"] = {"tfidf": 1}
    params["gate"]["rules"] += [{"metric": "success_rate", "by": "attack", "max_drop": 0.1}]
    Path("params.yaml").write_text(json.dumps(params))
    measure()
    attacks = pd.read_csv("metrics/attacks.csv")
    attacks.assign(success_rate=0.99, low=0.98, high=1).to_csv("metrics/attacks.csv", index=False)
    comment = cli("gate", "HEAD", status=1).output
    assert re.search(rf"recall.* {100 * released['posts']['tfidf']['recall']:.1f}.* 0\.0", comment)
    assert re.search(r"deepwordbug.* 14\.5.* 99\.0", comment)


def test_a_filled_sheet_gives_the_released_corrections(cli):
    cli("review", "import", SET, "sheet.csv", "--folder", "again", "--out", "again.parquet")
    assert_holds(pd.read_parquet("again.parquet"), "reviewed/posts.parquet")


def test_stored_corrections_are_applied_beside_new_ones(cli):
    pd.read_csv("sheet.csv").head(1).to_csv("one.csv", index=False)
    shutil.copytree("reviewed", "reviews")
    cli("review", "import", SET, "one.csv", "--out", "again.parquet")
    rows = pd.read_parquet("again.parquet")
    assert len(rows) == 119 and (rows["label_origin"] == "human").sum() == 5
    assert_holds(rows, "reviewed/posts.parquet")
