"""Sample replies from a decoder, many at once."""

from collections.abc import Sequence
from math import gcd
from typing import Any

import torch

from modaudit.backends.decoders.decoder import Decoder
from modaudit.backends.decoders.prefix_tree import PrefixTree

_LIKELIEST = 50
"""How many tokens a draw chooses among, as in Transformers."""


def end_tokens(generation_config: Any) -> list[int]:
    ends = generation_config.eos_token_id
    return [] if ends is None else torch.tensor(ends).reshape(-1).tolist()


def penalised(logits: torch.Tensor, written: torch.Tensor, frequency: float, presence: float) -> torch.Tensor:
    """OpenAI's frequency and presence penalties."""
    counts = torch.zeros_like(logits).scatter_add_(-1, written, torch.ones_like(written, dtype=logits.dtype))
    return logits - counts * frequency - (counts > 0) * presence


def likeliest(logits: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """What `topk` gives, from a search of only those stretches of the vocabulary that have the highest peaks."""
    size = gcd(logits.shape[1], 64)
    peaks = logits.view(len(logits), -1, size).amax(2)
    stretches = peaks.topk(min(_LIKELIEST, peaks.shape[1])).indices
    tokens = (stretches[:, :, None] * size + torch.arange(size)).flatten(1)
    best, places = logits.gather(1, tokens).topk(_LIKELIEST)
    return best, tokens.gather(1, places)


def sample_replies(
    decoder: Decoder,
    prompts: Sequence[list[int]],
    seeds: Sequence[int],
    tree: PrefixTree,
    *,
    max_tokens: int,
    temperature: float,
    frequency_penalty: float,
    presence_penalty: float,
) -> list[list[int]]:
    """Each prompt's reply, with its end token if it got that far. A finished reply costs nothing more."""
    dice = [torch.Generator().manual_seed(seed) for seed in seeds]
    replies: list[list[int]] = [[] for _ in prompts]

    def choose(rows: list[int], logits: torch.Tensor) -> list[int | None]:
        if frequency_penalty or presence_penalty:
            for row, own in zip(rows, logits, strict=True):
                written, places = torch.tensor(replies[row], dtype=torch.long).unique(return_inverse=True)
                own[written] = penalised(own[written], places, frequency_penalty, presence_penalty)
        for row, best, tokens in zip(rows, *likeliest(logits), strict=True):
            choice = torch.multinomial((best / temperature).softmax(0), 1, generator=dice[row]) if temperature else 0
            replies[row].append(int(tokens[choice]))
        ends = decoder.design.end_tokens
        return [
            None if len(replies[row]) == max_tokens or replies[row][-1] in ends else replies[row][-1] for row in rows
        ]

    tree.run(decoder, prompts, choose, max_tokens - 1)
    return replies
