"""The forward pass of a decoder of Llama's design, on tokens that lie end to end.

`checked_decoder` finds out whether a model has that design, by comparing this pass with Transformers'.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

import torch
from torch.nn.functional import silu

_BYTES_IN_CACHE = 640_000
"""Of a layer's widest output, how much each thread works on at a time."""


class Linear(Protocol):
    def __call__(self, parts: Iterable[torch.Tensor], rows_at_once: int = 0) -> Iterator[torch.Tensor]:
        """Rows come and go in parts, so that all the work on one is done while the processor's cache holds it."""


@dataclass(frozen=True, kw_only=True)
class DecoderDesign:
    """What Transformers made of a model's configuration."""

    heads: int
    key_heads: int
    head_size: int
    epsilon: float
    frequencies: list[float]
    amplitude: float
    """Of the rotary position embedding, like `frequencies`."""
    rotary: list[bool]
    windows: list[int | None]
    """For each layer, like `rotary`: how many tokens it sees, if not all."""
    head: str
    """The output layer's name, which is the embedding's if they are tied."""
    end_tokens: list[int]


class Pass(Protocol):
    tokens: list[int]
    positions: list[int]
    read: list[int]
    """The tokens whose logits are wanted."""

    def attend(self, layer: int, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        """From tensors shaped (token, head, channel), a row for each token."""


class _Layer:
    def __init__(self, prefix: str, weights: Mapping[str, torch.Tensor], linear: Callable[..., Linear]) -> None:
        def joined(module: str, together: str, *apart: str) -> Linear:
            names = [together] if f"{prefix}{module}.{together}.weight" in weights else apart
            return linear(*(f"{prefix}{module}.{name}" for name in names))

        def norm(name: str) -> torch.Tensor:
            return weights[f"{prefix}{name}.weight"].to(torch.float32, copy=True)

        self.first_norm, self.second_norm = norm("input_layernorm"), norm("post_attention_layernorm")
        has_head_norms = f"{prefix}self_attn.q_norm.weight" in weights
        self.head_norms = [norm(f"self_attn.{name}_norm") for name in "qk"] if has_head_norms else []
        self.project = joined("self_attn", "qkv_proj", "q_proj", "k_proj", "v_proj")
        self.widen = joined("mlp", "gate_up_proj", "gate_proj", "up_proj")
        self.merge, self.narrow = linear(f"{prefix}self_attn.o_proj"), linear(f"{prefix}mlp.down_proj")


class Decoder:
    def __init__(
        self, design: DecoderDesign, weights: Mapping[str, torch.Tensor], linear: Callable[..., Linear]
    ) -> None:
        """`linear` makes one layer of the modules that it is given the names of, which read the same input."""
        self.design, self._head = design, linear(design.head)
        self._layers = [_Layer(f"model.layers.{number}.", weights, linear) for number in range(len(design.windows))]
        self._embedding = weights["model.embed_tokens.weight"]
        self._last_norm = weights["model.norm.weight"].to(torch.float32, copy=True)
        self._frequencies = torch.tensor(design.frequencies)
        self._widest = 2 * weights["model.layers.0.mlp.down_proj.weight"].shape[1]

    def _normed(self, states: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        """RMSNorm, in half the passes over memory that torch's takes."""
        squares = torch.linalg.vector_norm(states, dim=-1, keepdim=True).square_()
        return (states * weight).mul_(squares.div_(states.shape[-1]).add_(self.design.epsilon).rsqrt_())

    @torch.inference_mode()
    def logits(self, step: Pass) -> torch.Tensor:
        """A row for each token that is read."""
        design, states = self.design, self._embedding[step.tokens].float()
        angles = torch.tensor(step.positions)[:, None, None] * self._frequencies
        cosines, sines = angles.cos() * design.amplitude, angles.sin() * design.amplitude
        cosines, sines = torch.cat([cosines, cosines], dim=2), torch.cat([-sines, sines], dim=2)
        rows_at_once = max(_BYTES_IN_CACHE * torch.get_num_threads() // (4 * self._widest), 1)
        for number, layer in enumerate(self._layers):
            (heads,) = layer.project([self._normed(states, layer.first_norm)])
            sizes = [design.heads, design.key_heads, design.key_heads]
            *placed, values = heads.view(len(states), -1, design.head_size).split(sizes, dim=1)
            if layer.head_norms:
                placed = list(map(self._normed, placed, layer.head_norms))
            if design.rotary[number]:
                placed = [part.roll(design.head_size // 2, 2).mul_(sines).addcmul_(part, cosines) for part in placed]
            mixed = step.attend(number, placed[0], placed[1], values)
            if layer is self._layers[-1]:
                if not step.read:
                    return torch.empty(0, len(self._embedding))
                states, mixed = states[step.read], mixed[step.read]
            states += next(layer.merge([mixed]))
            wide = layer.widen([self._normed(states, layer.second_norm)], rows_at_once)
            states += next(layer.narrow(silu(gate).mul_(up) for gate, up in (part.chunk(2, dim=1) for part in wide)))
        return next(self._head([self._normed(states, self._last_norm)]))
