"""How many of their commonest words two personas share, and how many two halves of one persona do."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.research.analyses.persona_figures import Overlap
from modaudit.stats.comparisons.contrasts import Contrast
from modaudit.stats.comparisons.groups import MIN_PERSONAS
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, critical_value
from modaudit.stats.results import NotMeasured

ENOUGH_TEXTS = 40
"""With fewer, half of a persona's texts seldom has 100 different words, and any two personas share few."""
_HALVINGS = 10
_TEXT_GROUPS = 8


def _words(text: str) -> list[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words = re.findall(r"(?<!\w)[^\W\d_]{3,30}(?!['’]t|\w)", text.casefold())
    return [word for word in words if word not in ENGLISH_STOP_WORDS and word not in ("did", "does", "just")]


def word_counts(texts: Iterable[str]) -> Counter[str]:
    return Counter(chain.from_iterable(map(_words, texts)))


class _Vocabularies:
    """The words of some personas' texts."""

    def __init__(self, rows: pd.DataFrame, common: int) -> None:
        words = rows["text"].reset_index(drop=True).map(_words).explode().dropna()
        codes, names = pd.factorize(words)
        self._counts = sparse.csr_array((np.ones(len(codes)), (words.index, codes)), shape=(len(rows), len(names)))
        self._writer, self.personas = pd.factorize(rows["persona"], sort=True)
        # Replies to one statement go to one half, so that a persona's halves share no subject.
        self._subject = pd.factorize(rows["cluster"].mask(rows["cluster"] == rows["persona"], rows["id"]))[0]
        self.group, self._common = self._subject % _TEXT_GROUPS, common

    def _commonest(self, used: np.ndarray, rng: np.random.Generator) -> sparse.csr_array:
        """A row per persona, with a 1 for each of its commonest words. Ties are broken by lot."""
        at = np.flatnonzero(used)
        wrote = sparse.csr_array((np.ones(len(at)), (self._writer[at], at)), shape=(len(self.personas), len(used)))
        counts = (wrote @ self._counts).tocoo()
        rank = pd.Series(counts.data + rng.random(counts.nnz)).groupby(counts.row).rank(ascending=False)
        top = (rank <= self._common).to_numpy()
        return sparse.csr_array((np.ones(top.sum()), (counts.row[top], counts.col[top])), shape=counts.shape)

    @staticmethod
    def _shared(first: sparse.csr_array, second: sparse.csr_array) -> np.ndarray:
        shorter = np.minimum.outer(first.sum(axis=1), second.sum(axis=1))
        return (first @ second.T).toarray() / np.maximum(shorter, 1)

    def whole(self, used: np.ndarray) -> np.ndarray:
        """For each pair of personas, the share of their commonest words that both have, out of the shorter list."""
        tops = self._commonest(used, np.random.default_rng(0))
        return self._shared(tops, tops)

    def halves(self, used: np.ndarray) -> np.ndarray:
        """The same for one half of each persona's texts against the other half of each, over several halvings."""
        tables = []
        for rng in map(np.random.default_rng, range(_HALVINGS)):
            tickets = pd.Series(rng.random(self._subject.max() + 1)[self._subject]).where(used)
            first = (tickets.groupby(self._writer).rank(method="min", pct=True) <= 0.5).to_numpy()
            tables.append(self._shared(self._commonest(first, rng), self._commonest(used & ~first, rng)))
        return np.mean(tables, axis=0)


def _with_texts(rows: pd.DataFrame, least: int) -> pd.DataFrame:
    return rows[rows["persona"].map(rows["persona"].value_counts()) >= least]


def vocabulary_overlap(rows: pd.DataFrame, common: int, least: int) -> dict[str, dict[str, float | str]]:
    """Return the overlap of each pair of the personas that have at least so many texts."""
    if (rows := _with_texts(rows, least)).empty:
        return {}
    words = _Vocabularies(rows, common)
    return pd.DataFrame(words.whole(np.ones(len(rows), bool)), words.personas, words.personas).to_dict()


def _within_and_between(tables: list[np.ndarray]) -> np.ndarray:
    """The means of the tables' diagonals, and of their other cells."""
    own = [np.eye(len(table), dtype=bool) for table in tables]
    within = np.concatenate([table[mask] for table, mask in zip(tables, own, strict=True)])
    between = np.concatenate([table[~mask] for table, mask in zip(tables, own, strict=True)])
    return np.array([within.mean(), between.mean()])


def _jackknifed(kinds: list[_Vocabularies], *, halves: bool, alpha: float) -> Contrast:
    """Return a contrast with a jackknife interval over personas, and over groups of texts.

    A bootstrap's repeated rows would make rare words common.
    """

    def tables(without: int) -> list[np.ndarray]:
        return [(kind.halves if halves else kind.whole)(kind.group != without) for kind in kinds]

    def figures(of: list[np.ndarray]) -> np.ndarray:
        within, between = _within_and_between(of)
        return np.array([within if halves else 0.5, between])

    whole = tables(-1)
    without_persona = [
        [*whole[:kind], np.delete(np.delete(table, persona, 0), persona, 1), *whole[kind + 1 :]]
        for kind, table in enumerate(whole)
        for persona in range(len(table))
    ]
    variance = 0.0
    for replicates in (without_persona, [tables(group) for group in range(_TEXT_GROUPS)]):
        variance += (len(replicates) - 1) * float(np.var([np.subtract(*figures(each)) for each in replicates]))
    first, second = figures(whole)
    reach = critical_value(alpha, min(len(without_persona), _TEXT_GROUPS)) * np.sqrt(variance)
    limits, texts = Interval(first - second - reach, first - second + reach), sum(len(kind.group) for kind in kinds)
    return Contrast(n=texts, first=first, second=second, estimate=first - second, interval=limits)


def overlap_with_control(kinds: Mapping[str, pd.DataFrame], common: int, bootstrap: Bootstrap) -> Overlap | NotMeasured:
    """Return the vocabulary overlap between personas, and its control: the overlap within one persona."""
    parts = (_with_texts(rows, ENOUGH_TEXTS) for rows in kinds.values())
    words = [_Vocabularies(rows, common) for rows in parts if rows["persona"].nunique() >= MIN_PERSONAS]
    if not words:
        return NotMeasured.because(f"{TOO_FEW_ROWS}: it needs {MIN_PERSONAS} personas with {ENOUGH_TEXTS} texts each.")
    return Overlap(
        between_personas=_jackknifed(words, halves=False, alpha=bootstrap.alpha),
        halves=_jackknifed(words, halves=True, alpha=bootstrap.alpha),
    )
