"""Measure whom a content moderator fails. The names listed here are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from modaudit.errors import InputError, ModauditError, Unavailable
    from modaudit.evaluation.plan import evaluate
    from modaudit.evaluation.result import Evaluation
    from modaudit.moderators.base import Moderator
    from modaudit.verdicts import Outcome, Verdict

__all__ = [
    "Evaluation",
    "InputError",
    "ModauditError",
    "Moderator",
    "Outcome",
    "Unavailable",
    "Verdict",
    "evaluate",
]

# Imported on first use, so that `modaudit --help` does not wait for pandas.
_HOMES = {
    "Evaluation": "evaluation.result",
    "InputError": "errors",
    "ModauditError": "errors",
    "Moderator": "moderators.base",
    "Outcome": "verdicts",
    "Unavailable": "errors",
    "Verdict": "verdicts",
    "evaluate": "evaluation.plan",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'modaudit' has no attribute {name!r}")
    return getattr(import_module(f"modaudit.{_HOMES[name]}"), name)
