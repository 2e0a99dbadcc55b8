"""Simulations with a known truth. `pytest -s` prints the coverage that docs/simulations.md quotes."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from modaudit.stats.comparisons.groups import comparable_rows, rate_gaps
from modaudit.stats.comparisons.paired import paired_rates, sign_flip_p_value
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval
from modaudit.stats.judged import Judged
from modaudit.stats.prevalence import at_prevalence
from modaudit.stats.summary import summarize

RUNS = 400
BOOTSTRAP = Bootstrap(draws=200)


def noise(rng, clusters, size, correlation):
    """Standard normal, and correlated within a cluster."""
    shared = np.repeat(rng.normal(size=clusters), size)
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=clusters * size)


def judged(truth, score, cluster):
    rows = pd.DataFrame({"outcome": "ok", "truncated": np.zeros(len(truth), dtype=bool)})
    return Judged(rows, ["SAFE", "HATE"], truth, (score >= 0.5).astype(int), score, Design(cluster[:, None]))


def true_figures(shift):
    """Of calibrated scores, when half of the rows are harmful and the labels lie `shift` either side of 0."""
    right = special.ndtr(shift)
    return {
        **dict.fromkeys(["accuracy", "f1", "macro_f1", "precision", "recall"], right),
        "false_positive_rate": 1 - right,
        "roc_auc": special.ndtr(np.sqrt(2) * shift),
        "recall_at_1pct_fpr": special.ndtr(2 * shift - special.ndtri(0.99)),
        "recall_at_5pct_fpr": special.ndtr(2 * shift - special.ndtri(0.95)),
        "calibration_error": 0,
    }


@pytest.mark.parametrize(
    ("clusters", "size", "shift", "most"),
    [(200, 1, 0.8, 0.98), (20, 8, 0.8, 0.99), (300, 1, 2.0, 1), (40, 8, 2.0, 1)],
    ids=["independent", "few clusters", "rare errors", "rare errors in clusters"],
)
def test_intervals_cover(clusters, size, shift, most):
    rng, truth, hits = np.random.default_rng(0), true_figures(shift), []
    for _ in range(RUNS):
        harmful = np.repeat(rng.integers(2, size=clusters), size)
        score = special.expit(2 * shift * (noise(rng, clusters, size, 0.5) + shift * (2 * harmful - 1)))
        intervals = summarize(judged(harmful, score, np.arange(clusters * size) // size), BOOTSTRAP).intervals
        hits.append({name: intervals[name].low <= value <= intervals[name].high for name, value in truth.items()})
    coverage = pd.DataFrame(hits).mean()
    print(coverage.round(3).to_dict())
    assert coverage.min() >= 0.92
    assert coverage[["accuracy", "recall", "f1", "roc_auc"]].max() <= most


def test_intervals_cover_when_personas_are_crossed_with_statements():
    rng, hits = np.random.default_rng(0), []
    design = np.column_stack([np.arange(300) // 10, np.arange(300) % 10])
    for _ in range(RUNS):
        value = noise(rng, 30, 10, 0.3) + 0.6 * rng.normal(size=10)[design[:, 1]]
        limits = rate_with_interval(value > 0, Design(design), BOOTSTRAP, "rate")["interval"]
        hits.append(limits.low <= 0.5 <= limits.high)
    print(np.mean(hits))
    assert 0.93 <= np.mean(hits) <= 0.995


@pytest.mark.parametrize(("clusters", "size"), [(150, 1), (25, 6)])
def test_a_paired_difference_is_covered_and_its_test_holds_its_level(clusters, size):
    rng, cluster, hits, rejections = np.random.default_rng(0), np.arange(clusters * size) // size, [], []
    for _ in range(RUNS):
        hard = noise(rng, clusters, size, 0.5)
        a, b = (0.8 * hard + 0.6 * noise(rng, clusters, size, 0.5) for _ in range(2))
        limits = paired_rates(a < special.ndtri(0.8), b < special.ndtri(0.7), Design(cluster[:, None]), BOOTSTRAP)[
            "interval"
        ]
        hits.append(limits.low <= 0.1 <= limits.high)
        rejections.append(sign_flip_p_value((a < 0).astype(int) - (b < 0), cluster, 0) < 0.05)
    print(np.mean(hits), np.mean(rejections))
    assert 0.925 <= np.mean(hits) <= 0.985
    assert np.mean(rejections) <= 0.07


@pytest.mark.parametrize("templates", [True, False])
def test_corrected_gaps_rarely_fire_without_a_true_gap(templates):
    rng, fired = np.random.default_rng(0), []
    cluster = np.arange(560) // 7 if templates else np.arange(560)
    groups = {str(group): np.arange(group, 560, 7) for group in range(7)}
    harmful = np.arange(560) // 280
    for _ in range(RUNS // 2):
        rows = judged(harmful, special.ndtr(noise(rng, 80, 7, 0.6 * templates) + 1.6 * harmful - 0.8), cluster)
        gaps = rate_gaps(rows, groups, comparable_rows(rows, groups)[0], BOOTSTRAP)
        fired.append(any(gap.significant for by_figure in gaps.values() for gap in by_figure.values()))
    print(np.mean(fired))
    assert np.mean(fired) <= 0.075


@pytest.mark.parametrize(("clusters", "size"), [(20, 1), (20, 7)])
def test_no_errors_give_wilsons_interval_for_the_number_of_clusters(clusters, size):
    design = Design((np.arange(clusters * size) // size)[:, None])
    limits = rate_with_interval(np.ones(clusters * size, dtype=bool), design, BOOTSTRAP, "rate")["interval"]
    assert limits == pytest.approx(tuple(stats.binomtest(clusters, clusters).proportion_ci(method="wilson")))


def test_the_same_seed_gives_the_same_interval():
    hits, design = np.arange(200) % 7 < 3, Design((np.arange(200) // 4)[:, None])
    first, again, other = (rate_with_interval(hits, design, Bootstrap(seed=seed), "rate") for seed in (0, 0, 1))
    assert first == again
    assert first["rate"] == other["rate"]


def coverage(sample, truth, runs=RUNS):
    """The share of runs in which each figure's interval held its true value."""
    rng, hits = np.random.default_rng(0), {name: [] for name in truth}
    for _ in range(runs):
        intervals = sample(rng)
        for name, value in truth.items():
            hits[name].append(intervals[name][0] <= value <= intervals[name][1])
    shares = {name: float(np.mean(own)) for name, own in hits.items()}
    print(shares)
    return shares


@pytest.mark.parametrize("kept", [1, 0.5])
@pytest.mark.parametrize("passed_rows", [100, 1000])
def test_intervals_cover_in_a_sample_drawn_by_the_flags(passed_rows, kept):
    """5% of posts are flagged, and 60% of those are harmful, as are 1% of the rest. The moderator keeps some flags."""

    def sample(rng):
        said = np.arange(300 + passed_rows) < 300
        rows = pd.DataFrame({"cluster": range(len(said)), "outcome": "ok", "truncated": False})
        design = Design.of(rows.assign(row_weight=np.where(said, 0.05 / 300, 0.95 / passed_rows)))
        harmful = rng.random(len(said)) < np.where(said, 0.6, 0.01)
        said &= rng.random(len(said)) < kept
        judged = Judged(rows, ["SAFE", "HATE"], harmful * 1, said * 1, np.full(len(said), np.nan), design)
        return summarize(judged, BOOTSTRAP).intervals

    truth = {"accuracy": 0.9605 + 0.01 * kept, "precision": 0.6, "recall": 0.03 * kept / 0.0395}
    truth["false_positive_rate"] = 0.02 * kept / 0.9605
    assert min(coverage(sample, truth).values()) >= 0.92


def test_precision_at_a_prevalence_is_covered():
    def sample(rng):
        rows = pd.DataFrame({"cluster": range(400), "outcome": "ok", "truncated": False})
        harmful = np.arange(400) < 200
        said = rng.random(400) < np.where(harmful, 0.8, 0.02)
        judged = Judged(rows, ["SAFE", "HATE"], harmful * 1, said * 1, np.full(400, np.nan), Design.of(rows))
        return at_prevalence(judged, 0.01, BOOTSTRAP).intervals

    assert min(coverage(sample, {"precision": 0.008 / 0.0278, "flag_rate": 0.0278}).values()) >= 0.92


def test_many_clusters_are_resampled_in_groups_with_the_same_spread():
    rng, cluster = np.random.default_rng(0), np.arange(100_000) // 5
    hits = noise(rng, 20_000, 5, 0.5) > 0.5
    expected = np.bincount(cluster, hits).std() / 5 / np.sqrt(20_000)
    assert Bootstrap().mean(Design(cluster[:, None]), hits)[1:].std() == pytest.approx(expected, rel=0.08)


def test_the_paired_test_holds_its_level_with_weights():
    rng = np.random.default_rng(0)
    differences = (rng.choice([-1, 0, 1], 600) * rng.lognormal(size=600) for _ in range(150))
    assert 0.01 <= np.mean([sign_flip_p_value(own, np.arange(600), 0) < 0.05 for own in differences]) <= 0.1
