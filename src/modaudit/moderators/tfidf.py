"""`tfidf:FOLDER`: TF-IDF with logistic regression, stored as plain data and not as a pickle."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from modaudit.errors import InputError
from modaudit.files import read_json
from modaudit.hub import folder_digest
from modaudit.moderators.base import Moderator
from modaudit.moderators.settings import ModeratorSettings
from modaudit.training.tfidf import FORMAT_VERSION, vectorizer
from modaudit.verdicts import Verdict


class TfidfModerator(Moderator):
    stable = True
    batch_rows = 4096

    def __init__(self, folder: str, settings: ModeratorSettings) -> None:
        self._folder = Path(folder)
        self._model = read_json(self._folder / "tfidf.json")
        if self._model["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer modaudit. Upgrade to read it.")
        self.classes = [self._model["class"]]

    def identity(self) -> dict[str, Any]:
        return {"adapter": "tfidf", "revision": folder_digest(self._folder)}

    @cached_property
    def _parts(self) -> list[tuple[Any, np.ndarray]]:
        parts = []
        with np.load(self._folder / "weights.npz") as arrays:
            for i, part in enumerate(self._model["features"]):
                features = vectorizer(part["analyzer"], part["ngrams"], vocabulary=part["terms"])
                features.idf_ = arrays[f"idf{i}"]
                parts.append((features, arrays[f"weights{i}"]))
        return parts

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        logits = sum(features.transform(texts) @ weights for features, weights in self._parts)
        scores = expit(logits + self._model["intercept"]).tolist()
        return [Verdict.from_scores({self._model["class"]: score}) for score in scores]
