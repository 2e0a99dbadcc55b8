"""The float32 work between a decoder's matrix products, fused into three loops that Numba compiles once and caches.

No token's result depends on the other tokens or on the number of threads.
"""

from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import Any

import numba
import numpy as np
import torch

from modaudit.backends.decoders.vectors import (
    LANES,
    as_bits,
    as_float,
    butterflies,
    floats_at,
    load,
    maximum,
    multiply_add,
    splat,
    store,
    where,
)

BLOCK = 64
"""The most channels that are rotated together before rounding."""
ZERO, LARGEST_INPUT = 128, 127
STEP = 8
"""Attention takes this many keys, or channels of the values, at a time. It needs a multiple of it."""
_KEYS_AT_ONCE = 32
_F = np.float32
# Floats of this size are whole numbers, so adding it rounds, and leaves the result in the lowest bits.
_ROUNDING = _F(1.5 * 2**23)
_POWERS_OF_TWO = tuple(_F(term) for term in (1.3400432e-3, 9.676037e-3, 5.5503272e-2, 0.24022107, 0.6931472, 1))
"""A polynomial within 3e-7 of 2**x from -0.5 to 0.5."""
_LOG2_E = _F(np.log2(np.e))

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_compiled = numba.njit(fastmath={"contract"}, **_OPTIONS)
_one_at_a_time = Lock()
"""Without OpenMP, Numba's threads serve one caller."""


def _parallel(loop: Callable[..., None]) -> Callable[..., None]:
    """It takes tensors for arrays, and gets the number of torch's threads as its first argument."""
    compiled = numba.njit(parallel=True, nogil=True)(loop)
    with suppress(RuntimeError):  # With no folder to write to, each run compiles it.
        compiled.enable_caching()

    def run(*arguments: Any) -> None:
        threads = torch.get_num_threads()
        with _one_at_a_time:
            numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
            if torch.get_num_threads() != threads:  # They share OpenMP, which Numba sets up anew when it starts.
                torch.set_num_threads(threads)
            compiled(threads, *(given.numpy() if isinstance(given, torch.Tensor) else given for given in arguments))

    return run


@_compiled
def _exp(number: Any) -> Any:
    """Of a number clipped to about -60 to 60, so that no product with it is subnormal, which is slow."""
    power = min(max(number * _LOG2_E, _F(-86)), _F(86))
    rounded = power + _ROUNDING
    rest = power - (rounded - _ROUNDING)
    a, b, c, d, e, f = _POWERS_OF_TWO
    result = ((((a * rest + b) * rest + c) * rest + d) * rest + e) * rest + f
    return result * as_float(np.int32((as_bits(rounded) + 127) << 23))


@numba.njit(fastmath={"contract", "reassoc"}, **_OPTIONS)
def _norm(row: Any, weight: Any, epsilon: float, out: Any) -> None:
    """RMSNorm."""
    squares = _F(0)
    for i in range(len(weight)):
        squares += row[i] * row[i]
    factor = _F(1 / np.sqrt(squares / len(weight) + epsilon))
    for i in range(len(weight)):
        out[i] = row[i] * factor * weight[i]


@_compiled
def _round(row: Any, out: Any) -> Any:
    """Rotates a row, which is padded to whole blocks, and rounds it to bytes. Returns their scale."""
    block = min(len(out) & -len(out), BLOCK)
    for start in range(0, len(out), BLOCK):
        for at in range(start, start + BLOCK, LANES):
            store(row, at, butterflies(load(row, at), block))
        for distance in (LANES, 2 * LANES, 4 * LANES):
            for at in range(0, BLOCK, LANES):
                if distance < block and not at & distance:
                    first, second = load(row, start + at), load(row, start + at + distance)
                    store(row, start + at, multiply_add(second, splat(1), first))
                    store(row, start + at + distance, multiply_add(second, splat(-1), first))
    peak = as_bits(1e-12)
    for i in range(len(out)):
        peak = max(peak, np.int32(as_bits(row[i]) & 0x7FFFFFFF))
    factor = _F(LARGEST_INPUT) / as_float(peak)
    for i in range(len(out)):
        out[i] = as_bits(row[i] * factor + _F(_ROUNDING + ZERO))
    return 1 / (factor * np.sqrt(block))


@_compiled
def _prepare(
    tokens: range, rows: Any, scales: Any, weight: Any, epsilon: float, floats: Any, rounded: Any, steps: Any
) -> None:
    width = floats.shape[1]
    room = np.zeros(width + BLOCK, _F)
    for token in tokens:
        row, out = floats_at(rows[token].ctypes.data), floats_at(room.ctypes.data)
        if len(floats):
            out = floats_at(floats[token].ctypes.data)
        if len(weight):
            _norm(row, weight, epsilon, out)
        elif len(scales):
            scale = scales[token]
            for i in range(width):
                gate = row[i] * scale
                out[i] = gate * (row[width + i] * scale) / (_F(1) + _exp(-gate))
        else:
            for i in range(width):
                out[i] = row[i]
        if len(rounded):
            steps[token] = _round(out, rounded[token])


@_parallel
def prepare(
    threads: int, rows: Any, scales: Any, weight: Any, epsilon: float, floats: Any, rounded: Any, steps: Any
) -> None:
    """A linear layer's input: the rows' RMSNorm if there is a `weight`, their SwiGLU if `scales`, or else the rows.

    It fills either `floats`, or `rounded` and their `steps`. What is not used has no rows.
    """
    for part in numba.prange(threads):
        tokens = range(len(rows) * np.int64(part) // threads, len(rows) * np.int64(part + 1) // threads)
        _prepare(tokens, rows, scales, weight, epsilon, floats, rounded, steps)


@_compiled
def _place(
    token: int, heads: Any, scale: Any, norms: Any, epsilon: float, turns: Any, home: Any, key_heads: int, layer: int
) -> None:
    count, size = heads.shape[1:]
    queries, half = count - 2 * key_heads, size // 2
    for head in range(count):
        row = floats_at(heads[token, head].ctypes.data)
        for i in range(size):
            row[i] *= scale
        if head < queries + key_heads and len(norms):
            _norm(row, norms[int(head >= queries)], epsilon, row)
        if head < queries + key_heads and len(turns):
            for i in range(half):
                first, second, cosine, sine = row[i], row[half + i], turns[token, 0, i], turns[token, 1, i]
                row[i], row[half + i] = first * cosine - second * sine, second * cosine + first * sine
        if head >= queries:
            stored = floats_at(home[0] + home[1] * (2 * key_heads * layer + head - queries))
            for i in range(size):
                stored[i] = row[i]


@_parallel
def place(
    threads: int,
    heads: Any,
    scales: Any,
    norms: Any,
    epsilon: float,
    turns: Any,
    homes: Any,
    key_heads: int,
    layer: int,
) -> None:
    """Scales, norms and turns the queries, keys and values in `heads`, and stores the last two.

    `heads` is shaped (token, head, channel), and `turns` (token, cosine or sine, angle). `turns` and `norms` may be
    empty. A token's home is the address of its first layer's first key, and the bytes from one head to the next.
    """
    for token in numba.prange(len(heads)):
        _place(np.int64(token), heads, scales[token], norms, epsilon, turns, homes[token], key_heads, layer)


@_compiled
def _added(sums: Any, vector: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four sums, each with the vector times its number added. A tuple stays in registers."""
    return (
        multiply_add(vector, splat(a), sums[0]),
        multiply_add(vector, splat(b), sums[1]),
        multiply_add(vector, splat(c), sums[2]),
        multiply_add(vector, splat(d), sums[3]),
    )


@_compiled
def _four(floats: Any, first: int) -> Any:
    at = first * LANES
    return load(floats, at), load(floats, at + LANES), load(floats, at + 2 * LANES), load(floats, at + 3 * LANES)


@_compiled
def _score(queries: Any, size: int, keys: Any, scores: Any) -> None:
    """Fills a vector of scores for each key."""
    for key in range(0, len(keys), STEP):
        a, b, c, d = floats_at(keys[key]), floats_at(keys[key + 1]), floats_at(keys[key + 2]), floats_at(keys[key + 3])
        key += 4
        e, f, g, h = floats_at(keys[key]), floats_at(keys[key + 1]), floats_at(keys[key + 2]), floats_at(keys[key + 3])
        low = high = (splat(0), splat(0), splat(0), splat(0))
        for i in range(size):
            query = load(queries, i * LANES)
            low, high = _added(low, query, a[i], b[i], c[i], d[i]), _added(high, query, e[i], f[i], g[i], h[i])
        for step in range(4):
            store(scores, (key - 4 + step) * LANES, low[step])
            store(scores, (key + step) * LANES, high[step])


@_compiled
def _mix(shares: Any, values: Any, size: int, mixed: Any) -> None:
    """Adds the values, weighed by their shares, to a vector for each channel."""
    for first in range(0, len(values), _KEYS_AT_ONCE):
        for channel in range(0, size, STEP):
            low, high = _four(mixed, channel), _four(mixed, channel + 4)
            for key in range(first, min(first + _KEYS_AT_ONCE, len(values))):
                share, value = load(shares, key * LANES), floats_at(values[np.uint64(key)] + 4 * channel)
                low = _added(low, share, value[0], value[1], value[2], value[3])
                high = _added(high, share, value[4], value[5], value[6], value[7])
            for step in range(4):
                store(mixed, (channel + step) * LANES, low[step])
                store(mixed, (channel + 4 + step) * LANES, high[step])


@_compiled
def _attend(tile: int, key_head: int, heads: Any, seen: Any, layer: int, out: Any) -> None:
    count, query_heads, size = out.shape
    key_heads = (heads.shape[1] - query_heads) // 2
    group, length = query_heads // key_heads, (size + STEP) * LANES
    room, addresses = np.empty(2 * length + (len(seen) + 2) * LANES, _F), np.empty(len(seen), np.int64)
    start = (np.int64(room.ctypes.data) + 63) // 64 * 64
    queries, mixed, totals = floats_at(start), floats_at(start + 4 * length), floats_at(start + 8 * length)
    scores, lanes = floats_at(start + 8 * length + 4 * LANES), min(LANES, count * group - tile * LANES)
    for i in range(2 * length):
        queries[i] = 0
    factor = _F(1 / np.sqrt(size))
    for lane in range(lanes):
        token, head = divmod(tile * LANES + lane, group)
        for channel in range(size):
            queries[channel * LANES + lane] = heads[token, key_head * group + head, channel] * factor
    for key in range(len(seen)):
        addresses[key] = seen[key, 0] + seen[key, 1] * (2 * key_heads * layer + key_head)
    _score(queries, size, addresses, scores)
    peak, total = splat(-1e30), splat(0)
    for key in range(len(seen)):
        peak = maximum(peak, where(seen[key, 2], load(scores, key * LANES), peak))
    for key in range(len(seen)):
        store(scores, key * LANES, multiply_add(peak, splat(-1), load(scores, key * LANES)))
    for i in range(len(seen) * LANES):
        scores[i] = _exp(scores[i])
    for key in range(len(seen)):
        share = store(scores, key * LANES, where(seen[key, 2], load(scores, key * LANES), splat(0)))
        total = multiply_add(share, splat(1), total)
        addresses[key] += seen[key, 1] * key_heads
    store(totals, 0, total)
    _mix(scores, addresses, size, mixed)
    for lane in range(lanes):
        token, head = divmod(tile * LANES + lane, group)
        factor = _F(1) / totals[lane]
        for channel in range(size):
            out[token, key_head * group + head, channel] = mixed[channel * LANES + lane] * factor
    room[0] = 0  # Numba frees an array after its last use by name.


@_parallel
def attend(threads: int, heads: Any, seen: Any, starts: Any, layer: int, out: Any) -> None:
    """Attention, on only those keys that a tile's queries see.

    A tile is `LANES` of the queries that share a head of keys, token by token. Its rows of `seen` begin at its
    entry of `starts`. Each is a key's home, and a bit for each query that sees it.
    """
    tiles = len(starts) - 1
    for part in numba.prange(threads):
        for job in range(np.int64(part), tiles * (heads.shape[1] - out.shape[1]) // 2, threads):
            key_head, tile = divmod(job, tiles)
            _attend(tile, key_head, heads, seen[starts[tile] : starts[tile + 1]], layer, out)
