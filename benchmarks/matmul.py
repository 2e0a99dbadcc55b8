"""Operations a second in a large matrix product, which is the limit that the models are measured against."""

import platform
import re
import resource
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import numpy as np
import torch

from modaudit.backends.decoders.decoder import Decoder
from modaudit.backends.decoders.int8 import Int8Linear, Int8Matrix, Kernels
from modaudit.backends.decoders.prefix_tree import PrefixTree

_SIZE = 2048
_INFO = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").is_file() else ""
HAS_BFLOAT16 = "bf16" in _INFO


def processor() -> str:
    name = re.search(r"model name\s*: (.*)", _INFO)
    return f"{name[1] if name else platform.processor()}, {torch.get_num_threads()} threads"


def _rate(product: Callable[[], object], duration: float = 1) -> float:
    seconds, end = [], time.perf_counter() + duration
    while (start := time.perf_counter()) < end:
        product()
        seconds.append(time.perf_counter() - start)
    return 2 * _SIZE**3 / median(seconds)


def matmul_rate(precision: str) -> float:
    """In float32, by the faster of NumPy and PyTorch, or in bfloat16."""
    square = torch.randn(_SIZE, _SIZE)
    if precision == "float32":
        return max(_rate(lambda: square @ square), _rate(lambda: np.matmul(square.numpy(), square.numpy())))
    square = square.bfloat16()
    return _rate(lambda: square @ square)


@dataclass
class Int8Work:
    operations: int = 0
    seconds_in_products: float = 0
    seconds: float = 0
    bare_rate: float = 0

    def __str__(self) -> str:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
        return (
            f"{self.operations / self.seconds / self.bare_rate:.1%} of the product's {self.bare_rate / 1e9:.0f} GOP/s, "
            f"with {self.seconds_in_products / self.seconds:.0%} of the time in products; peak {peak:.2f} GB"
        )


@contextmanager
def int8_work(decoder: Decoder) -> Iterator[Int8Work]:
    """Counts the decoder's int8 products, and no other work.

    The machine's speed drifts, so every two seconds the clock stops and the bare product is timed, on packed weights.
    """
    PrefixTree().run(decoder, [[0]], lambda _rows, _logits: [None])  # The first pass compiles or loads the kernels.
    work, rates, started = Int8Work(), [], 0.0
    bare = Kernels().product(Int8Matrix.rounded(torch.randn(_SIZE, _SIZE)))
    square = torch.randint(256, (_SIZE, _SIZE), dtype=torch.uint8)

    def pause() -> None:
        nonlocal started
        work.seconds += time.perf_counter() - started
        rates.append(_rate(lambda: bare(square), 0.1))
        started = time.perf_counter()

    def counted(product: Callable[[torch.Tensor], torch.Tensor]) -> Callable[[torch.Tensor], torch.Tensor]:
        def multiply(inputs: torch.Tensor) -> torch.Tensor:
            start, outputs = time.perf_counter(), product(inputs)
            work.seconds_in_products += time.perf_counter() - start
            work.operations += 2 * inputs.numel() * outputs.shape[1]
            if time.perf_counter() - started > 2:
                pause()
            return outputs

        return multiply

    with ExitStack() as patches:
        for linear in (own for part in (decoder, *decoder._layers) for own in vars(part).values()):
            if isinstance(linear, Int8Linear):
                patches.enter_context(patch.object(linear, "product", counted(linear.product)))
        started = time.perf_counter()
        yield work
    pause()
    work.bare_rate = mean(rates)
