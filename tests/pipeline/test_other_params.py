"""The real `dvc repro`, after a user has changed params.yaml."""

import re

import pytest
import yaml

from modaudit.core.files import read_yaml

pytestmark = pytest.mark.slow


def test_auditing_only_ones_own_moderator_trains_and_attacks_nothing(clone):
    (clone.folder / "rules.py").write_text("def score(texts):\n    return [len(text) % 10 / 10 for text in texts]\n")
    audited = re.search(r"\naudit:[^]]*]", (clone.folder / "params.yaml").read_text())[0]
    clone.edit("params.yaml", audited, "\naudit: [mine]")
    clone.edit(
        "params.yaml", "\nmoderators:\n", "\nmoderators:\n  mine: {spec: 'python:rules:score', sets: [starter]}\n"
    )
    assert "score@mine" in clone.repro()
    assert list(clone.read("metrics/summary.json")["starter"]) == ["mine"]
    assert {path.name for path in clone.folder.glob("models/*/*")} == {"not-built.json", "status.json"}
    assert clone.read("data/robustness/attacks.json")["attacks"] == []


def with_only_the_starter_set(clone):
    params = read_yaml(clone.folder / "params.yaml")
    params["sets"] = {name: entry | {"enabled": name == "starter"} for name, entry in params["sets"].items()}
    return params


def test_skewed_labels_stop_the_run(clone):
    (clone.folder / "params.yaml").write_text(yaml.safe_dump(with_only_the_starter_set(clone)))
    path = clone.folder / "src/modaudit/sets/data/starter.csv"
    path.write_text(path.read_text().replace(",MISINFORMATION,", ",SAFE,"))
    stages = clone.repro(status=255)
    assert stages[-1] == "validate@public" and not any(stage.startswith(("train", "score")) for stage in stages)
    assert re.search(r"starter: Published rows with the label SAFE .* above the most allowed", clone.log)


def test_a_gap_under_strict_stops_the_run(clone):
    clone.edit("params.yaml", "strict: false", "strict: true")
    assert clone.repro(status=255) == ["fetch"]
    assert "hatebench" in clone.log and "smollm3" not in clone.log


def test_a_dry_run_on_an_endpoint_works_beside_the_committed_results(clone):
    params = with_only_the_starter_set(clone)
    params["moderators"]["paid"] = {"spec": "chat:m", "base_url": "http://127.0.0.1:9/v1", "price": {"input": 1}}
    (clone.folder / "params.yaml").write_text(yaml.safe_dump(params))
    log = clone.run("python", "scripts/repro.py", "--dry-run", "--model", "paid")
    assert "writing: paid:" in log and "scoring: zero-shot:" in log and re.search(r"In all: [1-9].* hours.*\$0", log)
    assert clone.changes().split() == ["M", "params.yaml"]
    assert (clone.folder / "runs/quick/data/sets/made/stance.parquet").is_file()
