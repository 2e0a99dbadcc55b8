"""`tfidf:FOLDER`: TF-IDF with logistic regression, stored as plain data and not as a pickle."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from modaudit.backends.hub import folder_digest
from modaudit.backends.tfidf import FORMAT_VERSION, vectorizer
from modaudit.core.files import read_versioned
from modaudit.core.verdicts import Verdict
from modaudit.moderators.base import Moderator
from modaudit.moderators.settings import ModeratorSettings


class TfidfModerator(Moderator):
    stable = True
    cached = False  # Scoring a text costs about what storing its verdict would.
    batch_rows = 25_000

    def __init__(self, folder: str, settings: ModeratorSettings) -> None:
        self._folder = Path(folder).absolute()
        self._model = read_versioned(Path(folder) / "tfidf.json", FORMAT_VERSION)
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

    def warm_up(self) -> bool:
        return bool(self._parts)

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        logits = sum(_features(vectorizer, texts) @ weights for vectorizer, weights in self._parts)
        scores = expit(logits + self._model["intercept"]).tolist()
        return [Verdict.from_scores({self._model["class"]: score}) for score in scores]


def _features(tfidf: Any, texts: Sequence[str]) -> Any:
    """As `tfidf.transform`. Character n-grams stay within words, so each distinct word is cut up only once."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.preprocessing import normalize

    if tfidf.analyzer != "char_wb":
        return tfidf.transform(texts)
    places: dict[str, int] = {}
    words = [[places.setdefault(word, len(places)) for word in text.lower().split()] for text in texts]
    columns, ends = np.fromiter(chain.from_iterable(words), np.int32), np.cumsum([0, *map(len, words)], dtype=np.int32)
    in_texts = sparse.csr_matrix((np.ones(len(columns)), columns, ends), shape=(len(texts), len(places) + 1))
    counts = in_texts @ CountVectorizer.transform(tfidf, [*places, ""])
    counts.data = (np.log(counts.data) + 1) * tfidf.idf_[counts.indices]
    return normalize(counts, copy=False)
