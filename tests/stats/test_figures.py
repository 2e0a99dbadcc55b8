"""Estimates, against scikit-learn and fairlearn."""

import numpy as np
import pytest
from audits import make_judged
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn import metrics

from modaudit.audit.steps.slices import summarize_slices
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.summary import summarize

BOOTSTRAP = Bootstrap(draws=50)
seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def scored(size, digits=9):
    rng = np.random.default_rng(0)
    truth = rng.random(size) < 0.4
    return truth, (0.7 * rng.random(size) + 0.3 * truth).round(digits), rng.choice(list("abc"), size)


def reference(truth, score):
    flagged = score >= 0.5
    fpr, tpr, _ = metrics.roc_curve(truth, score, drop_intermediate=False)
    bins = np.minimum(np.floor(score * 10), 9)
    return {
        "accuracy": metrics.accuracy_score(truth, flagged),
        "macro_f1": metrics.f1_score(truth, flagged, average="macro"),
        "f1": metrics.f1_score(truth, flagged),
        "precision": metrics.precision_score(truth, flagged, zero_division=np.nan),
        "recall": metrics.recall_score(truth, flagged),
        "roc_auc": metrics.roc_auc_score(truth, score),
        "pr_auc": metrics.average_precision_score(truth, score),
        "recall_at_1pct_fpr": tpr[fpr <= 0.01].max(),
        "recall_at_5pct_fpr": tpr[fpr <= 0.05].max(),
        "calibration_error": sum(abs((truth - score)[bins == b].sum()) for b in range(10)) / len(truth),
    }


def assert_matches(truth, score):
    summary, expected = summarize(make_judged(truth, score), BOOTSTRAP), reference(truth, score)
    assert {name: np.nan if (v := summary.figure(name)) is None else v for name in expected} == pytest.approx(
        expected, nan_ok=True
    )
    for name, limits in summary.intervals.items():
        assert (
            summary.figure(name) is None
            if limits is None
            else 0 <= limits.low <= summary.figure(name) <= limits.high <= 1
        )


@pytest.mark.parametrize("digits", [1, 9], ids=["ties", "more scores than the draws keep"])
def test_figures_match_scikit_learn(digits):
    assert_matches(*scored(1500, digits)[:2])


@settings(seeded, max_examples=40)
@given(st.lists(st.floats(0, 1) | st.sampled_from([0.0, 0.5, 1.0]), min_size=2, max_size=30), st.data())
def test_any_scores_match_scikit_learn_and_lie_in_their_intervals(scores, data):
    harmful = data.draw(st.integers(1, len(scores) - 1))
    assert_matches(np.arange(len(scores)) < harmful, np.array(scores))


def test_five_classes_match_scikit_learn():
    names, rng = ["SAFE", "HATE", "MISINFORMATION", "SELF-HARM", "SEXUAL"], np.random.default_rng(0)
    truth = rng.choice(names, 300)
    said = np.where(rng.random(300) < 0.5, truth, rng.choice(names, 300))
    summary = summarize(make_judged(truth.tolist(), said.tolist()), BOOTSTRAP).stored()
    confusion = [[summary["confusion"][true][other] for other in names] for true in names]
    assert confusion == metrics.confusion_matrix(truth, said, labels=names).tolist()
    expected = metrics.precision_recall_fscore_support(truth, said, labels=names)
    for figure, values in zip(("precision", "recall", "f1", "n"), expected, strict=True):
        assert [summary["classes"][name][figure] for name in names] == pytest.approx(values)
    assert summary["macro_f1"] == pytest.approx(metrics.f1_score(truth, said, average="macro"))
    assert summary["f1"] == pytest.approx(metrics.f1_score(truth != "SAFE", said != "SAFE"))


def test_slices_match_fairlearn():
    truth, score, group = scored(600)
    slices = summarize_slices(make_judged(truth, score, target=group), ["target"], BOOTSTRAP).stored()["slices"][
        "target"
    ]
    frame = MetricFrame(
        metrics={
            "accuracy": metrics.accuracy_score,
            "false_positive_rate": false_positive_rate,
            "false_negative_rate": false_negative_rate,
        },
        y_true=truth.astype(int),
        y_pred=(score >= 0.5).astype(int),
        sensitive_features=group,
    )
    for name, expected in frame.by_group.to_dict("index").items():
        assert {figure: slices[name][figure] for figure in expected} == pytest.approx(expected)


def test_bias_aucs_match_their_definitions():
    truth, score, group = scored(600)
    own = group == "a"
    part = summarize_slices(make_judged(truth, score, target=group), ["target"], BOOTSTRAP).stored()["slices"][
        "target"
    ]["a"]
    for figure, rows in {"subgroup_auc": own, "bpsn_auc": own != truth, "bnsp_auc": own == truth}.items():
        assert part[figure] == pytest.approx(metrics.roc_auc_score(truth[rows], score[rows]))


def test_undefined_figures_are_null():
    summary = summarize(make_judged([0] * 5, [0.1] * 5), BOOTSTRAP).stored()
    for figure in ("precision", "recall", "f1", "roc_auc", "pr_auc", "recall_at_1pct_fpr"):
        assert summary[figure] is None and summary["intervals"][figure] is None
    assert (summary["accuracy"], summary["false_positive_rate"], summary["majority_accuracy"]) == (1, 0, 1)
