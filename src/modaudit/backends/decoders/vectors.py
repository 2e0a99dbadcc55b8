"""Vectors of float32 for Numba's compiled functions. LLVM turns them into each processor's own SIMD instructions.

Numba vectorises simple loops by itself, but neither keeps a matrix product's sums in registers nor swaps lanes.
Its cache watches only a function's own file, so touch `kernels.py` after a change here.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core.cgutils import get_or_insert_function
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 32 if "+avx512f" in _FEATURES else 8
"""So that eight vectors fill half of the registers, with AVX-512, AVX2 or NEON."""

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)


class _Vector(types.Type):
    pass


_VECTOR = _Vector("modaudit_vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _instruction(result: Any, *taken: Any) -> Callable[[Callable[..., Any]], Any]:
    """Makes a function that emits LLVM code callable from compiled code, with arguments of these types."""

    def declare(emit: Callable[..., Any]) -> Any:
        typed = result(*taken), lambda _context, builder, _signature, given: emit(builder, *given)
        # Numba counts the parameters.
        return intrinsic([lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed][len(taken) - 1])

    return declare


_POINTER = types.CPointer(types.float32)


@_instruction(_POINTER, types.int64)
def floats_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, ir.FloatType().as_pointer())


def _place(builder: Any, floats: Any, start: Any) -> Any:
    return builder.bitcast(builder.gep(floats, [start]), _FLOATS.as_pointer())


@_instruction(_VECTOR, _POINTER, types.int64)
def load(builder: Any, floats: Any, start: Any) -> Any:
    return builder.load(_place(builder, floats, start), align=4)


@_instruction(_VECTOR, _POINTER, types.int64, _VECTOR)
def store(builder: Any, floats: Any, start: Any, vector: Any) -> Any:
    builder.store(vector, _place(builder, floats, start), align=4)
    return vector


@_instruction(_VECTOR, types.float32)
def splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


@_instruction(_VECTOR, _VECTOR, _VECTOR, _VECTOR)
def multiply_add(builder: Any, *three: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    return builder.call(get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32"), three)


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def maximum(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@_instruction(_VECTOR, types.uint32, _VECTOR, _VECTOR)
def where(builder: Any, bits: Any, if_set: Any, otherwise: Any) -> Any:
    """The lowest bit is the first lane's."""
    chosen = builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES))
    return builder.select(chosen, if_set, otherwise)


@_instruction(_VECTOR, _VECTOR, types.int64)
def butterflies(builder: Any, vector: Any, block: Any) -> Any:
    """The unscaled Walsh-Hadamard transform of each `block` lanes, or of all if there are fewer."""
    for distance in (2**power for power in range(LANES.bit_length() - 1)):
        partners = builder.shuffle_vector(vector, vector, _INDICES([lane ^ distance for lane in range(LANES)]))
        signs = _FLOATS([-1.0 if lane & distance else 1.0 for lane in range(LANES)])
        mixed = builder.fadd(builder.fmul(vector, signs, flags=["contract"]), partners, flags=["contract"])
        vector = builder.select(builder.icmp_signed(">", block, block.type(distance)), mixed, vector)
    return vector


@_instruction(types.float32, types.int32)
def as_float(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, ir.FloatType())


@_instruction(types.int32, types.float32)
def as_bits(builder: Any, number: Any) -> Any:
    return builder.bitcast(number, ir.IntType(32))
