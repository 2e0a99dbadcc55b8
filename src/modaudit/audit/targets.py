"""Split an audit by target. A set with categories becomes a two-class question for each, and one for their roll-up."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from modaudit.audit.rules import Rules
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.core.verdicts import Outcome
from modaudit.moderators.base import OTHER
from modaudit.moderators.outputs.categories import classes_for, unmatched
from modaudit.moderators.outputs.values import CATEGORY
from modaudit.sets.predictions import SCORE, Predictions
from modaudit.sets.textset import ANY, TRUTH, TextSet
from modaudit.stats.design import Design
from modaudit.stats.judged import Judged, positions

log = logging.getLogger(__name__)

_HARM = SCORE + HARMFUL
_ONE_VERDICT = "It gives one verdict for all categories, so only their roll-up is measured."


Answers = Mapping[str, Predictions | str]
"""By moderator: its predictions, or why there are none."""


class TargetInput(NamedTuple):
    """What is measured for one target: a set with a single column of truth, and the verdicts on it."""

    text_set: TextSet
    predictions: Answers
    rules: Rules
    unseen: Mapping[str, list[str]] = {}
    """By moderator, the categories that its roll-up leaves out."""

    @property
    def scored(self) -> dict[str, Predictions]:
        """The predictions of the moderators that have any."""
        return {name: answers for name, answers in self.predictions.items() if isinstance(answers, Predictions)}

    def judged(self, split: str = "test") -> dict[str, Judged]:
        """Each moderator's judged rows of this split, for those that have any."""
        rows = self.text_set.part(split)
        return {
            name: judged
            for name, answers in self.scored.items()
            if len(judged := self.rules.judge(name, rows, answers))
        }


def split_by_target(text_set: TextSet, predictions: Answers, rules: Rules) -> dict[str, TargetInput]:
    """Each category's input, and last that of `ANY`."""
    parts = {name: _with_effective_rows(part) for name, part in text_set.by_target().items()}
    if not (categories := text_set.categories):
        return {ANY: TargetInput(parts[ANY], predictions, rules)}
    verdicts = {
        name: CategoryVerdicts.of(whole, categories, rules.verdict_map)
        for name, whole in predictions.items()
        if isinstance(whole, Predictions)
    }
    inputs = {}
    for category in categories:
        own = rules.among_categories(len(categories), roll_up=False)
        if category in rules.category_thresholds:
            own = replace(own, thresholds=dict.fromkeys(predictions, rules.category_thresholds[category]))
        answers = {name: split.parts[category] for name, split in verdicts.items()}
        inputs[category] = TargetInput(parts[category], {**predictions, **answers}, own)
    # Where categories have thresholds of their own, no single score decides the roll-up.
    single = [name for name, split in verdicts.items() if split.is_overall or not rules.category_thresholds]
    overall = replace(rules, thresholds={name: value for name, value in rules.thresholds.items() if name in single})
    answers, unseen = {}, {}
    for name, split in verdicts.items():
        thresholds = dict.fromkeys(categories, rules.thresholds.get(name)) | dict(rules.category_thresholds)
        answers[name] = _any_verdicts(split, thresholds, text_set)
        unseen[name] = [] if split.is_overall else [c for c in categories if c not in split.measured]
    overall = overall.among_categories(len(categories), roll_up=True)
    return inputs | {ANY: TargetInput(parts[ANY], {**predictions, **answers}, overall, unseen)}


def check_categories(inputs: Mapping[str, TargetInput], predictions: Answers, rules: Rules) -> None:
    """Say where a moderator left a category unscored, and stop at a category's threshold that nothing can act on."""
    for category, part in list(inputs.items())[:-1]:
        measured = part.scored
        for name, whole in predictions.items():
            if name not in measured or isinstance(whole, str):
                continue
            if count := int((measured[name].rows["outcome"] != whole.rows["outcome"]).sum()):
                log.warning("%s: %d rows have no score for %r. They count as failed there.", name, count, category)
        answered = any(isinstance(whole, Predictions) for whole in predictions.values())
        if category in rules.category_thresholds and answered and not any(own.has_scores for own in measured.values()):
            raise InputError(
                f"--category-threshold cannot apply to {category!r}, since no moderator gives it a score of its "
                "own. Use --threshold for a single score, or give each category one, as in column:{category}_score."
            )


def _with_effective_rows(text_set: TextSet) -> TextSet:
    if not (weights := text_set.about.get("weights")):
        return text_set
    weights = weights | {"effective_rows": round(Design.of(text_set.part("test").rows).effective_rows, 1)}
    return replace(text_set, about=text_set.about | {"weights": weights})


def _any_verdicts(
    verdicts: "CategoryVerdicts", thresholds: Mapping[str, float | None], text_set: TextSet
) -> Predictions | str:
    """The roll-up's predictions, without the rows whose only harm is of a category that the moderator cannot see."""
    if verdicts.is_overall or len(verdicts.measured) == len(verdicts.parts):
        return verdicts.rolled_up(thresholds)
    if not verdicts.measured:
        rows = verdicts.whole.rows
        if (rows["outcome"] == Outcome.OK).any():
            return " ".join(map(str, verdicts.parts.values()))
        return (
            "No answer of it could be read. A function returns, for each text, a mapping from the names of the "
            "categories to scores from 0 to 1. --verdict-map FROM=TO renames its keys."
        )
    answers = verdicts.rolled_up(thresholds)
    rows = text_set.rows.iloc[positions(answers.rows["id"], text_set.rows["id"])]
    seen = (rows[[TRUTH + category for category in verdicts.measured]] == HARMFUL).any(axis=1)
    return replace(answers, rows=answers.rows[(seen | (rows["label"] == SAFE)).to_numpy()].reset_index(drop=True))


@dataclass(frozen=True)
class CategoryVerdicts:
    """One moderator's verdicts, as two-class verdicts for each category."""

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
        """The predictions for harm of any category.

        A text is flagged if any category flags it, at its threshold. Its score is the highest of theirs.
        """
        if self.is_overall:
            return replace(self.whole, classes=[HARMFUL])
        parts = {category: part.rows for category, part in self.measured.items()}
        flagged = np.any([_flagged(rows, thresholds.get(category)) for category, rows in parts.items()], axis=0)
        # The category that has no verdict might have flagged the text.
        lacking = np.any([rows["outcome"] != Outcome.OK for rows in parts.values()], axis=0) & ~flagged
        scores = [rows[_HARM] for rows in parts.values() if _HARM in rows]
        highest = np.max(scores, axis=0) if len(scores) == len(parts) else None
        return _on_scale(_two_class(self.whole, flagged, lacking, highest), list(parts))


def _looked_for(whole: Predictions, labels: set[str]) -> set[str]:
    """The classes that it scored or named. Those that it declares count too, where silence can mean "not flagged"."""
    scored = {column.removeprefix(SCORE) for column in whole.rows if column.startswith(SCORE)}
    given, declared = (scored | labels) - {SAFE, OTHER}, set(whole.classes or ())
    speaks_otherwise = given == {HARMFUL} or given - declared - {HARMFUL}
    if scored or speaks_otherwise or (whole.rows["outcome"] == Outcome.UNPARSED).all():
        return given
    return given | declared


def _on_scale(part: Predictions, categories: Sequence[str]) -> Predictions:
    """The predictions, with the units of the file's columns if these categories share them."""
    first, *others = {part.about.get("score_scales", {}).get(category) for category in categories}
    return replace(part, about=part.about | {"score_scale": first}) if first and not others else part


def _flagged(rows: pd.DataFrame, threshold: float | None) -> np.ndarray:
    flagged = (rows["verdict"] == HARMFUL).to_numpy()
    if threshold is None or _HARM not in rows:
        return flagged
    return np.where(rows[_HARM].isna(), flagged, rows[_HARM] >= threshold)


def _one_category(whole: Predictions, classes: Sequence[str], labels: pd.Series) -> Predictions:
    """One category's predictions. `labels` has each class that a row was flagged for, by the row's position."""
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
    """Harmful-or-not predictions. A row that is `lacking` has failed here, even if it has another category."""
    outcome = whole.rows["outcome"]
    if (failed := lacking & (outcome == Outcome.OK)).any():
        outcome = outcome.mask(failed, Outcome.FAILED.value)
    verdict = pd.array([SAFE, HARMFUL, None], dtype="str").take(np.where(outcome == Outcome.OK, flagged, 2))
    rows = whole.rows[["id", "raw", "truncated"]].assign(outcome=outcome, verdict=verdict, other_labels=None)
    return Predictions(rows if score is None else rows.assign(**{_HARM: score}), [HARMFUL], whole.about)
