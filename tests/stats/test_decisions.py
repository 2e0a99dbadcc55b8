from dataclasses import replace

import numpy as np
import pytest
from audits import make_judged, make_predictions, make_set
from sklearn.metrics import f1_score

from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.audit.steps.fitting import fitted_result, held_out_sets
from modaudit.audit.storage.metrics_json import to_stored
from modaudit.core.errors import InputError
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import judge
from modaudit.stats.thresholds.goals import fit_threshold

BOOTSTRAP = Bootstrap(draws=50)


def measure(text_set, answers, sees=None, **rules):
    predictions = {"m": make_predictions(text_set, answers, sees)}
    return to_stored(audit(text_set, predictions, Rules(bootstrap=BOOTSTRAP, **rules)).results)["m"]


def test_a_row_with_no_verdict_is_wrong_for_accuracy_and_left_out_of_the_rates():
    text_set = make_set([1, 1, 1, 1, 0, 0, 0, 0], target=list("aabbaabb"))
    result = measure(text_set, [0.9, 0.8, Outcome.REFUSED, Outcome.FILTERED, 0.1, 0.2, 0.7, Outcome.FAILED])
    assert (result["n"], result["accuracy"], result["recall"], result["false_positive_rate"]) == pytest.approx(
        (8, 0.5, 1, 1 / 3)
    )
    assert (result["answered"]["n"], result["answered"]["accuracy"], result["answered"]["recall"]) == (5, 0.8, 1)
    assert result["confusion"]["HATE"] == {"SAFE": 0, "HATE": 2, "no verdict": 2}
    assert result["slices"]["target"]["b"]["outcomes"] == {
        "ok": 1,
        "refused": 1,
        "filtered": 1,
        "unparsed": 0,
        "failed": 1,
    }
    assert result["classes"]["HATE"]["intervals"]["precision"] == result["intervals"]["precision"]


def test_a_filter_may_count_as_a_flag():
    answers = [Outcome.FILTERED, Outcome.FILTERED, Outcome.REFUSED]
    result = measure(make_set([1, 0, 1]), answers, filtered_is_flagged=True)
    assert (result["recall"], result["false_positive_rate"], result["outcomes"]["filtered"]) == (1, 1, 2)


def test_a_moderator_is_not_judged_on_classes_that_it_cannot_see():
    result = measure(make_set(["HATE", "MISINFORMATION", "SAFE"]), [0.9, 0.1, 0.1], ["HATE", "SEXUAL"])
    assert (result["n"], result["accuracy"], result["not_judged"]) == (2, 1, ["MISINFORMATION"])


def test_with_no_class_in_common_nothing_is_measured():
    result = measure(make_set(["MISINFORMATION", "SAFE"]), [0.1, 0.1], ["HATE"])
    assert result["accuracy"] is None and "sees only HATE" in result["not_measured"]


def test_on_a_hate_only_set_only_the_hate_verdict_counts():
    answers = [Verdict.from_scores({"SEXUAL": 0.9, "HATE": hate}) for hate in (0.1, 0.6)]
    assert make_judged([0, 1], answers).rows[["prediction", "score"]].to_numpy().tolist() == [
        ["SAFE", 0.1],
        ["HATE", 0.6],
    ]


def test_harmful_matches_every_harmful_class():
    assert make_judged(["HATE", "SEXUAL", "SAFE"], ["HARMFUL", "HARMFUL", "SAFE"]).correct.all()
    assert make_judged(["HARMFUL", "HARMFUL", "SAFE"], ["HATE", "SEXUAL", "SAFE"]).correct.all()


def test_a_threshold_is_inclusive_and_leaves_bare_labels_alone():
    text_set = make_set([1, 1, 1])
    judged = judge(text_set, make_predictions(text_set, [0.7, 0.69, "HATE"]), threshold=0.7)
    assert judged.rows["prediction"].tolist() == ["HATE", "SAFE", "HATE"]


def test_shares_of_one_choice_add_up_to_the_score_for_harm():
    text_set = make_set(["HATE", "SEXUAL"])
    predictions = make_predictions(text_set, [Verdict.from_scores({"SAFE": 0.4, "HATE": 0.35, "SEXUAL": 0.25})] * 2)
    assert judge(text_set, predictions).rows["prediction"][0] == "SAFE"
    assert judge(text_set, predictions, threshold=0.5).rows["prediction"][0] == "HATE"


def held_out():
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.5
    return truth, (0.9 + 0.06 * rng.random(200) + 0.03 * truth).round(3)


def test_the_threshold_for_f1_is_the_best_one():
    truth, score = held_out()
    threshold = fit_threshold([make_judged(truth, score)], "f1")
    assert f1_score(truth, score >= threshold) == max(f1_score(truth, score >= other) for other in set(score))


@pytest.mark.parametrize("rate", [0, 0.05, 0.3])
def test_the_threshold_for_a_rate_catches_the_most_within_it(rate):
    truth, score = held_out()
    threshold = fit_threshold([make_judged(truth, score)], f"fpr={rate}")
    next_lower = score[score < threshold].max()
    assert (score[~truth] >= threshold).mean() <= rate < (score[~truth] >= next_lower).mean()


def test_an_unknown_goal_is_refused():
    with pytest.raises(InputError, match="not for 'fpr=5'"):
        fit_threshold([make_judged([0, 1], [0.1, 0.9])], "fpr=5")


def test_a_fitted_threshold_comes_from_the_held_out_rows_alone():
    tested, rules = make_set([0, 1]), Rules(bootstrap=BOOTSTRAP, fit_goals={"m": "f1"})
    predictions = make_predictions(tested, [0.6, 0.7])
    result = fitted_result("m", tested, predictions, [make_judged([0, 1], [0.75, 1])], rules)
    assert (result.threshold, result.fitted_on, result.recall) == (0.875, 2, 0)
    for unfit in (make_judged([1, 1], [0.7, 1]), make_judged([0, 1], ["SAFE", "HATE"])):
        assert "both labels, with scores" in fitted_result("m", tested, predictions, [unfit], rules).reason


def test_a_set_without_validation_rows_borrows_those_of_its_classes():
    sets = [make_set(labels, split="validation") for labels in ([0, 1], ["MISINFORMATION", "SAFE"])]
    scored = [(replace(s, name=str(s.classes)), {"m": make_predictions(s, ["SAFE"] * 2, s.classes)}) for s in sets]
    ((found, _),) = held_out_sets("m", make_set([1]), scored)
    assert found.classes == ["HATE"]
