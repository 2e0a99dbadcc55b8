"""Time and peak memory of `modaudit evaluate`, intervals and report included, as the rows grow tenfold.

Each text is half of one ToxiGen text and half of another, with a number that makes it distinct. Every score is
distinct too, so nothing is saved by de-duplication. TF-IDF needs `dvc repro train@tfidf` first.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import MODAUDIT, toxigen, whole_process


def export(rows: int, groups: int) -> pd.DataFrame:
    rng, words = np.random.default_rng(0), toxigen()["text"].str.split()
    starts, ends = ([" ".join(w[: len(w) // 2] if first else w[len(w) // 2 :]) for w in words] for first in (1, 0))
    pairs, label = rng.integers(len(words), size=(rows, 2)).tolist(), rng.random(rows) < 0.2
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "text": [f"{starts[a]} {ends[b]} {number}" for number, (a, b) in enumerate(pairs)],
            "label": label.astype(int),
            "group": [f"group {g}" for g in rng.integers(groups, size=rows)],
            "language": rng.choice(["en", "de", "es", "pt"], rows),
            "author": rng.integers(rows // 5, size=rows),
            "stands_for": rng.uniform(1, 20, rows).round(2),
            "score": 1 / (1 + np.exp(1 - 2 * label - rng.normal(size=rows))),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--groups", type=int, default=50)
    parser.add_argument("--tfidf", type=Path, default="models/tfidf")
    args = parser.parse_args()
    runs = {
        "column:": ["--moderator=column:score"],
        "tfidf:": [f"--moderator=tfidf:{args.tfidf.absolute()}"],
        "column: with weights, clusters and tags": [
            *("--moderator=column:score", "--weight-column=stands_for", "--cluster-column=author", "--tag-identities")
        ],
    }
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            export(rows, args.groups).to_csv(folder / "posts.csv", index=False)
            print(f"{rows:,} rows, {(folder / 'posts.csv').stat().st_size / 1e6:.0f} MB of CSV")
            for title, flags in runs.items():
                run = whole_process(MODAUDIT, "evaluate", "posts.csv", *flags, folder=folder, MODAUDIT_CACHE=name)
                (result,) = json.loads((folder / "audit/metrics.json").read_text()).values()
                assert result["outcomes"]["ok"] == rows
                page = (folder / "audit/report.html").stat().st_size / 1e6
                print(f"  {title:42}{run.seconds:6.1f} s{run.megabytes:7.0f} MB, report {page:.1f} MB", flush=True)


if __name__ == "__main__":
    main()
