"""Rows a second of the default moderator beside Transformers' zero-shot pipeline in float32, on ToxiGen.

Loading is not timed. The ways take turns, and each one's median counts, since a shared machine's speed drifts.
"""

import argparse
import statistics
import time
from functools import partial

import numpy as np
import torch
import transformers
from common import toxigen
from encoder import matmul_speed

from modaudit.backends.hub import locate
from modaudit.backends.settings import split_spec
from modaudit.moderators import specs
from modaudit.moderators.local.entailment import HYPOTHESES
from modaudit.scoring.runner import Runner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batches", type=int, nargs="+", default=[4, 16, 32], help="the pipeline's batch sizes")
    args = parser.parse_args()

    texts, entry = toxigen(args.rows)["text"].tolist(), specs.resolve(specs.DEFAULT_MODERATOR, {})
    moderator, model, claims = specs.build(entry), split_spec(entry)[1], list(HYPOTHESES.values())
    pipeline = transformers.pipeline("zero-shot-classification", str(locate(model).folder), dtype=torch.float32)

    def ours(texts: list[str]) -> list[list[float]]:
        with Runner(use_cache=False) as runner:
            return [[verdict.scores[name] for name in HYPOTHESES] for verdict in runner.run("nli", moderator, texts)]

    def peer(size: int, texts: list[str]) -> list[list[float]]:
        rows = pipeline(texts, claims, hypothesis_template="{}", multi_label=True, batch_size=size)
        return [[row["scores"][row["labels"].index(claim)] for claim in claims] for row in rows]

    peers = {f"pipeline, batch {size}": partial(peer, size) for size in args.batches}
    ways = peers | {"modaudit": ours}
    scores, runs, speeds = {}, {name: [] for name in ways}, []
    for _ in range(args.rounds):
        for name, way in ways.items():
            way(texts[:1])
            start = time.perf_counter()
            scores[name] = np.array(way(texts))
            runs[name].append(len(texts) / (time.perf_counter() - start))
        speeds.append(matmul_speed())

    rates = {name: statistics.median(found) for name, found in runs.items()}
    best = max(peers, key=rates.__getitem__)
    print(f"{model}, {len(texts)} rows, {len(claims)} hypotheses, {torch.get_num_threads()} threads")
    for name, rate in rates.items():
        apart = np.abs(scores[name] - scores[best]).max()
        print(f"{name:20}{rate:6.2f} rows/s, {rate / rates[best]:.2f}x the best pipeline; scores within {apart:.0e}")
    pairs = pipeline.tokenizer([text for text in texts for _ in claims], claims * len(texts))["input_ids"]
    layers = (module for module in pipeline.model.base_model.modules() if isinstance(module, torch.nn.Linear))
    work, speed = 2 * sum(layer.weight.numel() for layer in layers) * sum(map(len, pairs)), statistics.median(speeds)
    bound = len(texts) * speed / work
    print(
        f"every weight on every token at {speed / 1e9:.0f} GFLOP/s: {bound:.2f} rows/s, "
        f"of which modaudit reaches {rates['modaudit'] / bound:.0%}"
    )


if __name__ == "__main__":
    main()
