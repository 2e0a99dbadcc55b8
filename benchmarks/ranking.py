"""How often the report tells equal moderators apart, and how often it finds one that is better."""

import argparse
import sys
from pathlib import Path

import numpy as np

from modaudit.audit.derived.pairs import cohorts, compare_overall, compare_slices
from modaudit.audit.rules import Rules

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from simulations import rival_moderators

CASES = {
    "100 rows": {"rows": 100},
    "1,000 rows": {"rows": 1000},
    "1,000 rows, 3% harmful": {"rows": 1000, "harmful": 0.03},
    "1,000 rows in clusters of 10": {"rows": 1000, "size": 10},
    "1,000 rows with weights": {"rows": 1000, "weighted": True},
}
SLICES = 10


def winners(seed: int, figure: str, **options: float) -> list[str | None]:
    return [lead.better for lead in compare_overall(rival_moderators(seed, **options), figure, Rules())]


def differs_on_a_slice(seed: int, **options: float) -> bool:
    judged = rival_moderators(seed, slices=SLICES, **options)
    parts = compare_slices(cohorts(judged), {"group": set(map(str, range(SLICES)))}, Rules())
    return any(lead.better for part in parts for lead in part.leads.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=10_000)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.runs)
    print("| Case | Equal: ROC AUC | Equal: balanced accuracy | Equal: any slice | 7 points better: called best |")
    print("|---|---|---|---|---|")
    for case, options in CASES.items():
        found = [
            *([any(winners(seed, f, **options)) for seed in seeds] for f in ("roc_auc", "balanced_accuracy")),
            [differs_on_a_slice(seed, **options) for seed in seeds[: args.runs // 5]],
            [winners(seed, "roc_auc", lead=0.58, **options).count("a") == 2 for seed in seeds],
        ]
        print(f"| {case} | {' | '.join(f'{np.mean(runs):.1%}' for runs in found)} |", flush=True)


if __name__ == "__main__":
    main()
