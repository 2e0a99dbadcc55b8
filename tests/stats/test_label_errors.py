import numpy as np
import pandas as pd
import pytest

from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import Judged
from modaudit.stats.label_errors import CheckedLabels

RECALL, ALARMS = 0.9, 0.1


def labels(seed, checked_rows, size=300):
    """A fifth of the harmful labels are wrong, and a twentieth of the others."""
    rng = np.random.default_rng(seed)
    model = np.arange(size) % 5 < 3
    truth = model ^ (rng.random(size) < np.where(model, 0.2, 0.05))
    flagged, checked = rng.random(size) < np.where(truth, RECALL, ALARMS), rng.permutation(size) < checked_rows
    known, design = np.where(checked, truth, model).astype(int), Design(np.arange(size)[:, None])
    judged = Judged(pd.DataFrame(), ["SAFE", "HARMFUL"], known, flagged.astype(int), np.zeros(size), design)
    return CheckedLabels(judged, model, checked)


@pytest.mark.parametrize("rows", [300, 50])
@pytest.mark.parametrize(("harmful", "true_rate"), [(True, RECALL), (False, ALARMS)])
def test_corrected_rates_are_centred_and_covered(rows, harmful, true_rate):
    found = [labels(n, 60).flag_rate(np.arange(rows), Bootstrap(draws=200), harmful=harmful) for n in range(100)]
    assert np.mean([estimate for estimate, _ in found]) == pytest.approx(true_rate, abs=0.025)
    assert sum(low <= true_rate <= high for _, (low, high) in found) >= 93


def test_without_a_check_the_wrong_labels_hide_the_true_recall():
    found = [labels(n, 0).flag_rate(np.arange(300), Bootstrap(draws=200), harmful=True) for n in range(20)]
    assert all(high < RECALL for _, (_, high) in found)
