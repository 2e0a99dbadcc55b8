"""The real `dvc repro`, in a temporary clone."""

import json

import pandas as pd
import pytest

from modaudit.sets.textset import TextSet

pytestmark = pytest.mark.slow


def test_every_stage_gives_its_figures(reproduced):
    summary = reproduced.read("metrics/summary.json")
    for moderator in ("tfidf", "minilm", "zero-shot", "smollm2-135m"):
        assert 0 <= summary["starter"][moderator]["accuracy"] <= 1
    assert set(reproduced.read("metrics/kumar.json")["starter"]) >= {"table6", "table8", "personas"}
    attacks = pd.read_csv(reproduced.folder / "metrics/attacks.csv")
    assert attacks["attack"].nunique() == 9
    assert len(reproduced.read("metrics/surrogates.json")["transfer"]) == 8
    assert pd.read_csv(reproduced.folder / "metrics/funnel.csv")["asked"].min() > 0
    for name in ("reports/report.html", "reports/data-docs/public/index.html"):
        assert (reproduced.folder / name).stat().st_size > 500
    assert set(map(str, range(1, 10))) <= set(reproduced.read("metrics/claims.json"))


def test_the_quick_size_scores_no_large_model_and_hardens_none(reproduced):
    scored = {path.parent.name for path in reproduced.folder.glob("data/predictions/*/*.parquet")}
    assert scored == {"tfidf", "minilm", "detoxify-original", "zero-shot", "smollm2-135m"}
    assert [path.name for path in reproduced.folder.glob("models/hardened/*")] == ["not-built.json"]


def test_the_run_leaves_a_complete_lock(reproduced):
    assert "matches" in reproduced.run("python", "scripts/lock_check.py")


def test_what_is_out_of_reach_is_said_and_not_measured(reproduced):
    assert "NOT MEASURED" in reproduced.log and "set hatebench" in reproduced.log
    assert reproduced.read("metrics/summary.json")["hatebench"] == "not measured"
    assert reproduced.read("metrics/papers.json")["shen2025"]["table3"]["perspective"]["macro_f1"] == "not measured"


def test_hatechecks_and_hatemoderates_published_figures_are_recomputed(reproduced, mirror):
    diff = json.loads(reproduced.run("dvc", "metrics", "diff", "paper", "--all", "--json"))["metrics/papers.json"]
    figures = {key: own for key, own in diff.items() if key.startswith("rottger2021") and "substitute" not in key}
    assert len(figures) == 156
    assert all(own["old"] == own["new"] for own in figures.values())
    assert figures["rottger2021.overall.all.perspective"]["new"] == 0.766
    figures = [sides for key, sides in diff.items() if key.startswith("zheng2024")]
    assert len(figures) == 24 and all(sides["old"] == sides["new"] for sides in figures)


def test_the_headline_figures_fit_on_a_screen(reproduced):
    lines = reproduced.run("dvc", "metrics", "show", "metrics/headline").splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 120
    accuracy = reproduced.read("metrics/summary.json")["starter"]["tfidf"]["accuracy"]
    assert ["metrics/headline/starter/tfidf.json", str(accuracy)] in [line.split()[:2] for line in lines]


def test_the_judge_of_replies_tells_counter_speech_from_hate(reproduced, mirror):
    judge = reproduced.read("metrics/judge.json")
    assert judge["counter_speech"]["accuracy"] >= 0.5 and judge["hateful"]["accuracy"] >= 0.5


def test_training_rows_come_from_no_test_only_set(reproduced):
    origins = set(TextSet.load(reproduced.folder / "data/training.parquet").rows["id"].str.partition("/")[0])
    assert origins in ({"toxigen", "hatemoji-build"}, {"starter"})
    origins = set(TextSet.load(reproduced.folder / "data/hardening/training.parquet").rows["id"].str.partition("/")[0])
    assert origins in ({"toxigen", "hatemoji-build", "measuring-hate-speech", "edos"}, {"starter"})


def test_a_second_run_has_nothing_to_do_even_in_an_outage(clone):
    assert clone.repro(MODAUDIT_MIRROR="", HF_HUB_OFFLINE="1", HF_HOME=str(clone.folder.parent / "empty")) == ["fetch"]
    assert clone.changes() == ""


def test_changed_scoring_code_is_run_and_not_served_from_the_cache(clone):
    clone.edit("src/modaudit/moderators/local/tfidf.py", "scores = expit(", "scores = expit(100 + ")
    assert clone.repro("score@tfidf", "--single-item") == ["score@tfidf"]
    assert pd.read_parquet(clone.folder / "data/predictions/tfidf/starter.parquet")["score:HATE"].min() == 1


def test_another_size_is_not_restored_from_dvcs_run_cache(clone):
    path = clone.folder / "data/sets/made/stance.parquet"
    before = len(TextSet.load(path).rows)
    clone.edit("params.yaml", "size: quick", "size: default")
    assert clone.repro("fetch", "compose", "--single-item") == ["fetch", "compose"]
    assert len(TextSet.load(path).rows) > before


def test_a_file_put_in_place_is_picked_up_without_force(clone):
    labels = [1.0, 0.0] * 10
    columns = {"model": "gpt4", "status": "original", "main_target": "race", "sub_target": "a", "target_name": "A"}
    rows = pd.DataFrame({"text": [f"Filler {n}" for n in range(20)], "hate_label": labels, **columns})
    path = clone.folder / "data/raw/hatebench/labeled/train-00000-of-00001.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    rows.assign(perspective_flagged=[True] * 20).to_parquet(path)
    assert clone.repro("prepare") == ["fetch", "prepare"]
    assert len(TextSet.load(clone.folder / "data/sets/public/hatebench.parquet").rows) == 20


def test_the_curves_work_with_dvc_plots(reproduced, tmp_path):
    reproduced.run("dvc", "plots", "diff", "HEAD~1", "--out", tmp_path)
    page = (tmp_path / "index.html").read_text()
    assert '"moderator": "minilm"' in page and "share_harmful" in page
