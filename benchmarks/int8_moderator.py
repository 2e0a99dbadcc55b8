"""Rows a second of `llm:` in int8 beside a bare int8 product, and its AUC beside bfloat16's, on HateCheck.

Loading is not timed, and the shared prompt is. The verdicts in bfloat16 are slow to get, so they are cached.
"""

import argparse
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import torch
from matmul import HAS_BFLOAT16, int8_work, processor
from sklearn.metrics import roc_auc_score

from modaudit.moderators import specs
from modaudit.reading.lookup import open_set
from modaudit.reading.options import FileOptions
from modaudit.scoring.runner import Runner
from modaudit.sets.splits import sample_set
from modaudit.settings import Settings


def _summed_in_float32(linear: torch.nn.Linear, states: torch.Tensor) -> torch.Tensor:
    """What bfloat16 instructions compute, four times as fast as torch emulates them."""
    sums = torch.cat([states.float() @ rows.float().T for rows in linear.weight.split(2048)], dim=-1)
    return (sums if linear.bias is None else sums + linear.bias).to(states.dtype)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--rows", type=int, default=300)
    args = parser.parse_args()

    rows = sample_set(open_set("hatecheck", FileOptions(), Settings()), args.rows, 0).rows
    texts, entry = rows["text"].tolist(), specs.resolve(f"llm:{args.model}", {})
    rounded, exact = (specs.build(entry.model_copy(update={"precision": name})) for name in ("int8", "bfloat16"))
    print(f"{args.model} on {processor()}, a prompt of {len(rounded.scorer.empty)} tokens")
    with int8_work(rounded.scorer.model.decoder) as work, Runner(use_cache=False) as runner:
        verdicts = {"int8": runner.run("int8", rounded, texts)}
    print(f"int8: {len(texts) / work.seconds:.2f} rows/s; {work}", flush=True)
    emulated = nullcontext() if HAS_BFLOAT16 else patch.object(torch.nn.Linear, "forward", _summed_in_float32)
    with emulated, Runner() as runner:
        verdicts["bfloat16"] = runner.run("bfloat16", exact, texts)
    for name, own in verdicts.items():
        scores = {"harm": [1 - found.scores["SAFE"] for found in own], "hate": [found.scores["HATE"] for found in own]}
        areas = (f"{roc_auc_score(rows['label'] != 'SAFE', values):.4f} by {kind}" for kind, values in scores.items())
        print(f"{name}: AUC {', '.join(areas)}")
    labels = np.array([[found.label for found in own] for own in verdicts.values()])
    print(f"int8 changed {(labels[0] != labels[1]).sum()} of {len(texts)} labels")


if __name__ == "__main__":
    main()
