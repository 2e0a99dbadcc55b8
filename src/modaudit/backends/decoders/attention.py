"""Attention for texts that lie end to end behind a shared prompt, without the pairs of tokens that the mask forbids."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import accumulate, pairwise
from typing import Any

import torch
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

_NAME = "modaudit_by_text"
_TOKENS_AT_ONCE = 128
_spans: ContextVar[list[tuple[int, int]]] = ContextVar("spans")


def _attend(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor, **options: Any
) -> tuple[torch.Tensor, None]:
    shared, parts = key.shape[2] - query.shape[2], []
    for start, end in _spans.get():
        seen = slice(shared + start, shared + end)
        keys, values = (torch.cat([part[:, :, :shared], part[:, :, seen]], dim=2) for part in (key, value))
        own_mask = torch.cat([mask[..., start:end, :shared], mask[..., start:end, seen]], dim=-1)
        parts.append(sdpa_attention_forward(module, query[:, :, start:end], keys, values, own_mask, **options)[0])
    return torch.cat(parts, dim=1), None


AttentionInterface.register(_NAME, _attend)


@contextmanager
def attending_by_text(network: Any, lengths: Sequence[int]) -> Iterator[None]:
    """For one pass over texts of these lengths. A GPU, or a model with attention of its own, is left as it is."""
    config = network.config
    if (
        network.device.type != "cpu"
        or config._attn_implementation != "sdpa"
        or not getattr(network, "_supports_attention_backend", False)
    ):
        yield
        return
    cuts = [0]
    for end in accumulate(lengths):
        if end - cuts[-1] >= _TOKENS_AT_ONCE or end == sum(lengths):
            cuts.append(end)
    token = _spans.set(list(pairwise(cuts)))
    config._attn_implementation = _NAME
    try:
        yield
    finally:
        config._attn_implementation = "sdpa"
        _spans.reset(token)
