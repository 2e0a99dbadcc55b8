"""`azure-content-safety:API_VERSION`: the text endpoint of Azure AI Content Safety."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from modaudit.core.errors import Unavailable
from modaudit.core.labels import SAFE, class_name
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.moderators.base import OTHER, Moderator
from modaudit.moderators.endpoints.service import ServiceModerator
from modaudit.moderators.settings import HttpSettings, ModeratorSettings
from modaudit.moderators.windows import Window

_LONGEST_TEXT = 10_000
_BILLED_RECORD = 1000
"""Both in Unicode code points."""
_HIGHEST_SEVERITY = 7
_CATEGORIES = ("Hate", "SelfHarm", "Sexual", "Violence")


class AzureContentSafetyModerator(ServiceModerator):
    no_context_reason = Moderator.no_context_reason

    def __init__(self, api_version: str, settings: ModeratorSettings) -> None:
        if not (settings.base_url and settings.api_key_env):
            raise Unavailable("It needs your Azure resource's endpoint as `base_url`, and a key for that address.")
        http = HttpSettings(
            headers={"Ocp-Apim-Subscription-Key": f"${settings.api_key_env}"},
            body={"text": "{text}", "categories": list(_CATEGORIES), "outputType": "EightSeverityLevels"},
            score="categoriesAnalysis",
        )
        url = f"{settings.base_url.rstrip('/')}/contentsafety/text:analyze?api-version={api_version}"
        super().__init__("", settings.model_copy(update={"spec": url, "http": http}))
        self._classes = {category: class_name(settings.label_map.get(category, OTHER)) for category in _CATEGORIES}
        self.classes = sorted(set(self._classes.values()) - {SAFE, OTHER})

    def text_window(self, with_context: bool) -> Window:
        return Window(_LONGEST_TEXT, lambda texts: list(map(len, texts)))

    def billed_units(self, texts: Sequence[str]) -> int:
        return sum(math.ceil(min(len(text), _LONGEST_TEXT) / _BILLED_RECORD) for text in texts)

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        return [replace(self._ask(text[:_LONGEST_TEXT]), truncated=len(text) > _LONGEST_TEXT) for text in texts]

    def _verdict(self, reply: Any, body: str) -> Verdict:
        """A score is the severity over 7, so a class is flagged from 4, which Azure calls medium."""
        try:
            found = {part["category"]: part["severity"] for part in reply["categoriesAnalysis"]}
            severities = {category: found[category] for category in _CATEGORIES}
        except (LookupError, TypeError):
            severities = {}
        if not severities or not all(type(n) is int and 0 <= n <= _HIGHEST_SEVERITY for n in severities.values()):
            return Verdict(outcome=Outcome.UNPARSED, raw=body[:1000])
        scores: dict[str, float] = {}
        for category, name in self._classes.items():
            if name != SAFE:
                scores[name] = max(scores.get(name, 0), severities[category] / _HIGHEST_SEVERITY)
        return replace(Verdict.from_scores(scores), raw=", ".join(f"{c}: {n}" for c, n in severities.items()))
