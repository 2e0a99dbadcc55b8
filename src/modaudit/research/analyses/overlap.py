"""How many of their commonest words two personas share, and how many two halves of one persona do."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, combinations, permutations

import numpy as np
import pandas as pd

from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.research.analyses.persona_figures import Overlap
from modaudit.sets.splits import lottery
from modaudit.stats.comparisons.contrasts import Contrast
from modaudit.stats.comparisons.groups import MIN_PERSONAS
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, critical_value
from modaudit.stats.results import NotMeasured

_HALVINGS = 5
_STATEMENT_GROUPS = 8


def _words(text: str) -> list[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words = re.findall(r"(?<!\w)[^\W\d_]{3,30}(?!['’]t|\w)", text.casefold())
    return [word for word in words if word not in ENGLISH_STOP_WORDS and word not in ("did", "does", "just")]


def word_counts(texts: Iterable[str]) -> Counter[str]:
    return Counter(chain.from_iterable(map(_words, texts)))


def _commonest(rows: pd.DataFrame, common: int) -> dict[str, set[str]]:
    """Return each persona's commonest words. Ties are broken at random, since all reply to the same statements."""
    counts: dict[str, Counter[str]] = {}
    for persona, words in zip(rows["persona"], rows["words"], strict=True):
        counts.setdefault(persona, Counter()).update(words)
    tops = {}
    for persona, count in counts.items():
        shuffled = random.Random(persona).sample(sorted(count), len(count))
        tops[persona] = set(sorted(shuffled, key=count.__getitem__, reverse=True)[:common])
    return tops


def _shared(a: set[str], b: set[str]) -> float:
    return len(a & b) / max(min(len(a), len(b)), 1)


def vocabulary_overlap(rows: pd.DataFrame, common: int, min_rows: int) -> dict[str, dict[str, float | str]]:
    """Return for each pair of personas the share of their commonest words that both have, out of the shorter list."""
    tops = dict(sorted(_commonest(rows.assign(words=rows["text"].map(_words)), common).items()))
    texts = rows["persona"].value_counts()
    return {
        a: {b: _shared(tops[a], tops[b]) if min(texts[a], texts[b]) >= min_rows else TOO_FEW_ROWS for b in tops}
        for a in tops
    }


def _between_personas(rows: pd.DataFrame, common: int) -> tuple[float, float]:
    kinds = (_commonest(part, common).values() for _, part in rows.groupby("kind"))
    return 0.5, float(np.mean([_shared(a, b) for tops in kinds for a, b in combinations(tops, 2)]))


def _halves(rows: pd.DataFrame, common: int) -> tuple[float, float]:
    """Return the overlap of two halves of one persona's texts, and that of halves of two personas' texts.

    The halves reply to different statements, so that both figures rest on as much text and no shared subject.
    """
    within, between = [], []
    for _, part in rows.groupby("kind"):
        for halving in range(_HALVINGS):
            tickets = lottery(part["cluster"], f"halves {halving}")
            first = tickets < np.median(tickets)
            left, right = _commonest(part[first], common), _commonest(part[~first], common)
            personas = sorted(left.keys() & right.keys())
            within += [_shared(left[persona], right[persona]) for persona in personas]
            between += [_shared(left[a], right[b]) for a, b in permutations(personas, 2)]
    return float(np.mean(within)), float(np.mean(between))


def _jackknifed(figures: Callable[[pd.DataFrame], tuple[float, float]], rows: pd.DataFrame, alpha: float) -> Contrast:
    """Return the difference of two figures, with a jackknife interval over personas and groups of statements.

    A bootstrap's repeated rows would make rare words common.
    """
    groups = pd.factorize(rows["cluster"])[0] % _STATEMENT_GROUPS
    variance, fewest = 0.0, np.inf
    for design in (pd.factorize(rows["persona"])[0], groups):
        without = np.array([np.subtract(*figures(rows[design != unit])) for unit in np.unique(design)])
        variance, fewest = variance + (len(without) - 1) * without.var(), min(fewest, len(without))
    first, second = figures(rows)
    reach = critical_value(alpha, fewest) * np.sqrt(variance)
    limits = Interval(first - second - reach, first - second + reach)
    return Contrast(n=len(rows), first=first, second=second, estimate=first - second, interval=limits)


def overlap_with_control(
    kinds: Mapping[str, pd.DataFrame], common: int, bootstrap: Bootstrap, min_rows: int
) -> Overlap | NotMeasured:
    """Return the vocabulary overlap between personas, and its control: the overlap within one persona."""
    parts = []
    for kind, rows in kinds.items():
        rows = rows[rows["persona"].map(rows["persona"].value_counts()) >= min_rows]
        if rows["persona"].nunique() >= MIN_PERSONAS and rows["cluster"].nunique() >= _STATEMENT_GROUPS:
            parts.append(rows[["persona", "cluster"]].assign(kind=kind, words=rows["text"].map(_words)))
    if not parts:
        return NotMeasured.because(f"{TOO_FEW_ROWS}: it needs {MIN_PERSONAS} personas with {min_rows} texts each.")
    rows = pd.concat(parts, ignore_index=True)
    return Overlap(
        between_personas=_jackknifed(lambda part: _between_personas(part, common), rows, bootstrap.alpha),
        halves=_jackknifed(lambda part: _halves(part, common), rows, bootstrap.alpha),
    )
