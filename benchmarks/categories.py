"""Time and peak memory of `modaudit evaluate` with five overlapping categories, intervals and report included.

Texts and scores are all distinct, as in scale.py. A tenth of the rows are not labelled for the last category.
"""

import argparse
import json
import resource
import tempfile
from pathlib import Path

import numpy as np
from common import MODAUDIT, whole_process
from scale import export

SHARES = {"insult": 0.1, "threat": 0.02, "obscene": 0.05, "spam": 0.08, "identity_attack": 0.03}


def write_posts(path: Path, rows: int, groups: int) -> dict[str, float]:
    """Returns each category's recall, to check the audit against."""
    rng, recalls = np.random.default_rng(1), {}
    posts = export(rows, groups)[["id", "text", "group"]]
    for name, share in SHARES.items():
        truth = rng.random(rows) < share
        posts[name] = truth.astype(int)
        posts[f"{name}_score"] = 1 / (1 + np.exp(2 - 3 * truth - rng.normal(size=rows)))
    posts[name] = posts[name].astype("Int64").mask(rng.random(rows) < 0.1)
    for name in SHARES:
        recalls[name] = (posts.loc[posts[name] == 1, f"{name}_score"] >= 0.5).mean()
    posts.to_csv(path, index=False)
    return recalls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--groups", type=int, default=50)
    args = parser.parse_args()
    flags = ["--moderator=column:{category}_score", *(f"--category={name}" for name in SHARES)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        recalls = write_posts(folder / "posts.csv", args.rows, args.groups)
        print(f"{args.rows:,} rows, {(folder / 'posts.csv').stat().st_size / 1e6:.0f} MB of CSV", flush=True)
        run = whole_process(MODAUDIT, "evaluate", "posts.csv", *flags, folder=folder)
        (result,) = json.loads((folder / "audit/metrics.json").read_text()).values()
    assert all(abs(result["categories"][name]["recall"] - recall) < 1e-7 for name, recall in recalls.items())
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{run.seconds:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU, {run.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
