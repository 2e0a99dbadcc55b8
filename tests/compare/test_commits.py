"""The workspace against a commit. The commit holds the metrics that version 0.1.0 wrote."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from programs import ROOT, commit, run

from modaudit.core.files import read_yaml
from modaudit.pipeline import measure
from modaudit.settings import Settings

RELEASED = ROOT / "tests/compatibility/0.1.0"
SHIPPED_RULES = read_yaml(ROOT / "params.yaml")["gate"]


def edit(name, **changes):
    Path(name).write_text(json.dumps(json.loads(Path(name).read_text()) | changes))


@pytest.fixture(autouse=True)
def repository(isolated):
    for folder in ("metrics", "data"):
        shutil.copytree(RELEASED / folder, folder)
    shutil.copy(RELEASED / "params.yaml", "params.yaml")
    edit("params.yaml", gate=SHIPPED_RULES)
    run("git", "init", "-q", cwd=".")
    commit(".")


def test_an_unchanged_run_passes_the_projects_rules_with_or_without_its_rows(cli):
    assert cli("gate", "HEAD").output.startswith("## modaudit gate: passed")
    shutil.rmtree("data")
    assert cli("gate", "HEAD").output.startswith("## modaudit gate: passed")


def test_a_project_with_no_attacks_or_papers_passes_once_their_removal_is_accepted(cli):
    for name in ("attacks.csv", "comparisons.csv"):
        Path("metrics", name).unlink()
    assert "on attacks | has vanished" in cli("gate", "HEAD", status=1).output
    cli("gate", "HEAD", "--accept-missing", "attacks")
    commit(".")
    assert cli("gate", "HEAD").output.startswith("## modaudit gate: passed")


def test_a_set_out_of_reach_fails_only_if_it_was_measured_before_or_is_required(cli):
    sets = json.loads(Path("metrics/provenance.json").read_text())["sets"]
    edit("metrics/provenance.json", sets=sets | {"far": {"not_measured": "No network."}})
    rules = [{"metric": "accuracy", "max_drop": 0}, {"set": "far", "metric": "accuracy", "floor": 0.9}]
    edit("params.yaml", gate={"rules": rules})
    assert "far | was out of reach" in cli("gate", "HEAD").output
    edit("params.yaml", gate={"rules": [*rules, {"metric": "recall", "by": "grup", "max_drop": 0}]})
    assert "grup" in cli("gate", "HEAD", status=1).output
    edit("params.yaml", gate={"require": ["far"]})
    assert "far | was not measured, and is required" in cli("gate", "HEAD", status=1).output
    edit("params.yaml", gate={})
    edit("metrics/provenance.json", sets={"posts": {"not_measured": "No network."}})
    assert "tfidf on posts | was out of reach" in cli("gate", "HEAD", status=1).output


def test_replacing_every_moderator_on_purpose_is_inconclusive(cli):
    shutil.rmtree("data")
    Path("metrics/attacks.csv").unlink()
    for path in (Path("metrics/slices/posts.csv"), Path("metrics/decisions.json")):
        path.write_text(path.read_text().replace("tfidf", "mine"))
    edit("params.yaml", gate={})
    assert 'name "tfidf"' in cli("gate", "HEAD", status=1).output
    edit("params.yaml", gate={"accept_missing": ["tfidf", "attacks"]})
    assert "nothing was compared" in cli("gate", "HEAD").output


def test_a_threshold_that_was_changed_and_not_reproduced_fails(cli):
    edit("params.yaml", measure={"thresholds": {"tfidf": 1}})
    assert "is stale" in cli("gate", "HEAD", status=1).output


def test_figures_that_the_stored_decisions_do_not_give_fail(cli):
    pd.read_csv("metrics/slices/posts.csv").assign(accuracy=0.01).to_csv("metrics/slices/posts.csv", index=False)
    assert "does not give the stated figures" in cli("gate", "HEAD", status=1).output


@pytest.mark.parametrize("name", ["provenance.json", "decisions.json"])
def test_a_newer_format_is_refused(cli, name):
    edit(f"metrics/{name}", format_version=2)
    assert "written by a newer modaudit" in cli("gate", "HEAD", status=1).output


def test_a_papers_figure_fails_when_it_moves_or_is_lost(cli):
    def reproduce(cells):
        Path("metrics/comparisons.csv").write_text(f"key,published,reproduced,kind\nsome.table,0.5,{cells}\n")

    edit("params.yaml", gate={"rules": [{"paper": "some", "tolerance": 0.01}]})
    reproduce("0.505,rerun")
    commit(".")
    cli("gate", "HEAD")
    reproduce("0.6,rerun")
    assert "is 60.0, and the paper has 50.0" in cli("gate", "HEAD", status=1).output
    reproduce(",not measured")
    assert "1 fewer reproduced" in cli("gate", "HEAD", status=1).output


def test_a_released_figure_that_now_has_too_few_rows_is_no_loss(cli):
    edit("params.yaml", measure={"draws": 20, "min_rows": 15})
    measure.run(Settings.load(Path("params.yaml")))
    assert "too few rows" in Path("metrics/slices/posts.csv").read_text()
    assert cli("gate", "HEAD").output.startswith("## modaudit gate: passed")
