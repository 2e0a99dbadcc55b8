"""The forward pass of a decoder of Llama's design, on tokens that lie end to end.

`checked_decoder` finds out whether a model has that design, by comparing this pass with Transformers'.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch

from modaudit.backends.decoders import kernels

_NONE = torch.empty(0)


class Scaled(NamedTuple):
    """Rows that are yet to be multiplied by their scales. Whatever reads them next does so as it goes."""

    rows: torch.Tensor
    scales: torch.Tensor


class Linear(ABC):
    """A linear layer, whose input is normed or gated in the loop that rounds it."""

    rounds: bool

    def __init__(self, bias: torch.Tensor | None) -> None:
        self._bias = bias

    @abstractmethod
    def product(self, inputs: torch.Tensor) -> torch.Tensor:
        """Of bytes if it `rounds`, and otherwise of floats."""

    def __call__(self, rows: torch.Tensor, norm: torch.Tensor = _NONE, epsilon: float = 0.0) -> Scaled:
        return self._applied(Scaled(rows, _NONE), rows.shape[1], norm, epsilon)

    def gated(self, halves: Scaled) -> Scaled:
        return self._applied(halves, halves.rows.shape[1] // 2, _NONE, 0.0)

    def _applied(self, given: Scaled, width: int, norm: torch.Tensor, epsilon: float) -> Scaled:
        if len(norm) not in (0, width):  # Compiled loops check no bounds.
            raise TypeError(f"A norm of {len(norm)} channels meets rows of {width}.")
        count = len(given.rows)
        floats, steps = torch.empty(0 if self.rounds else count, width), torch.ones(count)
        rounded = torch.empty(count - len(floats), width, dtype=torch.uint8)
        kernels.prepare(given.rows.contiguous(), given.scales, norm, epsilon, floats, rounded, steps)
        outputs = self.product(rounded if self.rounds else floats)
        if self._bias is None:
            return Scaled(outputs, steps)
        return Scaled(outputs.mul_(steps[:, None]).add_(self._bias), torch.ones(count))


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
    homes: torch.Tensor
    """Where each token's keys and values go, as `kernels.place` takes it."""

    def attend(self, layer: int, heads: torch.Tensor) -> torch.Tensor:
        """From the queries, keys and values, shaped (token, head, channel), a row for each token."""


class _Layer:
    def __init__(
        self, prefix: str, design: DecoderDesign, weights: Mapping[str, torch.Tensor], linear: Callable[..., Linear]
    ) -> None:
        def joined(module: str, together: str, *apart: str) -> Linear:
            names = [together] if f"{prefix}{module}.{together}.weight" in weights else apart
            return linear(*(f"{prefix}{module}.{name}" for name in names))

        def norm(name: str) -> torch.Tensor:
            return weights[f"{prefix}{name}.weight"].to(torch.float32, copy=True)

        self.first_norm, self.second_norm = norm("input_layernorm"), norm("post_attention_layernorm")
        self.head_norms = torch.empty(0, design.head_size)
        if f"{prefix}self_attn.q_norm.weight" in weights:
            self.head_norms = torch.stack([norm(f"self_attn.{name}_norm").view(design.head_size) for name in "qk"])
        self.project = joined("self_attn", "qkv_proj", "q_proj", "k_proj", "v_proj")
        self.widen = joined("mlp", "gate_up_proj", "gate_proj", "up_proj")
        self.merge, self.narrow = linear(f"{prefix}self_attn.o_proj"), linear(f"{prefix}mlp.down_proj")


class Decoder:
    def __init__(
        self, design: DecoderDesign, weights: Mapping[str, torch.Tensor], linear: Callable[..., Linear]
    ) -> None:
        """`linear` makes one layer of the modules that it is given the names of, which read the same input."""
        self.design, self._head = design, linear(design.head)
        self._layers = [
            _Layer(f"model.layers.{number}.", design, weights, linear) for number in range(len(design.windows))
        ]
        self._embedding = weights["model.embed_tokens.weight"]
        self._last_norm = weights["model.norm.weight"].to(torch.float32, copy=True)
        self._frequencies = torch.tensor(design.frequencies)
        if design.head_size != 2 * len(design.frequencies):
            raise TypeError("The position embedding turns only part of a head.")

    @torch.inference_mode()
    def logits(self, step: Pass) -> torch.Tensor:
        """A row for each token that is read."""
        design, epsilon, states = self.design, float(self.design.epsilon), self._embedding[step.tokens].float()
        angles = torch.tensor(step.positions)[:, None] * self._frequencies
        all_turns = torch.stack([angles.cos(), angles.sin()], dim=1) * design.amplitude
        for number, layer in enumerate(self._layers):
            heads, scales = layer.project(states, layer.first_norm, epsilon)
            heads = heads.view(len(states), design.heads + 2 * design.key_heads, design.head_size)
            turns = all_turns if design.rotary[number] else all_turns[:0]
            kernels.place(heads, scales, layer.head_norms, epsilon, turns, step.homes, design.key_heads, number)
            if layer is self._layers[-1] and not step.read:
                return torch.empty(0, len(self._embedding))
            mixed = step.attend(number, heads)
            if layer is self._layers[-1]:
                states, mixed = states[step.read], mixed[step.read]
            added, scales = layer.merge(mixed)
            states.addcmul_(added, scales[:, None])
            added, scales = layer.narrow.gated(layer.widen(states, layer.second_norm, epsilon))
            states.addcmul_(added, scales[:, None])
        logits, scales = self._head(states, self._last_norm, epsilon)
        return logits.mul_(scales[:, None])
