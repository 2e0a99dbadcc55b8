"""A set joins the pipeline through one entry in params.yaml, as docs/sets.md shows it."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modaudit
from modaudit.api.evaluation import figure_frame
from modaudit.audit.storage.metrics_json import load_audit
from modaudit.compare.gate.commits import from_workspace
from modaudit.core.files import parse_yaml, read_json
from modaudit.pipeline import measure, prepare, score, validate
from modaudit.pipeline.fetch import Survey
from modaudit.reading.lookup import read_named_file
from modaudit.reading.settings import SetSettings
from modaudit.report.outputs import render_page
from modaudit.sets.textset import WEIGHT
from modaudit.sets.workspace import load_sets
from modaudit.settings import Settings

GUIDE = (Path(__file__).parents[2] / "docs" / "sets.md").read_text(encoding="utf-8")
PARAMS = re.search(r"```yaml\n(sets:.*?)```", GUIDE, re.DOTALL)[1]
POSTS = "text,label,group,score\n" + "".join(f"Post {i},{i % 2},bakers,0.{1 + i % 2 * 8}\n" for i in range(8))
FILE, STATUS = Path("data/forum.csv"), Path("data/status/sets/forum.json")


def prepared():
    settings = Settings.parse(parse_yaml(PARAMS, "params.yaml"), "params.yaml")
    checks = Survey(settings).checks()
    for name in settings.sets:
        checks[f"set {name}"]()
    prepare.run(settings)
    return load_sets()["forum"]


def test_the_documented_entry_is_prepared_and_validated_and_follows_its_file():
    assert "data/forum.csv does not exist" in prepared().missing
    FILE.write_text(POSTS)
    forum = prepared()
    assert (len(forum.rows), forum.classes, forum.slices) == (8, ["HATE"], ["group"])
    validate.run("public")
    assert read_json(Path("data/passed/public.json"))["passed"]
    status = STATUS.read_bytes()
    FILE.write_text(POSTS + "One more,1,bakers,0.2\n")
    assert len(prepared().rows) == 9 and STATUS.read_bytes() != status


def test_evaluate_knows_it_by_name():
    FILE.parent.mkdir()
    FILE.write_text(POSTS)
    Path("mine.yaml").write_text(PARAMS)
    assert modaudit.evaluate("forum", "column:score", config="mine.yaml").metrics["column:score"]["accuracy"] == 1


@pytest.mark.parametrize(
    ("entry", "cause"), [({"file": "a.csv", "source": "a.yaml"}, "not both"), ({"label_threshold": 0}, "names none")]
)
def test_keys_that_would_be_ignored_are_refused(entry, cause):
    with pytest.raises(modaudit.InputError, match=cause):
        SetSettings.parse(entry, "params.yaml")


def test_a_set_with_categories_weights_and_context_gives_what_evaluate_gives():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: (rng.random(300) < 0.3).astype(int) for name in ("spam", "threat")})
    frame = frame.assign(text=[f"Post {n}" for n in range(300)], group=rng.choice(["a", "b"], 300))
    frame = frame.assign(w=rng.choice([1, 2], 300), parent=rng.choice(["", "Is it so?"], 300))
    frame = frame.assign(
        **{f"{name}_p": (0.35 * frame[name] + 0.65 * rng.random(300)).round(3) for name in ("spam", "threat")}
    )
    frame["threat"] = frame["threat"].astype("Int64").mask(frame.index < 20)
    FILE.parent.mkdir()
    frame.to_csv(FILE, index=False)
    Path("by_parent.py").write_text(
        "def flag(texts, contexts=None):\n"
        "    pairs = zip(texts, contexts or [''] * len(texts))\n"
        "    return [{'spam': len(text) % 2, 'threat': 0.9 if parent else 0.1} for text, parent in pairs]\n"
    )
    flags = {"category": ["spam", "threat"], "weight_column": "w", "context_column": "parent", "by": ["group"]}
    specs = {"stored": "column:{category}_p", "function": "python:by_parent:flag"}
    params = {
        "sets": {
            "forum": {"file": str(FILE), "predictions": ["{category}_p"], **flags},
            "starter": {"train": 0.5, "validation": 0.2},
        },
        "moderators": {name: {"spec": spec, "sets": ["forum"]} for name, spec in specs.items()},
        "audit": list(specs),
    }
    settings = Settings.parse(params, "params.yaml")
    checks = Survey(settings).checks()
    for name in ("set forum", "set starter", *(f"moderator {name}" for name in specs)):
        assert checks[name]() is None
    prepare.run(settings)
    for name in specs:
        score.run(settings, name)
    measure.run(settings)

    done = load_audit(load_sets()["forum"], settings.rules)
    evaluation = modaudit.evaluate(FILE, specs, **flags)
    ours, theirs = (figure_frame(audit, None) for audit in (done, evaluation._audit))
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-7)
    assert set(ours["category"]) == {"any", "spam", "threat"} and len(done.categories["threat"].judged["stored"]) == 280
    assert done.results["function"].context_use.given_as
    assert "threat" in render_page(done)
    run = from_workspace(settings)
    assert not run.faults and {pair.category for pair in run.rows} == {"", "spam", "threat"}

    Path("mine.yaml").write_text(json.dumps(params))
    by_name = modaudit.evaluate("forum", specs, config="mine.yaml")
    pd.testing.assert_frame_equal(by_name.figures(), evaluation.figures())


def test_a_varying_column_of_weights_stops_the_run_until_the_entry_says_what_it_is():
    Path("a.csv").write_text("text,label,sample_weight\nKind,0,1\nRude,1,7\n")
    with pytest.raises(modaudit.InputError, match=r"'sample_weight' may say how many posts.*Under `sets.mine`"):
        read_named_file("mine", SetSettings(file="a.csv"))
    assert WEIGHT not in read_named_file("mine", SetSettings(file="a.csv", weight_column="")).rows
    assert list(read_named_file("mine", SetSettings(file="a.csv", weight_column="sample_weight")).rows[WEIGHT]) == [
        1,
        7,
    ]


def test_a_set_needs_labels():
    Path("a.csv").write_text("text,score\nKind,0.1\nRude,0.9\n")
    with pytest.raises(modaudit.InputError, match=r"sets\.mine: a\.csv has no labels"):
        read_named_file("mine", SetSettings(file="a.csv"))
