import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from audits import make_predictions, make_set
from programs import ROOT
from scipy import stats

from modaudit import InputError, Outcome
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.compare.diff.changes import rate_changes
from modaudit.compare.diff.compare import compare, match_audits, write_flipped
from modaudit.compare.matching import match
from modaudit.sets.textset import WEIGHT
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import judge

RULES = Rules(bootstrap=Bootstrap(draws=20))
ROWS = np.arange(200)
LABELS, GROUPS = ROWS % 2, np.where(ROWS < 100, "north", "south")


def audited(answers, labels=LABELS, **columns):
    """`answers` are one moderator's, or several by name."""
    text_set = make_set(labels, **columns)
    answers = answers if isinstance(answers, dict) else {"model": answers}
    return audit(text_set, {name: make_predictions(text_set, given) for name, given in answers.items()}, RULES)


def wrong_at(rows):
    return np.where(np.isin(ROWS, rows), 1 - LABELS, LABELS)


def change(diff, figure, value=""):
    return next(c for c in diff.moderators[0].changes if (c.figure, c.value) == (figure, value))


def test_a_loss_in_one_group_shows_though_accuracy_stays_level():
    diff, rows = compare(*(audited(wrong_at(at), group=GROUPS) for at in (ROWS[100:140:2], ROWS[1:41:2])))
    overall, north, south = (
        change(diff, *key) for key in (("accuracy",), ("recall", "north"), ("false_positive_rate", "south"))
    )
    assert (overall.mended, overall.broken, overall.verdict) == (20, 20, "may be chance")
    assert (north.n, north.mended, north.broken, north.old, north.new, north.verdict) == (50, 0, 20, 1, 0.6, "worse")
    assert (south.mended, south.broken, south.verdict) == (20, 0, "better")
    assert north.corrected_p_value == pytest.approx(2 * 6 * north.p_value) and north.interval.high < 0
    assert change(diff, "recall", "south").verdict == "no change"
    assert rows["change"].tolist() == ["broken"] * 20 + ["mended"] * 20


@pytest.mark.parametrize(("mended", "broken"), [(0, 6), (3, 12), (30, 14), (5, 5), (4, 5), (0, 1)])
def test_on_independent_rows_the_p_value_is_mcnemars(mended, broken):
    diff, _ = compare(audited(wrong_at(ROWS[:mended])), audited(wrong_at(ROWS[100 : 100 + broken])))
    exact = stats.binomtest(mended, mended + broken).pvalue
    assert change(diff, "accuracy").p_value == pytest.approx(exact, rel=0.05)


def test_rows_of_two_clusters_prove_nothing_whichever_audit_names_the_clusters():
    alone, together = {}, {"cluster": ROWS // 10}
    for old, new, verdict in (
        (alone, alone, "worse"),
        (together, alone, "may be chance"),
        (alone, together, "may be chance"),
    ):
        diff, _ = compare(audited(LABELS, **old), audited(wrong_at(ROWS[:20]), **new))
        assert change(diff, "accuracy").verdict == verdict


def test_two_moderators_that_are_as_good_seldom_differ_in_any_of_many_slices():
    rng, text_set, found = np.random.default_rng(0), make_set(LABELS, group=(ROWS // 40).astype(str)), 0
    for _ in range(20):
        sides = (judge(text_set, make_predictions(text_set, wrong_at(ROWS[rng.random(200) < 0.3]))) for _ in "ab")
        found += any(c.verdict in ("worse", "better") for c in rate_changes({"": match(*sides)}, ["group"], RULES))
    assert found <= 1


def test_rows_are_matched_by_text_and_those_that_differ_are_counted_and_left_out():
    texts = np.array([f"post {row}" for row in ROWS])
    old = audited(LABELS[:190], LABELS[:190], text=texts[:190])
    labels, answers = wrong_at([20, 21, 22]), wrong_at([20, 30])
    diff, rows = compare(old, audited(answers[:4:-1], labels[:4:-1], text=texts[:4:-1]))
    counts = diff.moderators[0].rows[""]
    assert (counts.compared, counts.only_old, counts.only_new, counts.relabelled) == (182, 5, 10, 3)
    assert (change(diff, "accuracy").mended, change(diff, "accuracy").broken) == (0, 1)
    assert rows[["text", "change"]].to_numpy().tolist() == [["post 30", "broken"], ["post 20", "relabelled"]]


def test_copies_of_a_text_are_told_apart_by_id_and_then_by_label():
    old = audited([1, 0, 0], [1, 1, 0], text=["same"] * 3, id=list("abc"))
    assert compare(old, audited([0, 0, 1], [0, 1, 1], text=["same"] * 3, id=list("cba")))[1].empty
    assert compare(old, audited([0, 1, 0], [0, 1, 1], text=["same"] * 3, id=list("xyz")))[1].empty


def test_a_row_with_no_verdict_is_broken_and_says_so():
    diff, rows = compare(audited(LABELS), audited([Outcome.REFUSED, Outcome.FAILED, *LABELS[2:]]))
    assert diff.moderators[0].rows[""].broken_by_no_verdict == change(diff, "accuracy").broken == 2
    assert rows["new_verdict"].tolist() == ["no verdict: refused", "no verdict: failed"]


def test_weighted_rates_are_told_from_plain_counts():
    text_set = make_set(LABELS)
    text_set = text_set.with_rows(text_set.rows.assign(**{WEIGHT: np.where(ROWS < 100, 3.0, 1.0)}))
    old, new = (audit(text_set, {"m": make_predictions(text_set, wrong_at(at))}, RULES) for at in ([], ROWS[:20]))
    diff, _ = compare(old, new)
    assert (change(diff, "accuracy").broken, change(diff, "accuracy").new) == (20, pytest.approx(0.85))
    assert "Rates are weighted" in diff.moderators[0].notes[0]


def test_classes_that_differ_are_compared_as_harmful_or_not():
    spam = np.where(LABELS, "SPAM", "SAFE").tolist()
    diff, rows = compare(audited(LABELS), audited(spam, spam))
    assert rows.empty and change(diff, "accuracy").n == 200 and "different classes" in diff.moderators[0].notes[0]


def test_moderators_are_matched_by_name_or_as_successors_or_as_told():
    old = audited({"kept": LABELS, "v1": LABELS})
    diff, _ = compare(old, audited({"v2": wrong_at([1]), "kept": LABELS}))
    assert [(found.old, found.new) for found in diff.moderators] == [("kept", "kept"), ("v1", "v2")]
    strangers = audited({"a": LABELS, "b": wrong_at([1])})
    with pytest.raises(InputError, match="--pair"):
        compare(old, strangers)
    diff, rows = compare(old, strangers, match_audits(old, strangers, [("v1", "b")]))
    assert len(rows) == 1 and [text.split()[0] for text in diff.not_compared] == ["kept", "a"]


def test_audits_with_nothing_in_common_are_refused():
    with pytest.raises(InputError, match="share no text"):
        compare(audited(LABELS), audited(LABELS, text=[f"other {row}" for row in ROWS]))
    with pytest.raises(InputError, match="another label"):
        compare(audited(LABELS), audited(LABELS, 1 - LABELS))


def test_no_cell_of_the_flipped_rows_is_a_formula():
    columns = {"text": ["=1+1", 'é; "quoted"\r=2', "@a" * 20_000], "=group": [["-a", "b"], ["+c"], []]}
    _, rows = compare(audited([1, 1, 1], [1, 1, 1], **columns), audited([0, 0, 0], [1, 1, 1], **columns))
    write_flipped(Path("rows.csv"), rows)
    read = pd.read_csv("rows.csv", keep_default_na=False)
    assert read["text"].tolist()[:2] == ["'=1+1", 'é; "quoted"\r\'=2'] and len(read["text"][2]) < 32_767
    assert read["'=group"].tolist() == ["'-a; b", "'+c", ""]


def test_the_command_reads_released_folders(cli):
    released = ROOT / "tests/compatibility/0.1.0/audits"
    Path("audit-diff").mkdir()
    said = cli("diff", released / "current", released / "timid").output
    assert Path("audit-diff/.gitignore").read_text() == "/flipped.csv\n"
    before, after = (pd.read_parquet(released / name / "predictions.parquet") for name in ("current", "timid"))
    broken = int((before["correct"] & ~after["correct"]).sum())
    assert (pd.read_csv("audit-diff/flipped.csv")["change"] == "broken").sum() == broken > 0
    assert pd.read_csv("audit-diff/changes.csv")["broken"][0] == broken and "worse" in said
    assert json.loads(Path("audit-diff/diff.json").read_text())["format_version"] == 1
    cli("diff", released / "current", released / "current")
    assert pd.read_csv("audit-diff/flipped.csv").empty
    assert "no labels" in cli("diff", released / "current", released / "unlabelled", status=2).output


def test_a_threshold_that_moved_is_told_in_the_units_of_the_file(cli):
    pd.DataFrame({"text": [f"post {row}" for row in ROWS], "label": LABELS, "risk": ROWS / 2}).to_csv("posts.csv")
    for threshold in ("57", "80"):
        flags = ("--moderator", "column:risk", "--score-scale", "0-100", "--threshold", threshold)
        cli("evaluate", "posts.csv", *flags, "--out", threshold)
    assert "The threshold went from 57.0 to 80.0." in cli("diff", "57", "80").stdout
    flags = ("--moderator", "column:risk", "--score-scale", "0-200", "--threshold", "114")
    cli("evaluate", "posts.csv", *flags, "--out", "rescaled")
    assert "The threshold" not in cli("diff", "57", "rescaled").stdout
