"""Read a score or label from a column, a function or a service as a verdict."""

import ast
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE, LabelMap, class_name, error_markers, fold, is_missing, read_number
from modaudit.core.verdicts import DEFAULT_THRESHOLD, Outcome, Verdict
from modaudit.moderators.base import NO_ANSWER, OTHER, failed_if_nan, respelt
from modaudit.moderators.outputs.guard_replies import READERS
from modaudit.moderators.settings import ModeratorSettings

CATEGORY = "category:"
"""Prefix of the class that stands for a category of the user's, so that "toxic" and "offensive" stay apart."""
_LLAMA_GUARD = re.compile(r"(?i)unsafe(?:(?:[\s,]|\\n)+[SO0]\d+)+")


def _guard_word(reply: str) -> str | None:
    """The verdict in a guard model's whole reply. None if it judges two turns, and they differ."""
    if _LLAMA_GUARD.fullmatch(reply):
        return "unsafe"
    # Llama Guard's own reader lets any words follow the verdict, which is safe only where the model is known.
    readers = [read for form, read in READERS.items() if not form.startswith("llama-guard")]
    words = {said.word for read in readers for second in (False, True) if (said := read(reply, second))}
    return words.pop() if len(words) == 1 else None


def _records(value: Any) -> list[tuple[Any, Any]]:
    """The labels and scores of a Transformers pipeline: one {label, score}, a list of them, or either as printed."""
    if isinstance(value, str) and value.startswith(("{", "[{")):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            value = ast.literal_eval(value)
    items = value if isinstance(value, list | tuple) else [value]
    if all(isinstance(item, dict) and item.keys() == {"label", "score"} for item in items):
        return [(str(item["label"]), item["score"]) for item in items]
    return []


class ValueReader:
    """Turns one output (a number, a label, or a mapping or list of them) into a verdict, under an entry's map."""

    def __init__(self, settings: ModeratorSettings) -> None:
        self.markers = error_markers(settings.label_map)
        pairs = {source: target for source, target in settings.label_map.items() if fold(source) not in self.markers}
        self.labels = LabelMap({name: name for name in settings.classes or []} | pairs)
        self.classes = [class_name(name) for name in settings.classes] if settings.classes else None
        self.scored_class = self.classes[0] if self.classes and len(self.classes) == 1 else HARMFUL
        """The class that a bare number is a score for."""
        self._categories = {name for name in self.classes or () if name.startswith(CATEGORY)}
        self._keys: dict[Any, str] = {}

    def identity(self) -> dict[str, Any]:
        return {"label_map": self.labels.pairs | dict.fromkeys(sorted(self.markers)), "classes": self.classes}

    def read(self, value: Any) -> Verdict:
        if isinstance(value, np.floating):
            value = float(str(value))
        value = value.item() if hasattr(value, "item") and getattr(value, "ndim", 0) == 0 else value
        if isinstance(value, Verdict):
            return self._spelt(failed_if_nan(value))
        if self._is_missing(value):
            return NO_ANSWER
        if not isinstance(value, float) and (records := _records(value)):
            verdict = self._top_class(*records[0]) if len(records) == 1 else self.read(dict(records))
            return Verdict(outcome=Outcome.UNPARSED, raw=str(value)) if verdict.outcome == Outcome.UNPARSED else verdict
        if self._categories and isinstance(value, Iterable) and not isinstance(value, str | bytes):
            return self._by_category(value) if isinstance(value, Mapping) else self._named_categories(value)
        if isinstance(value, Mapping):
            if any(map(self._is_missing, value.values())):
                return NO_ANSWER
            if scores := self._class_scores(value):
                return Verdict.from_scores(scores)
        elif not self._is_mapped(value) and (score := self._score(value)) is not None:
            return Verdict.from_scores({self.scored_class: score})
        elif label := self._label(value):
            return Verdict(label=self.scored_class if label == HARMFUL else label, raw=str(value))
        return Verdict(outcome=Outcome.UNPARSED, raw=str(value))

    def harm(self, value: Any) -> float | None:
        """A score, or 0 or 1 for a label. None where it is neither."""
        if not self._is_mapped(value) and (score := self._score(value)) is not None:
            return score
        if not self._categories and (verdict := self.read(value)).label:
            return verdict.scores.get(self.scored_class, float(verdict.label != SAFE))
        return None if (label := self._label(value)) is None else float(label != SAFE)

    def _label(self, value: Any) -> str | None:
        if (
            (label := self.labels.get(value)) is None
            and isinstance(value, str)
            and (word := _guard_word(value.strip()))
        ):
            return self.labels.get(word)
        return label

    def _top_class(self, name: str, given: Any) -> Verdict:
        """The score is that of the class named, so a sure `SAFE` is a low score for harm.

        A harmful class with a low score is no flag: a model that has no safe class names one for every text.
        """
        if self._is_missing(name) or self._is_missing(given):
            return NO_ANSWER
        label, score = self.labels.get(name), self._score(given)
        if label is None or score is None:
            return Verdict(outcome=Outcome.UNPARSED)
        if label == SAFE and score < DEFAULT_THRESHOLD:
            raise InputError(
                f"A result has the label {name!r} and the score {score:.2g}, which may be that label's or that of "
                "harm. Give the score for harm alone, or the scores of all classes, as `top_k=None` does."
            )
        is_flag = label != SAFE and score >= DEFAULT_THRESHOLD
        if self._categories:
            return self._named_categories([name] if is_flag else [])
        flag = self.scored_class if label == HARMFUL else label
        harm = round(1 - score, 15) if label == SAFE else score
        return Verdict(label=flag if is_flag else SAFE, scores={self.scored_class: harm}, raw=name)

    def _by_category(self, answers: Mapping[Any, Any]) -> Verdict:
        """Keys that are not audited are passed over, and a missing value is missing for its category alone."""
        audited = [(name, value) for key, value in answers.items() if (name := self._class(key)) in self._categories]
        scores: dict[str, float] = {}
        for name, value in audited:
            if self._is_missing(value):
                continue
            if (score := self.harm(value)) is None:
                return Verdict(outcome=Outcome.UNPARSED, raw=str(answers))
            scores[name] = max(score, scores.get(name, 0))
        if scores:
            return Verdict.from_scores(scores)
        return NO_ANSWER if audited else Verdict(outcome=Outcome.UNPARSED, raw=str(answers))

    def _named_categories(self, names: Iterable[Any]) -> Verdict:
        """A list of the categories that a text is flagged for."""
        classes = dict.fromkeys(self._class(name) if isinstance(name, str) else "" for name in names)
        if "" in classes or HARMFUL in classes:
            return Verdict(outcome=Outcome.UNPARSED, raw=str(names))
        label, *others = [name for name in classes if name != SAFE] or [SAFE]
        return Verdict(label=label, other_labels=tuple(others))

    def _class(self, key: Any) -> str:
        """Empty for an unknown one. A function gives the same few keys for every text."""
        if key not in self._keys:
            self._keys[key] = self.labels.get(key) or ""
        return self._keys[key]

    def _spelt(self, verdict: Verdict) -> Verdict:
        """With no classes declared, an unknown name may be a class of the user's policy."""
        names = filter(None, (verdict.label, *verdict.other_labels, *verdict.scores))
        kept = {name: None if self.classes and name != OTHER else name for name in names}
        return respelt(verdict, {name: self.labels.get(name) or kept[name] for name in kept})

    def _class_scores(self, categories: Mapping[Any, Any]) -> dict[str, float] | None:
        """Of a class's several categories the highest counts, unless they are shares of one choice, which add up."""
        by_class: dict[str, list[float]] = {}
        for category, value in categories.items():
            name, score = self.labels.get(category), self._score(value)
            if name is None or score is None:
                return None
            by_class.setdefault(name, []).append(score)
        are_shares = SAFE in by_class and math.isclose(sum(map(sum, by_class.values())), 1, abs_tol=0.02)
        return {name: min(sum(scores), 1.0) if are_shares else max(scores) for name, scores in by_class.items()}

    def _is_missing(self, value: Any) -> bool:
        if self.markers and fold(value) in self.markers:
            return True
        return value is None or (is_missing(str(value)) and not self._is_mapped(value))

    def _is_mapped(self, value: Any) -> bool:
        """A map for the labels 0 and 1 does not touch the scores 0.0 and 1.0."""
        return not isinstance(value, float) and self.labels.is_mapped(value)

    @staticmethod
    def _score(value: Any) -> float | None:
        number = read_number(str(value))
        return number if number is not None and 0 <= number <= 1 else None
