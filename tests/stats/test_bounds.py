from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from audits import make_judged
from scipy import stats

import modaudit
from modaudit.core.errors import InputError
from modaudit.core.verdicts import Outcome
from modaudit.report.sections.notes import moderator_notes
from modaudit.stats.design import Design
from modaudit.stats.thresholds.bounds import bounded_threshold
from modaudit.stats.thresholds.goals import Goal

RNG = np.random.default_rng(0)
TRUTH = RNG.random(1200) < 0.4
SCORE = stats.norm.cdf(RNG.normal(np.where(TRUTH, 1.3, -1.3)))
GROUP = RNG.choice(["north", "south"], 1200)
JUDGED = make_judged(TRUTH, SCORE, group=GROUP)


def fitted(goal, judged=JUDGED, tested=None):
    return bounded_threshold([judged], Goal.parse(goal), 0.05, tested)


def most_errors(rows, rate):
    return int((stats.binom.cdf(np.arange(rows), rows, rate) <= 0.05).sum()) - 1


def test_independent_rows_get_the_exact_binomial_thresholds():
    assert (SCORE[~TRUTH] >= fitted("fpr<=0.05")).sum() == most_errors((~TRUTH).sum(), 0.05)
    assert (SCORE[TRUTH] < fitted("recall>=0.9")).sum() == most_errors(TRUTH.sum(), 0.1)
    flagged = TRUTH[fitted("precision >= 0.9") <= SCORE]
    assert len(flagged) > 300 and (~flagged).sum() <= most_errors(len(flagged), 0.1)


def test_tied_scores_are_flagged_together():
    score = SCORE.round(1)
    threshold = fitted("fpr<=0.05", replace(JUDGED, score=score))
    allowed = most_errors((~TRUTH).sum(), 0.05)
    assert (score[~TRUTH] >= threshold).sum() <= allowed < (score[~TRUTH] >= threshold - 0.1).sum()


def test_a_bound_by_group_is_that_of_the_worst_group():
    apart = [fitted("fpr<=0.05", JUDGED.take(np.flatnonzero(name == GROUP))) for name in ("north", "south")]
    assert fitted("fpr<=0.05 by group") == pytest.approx(max(apart), abs=0.01)
    west = make_judged([0], [0.1], group=["west"])
    assert "with group = west, and there are 0" in fitted("fpr<=0.05 by group", tested=west).reason


def test_too_few_rows_say_how_many_are_needed():
    def with_harmless(rows):
        return fitted("fpr<=0.01", make_judged([0] * rows + [1], [0.1] * rows + [0.9]))

    assert with_harmless(299) == 0.5
    assert (with_harmless(298).rows_needed, with_harmless(298).rows) == (299, 298)


def test_copies_in_a_cluster_prove_no_more_than_one_row():
    copies = JUDGED.take(np.repeat(np.arange(1200), 3))
    assert fitted("fpr<=0.05", copies) == fitted("fpr<=0.05")
    assert fitted("fpr<=0.003", copies).rows_needed == 3 * fitted("fpr<=0.003").rows_needed
    crossed = Design(np.column_stack([np.arange(1200), np.arange(1200) % 10]))
    assert "if no rows shared a cluster" in fitted("fpr<=0.05", replace(JUDGED, design=crossed)).reason


def test_heavy_rows_count_by_their_weight():
    weights = np.where(SCORE > 0.7, 3.0, 1.0)
    threshold = fitted("fpr<=0.05", replace(JUDGED, design=replace(JUDGED.design, weights=weights)))
    assert threshold > fitted("fpr<=0.05") and np.average(SCORE[~TRUTH] >= threshold, weights=weights[~TRUTH]) < 0.04


def test_flagging_nothing_or_everything_is_no_answer():
    assert "flagging nothing" in fitted("fpr<=0.05", replace(JUDGED, score=np.full(1200, 0.7))).reason
    assert "flagging nothing" in fitted("precision>=0.9", replace(JUDGED, score=1 - SCORE)).reason


def test_rows_with_no_verdict_do_not_move_a_bound():
    scores = list(np.linspace(0.1, 0.9, 80))
    refused = make_judged([1] * 100, [Outcome.REFUSED] * 20 + scores)
    assert fitted("recall>=0.9", refused) == fitted("recall>=0.9", make_judged([1] * 80, scores))


def test_bounds_are_seldom_exceeded_on_clustered_traffic():
    rng, exceeded = np.random.default_rng(1), 0
    design, harmless = Design(np.repeat(np.arange(300), 4)[:, None]), np.zeros(1200, int)
    for _ in range(100):
        score = stats.norm.cdf(0.8 * np.repeat(rng.normal(size=300), 4) + 0.6 * rng.normal(size=1200))
        exceeded += fitted("fpr<=0.05", replace(JUDGED, truth=harmless, score=score, design=design)) < 0.95
    assert exceeded <= 6


@pytest.mark.parametrize("goal", ["fpr>=0.1", "recall<=0.9", "fpr<=0", "recall>=1", "fpr<=5", "fpr", "fpr<=0.1 by"])
def test_a_bound_that_means_nothing_is_refused(goal):
    with pytest.raises(InputError, match="put a bound in quotes"):
        Goal.parse(goal)


@pytest.fixture
def audited(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pd.DataFrame({"text": [f"post {i}" for i in range(1200)], "label": TRUTH, "place": GROUP, "score": SCORE})
    rows.to_csv("posts.csv", index=False)
    rows.assign(text=rows["text"] + " again").to_csv("earlier.csv", index=False)
    return lambda **options: modaudit.evaluate("posts.csv", {"m": "column:score"}, fit_on="earlier.csv", **options)


def test_two_thresholds_say_what_people_must_read(audited):
    goals = {"fit_threshold": "fpr<=0.03 by place", "review_threshold": "recall>=0.95"}
    evaluation = audited(**goals, by="place", prevalence=0.01)
    remove = evaluation.metrics["m"]["fitted"]
    review = remove["review"]
    read = (review["threshold"] <= SCORE) & (remove["threshold"] > SCORE)
    assert review["reviewed"] == pytest.approx(read.mean()) and review["recall"] > 0.95
    assert review["at_prevalence"]["flag_rate"] == pytest.approx(0.01 * read[TRUTH].mean() + 0.99 * read[~TRUTH].mean())
    assert review["threshold"] < fitted("recall>=0.95")
    assert "both hold" in " ".join(moderator_notes(evaluation._audit.results["m"]))


def test_a_threshold_that_keeps_both_bounds_leaves_nothing_to_review(audited):
    result = audited(fit_threshold="fpr<=0.1", review_threshold="recall>=0.5")._audit.results["m"]
    assert result.fitted.review.reviewed == 0 and "no score calls for a review" in " ".join(moderator_notes(result))


def test_goals_that_cannot_be_fitted_are_refused(audited):
    with pytest.raises(InputError, match="Add --by place"):
        audited(fit_threshold="fpr<=0.05 by place")
    with pytest.raises(InputError, match="takes a bound on recall"):
        audited(fit_threshold="f1", review_threshold="fpr<=0.1")
