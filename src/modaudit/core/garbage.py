"""How often a program of this project looks for garbage."""

import atexit
import gc


def collect_seldom() -> None:
    """Imports and verdicts are many small objects with few cycles. Looking often takes a quarter of a short run."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
