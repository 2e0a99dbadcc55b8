import numpy as np
import pytest
from scipy import stats

from modaudit.labelling.budget.strata import stratify
from modaudit.stats.design import FLAGGED, PASSED, Allocation
from modaudit.stats.intervals.stratified import Tally


def tally(sizes, counts, verdicts):
    counts = np.pad(counts, ((0, 0), (0, 2)))
    design = Allocation(
        sizes=np.array(sizes, float),
        labelled=counts.sum(axis=1),
        borrowed=np.zeros(len(sizes)),
        verdicts=np.array(verdicts),
    )
    return Tally(design, counts, 0)


@pytest.mark.parametrize("wrong", [0, 1, 5, 30])
def test_one_stratum_gives_about_the_exact_binomial_interval(wrong):
    rate, interval = tally([1e6], [[100 - wrong, wrong, 0, 0, 0]], [PASSED]).estimate("prevalence", 0.05)
    assert rate == pytest.approx(wrong / 100)
    assert interval == pytest.approx(stats.binomtest(wrong, 100).proportion_ci(), rel=0.1, abs=1e-3)


def test_a_large_stratum_with_no_miss_still_casts_doubt_on_recall_but_not_on_false_positives():
    counted = tally([99_000, 1000], [[100, 0, 0, 0, 0], [0, 0, 50, 50, 0]], [PASSED, FLAGGED])
    recall, of_recall = counted.estimate("recall", 0.05)
    assert recall == 1 and of_recall.low == pytest.approx(500 / (500 + 0.036 * 99_000), rel=0.1)
    assert counted.estimate("false_positive_rate", 0.05)[1] == pytest.approx((0.004, 0.0061), rel=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_any_file_gets_its_budget_and_every_stratum_a_row(seed):
    rng = np.random.default_rng(seed)
    rows, budget = int(rng.choice([1, 15, 3000])), int(rng.choice([10, 75, 600]))
    scores = rng.random(rows).round(rng.integers(4)) ** 3
    verdicts = np.where(rng.random(rows) < 0.02, 2, scores >= rng.choice([0, 0.5, 2]))
    groups = {str(g): np.flatnonzero(rng.random(rows) < 0.5 / (g + 1)) for g in range(rng.integers(30))}
    strata, tickets = stratify({"target": groups}, verdicts, scores, budget), rng.random(rows)
    first = strata.pick(tickets, np.array([], int), budget)
    assert len(set(first)) == min(budget, rows) and len(set(strata.of_row[first])) == len(strata.sizes)
    assert (strata.verdicts[strata.of_row] == verdicts).all()
    assert len({*first, *strata.pick(tickets, first, 10)}) == min(budget + 10, rows)


def test_intervals_cover_where_misses_are_rare_and_hidden():
    rng = np.random.default_rng(0)
    sizes, labels = np.array([75_000, 19_000, 5000, 1000]), np.array([200, 100, 50, 150])
    chances = np.array([0.002, 0.005, 0.03, 0.7])
    truth, covered = 700 / (sizes @ chances), 0
    for harmful in rng.binomial(labels, chances, (200, 4)):
        counts = np.column_stack([labels - harmful, harmful, np.zeros((4, 3), int)])
        counts[3] = np.roll(counts[3], 2)
        low, high = tally(sizes, counts, [PASSED] * 3 + [FLAGGED]).estimate("recall", 0.05)[1]
        covered += low <= truth <= high
    assert covered >= 190


def test_a_large_budget_on_few_groups_goes_mostly_to_the_rows_that_were_passed():
    scores = np.random.default_rng(0).random(50_000)
    strata = stratify({}, (scores > 0.95).astype(int), scores, 1000)
    assert (scores[strata.pick(scores[::-1], np.array([], int), 1000)] > 0.95).sum() == pytest.approx(200, abs=3)
