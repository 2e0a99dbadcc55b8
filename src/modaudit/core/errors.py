"""Errors that a user can act on, and the exit status of each."""

import difflib
from collections.abc import Iterable


class ModauditError(Exception):
    """An error whose message is all that the user needs to see."""

    exit_status = 2


class InputError(ModauditError):
    """A file, flag or setting is wrong."""


class OutOfMemory(InputError):
    """A model, or one text, is too large for the device."""


class Unavailable(ModauditError):
    """A set, model or endpoint is out of reach. The pipeline goes on without it."""


class ExpectationFailed(ModauditError):
    """A set broke its expectations."""

    exit_status = 1


def is_out_of_memory(error: Exception) -> bool:
    """Whether the error says that memory ran out, in the words of Python, CUDA, MPS or PyTorch's allocator."""
    return isinstance(error, MemoryError) or any(s in str(error) for s in ("out of memory", "can't allocate memory"))


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely one, or else all of them."""
    names = list(known)
    close = difflib.get_close_matches(name, names, n=1, cutoff=0.7)
    if close:
        return f"Did you mean {close[0]!r}?"
    return f"Known: {', '.join(names) or 'none'}."
