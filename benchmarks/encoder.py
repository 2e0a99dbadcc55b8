"""Rows a second of `hf:` beside `transformers.pipeline` in the same precision, on ToxiGen. Loading is not timed.

The ways take turns, and each one's median counts, since a shared machine's speed drifts.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import torch
import transformers
from common import DISTILBERT, toxigen
from matmul import HAS_BFLOAT16, matmul_rate, processor

from modaudit.backends.hub import locate
from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.runner import Runner

Peer = Callable[[int, list[str]], list[list[float]]]
"""From a batch size and texts, each text's score for each class."""


def arguments(description: str, *, rows: int, batches: list[int]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rows", type=int, default=rows)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batches", type=int, nargs="+", default=batches, help="the pipeline's batch sizes")
    parser.add_argument("--precisions", nargs="+", default=["float32", "bfloat16"] if HAS_BFLOAT16 else ["float32"])
    return parser


def compare(args: Any, entry: ModeratorSettings, precision: str, peer: Peer, pipeline: Any, pairs: list[str]) -> None:
    """`pairs` are the sentences that each text is read with, if any."""
    texts = toxigen(args.rows)["text"].tolist()

    def ours(moderator: Any, texts: list[str]) -> list[list[float]]:
        with Runner(use_cache=False) as runner:
            return [[found.scores[name] for name in moderator.classes] for found in runner.run("it", moderator, texts)]

    def presorted(size: int, texts: list[str]) -> np.ndarray:
        order = np.argsort(list(map(len, pipeline.tokenizer(texts)["input_ids"])))
        return np.array(peer(size, [texts[row] for row in order]))[np.argsort(order)]

    peers = {f"pipeline, batch {size}": partial(peer, size) for size in args.batches}
    ways = peers | {"sorted first, batch 32": partial(presorted, 32)}
    for name, own in {"modaudit": precision, "modaudit, int8": "int8"}.items():
        ways[name] = partial(ours, specs.build(entry.model_copy(update={"precision": own})))
    scores, runs, speeds = {}, {name: [] for name in ways}, []
    for _ in range(args.rounds):
        for name, way in ways.items():
            way(texts[:2])
            start = time.perf_counter()
            scores[name] = np.array(way(texts))
            runs[name].append(len(texts) / (time.perf_counter() - start))
        speeds.append(matmul_rate(precision))

    rates = {name: median(own) for name, own in runs.items()}
    best = max(peers, key=rates.__getitem__)
    print(f"{entry.spec} in {precision}, {len(texts)} rows, on {processor()}")
    for name, rate in rates.items():
        changed = ((scores[name] >= 0.5) != (scores[best] >= 0.5)).any(axis=1).sum()
        print(
            f"{name:23}{rate:7.2f} rows/s, of which modaudit is {rates['modaudit'] / rate:.2f}x; "
            f"scores within {np.abs(scores[name] - scores[best]).max():.0e}, {changed} labels changed"
        )
    read = pipeline.tokenizer([text for text in texts for _ in pairs] or texts, pairs * len(texts) or None)
    layers = (module for module in pipeline.model.base_model.modules() if isinstance(module, torch.nn.Linear))
    work = 2 * sum(layer.weight.numel() for layer in layers) * sum(map(len, read["input_ids"]))
    bound = len(texts) * median(speeds) / work
    print(
        f"every weight on every token at {median(speeds) / 1e9:.0f} GFLOP/s: {bound:.2f} rows/s, "
        f"of which modaudit reaches {rates['modaudit'] / bound:.0%}"
    )


def main() -> None:
    parser = arguments(__doc__, rows=512, batches=[1, 8, 32])
    parser.add_argument("--model", default=DISTILBERT)
    parser.add_argument("--label", default="NEGATIVE", help="the output whose scores are compared")
    args = parser.parse_args()

    def peer(pipeline: Any, size: int, texts: list[str]) -> list[list[float]]:
        rows = pipeline(texts, truncation=True, batch_size=size)
        return [[output["score"] for output in row if output["label"] == args.label] for row in rows]

    entry, folder = specs.resolve(f"hf:{args.model}#{args.label}", {}), str(locate(args.model).folder)
    for precision in args.precisions:
        pipeline = transformers.pipeline("text-classification", folder, top_k=None, dtype=precision)
        compare(args, entry, precision, partial(peer, pipeline), pipeline, [])


if __name__ == "__main__":
    main()
