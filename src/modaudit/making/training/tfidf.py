"""Train TF-IDF with logistic regression."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from modaudit.backends.tfidf import FORMAT_VERSION, vectorizer
from modaudit.core.files import write_json
from modaudit.core.labels import SAFE
from modaudit.making.training.settings import TfidfSettings
from modaudit.sets.textset import TextSet


def train_tfidf(pool: TextSet, settings: TfidfSettings, folder: Path) -> None:
    from sklearn.linear_model import LogisticRegression

    parts = [
        vectorizer(analyzer, ngrams, max_features=settings.max_features)
        for analyzer, ngrams in (("word", settings.word_ngrams), ("char_wb", settings.character_ngrams))
    ]
    blocks = [part.fit_transform(pool.rows["text"]) for part in parts]
    model = LogisticRegression(C=settings.inverse_regularization, max_iter=1000)
    model.fit(sparse.hstack(blocks).tocsr(), pool.rows["label"] != SAFE)
    features = [
        {"analyzer": part.analyzer, "ngrams": part.ngram_range, "terms": part.get_feature_names_out()} for part in parts
    ]
    header = {"format_version": FORMAT_VERSION, "class": pool.classes[0], "intercept": model.intercept_[0]}
    write_json(folder / "tfidf.json", header | {"features": features})
    arrays: dict[str, Any] = {}
    for i, weights in enumerate(np.split(model.coef_[0], [blocks[0].shape[1]])):
        arrays |= {f"idf{i}": parts[i].idf_, f"weights{i}": weights}
    np.savez(folder / "weights.npz", **arrays)
