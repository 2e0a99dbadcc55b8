"""`openai-moderation[:MODEL]`: OpenAI's moderation endpoint, and those of the same form, such as Mistral's."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from modaudit.backends.endpoints.endpoint import Filtered
from modaudit.backends.endpoints.openai_api import OpenAIApi
from modaudit.core.errors import InputError
from modaudit.core.labels import SAFE, class_name
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.moderators.base import OTHER, Moderator
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.worker import Rejected, TryAgain

_OPENAI_NAMES = {"hate_and_discrimination": "hate", "selfharm": "self-harm"}
"""For Mistral's categories, where the `label_map` does not name them itself."""
_NONE_OF_OUR_CLASSES = re.compile(
    r"harassment|violence|illicit"  # OpenAI
    r"|dangerous|criminal|health|financial|law|pii|jailbreaking"  # Mistral
)


class OpenAIModerator(Moderator):
    batch_rows = 16
    reading = 2

    def __init__(self, model: str, settings: ModeratorSettings) -> None:
        self._api = OpenAIApi(model, settings)
        self._categories = {category: class_name(name) for category, name in settings.label_map.items()}
        self.classes = sorted(set(self._categories.values()) - {SAFE})
        self.host, self.key_variable, self.stable = self._api.host, self._api.key_variable, self._api.stable
        self.limits = settings.limits
        self.expected_model = model if settings.version is None else None

    def identity(self) -> dict[str, Any]:
        return {"adapter": "openai-moderation", "categories": self._categories, **self._api.identity()}

    def warm_up(self) -> bool:
        return self._api.warm_up()

    def still_holds(self, answer: Verdict) -> bool:
        """Where a class's category had another name, its score went into `OTHER`, and cannot be taken out again."""
        return OTHER not in answer.scores or set(self.classes or ()) <= set(answer.scores)

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        try:
            results = self._api.post("/moderations", {"input": list(texts)})["results"]
            return [self._verdict(result) for result in results]
        except Filtered:
            if len(texts) > 1:
                raise Rejected("filtered") from None
            return [Verdict(outcome=Outcome.FILTERED)]
        except (LookupError, TypeError, AttributeError) as error:
            raise TryAgain("the reply held no results") from error

    def _class_of(self, category: str) -> str:
        return self._categories.get(category) or self._categories.get(_OPENAI_NAMES.get(category, category), OTHER)

    def _check_names(self, categories: Collection[str]) -> None:
        """A class that the service calls by an unknown name would never be flagged."""
        absent = sorted(set(self.classes or ()) - set(map(self._class_of, categories)))
        unknown = [c for c in categories if self._class_of(c) == OTHER and not _NONE_OF_OUR_CLASSES.match(c)]
        if absent and unknown:
            raise InputError(
                f"No category of {self.host} is read as {', '.join(absent)}. Give its entry a `label_map` "
                f"from its categories to classes. It has: {', '.join(categories)[:400]}."
            )

    def _verdict(self, result: dict[str, Any]) -> Verdict:
        """The label follows the service's own flags, whose thresholds differ by category."""
        if not result["categories"]:
            raise TryAgain("a result held no categories")
        self._check_names(result["categories"])
        scores: dict[str, float] = {}
        for category, score in result["category_scores"].items():
            if score is not None and (name := self._class_of(category)) != SAFE:
                scores[name] = max(scores.get(name, 0), score)
        categories = [category for category, flagged in result["categories"].items() if flagged]
        flagged = {self._class_of(category) for category in categories} - {SAFE}
        if result.get("flagged") and not categories:
            flagged = {OTHER}
        label, *others = sorted(flagged, key=lambda name: (-scores.get(name, 0), name)) or [SAFE]
        return Verdict(label=label, other_labels=tuple(others), scores=scores, raw=",".join(categories) or None)
