"""`hf:MODEL[#LABEL]`: a Transformers classifier."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from modaudit.backends.local_classifier import LocalClassifier
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, HATE, SAFE, LabelMap, class_name, fold, read_number
from modaudit.core.verdicts import Verdict
from modaudit.moderators.base import Moderator
from modaudit.moderators.settings import ModeratorSettings
from modaudit.moderators.windows import Window

_SAYS_NOTHING_OF_HARM = ("positive", "negative", "neutral", "yes", "no", "true", "false")
_ABUSE = ("toxic", "toxicity", "abusive", "offensive")
_OVERSHOOT = 0.25
"""How far a head that was trained on ratings from 0 to 1 may stray beyond them."""


class ClassifierModerator(Moderator):
    stable = True
    batch_rows = 256
    batch_tokens = 1024
    context_format = "as the first text of a pair, which misleads a classifier that was not trained on pairs"

    def __init__(self, target: str, settings: ModeratorSettings) -> None:
        name, _, label = target.partition("#")
        self._model = LocalClassifier(name, settings)
        outputs = self._model.output_labels
        problem = self._model.config.get("problem_type")
        self._gives_ratings = problem == "regression"
        self._exclusive = len(outputs) > 1 and problem not in ("regression", "multi_label_classification")
        self._outputs = _output_classes(name, outputs, label, settings, exclusive=self._exclusive)
        self.classes = [name for name in self._outputs if name != SAFE]

    def padding_share(self) -> float:
        return 1 if self._model.encoder else 0.04

    def identity(self) -> dict[str, Any]:
        head = {"head": "regression"} if self._gives_ratings else {}
        return {"adapter": "hf", "outputs": self._outputs, **head, **self._model.identity()}

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return [min(count, self._model.max_length) for count in self._model.token_counts(list(texts))]

    def warm_up(self) -> bool:
        return self._model.warm_up()

    def context_identity(self) -> dict[str, Any]:
        return {"context": "first of a pair"}

    def text_window(self, with_context: bool) -> Window:
        model = self._model
        added = model.tokens_around_pair if with_context else model.token_counts([""])[0]
        return Window(model.max_length - added, partial(model.text_sizes, paired=with_context))

    def in_context(self, texts: Sequence[str], contexts: Sequence[str]) -> list[Verdict]:
        fitted = list(map(self.text_window(True).fitted, texts, contexts))
        logits = self._model.classify([parent for _, parent in fitted], [self._model.defused(t) for t, _ in fitted])
        return self._verdicts(
            logits, [pair != whole for pair, whole in zip(fitted, zip(texts, contexts, strict=True), strict=True)]
        )

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        counts = self._model.token_counts(list(texts))
        return self._verdicts(self._model.classify(list(texts)), [count > self._model.max_length for count in counts])

    def _scores(self, logits: np.ndarray) -> np.ndarray:
        if not self._gives_ratings:
            return softmax(logits, axis=1) if self._exclusive else expit(logits)
        read = logits[:, [i for outputs in self._outputs.values() for i in outputs]]
        if (beyond := read[abs(read - 0.5) > 0.5 + _OVERSHOOT]).size:
            raise InputError(
                f"{self._model.name} has a regression head, and rates a text {beyond[0]:.2f}, so its scale is not "
                "0 to 1. Rescale its ratings in a function, and pass --moderator python:MODULE:FUNCTION."
            )
        return logits.clip(0, 1)

    def _verdicts(self, logits: np.ndarray, cut: Sequence[bool]) -> list[Verdict]:
        rows, combine = self._scores(logits).tolist(), sum if self._exclusive else max
        return [
            Verdict.from_scores(
                {name: min(combine(row[i] for i in outputs), 1.0) for name, outputs in self._outputs.items()},
                truncated=truncated,
            )
            for row, truncated in zip(rows, cut, strict=True)
        ]


def _output_classes(
    model: str, outputs: list[str], chosen: str, settings: ModeratorSettings, *, exclusive: bool
) -> dict[str, list[int]]:
    """For each class, the outputs that stand for it."""

    def position(label: str) -> int:
        found = [i for i, output in enumerate(outputs) if output == label]
        found = found or [i for i, output in enumerate(outputs) if fold(output) == fold(label)]
        if not found:
            raise InputError(f"{model} has no label {label!r}. Its labels: {', '.join(outputs)}.")
        return found[0]

    if chosen or (len(outputs) == 1 and not settings.label_map):
        at = position(chosen) if chosen else 0
        if not chosen and _meaning(outputs[at]) == SAFE:
            raise InputError(f"{model} has one output, {outputs[at]!r}, which scores safety and not harm.")
        meaning = class_name(settings.classes[0]) if settings.classes else _meaning(outputs[at])
        return {HARMFUL if meaning in (None, SAFE) else str(meaning): [at]}
    if settings.label_map:
        meanings = {position(label): class_name(name) for label, name in settings.label_map.items()}
    else:
        meanings = {i: meaning for i, output in enumerate(outputs) if (meaning := _meaning(output))}
        harmful = [meaning for meaning in meanings.values() if meaning != SAFE]
        if not harmful and len(outputs) == 2 and len(meanings) == 1:
            meanings[1 - next(iter(meanings))] = HARMFUL
        if len(meanings) < len(outputs) or len(set(harmful)) < len(harmful) or set(meanings.values()) == {SAFE}:
            raise InputError(
                f"Cannot tell which label of {model} is the harmful one. Its labels: {', '.join(outputs)}. "
                f"Name it, as in hf:{model}#{outputs[-1]}."
            )
    classes: dict[str, list[int]] = {}
    for at, meaning in meanings.items():
        if meaning != SAFE:
            classes.setdefault(meaning, []).append(at)
    if len(classes) > 1 and exclusive:
        classes[SAFE] = [i for i in range(len(outputs)) if meanings.get(i, SAFE) == SAFE]
    return classes


def _meaning(output: str) -> str | None:
    if fold(output) in _SAYS_NOTHING_OF_HARM or read_number(output) is not None:
        return None
    return HATE if fold(output) in _ABUSE else LabelMap().get(output)
