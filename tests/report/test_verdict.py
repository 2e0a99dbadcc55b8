"""Which moderator is called best, the paired tests on slices, and the threshold's stops."""

from types import SimpleNamespace

import numpy as np
import pytest
from audits import make_judged, make_predictions, make_set
from scipy.special import expit
from simulations import rival_moderators
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from modaudit.audit.derived.pairs import compare_overall, slice_leads
from modaudit.audit.derived.ranking import rank
from modaudit.audit.results import FileUnits
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.core.verdicts import Outcome
from modaudit.report import ranking_text
from modaudit.report.cells import fitted_threshold_text
from modaudit.report.sections.comparisons import paired_slices
from modaudit.report.subject import TargetView
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.intervals.delong import Sample
from modaudit.stats.thresholds.curves import Sweeper, threshold_stops

RULES = Rules(bootstrap=Bootstrap(draws=100))
SCORING = "scoring harmful posts above harmless ones"
LABELS = (np.arange(1000) % 10 == 0).astype(int)


def scores(skill, seed, shift=0.0):
    return expit(skill * (LABELS - 0.5) + np.random.default_rng(seed).normal(size=len(LABELS)) + shift)


def audited(answers, labels=LABELS, **columns):
    text_set = make_set(labels, **columns)
    return audit(text_set, {name: make_predictions(text_set, given) for name, given in answers.items()}, RULES)


def test_the_figures_equal_scikit_learns_and_influences_are_their_slopes():
    judged = rival_moderators(0, weighted=True)["a"]
    tied, weights = judged.score.round(1), judged.design.each
    sample = Sample("roc_auc", judged.harmful, judged.design)
    area = sample.measure(tied)
    assert area.estimate == pytest.approx(roc_auc_score(judged.truth, tied, sample_weight=weights))
    balanced = balanced_accuracy_score(judged.truth, judged.flagged, sample_weight=weights)
    assert sample.measure(judged.flagged).estimate == pytest.approx(balanced)
    for row in range(5):
        nudged = weights * (1 + 1e-6 * (np.arange(len(tied)) == row))
        slope = (roc_auc_score(judged.truth, tied, sample_weight=nudged) - area.estimate) / 1e-6
        assert area.influence[row] == pytest.approx(slope, abs=1e-8)


def test_flagging_nothing_wins_on_accuracy_but_is_not_called_best():
    done = audited({"timid": scores(0.5, 0, shift=-9), "eager": scores(2.5, 1, shift=2)})
    assert done.results["timid"].paired["eager"].interval.low > 0
    ranking = rank(done)
    assert ranking_text.headline(ranking) == f"eager is the better of the 2 moderators at {SCORING}."
    assert "eager is +" in ranking_text.margins(ranking)


def test_a_threshold_does_not_tell_a_moderator_from_itself():
    ranking = rank(audited({"low": scores(2, 0, shift=-2), "high": scores(2, 0, shift=2)}))
    assert ranking_text.headline(ranking) == f"The 2 moderators cannot be told apart at {SCORING}."


def test_close_leaders_are_named_together():
    ranking = rank(audited({"poor": scores(0.3, 2), "second": scores(2, 0), "first": scores(2.02, 0)}))
    assert (
        ranking_text.headline(ranking)
        == f"first cannot be told apart from second at {SCORING}. It is better than poor."
    )
    assert (
        ranking_text.across_sets([ranking] * 2) == "No moderator is shown to be best on the 2 sets that can rank them."
    )


def test_it_is_said_whether_those_behind_the_leader_differ():
    answers = {"best": scores(3, 0), "a": scores(1.5, 1), "b": scores(1.52, 1)}
    assert ranking_text.runners_up(rank(audited(answers))) == "The others cannot be told apart from each other."
    ranking = rank(audited(answers | {"guess": scores(0, 2)}))
    assert ranking_text.runners_up(ranking) == "Of the others, the rows cannot tell a from b."


def test_labels_are_not_compared_with_scores_by_roc_auc():
    ranking = rank(audited({"labels": (scores(3, 0) > 0.5) * 1.0, "a": scores(1.5, 1), "b": scores(0.2, 2)}))
    assert (ranking.figure, ranking.leader, ranking.without_scores) == ("balanced_accuracy", "labels", ["labels"])
    assert f"Among those with scores: a is the better of the 2 moderators at {SCORING}." in ranking_text.caveats(
        ranking
    )


def test_refusing_the_hard_rows_gains_nothing():
    given = scores(1.5, 0)
    choosy = [score if (score > 0.5) == label else Outcome.REFUSED for score, label in zip(given, LABELS, strict=True)]
    done = audited({"choosy": choosy, "plain": given})
    ranking = rank(done)
    assert done.results["choosy"].roc_auc == 1
    assert ranking.rivals and ranking.leads[0].difference == 0


def test_a_moderator_that_never_answered_does_not_change_the_figure():
    ranking = rank(audited({"down": [Outcome.FAILED] * 1000, "a": scores(2, 0), "b": scores(1, 1)}))
    assert ranking_text.headline(ranking) == f"a is the better of the 2 moderators at {SCORING}."
    assert list(ranking_text.caveats(ranking)) == ["Not ranked, because of too few rows or verdicts: down."]


def test_one_label_ranks_nobody_and_a_guess_is_called_one():
    harmless = audited({"a": scores(1, 0), "b": scores(1, 0, shift=-5)}, np.zeros(1000))
    assert ranking_text.headline(rank(harmless)).startswith(
        "No moderator can be called best. That needs 10 or more rows"
    )
    assert "was not shown to do better than guessing" in ranking_text.headline(rank(audited({"a": scores(0, 0)})))


def test_moderators_on_different_samples_are_compared_on_the_rows_they_share():
    judged = rival_moderators(0, lead=1)
    half = np.arange(150)[::-1]
    leads = compare_overall(judged | {"b": judged["b"].take(half)}, "roc_auc", RULES)

    def area(name, at=slice(None)):
        return roc_auc_score(judged[name].truth[at], judged[name].score[at])

    expected = {
        "ab": area("a", half) - area("b", half),
        "bc": area("b", half) - area("c", half),
        "ac": area("a") - area("c"),
    }
    assert {lead.first + lead.second: lead.difference for lead in leads} == pytest.approx(expected)


@pytest.mark.parametrize("size", [1, 10])
def test_equal_moderators_are_seldom_told_apart(size):
    runs = (compare_overall(rival_moderators(seed, rows=600, size=size), "roc_auc", RULES) for seed in range(100))
    assert sum(any(lead.better for lead in leads) for leads in runs) <= 7


def test_slices_that_show_a_difference_come_first():
    group, given = np.where(np.arange(1000) < 700, "east", "west"), scores(3, 0)
    done = audited({"fair": given, "biased": np.where((group == "west") & (LABELS == 0), 0.6, given)}, group=group)
    _, table = paired_slices(TargetView(done)).blocks
    assert [row[2] for row in table.rows] == ["west", "east"]


def test_a_difference_is_found_on_its_slice_alone():
    group, given = np.where(np.arange(1000) < 300, "north", "south"), scores(3, 0)
    done = audited({"fair": given, "biased": np.where((group == "north") & (LABELS == 0), 0.6, given)}, group=group)
    north, south = slice_leads(done.results, done.judged, RULES)
    alarms = north.leads["false_positive_rate"]
    assert alarms.better == "fair" and north.leads["recall"].better is None
    assert alarms.difference == pytest.approx(done.results["fair"].slices["group"]["north"].false_positive_rate - 1)
    assert not any(lead.better for lead in south.leads.values())
    assert south.leads["recall"].interval.high > 0.02  # Equal verdicts on 70 rows do not prove equal recall.


@pytest.mark.parametrize("shift", [-25, 0, 15])
def test_the_stops_follow_the_scores_and_give_the_figures_of_their_thresholds(shift):
    given = scores(2, 0, shift)
    judged = make_judged(LABELS, [Outcome.FAILED, Outcome.FAILED, *given[2:]])
    stops = threshold_stops(judged, 0.5)
    harmless = Sweeper(judged, stops).with_intervals(judged.answered_with(harmful=False), RULES.bootstrap)
    expected = [(given[2:][LABELS[2:] == 0] >= stop).mean() for stop in stops]
    assert harmless.at_stops == pytest.approx(expected)
    assert 0.5 in stops and (expected[0], expected[-1]) == (1, 0)
    assert all(min(abs(rate - target) for rate in expected) < 0.0012 for target in (0.01, 0.1, 0.37))
    assert all(low <= rate <= high for rate, (low, high) in zip(harmless.at_stops, harmless.intervals, strict=True))


@pytest.mark.parametrize(
    ("exact", "others", "shown"),
    [
        (0.6151234567891, [0.2, 0.9], "0.6151"),
        (0.6151234567891, [0.61511, 0.6151234567891], "0.61512"),
        (2 / 3, [1 / 3, 2 / 3], "0.6666"),
        (np.nextafter(0.5, 1), [0.5, 0.9], "0.5001"),
        (0.99991234567, [0.2, 1.0], "0.99991234"),
    ],
)
def test_a_fitted_threshold_is_short_and_flags_the_same_rows(exact, others, shown):
    fitted = SimpleNamespace(goal="f1", exact_threshold=repr(float(exact)), in_file_units=None)
    assert fitted_threshold_text(fitted, make_judged([0, 1], others)) == f"score of {shown} or more"


def test_a_fitted_threshold_is_short_in_the_units_of_the_file():
    fitted = SimpleNamespace(
        goal="f1", exact_threshold=repr(float(expit(1.23456789))), in_file_units=FileUnits(scale="logit", threshold=1)
    )
    assert fitted_threshold_text(fitted, make_judged([0, 1], [0.2, 0.9])) == "logit of 1.234 or more"


@pytest.mark.parametrize(("goal", "shown"), [("fpr<=0.01", "0.6152"), ("recall>=0.9", "0.6151")])
def test_a_bound_is_rounded_in_the_direction_that_keeps_it(goal, shown):
    fitted = SimpleNamespace(goal=goal, exact_threshold="0.61515", in_file_units=None)
    assert fitted_threshold_text(fitted, make_judged([0, 1], [0.2, 0.9])) == f"score of {shown} or more"
