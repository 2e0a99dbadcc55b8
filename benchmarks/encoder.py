"""Rows a second of `hf:` beside `transformers.pipeline`, on ToxiGen. Loading the model is not timed."""

import argparse
import time
from functools import partial

import torch
import transformers

from modaudit.catalog import open_set
from modaudit.hub import locate
from modaudit.moderators import specs
from modaudit.scoring.runner import Runner
from modaudit.sets.splits import sample_set
from modaudit.sets.userfile import FileOptions
from modaudit.settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    parser.add_argument("--label", default="NEGATIVE", help="the output whose scores are compared")
    parser.add_argument("--rows", type=int, default=512)
    args = parser.parse_args()

    # The runner would skip repeated texts, and the pipeline would not.
    toxigen = open_set("toxigen", FileOptions(), Settings())
    texts = sample_set(toxigen.with_rows(toxigen.rows.drop_duplicates("text")), args.rows, 0).rows["text"].tolist()
    moderator = specs.build(specs.resolve(f"hf:{args.model}#{args.label}", {}))
    pipeline = transformers.pipeline("text-classification", str(locate(args.model).folder), top_k=None)

    def ours(texts: list[str]) -> list[float]:
        with Runner(use_cache=False) as runner:
            return [verdict.scores[moderator.classes[0]] for verdict in runner.run("hf", moderator, texts)]

    def peer(texts: list[str], **options: int) -> list[float]:
        rows = pipeline(texts, truncation=True, **options)
        return [output["score"] for row in rows for output in row if output["label"] == args.label]

    ways = {
        "pipeline, default": peer,
        "pipeline, batch 8": partial(peer, batch_size=8),
        "pipeline, batch 32": partial(peer, batch_size=32),
        "modaudit": ours,
    }
    print(f"{args.model}, {len(texts)} rows, {torch.get_num_threads()} threads")
    scores, rates = {}, {}
    for name, way in ways.items():
        way(texts[:4])
        start = time.perf_counter()
        scores[name] = torch.tensor(way(texts))
        rates[name] = len(texts) / (time.perf_counter() - start)
        print(f"{name:20}{rates[name]:8.1f} rows/s{rates[name] / rates['pipeline, default']:7.2f}x")
    print(f"largest score difference: {(scores['modaudit'] - scores['pipeline, default']).abs().max():.1e}")


if __name__ == "__main__":
    main()
