from pathlib import Path

import numpy as np
import pandas as pd
from audits import make_predictions, make_set

import modaudit
from modaudit import Outcome
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.core.files import file_digest
from modaudit.report.outputs import render_record
from modaudit.stats.intervals.bootstrap import Bootstrap


def test_it_tells_the_threshold_the_findings_and_the_gaps_and_no_text():
    labels, groups = np.arange(203) % 2, ["<b>north|</b>"] * 100 + ["south"] * 100 + ["tiny"] * 3
    text_set = make_set(labels, group=groups)
    answers = [*[0.1] * 100, *labels[100:202], Outcome.REFUSED]
    predictions = {"model": make_predictions(text_set, answers), "far": "The server said: post mine-1"}
    rules = Rules(bootstrap=Bootstrap(draws=50), thresholds={"model": 0.3})
    done = audit(text_set, predictions, rules)
    tested, found, missing = render_record(done).split("\n## ")[1:]
    assert "203 rows" in tested and done.results["model"].fingerprints.rows in tested
    assert "| model | score of 0.3 or more | 203 (101) | 74.9 (" in found
    assert f"answers {done.results['model'].fingerprints.answers}" in tested and "No model version" in missing
    assert (
        "harmful posts about the group “&lt;b&gt;north\\|&lt;/b&gt;” it misses 1,000, against 495 for harmful" in found
    )
    assert "far was not measured" in missing and "1 refused" in missing and "group: tiny" in missing
    assert "mine-" not in tested + found + missing


def test_it_is_saved_with_the_models_version_and_the_rows_that_were_left_out():
    Path("recorded.py").write_text("def score(texts):\n    return [0.9] * len(texts)\n")
    Path("settings.yaml").write_text("moderators: {ours: {spec: 'python:recorded:score', version: v7}}")
    pd.DataFrame({"text": [" ", *(f"zebra {row}" for row in range(20))], "id": range(21)}).to_csv("posts.csv")
    modaudit.evaluate("posts.csv", "ours", config="settings.yaml", no_labels=True).save("out")
    record = Path("out/record.md").read_text()
    assert f"ours (python:recorded:score, version v7, source file {file_digest(Path('recorded.py'))[:16]}" in record
    assert "1 with no text" in record and "has no labels" in record and "| 20 | 100.0 (" in record
    assert "zebra" not in record and len(record.split()) < 500
