"""A language model's linear layers in 8-bit integers, on kernels that come with torch."""

import ctypes
import warnings
from collections.abc import Callable
from functools import cache, reduce
from math import gcd
from typing import NamedTuple

import torch

from modaudit.backends.decoders.decoder import Linear
from modaudit.backends.decoders.kernels import BLOCK, ZERO
from modaudit.core.errors import InputError

# A CPU without VNNI adds two products in 16 bits, and 2 x 255 x 63 is the most that fits.
_LARGEST_WEIGHT = 63
_ROWS_AT_ONCE = 128
_PANEL = 64

_Product = Callable[[torch.Tensor], torch.Tensor]
"""Multiplies rows of bytes by a layer's weights."""


@cache
def _rotation(size: int) -> torch.Tensor:
    """A Hadamard matrix."""
    factors = [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * (size.bit_length() - 1)
    return reduce(torch.kron, factors, torch.ones(1, 1)) * size**-0.5


def _scaled(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Rotated rows that reach the largest weight, and each row's scale.

    A few of a language model's channels are thousands of times larger than the rest, which rounding would
    erase. The rotation spreads them out, and cancels in the product since weights and inputs both get it.
    """
    block = gcd(rows.shape[1], BLOCK)
    rotated = (rows.reshape(-1, block) @ _rotation(block)).view(rows.shape)
    peaks = torch.maximum(rotated.amax(1, keepdim=True), rotated.amin(1, keepdim=True).neg_())
    scales = peaks.clamp_(min=1e-12).div_(_LARGEST_WEIGHT)
    return rotated.div_(scales), scales


class Int8Matrix(NamedTuple):
    """A row for each output."""

    weights: torch.Tensor
    scales: torch.Tensor
    sums: torch.Tensor

    @classmethod
    def rounded(cls, matrix: torch.Tensor) -> "Int8Matrix":
        made = cls(torch.empty(matrix.shape, dtype=torch.int8), *torch.empty(2, len(matrix)))
        for rows, weights, scales, sums in zip(*(whole.split(_ROWS_AT_ONCE) for whole in (matrix, *made)), strict=True):
            scaled, scale = _scaled(rows.float())
            weights[:], scales[:], sums[:] = scaled.round_(), scale[:, 0], scaled.sum(1)
        return cls(made.weights, made.scales.clone(), made.sums.int())


def _memory(packed: torch.Tensor) -> torch.Tensor:
    """A view of the bytes of a oneDNN tensor, which must outlive it."""
    address, size = torch.ops.mkldnn.data_ptr(packed), torch.ops.mkldnn._nbytes(packed)
    return torch.frombuffer((ctypes.c_byte * size).from_address(address), dtype=torch.int8)


def _refilled(example: torch.Tensor, matrix: Int8Matrix) -> torch.Tensor | None:
    """A copy of a packed matrix with other weights, laid out for VNNI: panels of 64 rows, then the rows' sums."""
    packed, (rows, columns) = example.clone(), matrix.weights.shape
    if rows % _PANEL or columns % _PANEL or len(memory := _memory(packed)) != rows * (columns + 4):
        return None
    words, fours = memory.view(torch.int32), matrix.weights.view(torch.int32)
    words[:-rows].view(-1, columns // 4, _PANEL).copy_(fours.view(-1, _PANEL, columns // 4).mT)
    words[-rows:] = -matrix.sums
    return packed


class Kernels:
    """Packs one model's matrices for this processor. Both libraries give the same numbers."""

    def __init__(self) -> None:
        # Without AVX-512, oneDNN takes up to four times as long over a few rows.
        is_avx2 = torch.backends.cpu.get_cpu_capability() == "AVX2"
        self._uses_fbgemm = is_avx2 and torch.backends.quantized.engine in ("x86", "fbgemm")
        if not (self._uses_fbgemm or torch.backends.mkldnn.is_available()):
            raise InputError("This build of torch has no oneDNN, which int8 language models need. Use bfloat16.")
        self._unchecked: dict[torch.Size, tuple[torch.Tensor, Int8Matrix]] = {}
        self._examples: dict[torch.Size, torch.Tensor | None] = {}

    def product(self, matrix: Int8Matrix) -> _Product:
        scales, zeros = matrix.scales.clone(), torch.zeros(len(matrix.scales), dtype=torch.long)
        if self._uses_fbgemm:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch deprecates quantised tensors.
                weights = torch._make_per_channel_quantized_tensor(matrix.weights, scales.double(), zeros, 0)
                packed = torch.ops.quantized.linear_prepack(weights, None)
            multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
            return lambda inputs: multiply(inputs.float().sub_(ZERO), 1.0, ZERO, packed)
        plain_output: tuple[object, ...] = (None, 1.0, 0, torch.float32, "none", [], "")
        arguments = (1.0, ZERO, self._packed(matrix), scales, zeros, *plain_output)
        return lambda inputs: torch.ops.onednn.qlinear_pointwise.default(inputs, *arguments)

    def _packed(self, matrix: Int8Matrix) -> torch.Tensor:
        """oneDNN packs a byte at a time. `_refilled` takes over for a shape once it has given the same bytes."""
        shape = matrix.weights.shape
        if first := self._unchecked.pop(shape, None):
            example, ours = first[0], _refilled(*first)
            self._examples[shape] = (
                example if ours is not None and torch.equal(_memory(ours), _memory(example)) else None
            )
        if self._examples.get(shape) is not None:
            return _refilled(self._examples[shape], matrix)
        packed = torch.ops.onednn.qlinear_prepack(matrix.weights, None)
        if shape not in self._examples:
            self._unchecked[shape] = packed, matrix
        return packed


class Int8Linear(Linear):
    """Each token has its own scale, so its result does not depend on the rest of the batch."""

    rounds = True

    def __init__(self, product: _Product, bias: torch.Tensor | None) -> None:
        super().__init__(bias)
        self._product = product

    def product(self, inputs: torch.Tensor) -> torch.Tensor:
        return self._product(inputs)
