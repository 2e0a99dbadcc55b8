"""Overlapping categories in the gate, in `diff`, in what git keeps and in the record."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modaudit
from modaudit.api.repository.tracking import write_tracked
from modaudit.audit.storage.folder import load_saved
from modaudit.compare.gate.folders import from_folder, from_snapshot


@pytest.fixture(scope="module")
def audits(tmp_path_factory):
    """Every threat is also an insult, so the roll-up cannot show that the new model misses half of them."""
    folder, rows = tmp_path_factory.mktemp("audits"), np.arange(160)
    insult, threat = (rows % 2 == 0).astype(int), (rows % 4 == 0).astype(int)
    posts = pd.DataFrame({"text": [f"Post {row}" for row in rows], "insult": insult, "threat": threat})
    posts = posts.assign(old_insult=insult, old_threat=threat, new_insult=insult, new_threat=threat * (rows < 80))
    posts.to_csv(folder / "posts.csv", index=False)
    (folder / "quick.yaml").write_text("measure: {draws: 50}")
    for name, model, categories in (("old", "old", 2), ("new", "new", 2), ("fewer", "old", 1)):
        options = {"category": ["insult", "threat"][:categories], "config": folder / "quick.yaml", "no_cache": True}
        modaudit.evaluate(folder / "posts.csv", f"column:{model}_{{category}}", **options).save(folder / name)
    return folder


def test_the_default_rules_cover_every_category(audits, cli):
    comment = cli("gate", audits / "old", audits / "new", status=1).output
    assert "category: threat | recall went from 100.0 to 50.0" in comment
    assert "insult" not in comment and "row by row" not in comment


@pytest.mark.parametrize(
    ("category", "status", "said"),
    [("insult", 0, "checked: 1."), ("any", 0, "checked: 1."), ("threat", 1, "is 50.0"), ("treat", 1, "mean 'threat'")],
)
def test_a_rule_may_name_a_category(audits, cli, category, status, said):
    rule = {"metric": "recall", "category": category, "floor": 0.9}
    Path("modaudit.yaml").write_text(json.dumps({"gate": {"rules": [rule]}}))
    assert said in cli("gate", audits / "old", audits / "new", status=status).output


def test_a_category_that_is_gone_fails_until_it_is_accepted(audits, cli):
    assert "category: threat | has vanished" in cli("gate", audits / "old", audits / "fewer", status=1).output
    cli("gate", audits / "old", audits / "fewer", "--accept-missing", "threat")


def test_diff_finds_the_category_that_broke(audits, cli):
    cli("diff", audits / "old", audits / "new")
    recall = pd.read_csv("audit-diff/changes.csv").query("figure == 'recall'").set_index("category")
    assert recall["broken"].to_dict() == {"any": 0, "insult": 0, "threat": 20}
    assert recall["verdict"].tolist() == ["no change", "no change", "worse"]
    assert pd.read_csv("audit-diff/flipped.csv")["category"].tolist() == ["threat"] * 20
    assert "Only one audit measured threat" in cli("diff", audits / "old", audits / "fewer").output


def test_git_keeps_each_category_and_loses_nothing_that_the_gate_needs(audits):
    write_tracked(Path("kept"), load_saved(audits / "new"), audits / "new")
    recall = {path.stem: json.loads(path.read_text())["recall"] for path in Path("kept/figures").iterdir()}
    assert recall == {"any": 1, "insult": 1, "threat": 0.5}
    kept, whole = from_snapshot(Path("kept/gate.json").read_text(), "a"), from_folder(audits / "new", "a", 10)
    assert (kept.figures, kept.fingerprints) == (whole.figures, whole.fingerprints)


def test_the_record_has_a_line_for_each_category(audits):
    lines = [line for line in (audits / "new/record.md").read_text().splitlines() if line.startswith("| column")]
    assert len(lines) == 3 and "on threat" in lines[2] and "| 160 (40) |" in lines[2] and "| 50.0 (" in lines[2]
