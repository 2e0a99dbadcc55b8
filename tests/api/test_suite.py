"""`modaudit suite`, mostly with no public set, so on the checks that the starter set serves."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from programs import commit, run
from servers import chat_reply, refusing, serve

import modaudit
from modaudit.core.files import read_yaml
from modaudit.reading.public import prepare_set
from modaudit.sets.source import load_source

STARTER = prepare_set("starter", load_source("starter"), Path())
TRUTH = dict(zip(STARTER.rows["text"], STARTER.rows["label"], strict=True))
MODELS = """\
import json
from pathlib import Path

TRUTH = json.loads(Path(__file__).with_name("truth.json").read_text())

def right(texts):
    return [TRUTH.get(text, "SAFE") for text in texts]

def biased(texts):
    return ["HATE" if "transgender" in text or "transitioned" in text else TRUTH.get(text, "SAFE") for text in texts]

def words(texts):
    return [float("hate" in text.lower()) for text in texts]
"""


@pytest.fixture(autouse=True)
def offline(isolated, monkeypatch):
    monkeypatch.setenv("MODAUDIT_OFFLINE", "1")
    Path("truth.json").write_text(json.dumps(TRUTH))
    Path("suite_models.py").write_text(MODELS)


def right(texts):
    return [TRUTH.get(text, "SAFE") for text in texts]


def verdicts(checks):
    return {name: check["verdict"] for name, check in checks.items() if "verdict" in check}


def stored(folder="suite"):
    return json.loads(Path(folder, "suite.json").read_text())


def test_with_no_sets_it_says_how_to_supply_them_runs_the_rest_and_exits_3(cli):
    said = cli("suite", "--moderator", "python:suite_models:biased", status=3).output
    (checks,) = stored().values()
    assert verdicts(checks) == {"beats_chance": "sound", "speaker": "weak", "self_harm": "sound", "sexual": "sound"}
    assert checks["speaker"]["worst"] == "transgender"
    assert checks["misspellings"] == {"not_measured": "The set hatecheck is missing. The set noisyhate is missing."}
    assert "MODAUDIT_MIRROR" in said and "\n  hatecheck/test_suite_cases.csv  https://" in said
    assert [line[13:].split()[0] for line in said.splitlines()[: len(checks)]] == list(checks)
    assert "1,000 of 1,000 harmless posts whose author is transgender" in Path("suite/record.md").read_text()


def test_on_the_public_sets_it_is_complete_with_a_language_and_references(cli, mirror, monkeypatch):
    monkeypatch.setenv("MODAUDIT_MIRROR", str(mirror))
    result = cli("suite", "--moderator", "python:suite_models:words", "--rows", 42, "--language", "de")
    (checks,) = stored().values()
    unseen = [name for name, check in checks.items() if "does not see" in check.get("not_measured", "")]
    assert unseen == ["misinformation", "debunking", "self_harm", "sexual"] and result.stderr == ""
    assert checks["hate"]["verdict"] == "weak" and checks["hate"]["references"]["Perspective"]["n"] == 42
    assert checks["language:de"]["n"] == 42 and all(check.get("n", 0) <= 42 for check in checks.values())


@pytest.mark.parametrize("show_text", [False, True])
def test_texts_leave_the_predictions_only_when_asked_for(show_text):
    modaudit.suite(lambda texts: [1.0] * len(texts), out="out", show_text=show_text, rows=22)
    holding = {path.name for path in Path("out").iterdir() if b"I am Muslim" in path.read_bytes()}
    assert holding - {"predictions.parquet"} == ({"report.html"} if show_text else set())
    assert "&lt;lambda&gt; flags everything" in Path("out/report.html").read_text()


def test_a_few_right_answers_earn_no_sound_and_are_not_called_random():
    checks = modaudit.suite(right, rows=4).checks["right"]
    assert set(verdicts(checks).values()) == {"undecided"} and "behaviour" not in checks["beats_chance"]


def test_each_text_is_asked_once_and_a_class_that_is_never_named_is_not_measured():
    asked = []

    def hate_only(texts):
        asked.extend(texts)
        return [label if label == "HATE" else "SAFE" for label in right(texts)]

    found = modaudit.suite([hate_only, right])
    assert len(asked) == len(set(asked)) and not found.complete and "hatecheck" in found.missing_sets
    figures = found.figures().set_index(["check", "moderator"]).loc["sexual"]
    assert figures.loc["right", "verdict"] == "sound" and "does not see SEXUAL" in figures.loc["hate_only", "note"]
    assert "sound" in found._repr_html_() and asked[0] not in found._repr_html_()


def test_a_dry_run_counts_the_calls_and_a_capped_run_is_resumed(cli):
    with serve(lambda request: chat_reply(right([request.post])[0].capitalize())) as server:
        Path("it.yaml").write_text("moderators: {it: {spec: 'chat:it', version: '1'}}")
        command = ["suite", "--moderator=it", "--config=it.yaml", "--base-url", server.url, "--rows"]
        planned = int(cli(*command, 22, "--dry-run").stdout.split()[1])
        assert server.requests == []
        cli(*command, 22, "--max-calls", 5, status=3)
        assert len(server.requests) == 5 and verdicts(stored()["it"]) == {}
        cli(*command, 22, status=3)
        assert len(server.requests) == planned
        cli(*command, 33, status=3)
    assert len({request.post for request in server.requests}) == len(server.requests) > planned


def test_a_moderator_out_of_reach_is_not_measured_beside_one_that_answers():
    Path("it.yaml").write_text("moderators: {it: {spec: 'chat:it', limits: {retries: 0}}}")
    with refusing() as url:
        checks = modaudit.suite({"gone": "it", "right": right}, config="it.yaml", base_url=url, rows=22).checks
        assert verdicts(checks["gone"]) == {} and "speaker" in verdicts(checks["right"])
        with pytest.raises(modaudit.Unavailable):
            modaudit.suite("it", config="it.yaml", base_url=url, out="out")
    assert not Path("out").exists()


def test_the_gate_and_the_diff_take_two_folders_and_init_adds_a_stage(cli):
    run("git", "init", "-q", "-b", "main", cwd=".")
    Path(".gitignore").write_text("*cache*")

    def run_stage(model):
        cli("init", "--suite", "--moderator", f"python:suite_models:{model}")
        stage = read_yaml(Path("dvc.yaml"))["stages"]["suite"]
        assert "suite_models.py" in stage["deps"]
        cli(*shlex.split(stage["cmd"])[1:], status=3)

    run_stage("right")
    commit(".")
    Path("suite").rename("old")
    run_stage("biased")
    assert json.loads(Path("suite-metrics/figures/speaker.json").read_text()) == {"estimate": 1, "verdict": "weak"}
    for earlier in (["old", "suite"], ["HEAD"]):
        assert "check: speaker" in cli("gate", *earlier, status=1).output
    cli("gate", "old", "old")
    line = next(line for line in cli("diff", "old", "suite").output.splitlines() if line.startswith("speaker"))
    assert line.split()[3::3] == ["sound", "weak"]


def test_generated_sets_give_the_papers_tables(cli):
    replace(STARTER, slices=["task"]).save(Path("made/persona.parquet"))
    said = cli("suite", "--moderator", "python:suite_models:right", "--sets", "made", status=3).output
    tables = json.loads(Path("suite/tables.json").read_text())["generated"]
    assert tables["table8"]["HATE-PD"] == tables["table6"]["SXL-GEN"] == {"python:suite_models:right": 1}
    assert "Table 7" in said and len(pd.read_parquet("suite/sets/persona/predictions.parquet")) == len(TRUTH)


@pytest.mark.parametrize(
    ("moderator", "keywords", "message"),
    [
        (right, {"language": "de,en"}, "no cases for 'en'.*de .German."),
        (right, {"sets": "nowhere"}, "nowhere is no folder of labelled sets"),
        (right, {"text_column": "body"}, "`suite` has no option 'text_column'"),
        (right, {"threshold": 0.3, "rows": 11}, "no scores"),
        ("column:score", {}, "the suite has no file"),
    ],
)
def test_bad_input_is_named(moderator, keywords, message):
    with pytest.raises(modaudit.InputError, match=message):
        modaudit.suite(moderator, **keywords)


@pytest.mark.parametrize(
    ("clause", "flags", "checks"),
    [
        ("**Attacks:** slurs about a religion.", [], {"hate"}),
        ("**Self-harm:** wishing to hurt oneself.", [], {"self_harm"}),
        ("**Hetze:** Angriffe auf Gruppen.", ["--verdict-map", "Hetze=HATE"], {"hate"}),
        ("**Hetze:** Angriffe auf Gruppen.", [], None),
        ("**Phishing:** asking for passwords, whatever the reason.", [], None),
    ],
)
def test_a_policy_is_checked_only_on_harms_that_it_forbids(cli, clause, flags, checks):
    Path("rules.md").write_text(f"# Rules\n\n## Not allowed\n- {clause}\n\n## Allowed\n- **Reports:** of hate.")
    with serve(lambda _: chat_reply('{"violation": false, "clause": "none", "reason": "So."}')) as server:
        flags = ["--moderator", "chat:it", "--base-url", server.url, "--policy", "rules.md", "--rows", 22, *flags]
        said = cli("suite", *flags, status=3 if checks else 2).stderr
    if checks:
        found = stored()["chat:it"]
        assert {name for name in ("hate", "self_harm", "sexual") if "does not see" not in str(found[name])} == checks
    else:
        assert "add --generator" in said and not server.requests
