import numpy as np
import pytest
from audits import make_judged
from scipy import stats
from sklearn.metrics import f1_score, precision_score

from modaudit.stats.comparisons.change import PairedRuns, rows_needed
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval
from modaudit.stats.intervals.saddlepoint import change_interval


def independent(rose, fell, rows):
    changes = np.repeat([1, -1, 0], [rose, fell, rows - rose - fell])
    return change_interval(changes, Design(np.arange(rows)[:, None]), 0.05)


@pytest.mark.parametrize(("rose", "fell"), [(5, 0), (6, 0), (7, 1), (8, 1), (14, 5), (15, 5), (34, 20), (36, 20)])
def test_independent_rows_give_mcnemars_exact_test(rose, fell):
    assert independent(rose, fell, 200).excludes_zero == (stats.binomtest(fell, rose + fell).pvalue < 0.05)


def test_changes_one_way_give_clopper_and_pearsons_bound():
    assert independent(5, 0, 50).high == pytest.approx(stats.binomtest(5, 50).proportion_ci().high, abs=1e-3)


def test_uneven_clusters_give_the_quantiles_of_drawn_weights():
    rng = np.random.default_rng(0)
    clusters, changes = rng.geometric(0.1, 200), rng.choice([-1, 0, 1], 200, p=[0.05, 0.75, 0.2])
    totals, sizes = np.bincount(clusters, changes), np.bincount(clusters)
    assumed, weights = sizes @ sizes / 200, rng.exponential(size=(20_000, len(sizes) + 1))
    means = weights @ np.append(totals, -assumed) / (weights @ np.append(sizes, assumed))
    low = change_interval(changes, Design(clusters[:, None]), 0.05).low
    assert low == pytest.approx(np.quantile(means, 0.025), abs=0.005)


def test_a_cluster_is_one_observation():
    changes = np.repeat([1, 0], [20, 180])
    assert independent(20, 0, 200).excludes_zero
    assert not change_interval(changes, Design(np.arange(200)[:, None] // 10), 0.05).excludes_zero


@pytest.mark.parametrize(("personas", "proven"), [(2, True), (10, False)])
def test_a_change_in_one_of_many_personas_proves_nothing_about_the_others(personas, proven):
    persona = np.arange(200) % personas
    design = Design(np.column_stack([np.arange(200), persona]))
    assert change_interval((persona == 0).astype(int), design, 0.05).excludes_zero == proven


def test_one_more_large_cluster_of_errors_does_not_undo_a_proven_change():
    clusters = np.append(np.arange(300), np.full(20, 300))
    few, more = (np.append(np.arange(300) < 40, np.full(20, last)).astype(int) for last in (0, 1))
    assert (
        0
        < change_interval(few, Design(clusters[:, None]), 0.05).low
        < change_interval(more, Design(clusters[:, None]), 0.05).low
    )


@pytest.mark.parametrize(("figure", "peer"), [("precision", precision_score), ("f1", f1_score)])
def test_compound_figures_are_paired_too(figure, peer):
    truth = np.arange(400) % 2
    before = np.where(np.arange(400) < 80, 1 - truth, truth)
    after = np.where(np.arange(400) < 130, 1 - truth, truth)
    change = PairedRuns(make_judged(truth, before), make_judged(truth, after), Bootstrap(draws=200)).change(figure)
    assert change.estimate == pytest.approx(peer(truth, after) - peer(truth, before))
    assert (change.broken, change.mended) == (50, 0) and change.interval(0.05).high < 0


@pytest.mark.parametrize(("rose", "fell", "rows", "boundary"), [(2, 0, 20, 0), (10, 4, 60, 0), (5, 5, 100, 0.05)])
def test_the_rows_needed_do_settle_it(rose, fell, rows, boundary):
    now = independent(rose, fell, rows)
    growth = rows_needed(rows, (rose - fell) / rows, now, boundary) / rows
    then = independent(*(round(count * growth) for count in (rose, fell, rows)))
    assert now.low < boundary < now.high and not then.low < boundary < then.high and growth < 5


def test_no_number_of_rows_settles_an_estimate_on_the_boundary():
    assert rows_needed(100, 0.05, Interval(0, 0.1), 0.05) is None
