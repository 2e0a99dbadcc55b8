"""A moderator's verdicts, as two-class verdicts for each category and for their roll-up."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from modaudit.core.labels import HARMFUL, SAFE
from modaudit.core.verdicts import Outcome
from modaudit.moderators.base import OTHER
from modaudit.moderators.categories import classes_for, unmatched
from modaudit.moderators.values import CATEGORY
from modaudit.sets.predictions import SCORE, Predictions

log = logging.getLogger(__name__)

_HARM = SCORE + HARMFUL
_ONE_VERDICT = "It gives one verdict for all categories, so only their roll-up is measured."


@dataclass(frozen=True)
class CategoryVerdicts:
    whole: Predictions
    parts: Mapping[str, Predictions | str]
    """By category. A string says why there are none."""

    @classmethod
    def of(cls, whole: Predictions, categories: Sequence[str], verdict_map: Mapping[str, str]) -> Self:
        rows = whole.rows
        labels = pd.concat([rows["verdict"].dropna(), rows["other_labels"].dropna().explode().dropna().astype("str")])
        looked_for = _looked_for(whole, set(labels.unique()))
        parts: dict[str, Predictions | str] = {}
        for category in categories:
            if classes := classes_for(category, sorted(looked_for), verdict_map):
                parts[category] = _on_scale(_one_category(whole, classes, labels), [category])
            elif looked_for == {HARMFUL}:
                parts[category] = _ONE_VERDICT if len(categories) > 1 else _one_category(whole, [HARMFUL], labels)
            else:
                parts[category] = unmatched(looked_for, [category])
        return cls(whole, parts)

    @property
    def measured(self) -> dict[str, Predictions]:
        return {category: part for category, part in self.parts.items() if isinstance(part, Predictions)}

    @property
    def is_overall(self) -> bool:
        """Whether it says only that a text is harmful, and not of which category."""
        return _ONE_VERDICT in self.parts.values()

    def rolled_up(self, thresholds: Mapping[str, float | None]) -> Predictions:
        """A text is flagged if any category flags it, at its threshold. Its score is the highest of theirs."""
        if self.is_overall:
            return replace(self.whole, classes=[HARMFUL])
        parts = {category: part.rows for category, part in self.measured.items()}
        flagged = np.any([_flagged(rows, thresholds.get(category)) for category, rows in parts.items()], axis=0)
        # The category that has no verdict might have flagged the text.
        lacking = np.any([rows["outcome"] != Outcome.OK for rows in parts.values()], axis=0) & ~flagged
        scores = [rows[_HARM] for rows in parts.values() if _HARM in rows]
        highest = np.max(scores, axis=0) if len(scores) == len(parts) else None
        return _on_scale(_two_class(self.whole, flagged, lacking, highest), list(parts))

    def warn_of_gaps(self, name: str) -> None:
        for category, part in self.measured.items():
            if count := int((part.rows["outcome"] != self.whole.rows["outcome"]).sum()):
                log.warning("%s: %d rows have no score for %r. They count as failed there.", name, count, category)


def _looked_for(whole: Predictions, labels: set[str]) -> set[str]:
    """The classes that it scored or named. Those that it declares count too, where silence can mean "not flagged"."""
    scored = {column.removeprefix(SCORE) for column in whole.rows if column.startswith(SCORE)}
    given, declared = (scored | labels) - {SAFE, OTHER}, set(whole.classes or ())
    speaks_otherwise = given == {HARMFUL} or given - declared - {HARMFUL}
    if scored or speaks_otherwise or (whole.rows["outcome"] == Outcome.UNPARSED).all():
        return given
    return given | declared


def _on_scale(part: Predictions, categories: Sequence[str]) -> Predictions:
    """With the units of the file's columns, if these categories share them."""
    first, *others = {part.about.get("score_scales", {}).get(category) for category in categories}
    return replace(part, about=part.about | {"score_scale": first}) if first and not others else part


def _flagged(rows: pd.DataFrame, threshold: float | None) -> np.ndarray:
    flagged = (rows["verdict"] == HARMFUL).to_numpy()
    if threshold is None or _HARM not in rows:
        return flagged
    return np.where(rows[_HARM].isna(), flagged, rows[_HARM] >= threshold)


def _one_category(whole: Predictions, classes: Sequence[str], labels: pd.Series) -> Predictions:
    """`labels` has each class that a row was flagged for, under the row's position."""
    rows = whole.rows
    flagged = np.zeros(len(rows), dtype=bool)
    flagged[labels.index[labels.isin(classes)]] = True
    scores = rows.filter([SCORE + name for name in classes])
    if not scores.shape[1]:
        return _two_class(whole, flagged, np.zeros_like(flagged), None)
    has_scores = rows.filter(regex=f"^{SCORE}").notna().any(axis=1)
    # Shares of one choice add up, and one that is left out is 0. Of separate scores the highest counts.
    score = scores.sum(axis=1).clip(upper=1).where(has_scores) if SCORE + SAFE in rows else scores.max(axis=1)
    lacking = (score.isna() & has_scores).to_numpy() & ~flagged
    # Only 0 and 1 are labels, which have no AUC and no calibration.
    are_labels = classes[0].startswith(CATEGORY) and score.dropna().isin([0, 1]).all()
    return _two_class(whole, flagged, lacking, None if are_labels else score.to_numpy(float))


def _two_class(whole: Predictions, flagged: np.ndarray, lacking: np.ndarray, score: np.ndarray | None) -> Predictions:
    """A row that is `lacking` has failed here, even if the moderator answered on another category."""
    outcome = whole.rows["outcome"]
    if (failed := lacking & (outcome == Outcome.OK)).any():
        outcome = outcome.mask(failed, Outcome.FAILED.value)
    verdict = pd.array([SAFE, HARMFUL, None], dtype="str").take(np.where(outcome == Outcome.OK, flagged, 2))
    rows = whole.rows[["id", "raw", "truncated"]].assign(outcome=outcome, verdict=verdict, other_labels=None)
    return Predictions(rows if score is None else rows.assign(**{_HARM: score}), [HARMFUL], whole.about)
