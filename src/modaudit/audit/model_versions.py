"""Which version of a model an audit was of."""

from dataclasses import replace

from modaudit.moderators.base import Moderator
from modaudit.sets.predictions import Predictions

_FACTS = ("model", "revision", "version", "source")
"""The parts of an identity that hold no address, header or prompt."""


def with_version(predictions: Predictions, moderator: Moderator, spec: str | None) -> Predictions:
    identity = moderator.identity()
    facts = {name: identity[name] for name in _FACTS if isinstance(identity.get(name), str)}
    if spec and not spec.startswith(("http:", "https:")):
        facts = {"spec": spec} | facts
    return replace(predictions, about=predictions.about | facts)
