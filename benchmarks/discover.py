"""How often `--discover` and `--adjust-for` report what was planted and what was not.

`hatecheck` takes any SPEC, and by default needs `dvc repro train@minilm` first.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.api.options import Options
from modaudit.api.plan import Plan
from modaudit.audit.rules import Rules
from modaudit.audit.steps.discovery.run import Discoverer
from modaudit.core.labels import SAFE
from modaudit.scoring.resuming import keeping_answers
from modaudit.sets.textset import CORE_COLUMNS
from modaudit.stats.intervals.bootstrap import Bootstrap

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from traffic import before_and_after, discovered, in_crossing, scored, traffic, with_hard_surface

FIRST_SEED = 20_000
"""The tests use lower ones."""


def show(case: str, *counted: Sequence[bool]) -> None:
    print(f"| {case} | {' | '.join(f'{sum(found)} of {len(found)}' for found in counted)} |", flush=True)


def seeds(case: int, runs: int) -> Iterator[int]:
    yield from range(FIRST_SEED * (case + 1), FIRST_SEED * (case + 1) + runs)


def nothing_planted(seed: int, **shape: int) -> pd.DataFrame:
    posts = traffic(seed, **shape)
    return scored(posts, np.where(posts["label"], 0.3, 0.1))


def sampled_by_verdict(posts: pd.DataFrame, seed: int) -> pd.DataFrame:
    weight = np.where(posts["score"] > 0.5, 1, 10)
    kept = np.random.default_rng([seed, 2]).random(len(posts)) < 1 / weight
    return posts.assign(weight=weight)[kept].reset_index(drop=True)


def search(args: argparse.Namespace) -> None:
    print("| Nothing planted | Files with any discovery |\n|---|---|")
    nothing = {
        "Independent rows": nothing_planted,
        "Clusters of 10": partial(nothing_planted, per_cluster=10),
        "Each text 4 times": partial(nothing_planted, copies=4),
        "Flagged rows 10 times as likely to be sampled, and weighted": lambda seed: sampled_by_verdict(
            nothing_planted(seed, rows=12_000), seed
        ),
    }
    for case, (title, make) in enumerate(nothing.items()):
        show(title, [bool(discovered(make(seed), seed).discovered) for seed in seeds(case, args.runs)])
    print("\n| A crossing planted | It is first | Anything else is listed |\n|---|---|---|")
    for case, (title, rate, shape) in enumerate(
        [
            ("40% against 10%", 0.4, {}),
            ("25% against 10%", 0.25, {}),
            ("50% against 10%, 10,000 rows in clusters of 5", 0.5, {"rows": 10_000, "per_cluster": 5}),
        ],
        start=4,
    ):
        lists = []
        for seed in seeds(case, args.runs // 2):
            posts = traffic(seed, **shape)
            result = discovered(scored(posts, np.where(in_crossing(posts), rate, 0.1)), seed)
            lists.append([one.description == "surface: chat × region: north" for one in result.discovered])
        show(title, [found[:1] == [True] for found in lists], [not all(found) for found in lists])


def adjust(args: argparse.Namespace) -> None:
    print("| The group | Reported before | Reported after | Interval after holds the truth |\n|---|---|---|---|")
    for case, (title, shape) in enumerate(
        {
            "Only posts more in chat": {},
            "Only posts more in chat, in clusters of 5": {"per_cluster": 5},
            "Only posts more in chat, sampled by verdict and weighted": {"rows": 18_000},
            "Also has 10 points more false positives": {"true_gap": 0.1},
        }.items(),
        start=7,
    ):
        outcomes = []
        for seed in seeds(case, args.runs):
            posts = with_hard_surface(seed, **{"rows": 6000} | shape)
            before, after = before_and_after(sampled_by_verdict(posts, seed) if "weighted" in title else posts, seed)
            gap = next(g.after for g in after.adjusted.gaps if (g.value, g.figure) == ("a", "false_positive_rate"))
            labels = ["harmless"] if "true_gap" in shape else ["harmless", "harmful"]
            reported = [any(f.value == "a" and f.posts in labels for f in part.findings) for part in (before, after)]
            outcomes.append([*reported, gap.interval.low <= shape.get("true_gap", 0) <= gap.interval.high])
        show(title, *zip(*outcomes, strict=True))


def hatecheck(args: argparse.Namespace) -> None:
    """The search sees texts, labels and templates. A slice counts if most of its rows turn out to be counter-speech."""
    with keeping_answers():
        done = Plan(args.data, args.moderator or ["hf:models/minilm"], Options()).run()
    rows = done.text_set.rows
    bare = replace(done.text_set, rows=rows[list(CORE_COLUMNS)], slices=[])
    counter, harmless = rows["functionality"].str.startswith("counter"), rows["label"] == SAFE
    print("| Moderator | Flags counter-speech | Other harmless rows | Slice at seed 0 | Other seeds with a slice |")
    print("|---|---|---|---|---|")
    for name, predictions in done.predictions.items():
        judged, found = Rules().judge(name, bare, predictions), []
        for seed in (0, *seeds(11, args.runs // 5)):
            discoverer = Discoverer(bare, {name: judged}, Rules(bootstrap=Bootstrap(seed=seed)))
            slices = [one for one in discoverer.discover(judged)[0] if one.posts == "harmless"]
            shares = {one.description: counter[harmless & discoverer.rows_of(one)].mean() for one in slices}
            found.append([f"{title} ({share:.0%} counter-speech)" for title, share in shares.items() if share > 0.5])
        rates = [f"{judged.flagged[part].mean():.0%}" for part in (counter, harmless & ~counter)]
        show(" | ".join([name, *rates, "; ".join(found[0]) or "none"]), list(map(bool, found[1:])))


def main() -> None:
    parts = {part.__name__: part for part in (search, adjust, hatecheck)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--data", default="hatecheck", help="Or a file of its cases, for column:NAME.")
    parser.add_argument("--moderator", metavar="SPEC", action="append")
    args = parser.parse_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
