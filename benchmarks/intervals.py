"""Bootstrap intervals per group, beside fairlearn's MetricFrame. The peer makes fewer draws, and its time is scaled."""

import argparse
import time

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, false_positive_rate
from sklearn.metrics import accuracy_score, recall_score

from modaudit.audit.steps.slices import summarize_slices
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import Judged

USUAL = {"accuracy": accuracy_score, "recall": recall_score, "false_positive_rate": false_positive_rate}
BARE = {
    "accuracy": lambda truth, said: (truth == said).mean(),
    "recall": lambda truth, said: said[truth == 1].mean(),
    "false_positive_rate": lambda truth, said: said[truth == 0].mean(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--groups", type=int, default=50)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--peer-draws", type=int, default=20)
    args = parser.parse_args()

    rng = np.random.default_rng(0)
    truth, group = (rng.random(args.rows) < 0.3).astype(int), rng.integers(args.groups, size=args.rows).astype(str)
    score = 1 / (1 + np.exp(1 - 2 * truth - rng.normal(size=args.rows)))
    said = (score >= 0.5).astype(int)
    rows = pd.DataFrame({"cluster": range(args.rows), "group": group, "outcome": "ok", "truncated": False})

    ours = {}
    for title, scores in (("labels", np.full(args.rows, np.nan)), ("labels and scores", score)):
        start = time.perf_counter()
        judged = Judged(rows, ["SAFE", "HATE"], truth, said, scores, Design.of(rows))
        result = summarize_slices(judged, ["group"], Bootstrap(draws=args.draws)).stored()
        ours[title] = time.perf_counter() - start
        print(f"modaudit, every figure of {title}: {ours[title]:.2f} s")

    for title, metrics in (("scikit-learn's metrics", USUAL), ("bare NumPy metrics", BARE)):
        start = time.perf_counter()
        options = {"n_boot": args.peer_draws, "ci_quantiles": [0.025, 0.975], "random_state": 0}
        frame = MetricFrame(metrics=metrics, y_true=truth, y_pred=said, sensitive_features=group, **options)
        scaled = (time.perf_counter() - start) * (args.draws + 1) / (args.peer_draws + 1)
        ratios = ", ".join(f"{scaled / seconds:.0f}x on {name}" for name, seconds in ours.items())
        print(f"fairlearn, three of {title}: {scaled:.0f} s, scaled from {args.peer_draws} draws. {ratios}")
    own = pd.DataFrame(result["slices"]["group"]).T[list(USUAL)].astype(float)
    print(f"largest difference in an estimate: {(own - frame.by_group).abs().max().max():.1e}")


if __name__ == "__main__":
    main()
