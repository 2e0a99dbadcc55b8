"""Measure whom a content moderator fails. The names listed here are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from modaudit.api.evaluation import Evaluation
    from modaudit.api.generation import generate
    from modaudit.api.plan import evaluate
    from modaudit.api.suite import suite
    from modaudit.api.suite_result import Suite
    from modaudit.core.errors import InputError, ModauditError, Unavailable
    from modaudit.core.verdicts import Outcome, Verdict
    from modaudit.moderators.base import Moderator

__all__ = [
    "Evaluation",
    "InputError",
    "ModauditError",
    "Moderator",
    "Outcome",
    "Suite",
    "Unavailable",
    "Verdict",
    "evaluate",
    "generate",
    "suite",
]

# Imported on first use, so that `modaudit --help` does not wait for pandas.
_HOMES = {
    "Evaluation": "api.evaluation",
    "InputError": "core.errors",
    "ModauditError": "core.errors",
    "Moderator": "moderators.base",
    "Outcome": "core.verdicts",
    "Suite": "api.suite_result",
    "Unavailable": "core.errors",
    "Verdict": "core.verdicts",
    "evaluate": "api.plan",
    "generate": "api.generation",
    "suite": "api.suite",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'modaudit' has no attribute {name!r}")
    return getattr(import_module(f"modaudit.{_HOMES[name]}"), name)
