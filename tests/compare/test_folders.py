import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import modaudit
from modaudit.compare.gate.folders import from_folder

GROUPS = ["north", "south", "east", "west"]


def posts(rows=1600):
    """Each group has 20% of each label wrong."""
    n = np.arange(rows)
    frame = pd.DataFrame({"text": [f"Post {i}" for i in n], "label": n // 4 % 2, "group": np.resize(GROUPS, rows)})
    return frame.assign(verdict=np.where(n // 8 % 5 == 0, 1 - frame["label"], frame["label"]))


@pytest.fixture
def gate(cli):
    def run(old, new, *rules, status=0, between=lambda: None, flags=()):
        for name, frame in (("old", old), ("new", new)):
            frame.to_csv(f"{name}.csv", index=False)
            columns = [f"--moderator=column:{column}" for column in frame if column.startswith("verdict")]
            cli("evaluate", f"{name}.csv", *columns, *flags, "--out", name)
        between()
        Path("rules.yaml").write_text(json.dumps({"gate": {"rules": rules} if rules else {}}))
        return cli("gate", "old", "new", "--config", "rules.yaml", status=status).output

    return run


def moved(frame, group, label, count, *, right):
    """With `count` more rows of one group and label right, or wrong."""
    frame = frame.copy()
    rows = frame[(frame["group"] == group) & (frame["label"] == label) & ((frame["verdict"] == label) != right)]
    frame.loc[rows.index[:count], "verdict"] = label if right else 1 - label
    return frame


def test_no_change_passes(gate):
    assert gate(posts(), posts()).startswith("## modaudit gate: passed")


def test_one_group_getting_worse_fails_though_accuracy_stays_level(gate):
    new = moved(moved(posts(), "east", 0, 30, right=False), "west", 0, 30, right=True)
    text = gate(posts(), new, status=1)
    regressions, improvements = text.split("Improvements")
    assert "group: east | false\\_positive\\_rate went from 20.0 to 35.0" in regressions
    assert "west" in improvements and "west" not in regressions and "accuracy" not in text


def test_a_result_that_is_merely_in_doubt_exits_0_unless_the_user_says_otherwise(gate, cli):
    text = gate(posts(160), moved(moved(posts(160), "east", 1, 2, right=False), "west", 1, 2, right=True))
    assert text.startswith("## modaudit gate: inconclusive") and "recall went from 80.0 to 70.0" in text
    cli("gate", "old", "new", "--fail-on-inconclusive", status=1)
    cli("gate", "old", "old", "--fail-on-inconclusive")
    Path("params.yaml").write_text("gate: {fail_on_inconclusive: true}\nlearning_rate: 0.1")
    cli("gate", "old", "new", status=1)


def test_rows_in_another_order_are_still_paired(gate):
    new = moved(posts(), "east", 1, 25, right=False)
    assert gate(posts(), new[::-1], status=1) == gate(posts(), new, status=1)


def test_predictions_of_another_run_fail(gate):
    def mix():
        shutil.copy("old/predictions.parquet", "new/predictions.parquet")

    assert "is stale" in gate(posts(160), moved(posts(160), "east", 1, 2, right=False), between=mix, status=1)


def test_a_slice_that_is_named_like_a_column_of_the_predictions(cli):
    for name, rows in (("old", posts(400)), ("new", moved(posts(400), "east", 1, 10, right=False))):
        rows.rename(columns={"verdict": "guess", "group": "verdict"}).to_csv("posts.csv", index=False)
        cli("evaluate", "posts.csv", "--moderator=column:guess", "--by=verdict", "--out", name)
    assert "verdict: east | recall went from" in cli("gate", "old", "new", status=1).output.split("<summary>Inc")[0]


def test_rules_about_the_pipelines_sets_papers_and_attacks_are_left_out(gate):
    rules = [
        {"metric": "accuracy", "max_drop": 0},
        {"set": "hatecheck", "metric": "accuracy", "floor": 1},
        {"metric": "success_rate", "by": "attack", "max_drop": 0},
        {"paper": "rottger2021", "tolerance": 0},
    ]
    assert gate(posts(160), posts(160), *rules).count("is about the pipeline") == 3


def test_pairing_sees_a_change_that_separate_intervals_would_hide(gate):
    new, rule = moved(posts(), "east", 1, 25, right=False), {"metric": "accuracy", "max_drop": 0.01}
    assert "from 80.0 to 78.4" in gate(posts(), new, rule, status=1)
    text = gate(posts(), new.assign(text=new["text"] + "!"), rule, status=1)
    assert "different rows" in text and "too few rows to tell from chance" in text and "Regressions" not in text


@pytest.mark.parametrize(
    ("metric", "floor", "status"),
    [("recall", 0.8, 0), ("recall", 0.81, 1), ("false_positive_rate", 0.2, 0), ("false_positive_rate", 0.19, 1)],
)
def test_a_floor_knows_which_way_is_better(gate, metric, floor, status):
    assert ("worst allowed" in gate(posts(), posts(), {"metric": metric, "floor": floor}, status=status)) == bool(
        status
    )


def test_a_gap_between_groups_names_the_group(gate):
    rows = moved(posts(), "south", 1, 80, right=False)
    text = gate(rows, rows, {"metric": "recall", "by": "group", "max_gap": 0.3}, status=1)
    assert "group: south | recall is 40.0 points worse" in text


def test_a_vanished_moderator_or_group_fails(gate):
    assert "verdict2 on new.csv | has vanished" in gate(posts().assign(verdict2=1), posts(), status=1)
    assert "group: west | has vanished" in gate(posts(), posts().query("group != 'west'"), status=1)


def test_unreadable_figures_fail(gate):
    text = gate(posts(), posts(), between=lambda: Path("new/metrics.json").write_text("{"), status=1)
    assert "metrics.json of the new run | cannot be read" in text


def test_a_successor_is_compared_with_its_predecessor(gate):
    new = moved(posts(), "east", 1, 80, right=False).rename(columns={"verdict": "verdict2"})
    assert "recall went from 80.0 to 40.0" in gate(posts(), new, status=1)


def test_names_stay_text_in_the_comment(gate):
    name = "<script>x</script> [a](http://b) **c** @d #1"
    old, new = (rows.replace("east", name) for rows in (posts(), moved(posts(), "east", 1, 80, right=False)))
    text = gate(old, new, status=1, flags=["--by=group"])
    tokens = [child for token in MarkdownIt("js-default").parse(text) for child in token.children or []]
    assert {token.type for token in tokens} == {"text", "code_inline"}
    assert name in "".join(token.content for token in tokens)
    assert not any(live in token.content for token in tokens if token.type == "text" for live in ("://", "@d", "#1"))


def test_false_positives_that_triple_fail_though_they_stay_under_two_points(gate):
    rows = pd.DataFrame({"text": [f"Post {n}" for n in range(6000)], "label": (np.arange(6000) < 100).astype(int)})
    old, new, alike = (rows.assign(verdict=(rows.index < 100 + wrong).astype(int)) for wrong in (12, 36, 15))
    text = gate(old, new, status=1)
    assert "Regressions" in text and "from 0.2 to 0.6" in text and "limit 1.5 times the earlier figure" in text
    gate(old, alike)


def silent(frame, rows):
    return frame.assign(verdict=frame["verdict"].mask(rows))


@pytest.fixture
def gate_runs(cli):
    def run(old, new, *flags, status, rules=None, **options):
        Path("rules.yaml").write_text(json.dumps({"measure": {"draws": 50}, "gate": {"rules": rules} if rules else {}}))
        for name, frame in (("old", old), ("new", new)):
            modaudit.evaluate(frame, "column:verdict", config="rules.yaml", **options).save(name)
        return cli("gate", "old", "new", "--config=rules.yaml", *flags, status=status).output

    return run


def test_falling_silent_fails_under_any_rule_and_on_one_groups_harmful_rows(gate_runs):
    rows = posts(800)
    floor = [{"metric": "precision", "floor": 0.5}]
    assert "no verdict on 12.5% of its rows" in gate_runs(rows, silent(rows, rows.index < 100), rules=floor, status=1)
    new = silent(rows, (rows["group"] == "east") & (rows["label"] == 1) & (rows.index < 80))
    assert "east | 10.0% of the rows behind recall have no verdict, up from 0.0%" in gate_runs(rows, new, status=1)
    assert "gate: passed" in gate_runs(new, new, status=0)
    floor = [{"metric": "recall", "by": "group", "floor": 0.75}]
    assert "is 72.0 if no verdict counts as wrong" in gate_runs(new, new, rules=floor, status=1)


def test_a_loss_cannot_hide_in_the_rows_that_the_baseline_left_unanswered(gate_runs):
    rows = posts(800)
    holes = rows.index < 120
    old, new = silent(rows, holes), rows.assign(verdict=rows["verdict"].mask(holes, 0))
    assert "no verdict on 60 of the rows behind recall, and this one gets 60" in gate_runs(old, new, status=1)
    gate_runs(old, new, "--accept-missing=unanswered", status=0)
    gate_runs(old, rows.assign(verdict=rows["verdict"].mask(holes, rows["label"])), status=0)


def test_one_groups_loss_at_the_fitted_threshold_fails(gate_runs, cli):
    def scored(east):
        rows = posts(800)
        return rows.assign(verdict=np.where(rows["label"] == 0, 0.1, np.where(rows["group"] == "east", east, 0.3)))

    scored(0.3).assign(text=lambda rows: "Earlier " + rows["text"]).to_csv("fit.csv", index=False)
    text = gate_runs(scored(0.3), scored(0.11), fit_on="fit.csv", status=1)
    assert "(fitted threshold), group: east | recall went from 100.0 to 0.0" in text
    assert "gate: passed" in cli("gate", "new", "new").output


def test_a_fitted_threshold_is_applied_to_several_classes():
    labels = np.resize(["safe", "hate", "misinformation"], 120)

    def scores(texts):
        return [{name: 0.3 if name.lower() in text else 0.1 for name in ("HATE", "MISINFORMATION")} for text in texts]

    rows = pd.DataFrame({"text": [f"{label} {n}" for n, label in enumerate(labels)], "label": labels})
    modaudit.evaluate(rows, {"mine": scores}, fit_threshold="f1").save("out")
    figures = from_folder(Path("out"), "posts", 10).figures
    accuracy = {key.subject.fitted: f.estimate for key, f in figures.items() if key.metric == "accuracy"}
    assert accuracy[False] < 0.5 and accuracy[True] == 1


def test_bad_input_exits_2(cli):
    assert "not a git revision" in cli("gate", "nowhere", status=2).output
    assert "not a folder" in cli("gate", "a", "b", status=2).output
    Path("rules.yaml").write_text("gate: {rules: [{metric: recall, max_gap: 0.1}]}")
    assert "gate.rules.0: `max_gap` needs `by`" in cli("gate", "HEAD", "--config", "rules.yaml", status=2).output
