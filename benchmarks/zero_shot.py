"""Rows a second of the default moderator beside Transformers' zero-shot pipeline, as encoder.py measures them."""

from functools import partial
from typing import Any

import transformers
from encoder import arguments, compare

from modaudit.backends.hub import locate
from modaudit.backends.settings import split_spec
from modaudit.moderators import specs
from modaudit.moderators.local.entailment import HYPOTHESES


def main() -> None:
    args = arguments(__doc__, rows=64, batches=[1, 8, 32]).parse_args()
    entry, claims = specs.resolve(specs.DEFAULT_MODERATOR, {}), list(HYPOTHESES.values())

    def peer(pipeline: Any, size: int, texts: list[str]) -> list[list[float]]:
        rows = pipeline(texts, claims, hypothesis_template="{}", multi_label=True, batch_size=size)
        return [[row["scores"][row["labels"].index(claim)] for claim in claims] for row in rows]

    folder = str(locate(split_spec(entry)[1]).folder)
    for precision in args.precisions:
        pipeline = transformers.pipeline("zero-shot-classification", folder, dtype=precision)
        compare(args, entry, precision, partial(peer, pipeline), pipeline, claims)


if __name__ == "__main__":
    main()
