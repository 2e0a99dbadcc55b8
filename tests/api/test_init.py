import os
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from programs import commit, program, run

from modaudit.compare.gate.settings import GateSettings
from modaudit.core.files import read_yaml
from modaudit.settings import Settings

PARAMS = "# Ours\nmoderators: [ann, bob] # people\ngate: closed\nseed: abc\nsize: 3\n"
PIPELINE = """\
# Our pipeline
stages:
    train:   # keep me
        cmd: echo ${size} > weights.txt
        outs:
        - weights.txt

# About the plots
plots: []
"""
MODEL = """\
from pathlib import Path


def score(texts):
    reach = int(Path("weights.txt").read_text())
    return [float("rude" in text and int(text.split()[-1]) % 3 < reach) for text in texts]
"""


@pytest.fixture(autouse=True)
def repository(isolated):
    run("git", "init", "-q", "-b", "main", cwd=".")
    texts = [f"zebra {('kind', 'rude')[row % 2]} post {row}" for row in range(240)]
    posts = pd.DataFrame({"text": texts, "label": [0, 1] * 120, "team name": ["north"] * 120 + ["south"] * 120})
    posts.assign(good=posts["label"], bad=0).to_csv("posts.csv", index=False)
    for name, text in (("params.yaml", PARAMS), ("dvc.yaml", PIPELINE), ("model.py", MODEL), (".gitignore", "*cache*")):
        Path(name).write_text(text)


def stage(name="audit"):
    return read_yaml(Path("dvc.yaml"))["stages"][name]


def files():
    return {path: path.read_bytes() for path in Path().glob("*") if path.is_file()}


def run_stage(cli, name="audit"):
    cli(*shlex.split(stage(name)["cmd"])[1:])


@pytest.mark.slow
def test_init_then_repro_then_a_worse_model_fails_the_gate_and_no_text_is_in_git(cli):
    def dvc(*arguments):
        return run(program("dvc"), *arguments, cwd=".", env=os.environ | {"DVC_NO_ANALYTICS": "1"})

    dvc("init", "-q")
    Path(".dvc/config").write_text("[core]\n    analytics = false\n    check_update = false\n")
    cli("init", "posts.csv", "--moderator", "python:model:score", "--by", "team name", "--show-text")
    dvc("repro")
    commit(".")
    assert "gate: passed" in cli("gate", "HEAD").output
    shown = dvc("metrics", "show").splitlines()
    assert len(shown) == 2 and len(shown[0]) <= 100

    Path("params.yaml").write_text(PARAMS.replace("size: 3", "size: 2"))
    assert "the stage train | is stale: its command changed" in cli("gate", "HEAD", status=1).output
    assert "Running stage 'audit'" in dvc("repro")
    assert "0.66" in (changed := dvc("metrics", "diff")) and len(changed.splitlines()) <= 5
    comment = cli("gate", "main", status=1).output
    assert "recall went from 100.0 to 66.7" in comment and "team name: north" in comment and "row by row" not in comment
    commit(".")
    assert "zebra" not in run("git", "log", "--all", "--patch", "--text", cwd=".")
    assert not {"posts.csv", "audit/predictions.parquet"} & set(run("git", "ls-files", cwd=".").split())


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_it_keeps_every_line_of_the_users_and_can_be_run_again(cli, line_end):
    Path("dvc.yaml").write_text(PIPELINE, newline=line_end)
    cli("init", "posts.csv", "--moderator", "column:good")
    Path("modaudit.yaml").write_text("gate: {max_shrink: 0.5}\n")
    first = files()
    cli("init", Path("posts.csv").absolute(), "--moderator", "column:good")
    assert files() == first and Path("params.yaml").read_text() == PARAMS
    cli("init", "posts.csv", "--moderator", "column:bad", "--label-map", "${a}=SAFE")
    start, end = (part.replace("\n", line_end).encode() for part in PIPELINE.split("\n\n"))
    assert (text := Path("dvc.yaml").read_bytes()).startswith(start) and text.endswith(end)
    assert "column:bad --label-map '\\${a}=SAFE'" in stage()["cmd"] and text.count(b"modaudit evaluate") == 1


@pytest.mark.parametrize("text", [None, "# Soon\n", "stages:\n", "stages: {a: {cmd: ls}} # one\n", "vars: [{a: 1}]"])
def test_any_pipeline_gets_the_stage_and_the_default_rules(cli, text):
    Path("dvc.yaml").unlink() if text is None else Path("dvc.yaml").write_text(text)
    cli("init", "posts.csv", "--moderator", "column:good")
    assert stage()["deps"] == ["posts.csv", "modaudit.yaml"]
    assert Path("dvc.yaml").read_text().count("#") == (text or "").count("#")
    assert Settings.load(Path("modaudit.yaml")).gate == GateSettings()


def test_the_stage_depends_on_all_that_decides_the_verdicts(cli):
    sources = {
        "ours/__init__.py": "",
        "ours/api.py": "import json, model\nfrom . import words\nfrom ours.deep import x\nopen('dvc.yaml')",
        "ours/words.py": "PATHS = 'words.txt', 'lexicons', 'ours', '.gitignore'",
        "ours/deep.py": "",
        "ours/unused.py": "",
        **dict.fromkeys(
            ["ours/words.txt", "lexicons/a", "bert/config.json", "policy.txt", "held.csv", "more.csv", "extra.bin"], ""
        ),
    }
    for name, text in sources.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    moderators = [f"--moderator={spec}" for spec in ("python:ours.api:f", "hf:bert#toxic", "hf:far/away")]
    said = cli(
        "init",
        "posts.csv",
        *moderators,
        "--prompt=policy.txt",
        "--fit-on=held.csv",
        "--join",
        "more.csv",
        "--join-key=id",
        "--depends-on=extra.bin",
    )
    usual = {"posts.csv", "modaudit.yaml", "model.py", "weights.txt", "bert", "lexicons"}
    assert set(stage()["deps"]) == usual | sources.keys() - {"ours/unused.py", "lexicons/a", "bert/config.json"}
    assert said.output.count("DVC cannot see") == 1 and "hf:far/away" in said.output
    assert Path(".gitignore").read_text().split() == ["*cache*", "/audit", "/posts.csv", "/more.csv", "/held.csv"]


def test_a_name_that_the_user_has_taken_is_left_to_them(cli):
    Path("audit").mkdir()
    Path("audit/notes.txt").write_text("DVC would delete this")
    for _ in range(2):
        cli("init", "posts.csv", "--moderator", "column:good")
    assert list(read_yaml(Path("dvc.yaml"))["stages"]) == ["train", "moderation-audit"]
    for taken in ("audit", "train", "weights.txt"):
        assert "is taken" in cli("init", "posts.csv", "--moderator=column:good", "--out", taken, status=2).output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["posts.csv"], "a moderator"),
        (["gone.csv", "--moderator=column:good"], "gone.csv does not exist"),
        (["posts.csv", "--moderator=python:gone:f"], "no module 'gone'"),
        (["posts.csv", "--moderator=column:good", "--treshold=1"], "--threshold"),
        (["posts.csv", "--moderator=column:good", "--doubtful-labels=posts.csv"], "writes texts"),
        (["posts.csv", "--moderator=column:good", "--out=.."], "inside this one"),
        (["posts.csv", "--moderator=http://me:word@localhost/x"], "holds a login"),
    ],
)
def test_bad_input_changes_nothing(cli, arguments, cause):
    before = files()
    assert cause in cli("init", *arguments, status=2).output and files() == before


def test_the_gate_follows_a_replaced_model_and_needs_a_fresh_audit_and_a_committed_one(cli):
    cli("init", "posts.csv", "--moderator", "column:good")
    commit(".")
    assert "dvc repro" in cli("gate", "HEAD", status=2).output
    run_stage(cli)
    assert "holds no audit" in cli("gate", "HEAD", status=2).output
    commit(".")
    Path("audit").rename("kept")
    cli("init", "posts.csv", "--moderator", "column:bad")
    run_stage(cli)
    assert "column:bad on posts.csv | recall went from 100.0 to 0.0" in cli("gate", "HEAD", status=1).output
    shutil.rmtree("audit")
    assert "rows are not at hand" in cli("gate", "HEAD", status=1).output
    Path("kept").rename("audit")
    assert "is not the audit that" in cli("gate", "HEAD", status=1).output


def test_each_stage_is_held_to_its_own_rules_and_the_base_may_be_the_remotes_branch(cli):
    Path("lax.yaml").write_text("gate: {rules: [{metric: recall, floor: 0}]}")
    Path("strict.yaml").write_text("gate: {rules: [{metric: recall, floor: 0.5}]}")
    for name in ("lax", "strict"):
        cli("init", "posts.csv", "--moderator=column:bad", "--by", "team name", "--out", name, f"--config={name}.yaml")
        run_stage(cli, name)
    assert '--by "team name"' in stage("lax")["cmd"]
    commit(".")
    run("git", "update-ref", "refs/remotes/origin/trunk", "HEAD", cwd=".")
    comment = cli("gate", "trunk", status=1).output
    assert "on strict | recall is 0.0" in comment and "on lax" not in comment
    cli("gate", "trunk", "--config", "lax.yaml")


def test_a_review_joins_the_dependencies_of_the_stage_that_reads_its_file(cli):
    Path("params.yaml").unlink()
    Path("data").mkdir()
    shutil.copy("posts.csv", "data/posts.csv")
    cli("init", "posts.csv", "--moderator=column:good", "--out=other")
    cli("init", "data/posts.csv", "--moderator=column:good")
    cli("review", "export", "data/posts.csv", "ana.csv", "--rows=5")
    pd.read_csv("ana.csv").assign(label="SAFE").to_csv("ana.csv", index=False)
    for _ in range(2):
        cli("review", "import", "data/posts.csv", "ana.csv")
    expected = ["data/posts.csv", "modaudit.yaml", "reviews/data/posts.csv.csv"]
    assert sorted(stage()["deps"]) == expected and len(stage("other")["deps"]) == 2
    cli("init", "data/posts.csv", "--moderator=column:bad")
    assert sorted(stage()["deps"]) == expected


def test_git_picks_up_no_output_that_holds_texts(cli):
    Path("params.yaml").unlink()
    cli("evaluate", "posts.csv", "--moderator=column:bad", "--show-text", "--out=runs/one")
    cli("review", "export", "posts.csv", "ana [1].csv")
    added = run("git", "ls-files", "--others", "--exclude-standard", cwd=".").splitlines()
    assert "runs/one/metrics.json" in added
    assert [name for name in added if b"zebra" in Path(name).read_bytes() or "parquet" in name] == ["posts.csv"]
