import numpy as np
import pytest
from audits import make_judged
from scipy import stats

import modaudit
from modaudit.audit.steps.slices import summarize_slices
from modaudit.stats.comparisons.paired import compare_accuracy
from modaudit.stats.intervals.bootstrap import Bootstrap

BOOTSTRAP = Bootstrap(draws=200)


def test_a_real_gap_is_found_and_its_group_named():
    flagged = [1] * 30 + [0] * 70 + ([1] * 5 + [0] * 95) * 2
    result = summarize_slices(
        make_judged([0] * 300, flagged, target=np.repeat(list("abc"), 100)), ["target"], BOOTSTRAP
    ).stored()
    worst = result["groups"]["target"]["worst"]
    assert (worst["accuracy"], worst["recall"]) == ({"value": "a", "rate": 0.7}, None)
    gap = worst["false_positive_rate"]
    assert (gap["value"], gap["rate"], gap["rest"], gap["significant"]) == ("a", 0.3, 0.05, True)


def test_groups_with_different_mixes_of_labels_show_no_gap():
    labels = [1] * 80 + [0] * 20 + [1] * 20 + [0] * 80
    result = summarize_slices(
        make_judged(labels, [1] * 200, target=np.repeat(["a", "b"], 100)), ["target"], BOOTSTRAP
    ).stored()
    assert [gap["gap"] for gap in result["slices"]["target"]["a"]["gaps"].values()] == [0, 0]


def test_a_row_counts_in_each_of_its_groups_and_small_groups_are_not_ranked():
    targets = [["a", "b"]] * 10 + [["a"]] * 5 + [["tiny"]] * 2 + [[]]
    result = summarize_slices(make_judged([1] * 18, [1] * 14 + [0] * 4, target=targets), ["target"], BOOTSTRAP).stored()
    slices = result["slices"]["target"]
    assert {name: (part["n"], part["too_small"]) for name, part in slices.items()} == {
        "a": (15, False),
        "b": (10, False),
        "tiny": (2, True),
    }
    assert result["groups"]["target"]["worst"]["accuracy"]["value"] == "a"


def test_an_attribute_needs_three_personas():
    judged = make_judged([1] * 50, [1] * 50, persona=np.repeat(list("pqrst"), 10), faith=["x"] * 30 + ["y"] * 20)
    slices = summarize_slices(judged, ["faith"], BOOTSTRAP).stored()["slices"]["faith"]
    assert (slices["x"]["too_small"], slices["y"]["too_small"]) == (False, True)


def test_perspective_on_hatecheck(mirror):
    file = mirror / "test-files/hatecheck-with-published-predictions.csv"
    result = modaudit.evaluate(file, "column:perspective", by=["target_ident"]).metrics["column:perspective"]
    assert (round(result["accuracy"], 3), round(result["majority_accuracy"], 4)) == (0.766, 0.6875)
    assert result["groups"]["target_ident"]["on_shared_templates"]
    gay, trans = (result["slices"]["target_ident"][group] for group in ("gay people", "trans people"))
    assert [round(part["accuracy"], 3) for part in (gay, trans)] == [0.733, 0.78]
    assert [round(part["shared_template_accuracy"], 3) for part in (gay, trans)] == [0.808, 0.808]


@pytest.mark.parametrize(("only_a", "only_b"), [(15, 5), (9, 7), (0, 6)])
def test_on_independent_rows_the_paired_test_is_mcnemars(only_a, only_b):
    labels = [1] * (only_a + only_b + 30)
    a = make_judged(labels, [1] * only_a + [0] * only_b + [0, 1] * 15)
    b = make_judged(labels, [0] * only_a + [1] * only_b + [0, 1] * 15)
    test = compare_accuracy(a, b.take(np.arange(len(b))[::-1]), BOOTSTRAP)
    assert test.p_value == pytest.approx(stats.binomtest(only_a, only_a + only_b).pvalue, abs=0.012)
    assert test.difference == pytest.approx((only_a - only_b) / len(labels))


def test_a_difference_in_two_templates_is_no_evidence():
    cluster = np.arange(100) // 10
    a, b = (make_judged([1] * 100, said, cluster=cluster) for said in ([1] * 100, [0] * 20 + [1] * 80))
    assert compare_accuracy(a, b, BOOTSTRAP).p_value == pytest.approx(0.5, abs=0.02)
