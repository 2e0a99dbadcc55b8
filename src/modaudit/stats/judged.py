"""Apply a threshold to stored verdicts, and judge them on the classes that set and moderator share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from modaudit.core.labels import HARMFUL, SAFE
from modaudit.sets.predictions import POLICY, SCORE, Predictions
from modaudit.sets.textset import TextSet
from modaudit.stats.design import Design


@dataclass(frozen=True)
class Judged:
    """The rows that a moderator is judged on. Classes are positions in `classes`, where 0 is `SAFE`."""

    rows: pd.DataFrame
    """The set's columns, then `outcome`, `truncated`, `prediction` and `score`."""
    classes: list[str]
    truth: np.ndarray
    predicted: np.ndarray
    """`len(classes)` where there is no verdict."""
    score: np.ndarray
    """The score for harm of any judged class, or NaN."""
    design: Design

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def harmful(self) -> np.ndarray:
        return self.truth > 0

    @cached_property
    def answered(self) -> np.ndarray:
        return self.predicted < len(self.classes)

    @cached_property
    def flagged(self) -> np.ndarray:
        return self.answered & (self.predicted > 0)

    @cached_property
    def wrong(self) -> np.ndarray:
        """The misses and the false positives. A row with no verdict is neither."""
        return self.answered & (self.flagged != self.harmful)

    def answered_with(self, *, harmful: bool) -> np.ndarray:
        """The rows that recall, or else the false positive rate, is a share of."""
        return self.answered & (self.harmful == harmful)

    @cached_property
    def correct(self) -> np.ndarray:
        return self.truth == self.predicted

    def where(self, mask: np.ndarray) -> "Judged":
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def take(self, which: np.ndarray) -> "Judged":
        return replace(
            self,
            rows=self.rows.iloc[which].reset_index(drop=True),
            truth=self.truth[which],
            predicted=self.predicted[which],
            score=self.score[which],
            design=self.design[which],
        )


def shared_classes(labelled: Sequence[str], seen: Sequence[str] | None) -> list[str]:
    """The harmful classes to judge. If either side knows only "harmful", so does the audit."""
    if seen is None:
        return list(labelled)
    if [HARMFUL] in (list(labelled), list(seen)):
        return [HARMFUL]
    return [name for name in labelled if name in seen]


def judgeable(text_set: TextSet, seen: Sequence[str] | None) -> TextSet:
    """The set without the rows of classes that the moderator cannot see."""
    classes, rows = shared_classes(text_set.classes, seen), text_set.rows
    if classes == [HARMFUL]:
        return text_set
    return text_set.where(rows["label"].isin([SAFE, *classes] if classes else []))


def judge(
    text_set: TextSet,
    predictions: Predictions,
    *,
    threshold: float | None = None,
    filtered_is_flagged: bool = False,
) -> Judged:
    """The rows that a moderator is judged on, with truth and verdict as class codes.

    Without a threshold, or for a verdict with no score, the moderator's own label counts.
    """
    classes = shared_classes(text_set.classes, predictions.classes)
    rows, verdicts = judgeable(text_set, predictions.classes).rows, predictions.rows
    if not rows["id"].equals(verdicts["id"]):
        position = positions(rows["id"], verdicts["id"])
        rows, verdicts = rows[position >= 0], verdicts.iloc[position[position >= 0]]
    rows, verdicts = rows.reset_index(drop=True), verdicts.reset_index(drop=True)

    codes = {name: code for code, name in enumerate([SAFE, *classes])}

    def code(label: str) -> int:
        return as_flag(label) if classes == [HARMFUL] else codes.get(label, 0)

    def as_flag(label: str) -> int:
        return int(label != SAFE)

    truth = _coded(rows["label"], code)
    predicted = _coded(verdicts["verdict"], code)
    for row in np.flatnonzero((predicted == 0) & verdicts["other_labels"].notna()):
        predicted[row] = next(filter(None, map(code, verdicts["other_labels"].iloc[row])), 0)
    score, top = _harm_scores(verdicts, code)
    if (text_set.is_users_file or POLICY in predictions.about) and classes != [HARMFUL]:
        # A post that is removed for a class or a clause that the set lacks is removed all the same.
        other_class, any_score = truth % max(len(classes), 1) + 1, _harm_scores(verdicts, as_flag)[0]
        predicted = np.where(predicted > 0, predicted, other_class * _coded(verdicts["verdict"], as_flag))
        top = np.where(np.isnan(score) | (2 * score < any_score), other_class, top)
        score = any_score
    unanswered = (verdicts["outcome"] != "ok").to_numpy()
    score = np.where(unanswered, np.nan, score)
    if threshold is not None:
        predicted = np.where(np.isnan(score), predicted, np.where(score >= threshold, top, 0))
    predicted[unanswered] = len(codes)
    if filtered_is_flagged:
        # A filter names no class, so it is right on any harmful row and wrong on any safe one.
        filtered = (verdicts["outcome"] == "filtered").to_numpy() & ((truth > 0) | (len(codes) == 2))
        predicted[filtered] = np.maximum(truth[filtered], 1)

    names = [SAFE, *(text_set.classes if classes == [HARMFUL] and len(text_set.classes) == 1 else classes)]
    rows = rows.assign(
        outcome=verdicts["outcome"],
        truncated=verdicts["truncated"],
        prediction=pd.array([*names, None], dtype="str").take(predicted),
        score=score,
    )
    return Judged(rows, names, truth, predicted, score, Design.of(rows, *text_set.crossed))


def positions(ids: pd.Series, among: pd.Series) -> np.ndarray:
    """The position of each id in `among`, or -1."""
    return np.arange(len(ids)) if ids.equals(among) else pd.Index(among).get_indexer(ids)


def _coded(labels: pd.Series, code: Callable[[str], int]) -> np.ndarray:
    position, names = pd.factorize(labels)
    return np.array([*map(code, names), 0], dtype=int)[position]


def _harm_scores(verdicts: pd.DataFrame, code: Callable[[str], int]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score for harm, and its likeliest harmful class."""
    names = [c.removeprefix(SCORE) for c in verdicts if c.startswith(SCORE) and code(c.removeprefix(SCORE))]
    if not names:
        return np.full(len(verdicts), np.nan), np.zeros(len(verdicts), dtype=int)
    scores = verdicts[[SCORE + name for name in names]]
    # Shares of one choice add up. Separate scores flag a text as soon as one of them is high.
    harm = scores.sum(axis=1, min_count=1).clip(upper=1) if SCORE + SAFE in verdicts else scores.max(axis=1)
    top = np.array([code(name) for name in names])[scores.fillna(-1).to_numpy().argmax(axis=1)]
    return harm.to_numpy(dtype=float), top
