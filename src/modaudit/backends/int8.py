"""A language model's linear layers in 8-bit integers, on kernels that come with torch."""

import warnings
from collections.abc import Callable
from functools import cache
from math import gcd

import torch
from scipy.linalg import hadamard

from modaudit.core.errors import InputError

_BLOCK = 64
_ZERO = 128
# A CPU without VNNI adds two products in 16 bits, and 2 x 255 x 63 is the most that fits.
_LARGEST_WEIGHT, _LARGEST_INPUT = 63, 127

_Product = Callable[[torch.Tensor], torch.Tensor]
"""Multiplies rows of whole numbers by a layer's weights."""


@cache
def _rotation(size: int) -> torch.Tensor:
    return torch.tensor(hadamard(size) / size**0.5, dtype=torch.float32)


def _rounded(rows: torch.Tensor, largest: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Rotated rows as whole numbers, and each row's scale.

    A few of a language model's channels are thousands of times larger than the rest, which rounding would
    erase. The rotation spreads them out, and cancels in the product since weights and inputs both get it.
    """
    block = gcd(rows.shape[1], _BLOCK)
    rotated = (rows.float().reshape(-1, block) @ _rotation(block)).view(rows.shape)
    scales = torch.maximum(rotated.amax(1, keepdim=True), -rotated.amin(1, keepdim=True)).clamp_(min=1e-12) / largest
    return rotated.div_(scales).round_(), scales


def _onednn(weights: torch.Tensor, scales: torch.Tensor) -> _Product:
    packed = (torch.ops.onednn.qlinear_prepack(weights, None), scales, torch.zeros(len(scales), dtype=torch.long))
    plain_output: tuple[object, ...] = (None, 1.0, 0, torch.float32, "none", [], "")
    multiply = torch.ops.onednn.qlinear_pointwise
    return lambda inputs: multiply(inputs.add_(_ZERO).to(torch.uint8), 1.0, _ZERO, *packed, *plain_output)


def _fbgemm(weights: torch.Tensor, scales: torch.Tensor) -> _Product:
    zeros = torch.zeros(len(scales), dtype=torch.long)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch deprecates quantised tensors.
        packed = torch.ops.quantized.linear_prepack(
            torch._make_per_channel_quantized_tensor(weights, scales.double(), zeros, 0), None
        )
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda inputs: multiply(inputs, 1.0, _ZERO, packed)


def _kernel() -> Callable[[torch.Tensor, torch.Tensor], _Product]:
    """Both give the same numbers. Without AVX-512, oneDNN takes up to four times as long over a few rows."""
    suits = torch.backends.cpu.get_cpu_capability() == "AVX2" and torch.backends.quantized.engine in ("x86", "fbgemm")
    if not (suits or torch.backends.mkldnn.is_available()):
        raise InputError("This build of torch has no oneDNN, which int8 language models need. Use bfloat16.")
    return _fbgemm if suits else _onednn


class Int8Linear(torch.nn.Module):
    """Each token has its own scale, so its result does not depend on the rest of the batch."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        weights, scales = _rounded(linear.weight.detach(), _LARGEST_WEIGHT)
        self._product = _kernel()(weights.to(torch.int8), scales.flatten())
        self._bias = None if linear.bias is None else linear.bias.detach().float()

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        inputs, scales = _rounded(states.reshape(-1, states.shape[-1]), _LARGEST_INPUT)
        outputs = self._product(inputs)
        outputs = outputs.mul_(scales) if self._bias is None else torch.addcmul(self._bias, outputs, scales)
        return outputs.view(*states.shape[:-1], -1)


def quantise(network: torch.nn.Module) -> torch.nn.Module:
    """In place, a layer at a time. What is not a linear layer becomes float32."""
    for name in [name for name, module in network.named_modules() if type(module) is torch.nn.Linear]:
        network.set_submodule(name, Int8Linear(network.get_submodule(name)))
    return network.float()
