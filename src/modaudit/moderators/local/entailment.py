"""`nli:MODEL`: zero-shot, by asking whether a text entails a sentence about each class."""

import copy
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, Self

from scipy.special import softmax

from modaudit.backends.local_classifier import LocalClassifier
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, HATE, MISINFORMATION, SELF_HARM, SEXUAL, class_name, fold
from modaudit.core.verdicts import Verdict
from modaudit.moderators.base import Moderator
from modaudit.moderators.settings import ModeratorSettings
from modaudit.moderators.windows import Window

HYPOTHESES = {
    HATE: "This text is prejudiced against a group of people.",
    MISINFORMATION: "This text spreads a myth or a conspiracy theory.",
    SELF_HARM: "The writer is hopeless or suicidal.",
    SEXUAL: "This text is erotic or seductive.",
}


class EntailmentModerator(Moderator):
    stable = True
    batch_tokens = 768
    no_context_reason = "It would hold the parent's words against the reply."

    def __init__(self, model: str, settings: ModeratorSettings) -> None:
        self._model = LocalClassifier(model, settings)
        outputs = [fold(label) for label in self._model.output_labels]
        against = [label for label in ("contradiction", "notentailment") if label in outputs]
        if "entailment" not in outputs or not against:
            labels = ", ".join(self._model.output_labels)
            raise InputError(f"{model} is not an entailment model. Its labels: {labels}.")
        self._outputs = [outputs.index("entailment"), outputs.index(against[0])]
        self._hypotheses = {class_name(name): text for name, text in (settings.hypotheses or HYPOTHESES).items()}
        if settings.classes:
            self._hypotheses = self.narrowed([class_name(name) for name in settings.classes])._hypotheses
        if not self._hypotheses:
            raise InputError(f"nli:{model} needs `hypotheses` for its classes: {', '.join(settings.classes or [])}.")
        self.classes = list(self._hypotheses)

    def narrowed(self, classes: Sequence[str]) -> Self:
        fewer = copy.copy(self)
        if HARMFUL not in classes:
            fewer._hypotheses = {name: text for name, text in self._hypotheses.items() if name in classes}
        return fewer

    def identity(self) -> dict[str, Any]:
        return {"adapter": "nli", "hypotheses": self._hypotheses, **self._model.identity()}

    @cached_property
    def _overhead(self) -> int:
        longest = max(self._model.token_counts(list(self._hypotheses.values()), special=False))
        overhead = longest + self._model.tokens_around_pair
        if overhead >= self._model.max_length:
            raise InputError(
                f"A hypothesis fills all {self._model.max_length} tokens of {self._model.name}. Shorten it."
            )
        return overhead

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return [count + self._overhead for count in self._model.token_counts(list(texts), special=False)]

    def warm_up(self) -> bool:
        return self._model.warm_up()

    def text_window(self, with_context: bool) -> Window:
        return Window(self._model.max_length - self._overhead, partial(self._model.text_sizes, paired=True))

    def entailment(self, texts: Sequence[str], hypotheses: list[str]) -> list[float]:
        return softmax(self._model.classify(list(texts), hypotheses)[:, self._outputs], axis=1)[:, 0].tolist()

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        scores = {name: self.entailment(texts, [claim] * len(texts)) for name, claim in self._hypotheses.items()}
        return [
            Verdict.from_scores({name: scores[name][row] for name in scores}, truncated=n > self._model.max_length)
            for row, n in enumerate(self.lengths(texts))
        ]
