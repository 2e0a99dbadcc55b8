"""How often `--discover` and `--adjust-for` report what was planted and what was not, and what a search costs.

`hatecheck` needs the pipeline's predictions of `minilm`.
"""

import argparse
import json
import resource
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import MODAUDIT, whole_process
from scale import export

from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.metrics.bootstrap import Bootstrap
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import CORE_COLUMNS, TextSet

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from traffic import before_and_after, discovered, in_crossing, scored, traffic, with_hard_surface

FIRST_SEED = 1000
"""The tests use lower ones."""


def show(case: str, *counted: Sequence[bool]) -> None:
    print(f"| {case} | {' | '.join(f'{sum(found)} of {len(found)}' for found in counted)} |", flush=True)


def seeds(case: int, runs: int) -> Iterator[int]:
    yield from range(FIRST_SEED * (case + 1), FIRST_SEED * (case + 1) + runs)


def search(args: argparse.Namespace) -> None:
    print("| Nothing planted | Files with any discovery |\n|---|---|")
    shapes = {"Independent rows": {}, "Clusters of 10": {"per_cluster": 10}, "Each text 4 times": {"copies": 4}}
    for case, (title, shape) in enumerate([*shapes.items(), ("Weights from 1 to 20", {})]):
        found = []
        for seed in seeds(case, args.runs):
            posts = traffic(seed, **shape)
            if title.startswith("Weights"):
                posts["weight"] = np.random.default_rng([seed, 2]).choice([1, 5, 20], len(posts))
            found.append(bool(discovered(scored(posts, np.where(posts["label"], 0.3, 0.1)), seed).discovered))
        show(title, found)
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
        for seed in seeds(case, args.runs * 3 // 10):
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
            "Also has 10 points more false positives": {"true_gap": 0.1},
        }.items(),
        start=7,
    ):
        outcomes = []
        for seed in seeds(case, args.runs // 2):
            before, after = before_and_after(with_hard_surface(seed, 6000, **shape), seed)
            gap = next(g.after for g in after.adjusted.gaps if (g.value, g.figure) == ("a", "false_positive_rate"))
            posts = ["harmless"] if "true_gap" in shape else ["harmless", "harmful"]
            reported = [any(f.value == "a" and f.posts in posts for f in result.findings) for result in (before, after)]
            outcomes.append([*reported, gap.interval.low <= shape.get("true_gap", 0) <= gap.interval.high])
        show(title, *zip(*outcomes, strict=True))


def hatecheck(args: argparse.Namespace) -> None:
    whole = TextSet.load(args.data / "sets/public/hatecheck.parquet")
    bare = replace(whole, rows=whole.rows[list(CORE_COLUMNS)], slices=[])
    predictions = {"minilm": Predictions.load(args.data / "predictions/minilm/hatecheck.parquet")}
    kinds, found = whole.rows.set_index("id")["functionality"], []
    for seed in (0, *seeds(10, args.runs // 5)):
        result = audit(bare, predictions, Rules(discover=True, bootstrap=Bootstrap(seed=seed))).results["minilm"]
        found.append(any(kinds[one.examples].str.startswith("counter").all() for one in result.discovered))
        print(seed, "; ".join(f"{one.description}, {one.rate:.0%} to {one.rest:.0%}" for one in result.discovered))
    show("Other splits that give a slice of counter-speech", found[1:])


def scale(args: argparse.Namespace) -> None:
    posts, rng = export(args.rows, 50), np.random.default_rng(1)
    posts["surface"] = rng.choice(["feed", "chat", "forum", "reviews"], args.rows)
    posts["account_days"] = rng.integers(2000, size=args.rows)
    posts.loc[(posts["surface"] == "chat") & (posts["group"] == "group 7"), "score"] **= 0.3
    with tempfile.TemporaryDirectory() as name:
        posts.drop(columns="weight").to_csv(Path(name, "posts.csv"), index=False)
        del posts
        command = (MODAUDIT, "evaluate", "posts.csv", "--moderator=column:score", "--discover")
        run = whole_process(*command, folder=Path(name), MODAUDIT_CACHE=name)
        (result,) = json.loads(Path(name, "audit/metrics.json").read_text()).values()
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(f"{args.rows:,} rows: {seconds:.0f} CPU seconds, {run.seconds:.0f} s in all, {run.megabytes:.0f} MB")
    print("Discovered:", [one["description"] for one in result["discovered"]])


def main() -> None:
    parts = {part.__name__: part for part in (search, adjust, hatecheck, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--data", type=Path, default="data")
    args = parser.parse_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
