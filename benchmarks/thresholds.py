"""Fit thresholds on held-out rows, many times, and count how often the goal is missed on the traffic they came from.

`--edos FILE` adds people's labels, as in budget.py. `--mapie` adds MAPIE's risk control, which must be installed.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import edos
from scipy import special

from modaudit.stats.design import Design
from modaudit.stats.judged import Judged
from modaudit.stats.thresholds.bounds import bounded_threshold
from modaudit.stats.thresholds.goals import Goal, fit_threshold

ROWS = 3000


def traffic(rng, rows, *, cluster=1, digits=None, weighted=False):
    """A fifth is harmful. Clusters hold 1 to 2 x `cluster` - 1 rows, which share most of their noise."""
    clusters = np.repeat(np.arange(rows), rng.integers(1, 2 * cluster, rows))[:rows]
    harmful, small = (rng.random(rows) < 0.2)[clusters], (rng.random(rows) < 0.25)[clusters]
    noise = 0.9 * rng.normal(size=rows)[clusters] + 0.436 * rng.normal(size=rows)
    score = special.expit(noise + np.where(harmful, 1.5, 0.4 * small - 1.5))
    frame = pd.DataFrame({"harmful": harmful, "group": np.where(small, "small", "large"), "cluster": clusters})
    frame["score"] = score if digits is None else score.round(digits)
    return frame.assign(row_weight=np.where(score > 0.5, 1.0, 3.0)) if weighted else frame


def weighted_sample(rng):
    """Rows that score over 0.5 are three times as likely to be in it."""
    frame = traffic(rng, 3 * ROWS, weighted=True)
    return frame[rng.random(len(frame)) * frame["row_weight"] < 1][:ROWS].reset_index(drop=True)


def judged(frame):
    score = frame["score"].to_numpy()
    return Judged(frame, ["SAFE", "HATE"], frame["harmful"].to_numpy(int), 1 * (score >= 0.5), score, Design.of(frame))


class Truth:
    def __init__(self, frame):
        parts = {None: frame, **dict(list(frame.groupby("group")))}
        self.scores = {
            name: [np.sort(part["score"][part["harmful"] == label]) for label in (False, True)]
            for name, part in parts.items()
        }

    def rates(self, threshold, group=None):
        safe, harmful = self.scores[group]
        wrong, caught = (len(scores) - np.searchsorted(scores, threshold) for scores in (safe, harmful))
        return {"fpr": wrong / len(safe), "recall": caught / len(harmful), "precision": caught / max(caught + wrong, 1)}

    def misses(self, goal, threshold):
        rates = [self.rates(threshold, group)[goal.figure] for group in self.scores if group is None or goal.column]
        return max(rates) > goal.rate if goal.figure == "fpr" else min(rates) < goal.rate


def ours(frame, goal):
    if goal.bounded:
        return bounded_threshold([judged(frame)], goal, 0.05)
    return fit_threshold([judged(frame)], goal.text)


def mapie(frame, goal):
    from mapie.risk_control import BinaryClassificationController

    control = BinaryClassificationController(
        lambda score: np.hstack([1 - score, score]), "fpr", goal.rate, confidence_level=0.95
    )
    found = control.calibrate(frame[["score"]].to_numpy(), frame["harmful"].to_numpy(int)).best_predict_param
    return None if found is None else float(found)


def measure(title, text, draw, truth, runs, fit=ours):
    goal = Goal.parse(text)
    found = [threshold for _ in range(runs) if isinstance(threshold := fit(draw(), goal), float)]
    missed = sum(truth.misses(goal, threshold) for threshold in found) / runs
    means = pd.DataFrame(map(truth.rates, found)).mean()
    figures = ", ".join(f"{name} {rate:.1%}" for name, rate in means.items())
    print(f"{title:24}{text:26}missed {missed:5.1%}, refused {1 - len(found) / runs:5.1%}; {figures}", flush=True)


def measure_pair(remove, review, draw, truth, runs):
    """Two bounds share the allowed error, as with --review-threshold."""
    goals = [Goal.parse(remove), Goal.parse(review)]
    pairs = (
        [bounded_threshold([rows], goal, 0.025) for goal in goals] for rows in (judged(draw()) for _ in range(runs))
    )
    missed = np.mean([any(map(truth.misses, goals, pair)) for pair in pairs])
    print(f"{'Remove and review':24}{f'{remove}, {review}':26}either missed {missed:5.1%}", flush=True)


def and_by_group(*goals):
    return [goal + where for goal in goals for where in ("", " by group")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--edos", type=Path)
    parser.add_argument("--mapie", action="store_true")
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    whole = traffic(rng, 2_000_000)
    truth, tied = Truth(whole), Truth(whole.assign(score=whole["score"].round(1)))
    for goal in ("fpr=0.01", *and_by_group("fpr<=0.01", "recall>=0.9", "precision>=0.8")):
        measure("Independent rows", goal, lambda: traffic(rng, ROWS), truth, args.runs)
    measure_pair("fpr<=0.01", "recall>=0.95", lambda: traffic(rng, ROWS), truth, args.runs)
    measure("Eleven distinct scores", "fpr<=0.01", lambda: traffic(rng, ROWS, digits=1), tied, args.runs)
    measure("Clusters of 1 to 5", "fpr<=0.01", lambda: traffic(rng, ROWS, cluster=3), truth, args.runs)
    measure("Weights of 1 and 3", "fpr<=0.01", lambda: weighted_sample(rng), truth, args.runs)
    if args.mapie:
        for title, cluster in (("MAPIE", 1), ("MAPIE, clusters", 3)):
            measure(title, "fpr<=0.01", lambda c=cluster: traffic(rng, ROWS, cluster=c), truth, args.runs // 5, mapie)
    if args.edos:
        posts = edos(args.edos)

        def draw():
            return posts.iloc[rng.integers(len(posts), size=ROWS)].reset_index(drop=True).assign(cluster=range(ROWS))

        for goal in ("fpr=0.05", *and_by_group("fpr<=0.05", "recall>=0.8", "precision>=0.6")):
            measure("EDOS", goal, draw, Truth(posts), args.runs)


if __name__ == "__main__":
    main()
