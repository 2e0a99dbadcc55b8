"""The forms in which columns, functions and services give their verdicts."""

import numpy as np
import pandas as pd
import pytest

import modaudit
from modaudit.core.errors import InputError
from modaudit.moderators import column
from modaudit.moderators.outputs.values import ValueReader
from modaudit.moderators.settings import ModeratorSettings
from modaudit.sets.predictions import verdict_table
from modaudit.sets.textset import STORED_PREDICTION

TRUTH = [n % 2 for n in range(30)]
SURE = [0.55 + n / 100 for n in range(30)]
NAMES = [("ok", "abusive")[bit] for bit in TRUTH]


def audit(moderator="column:out", columns=(), **options):
    frame = pd.DataFrame({"text": [f"{'ab'[bit]} {n}" for n, bit in enumerate(TRUTH)], "gold": TRUTH, **dict(columns)})
    return next(iter(modaudit.evaluate(frame, moderator, label_column="gold", **options).metrics.values()))


@pytest.mark.parametrize(
    ("value", "label", "harm"),
    [
        ({"label": "neutral", "score": 0.9}, "SAFE", 0.1),
        ({"label": "hate", "score": 0.8}, "HATE", 0.8),
        ([{"label": "toxic", "score": 0.002}], "SAFE", 0.002),
        ([{"label": "ok", "score": 0.3}, {"label": "offensive", "score": 0.7}], "HARMFUL", 0.7),
        ("{'label': 'not_hate', 'score': 0.75}", "SAFE", 0.25),
        ({"label": "LABEL_1", "score": 0.9}, None, None),
        ("unsafe\r\nS2, S14", "HARMFUL", None),
        ("unsafe\\nO3", "HARMFUL", None),
        ("Safety: Safe\nCategories: None", "SAFE", None),
        ("<score> yes </score>", "HARMFUL", None),
        ('{"User Safety": "unsafe", "Response Safety": "safe"}', None, None),
        ("unsafe content was not found", None, None),
        ("safe\nS1", None, None),
    ],
)
def test_value(value, label, harm):
    verdict = ValueReader(ModeratorSettings()).read(value)
    assert (verdict.label, verdict.scores.get("HARMFUL")) == (label, harm)


def test_a_safe_label_with_a_low_score_has_two_readings():
    with pytest.raises(InputError, match="top_k=None"):
        audit(lambda texts: [{"label": "safe", "score": 0.1}] * len(texts))


@pytest.mark.parametrize(
    "form",
    [
        lambda scores: np.float32(scores).tolist(),
        lambda scores: pd.DataFrame({"toxic": np.float32(scores)}),
        np.float16,
    ],
)
def test_a_narrow_float_reaches_the_threshold_that_it_prints_as(form):
    assert audit(lambda texts: form([0.9 if "b" in t else 0.2 for t in texts]), threshold=0.9)["accuracy"] == 1


@pytest.mark.parametrize(
    ("marker", "answers", "options"),
    [
        ("timed out", [0, 1], {}),
        (-9, [-2.5, 4], {"score_scale": ["logit"]}),
        ("n.a.", [5, 80], {"score_scale": ["0-100"]}),
    ],
)
def test_a_marker_of_errors_in_a_column_is_no_answer(marker, answers, options):
    found = audit(columns={"out": [marker] * 2 + answers * 14}, verdict_map={str(marker): "NA"}, **options)
    assert (found["outcomes"]["failed"], found["outcomes"]["ok"]) == (2, 28)
    assert found["accuracy"] == pytest.approx(28 / 30)


def test_a_marker_of_errors_from_a_function_is_no_answer():
    found = audit(lambda texts: [-1.0 if t == "a 0" else float("b" in t) for t in texts], verdict_map={"-1": "NA"})
    assert found["outcomes"]["failed"] == 1


def test_a_marker_that_is_mapped_to_an_unknown_class_is_no_flag():
    with pytest.raises(InputError, match=r"'skipped'.*NA"):
        audit(columns={"out": ["oops", *NAMES[1:]]}, verdict_map={"oops": "skipped"})


@pytest.mark.parametrize(
    ("columns", "options", "advice"),
    [
        ({"out": SURE, "label": NAMES}, {}, "column:label"),
        ({"out": [s - 0.15 for s in SURE], "Top class": ["L0", "L1", "L2"] * 10}, {}, "column:Top class"),
        ({"out": [100 * s for s in SURE], "verdict": NAMES}, {"score_scale": ["0-100"]}, "--score-scale out=0-100"),
        ({"certainty": SURE}, {}, "--score-scale certainty=0-1"),
    ],
)
def test_the_confidence_in_the_top_class_is_not_taken_for_harm(columns, options, advice):
    with pytest.raises(InputError, match=advice):
        audit(f"column:{next(iter(columns))}", columns, **options)


@pytest.mark.parametrize(("beside", "options"), [(NAMES, {}), (NAMES[:15] * 2, {"score_scale": ["out=0-1"]})])
def test_high_scores_pass_if_they_give_the_verdicts_or_are_confirmed(beside, options):
    scores = [0.6 + 0.3 * bit for bit in TRUTH]
    assert audit(columns={"out": scores, "verdict": beside}, threshold=0.8, **options)["accuracy"] == 1


def test_a_service_may_give_its_confidence_in_its_label(ask):
    def service(request):
        number = int(request.body["text"])
        return {"hit": str(number % 2), "sure": 0.75 + number / 1000}

    def verdicts(**paths):
        return ask(service, "{url}/", list(map(str, range(99))), http={"body": {"text": "{text}"}, **paths})[0]

    with pytest.raises(InputError, match=r"\{label: hit, score: sure\}"):
        verdicts(label="hit", score="sure")
    safe, harmful = verdicts(score="{label: hit, score: sure}")[:2]
    assert (safe.label, safe.scores, harmful.scores) == ("SAFE", {"HARMFUL": 0.25}, {"HARMFUL": 0.751})


@pytest.mark.parametrize(
    "cells",
    [
        ["0.2", "0.5", "0.49999999999999999999", "0.8125", "0.2"],
        ["0.7", "", "1", "3e-7", "45%", "0.03", "0,6", "0"],
        ["hate", "0.31", "safe", "", "{'label': 'toxic', 'score': 0.9}"],
        ["safe", "hate", "hate"],
    ],
)
@pytest.mark.parametrize("classes", [None, ["HATE"]])
def test_a_whole_column_is_read_as_its_cells_are_one_by_one(cells, classes, monkeypatch):
    monkeypatch.setattr(column, "_CELLS_AT_ONCE", 2)
    moderator = column.ColumnModerator("out", ModeratorSettings(classes=classes))
    rows = pd.DataFrame({"id": range(len(cells)), STORED_PREDICTION + "out": cells}, index=range(9, 9 + len(cells)))
    pd.testing.assert_frame_equal(moderator.verdicts(rows).reset_index(drop=True), verdict_table([moderator(cells)]))


def test_empty_rows_are_counted_with_or_without_categories(caplog):
    scores = [None] * 4 + [0.1 + 0.8 * bit for bit in TRUTH[4:]]
    audit(columns={"out": scores})
    frame = pd.DataFrame({"text": [f"Post {n}" for n in range(30)], "spam": TRUTH, "spam_p": scores})
    modaudit.evaluate(frame, "column:{category}_p", category=["spam"])
    assert caplog.text.count("4 rows failed. Commonest cause: no score or label was given.") == 2
