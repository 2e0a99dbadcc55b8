"""The workflows' scripts, on a local clone with two branches."""

import json
import os
import re

import pytest
from programs import ROOT, commit, program, run

from modaudit.core.files import read_yaml


@pytest.mark.slow
def test_a_worse_branch_fails_and_a_threshold_rescores_nothing(clone):
    script, comment = "scripts/audit-pull-request.sh", clone.folder / "comment.md"
    clone.run("git", "switch", "-qc", "proposal")
    before = clone.read("metrics/summary.json")["starter"]["tfidf"]
    clone.edit("params.yaml", "tfidf: 0.5", "tfidf: 0.0")
    commit(clone.folder)
    log = clone.run(script, "main", comment, status=1)
    assert re.findall(r"Running stage '(.+)'", log) == ["fetch", "measure", "compare", "report"]
    assert before["false_positive_rate"] < clone.read("metrics/summary.json")["starter"]["tfidf"]["false_positive_rate"]
    text = comment.read_text()
    assert "FAILED" in text.splitlines()[0] and all("tfidf on" in line for line in text.splitlines()[4:6])
    assert "starter.tfidf.false_positive_rate" in text and "Against the papers" in text
    assert len(text) < 65_536


@pytest.mark.slow
def test_a_metrics_file_that_cannot_be_read_fails_the_gate(clone):
    (clone.folder / "metrics/slices/starter.csv").write_text("<<<<<<< conflict\nx")
    assert "starter.csv of the new run | cannot be read" in clone.run("modaudit", "gate", "HEAD", status=1)


FAKE_GH = """#!/bin/sh
case "$*" in
  *--method*) echo "$3 $4" > sent.txt; cat > body.json ;;
  *pulls*) echo '[{"number": 3, "head": {"sha": "other"}}] [{"number": 7, "head": {"sha": "abc"}}]' ;;
  *) cat comments.json ;;
esac
"""


@pytest.mark.parametrize(
    ("author", "sent"),
    [("someone", "POST repos/o/r/issues/7/comments"), ("github-actions[bot]", "PATCH repos/o/r/issues/comments/42")],
)
def test_one_comment_is_posted_and_then_updated(tmp_path, author, sent):
    program("jq")
    (tmp_path / "gh").write_text(FAKE_GH)
    (tmp_path / "gh").chmod(0o755)
    (tmp_path / "comments.json").write_text(
        json.dumps([{"id": 42, "user": {"login": author}, "body": "<!-- modaudit -->"}])
    )
    (tmp_path / "comment.md").write_text('"$(touch ran)"')
    env = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    run(ROOT / "scripts/post-comment.sh", "o/r", "abc", "comment.md", cwd=tmp_path, env=env)
    assert (tmp_path / "sent.txt").read_text().strip() == sent
    assert json.loads((tmp_path / "body.json").read_text()) == {"body": '<!-- modaudit -->\n"$(touch ran)"'}


def test_the_workflows_pass_actionlint_and_a_pull_requests_code_may_only_read():
    assert run(program("actionlint"), cwd=ROOT) == ""
    audit = read_yaml(ROOT / ".github/workflows/audit.yml")
    assert audit["permissions"] == {"contents": "read"}
    assert not any("permissions" in job for job in audit["jobs"].values())
