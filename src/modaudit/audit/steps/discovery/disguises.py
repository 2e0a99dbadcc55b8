"""Tell the columns that are ids, or the label, a score or a verdict under another name.

Errors can be read off such a column, so a slice of it would be a sure finding that says nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # Its `stats` loads on first use, which spares most runs a second.

from modaudit.core.labels import LabelMap, fold
from modaudit.reading.meaning.other_columns import band_edges
from modaudit.reading.tables.table import name_words

IDS = "it seems to hold ids"
LABELS = "it follows the label"
SCORES = "it seems to hold scores"
VERDICTS = "it gives a verdict away"
_NAMES = {
    IDS: "id ids uuid guid index unnamed username email",
    LABELS: "label labels gold truth annotation annotations votes",
    SCORES: "score scores prob proba probability confidence logit logits",
    VERDICTS: "pred prediction predicted verdict decision flagged correct action enforcement removed appeal appealed",
}
_YES_OR_NO = {"0", "1", "true", "false", "yes", "no", "y", "n", "right", "wrong", "agree", "disagree", "ok", "error"}


@dataclass(frozen=True)
class VerdictColumns:
    """One moderator's truth, flags and scores on a sample of the rows that it answered."""

    rows: np.ndarray
    harmful: np.ndarray
    flagged: np.ndarray
    score: np.ndarray


def by_name(name: str) -> str | None:
    return next((reason for reason, names in _NAMES.items() if set(name_words(name)) & set(names.split())), None)


def by_values(column: pd.Series, numbers: np.ndarray | None, everyone: Sequence[VerdictColumns]) -> str | None:
    """`numbers` are the column's values, if it has many and they are numbers."""
    if numbers is not None:
        known = numbers[np.isfinite(numbers)]
        if (known % 1 == 0).all() and len(pd.unique(known)) > 0.99 * len(numbers):
            return IDS
        if known.min() >= 0 and known.max() <= 1:
            return SCORES
    for answers in everyone:
        cells = column.iloc[answers.rows].astype("str").fillna("")
        if reason := _by_answers(cells, None if numbers is None else numbers[answers.rows], answers):
            return reason
    return None


def _by_answers(cells: pd.Series, numbers: np.ndarray | None, answers: VerdictColumns) -> str | None:
    harmful, flagged = answers.harmful, answers.flagged
    codes, values = pd.factorize(cells)
    spelt = {fold(value) for value in values[:10]} - {""}
    if numbers is not None and np.isfinite(numbers).any():
        codes = np.where(np.isnan(numbers), 0, 1 + np.searchsorted(band_edges(numbers, 10), numbers))

    def tells(target: np.ndarray, among: np.ndarray | slice = slice(None)) -> float:
        """The AUC of guessing `target` from the column."""
        guesses = [np.bincount(codes, target)[codes] / np.bincount(codes)[codes]]
        if numbers is not None:
            guesses += [np.nan_to_num(numbers), -np.nan_to_num(numbers)]
        return max(_auc(guess[among], target[among]) for guess in guesses)

    def few_values(among: np.ndarray) -> bool:
        """A column of many kinds of posts may tell the label or the verdict, and still be no copy of it."""
        return numbers is not None or np.sort(np.bincount(codes[among]))[-3:].sum() >= 0.9 * among.sum()

    mixed = [side for side in (harmful, ~harmful) if 0 < flagged[side].sum() < side.sum()]
    beyond_label = mixed and np.mean([tells(flagged, side) for side in mixed]) >= 0.9
    if beyond_label and tells(flagged) >= 0.97 and (few_values(flagged) or few_values(~flagged)):
        return VERDICTS
    if spelt <= _YES_OR_NO and tells(flagged != harmful) >= 0.97:
        return VERDICTS
    if numbers is not None and abs(pd.Series(numbers).rank().corr(pd.Series(answers.score).rank())) >= 0.8:
        return SCORES
    if _are_bands(codes, answers.score):
        return SCORES
    names_classes = len(spelt) > 1 and not spelt <= _YES_OR_NO and all(map(LabelMap().get, spelt))
    # Kinds of harm, each under one label, hold no second opinion on a row, and are worth searching.
    kinds = numbers is None and len(values) > 2 and tells(harmful) == 1
    if names_classes or (not kinds and tells(harmful) >= 0.8 and few_values(harmful) and few_values(~harmful)):
        return LABELS
    return None


def _are_bands(codes: np.ndarray, score: np.ndarray) -> bool:
    """Whether each value has a range of scores to itself, as low, middle and high risk would."""
    codes, score = pd.factorize(codes[np.isfinite(score)])[0], score[np.isfinite(score)]
    if not len(codes) or codes.max() == 0 or len(np.unique(score)) < 5 * (codes.max() + 1):
        return False
    ranks, sizes = scipy.stats.rankdata(score) - (len(score) + 1) / 2, np.bincount(codes)
    totals = np.bincount(codes, ranks)
    order = np.argsort(totals / sizes)
    if_bands = np.bincount(np.repeat(order, sizes[order]), np.sort(ranks))
    return bool((totals**2 / sizes).sum() >= 0.98 * (if_bands**2 / sizes).sum())


def _auc(guess: np.ndarray, target: np.ndarray) -> float:
    hits, others = int(target.sum()), int((~target).sum())
    return (
        float(scipy.stats.rankdata(guess)[target].sum() - hits * (hits + 1) / 2) / (hits * others)
        if hits * others
        else 0
    )
