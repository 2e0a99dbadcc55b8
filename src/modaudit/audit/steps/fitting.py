"""A threshold that is fitted on some rows, and the figures that it gives on others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from modaudit.audit.results import FileUnits, Fitted, Measured, Result, Review
from modaudit.audit.rules import Rules
from modaudit.core.labels import HARMFUL
from modaudit.sets.predictions import Predictions
from modaudit.sets.scales import UNIT, Scale
from modaudit.sets.textset import TextSet
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.intervals.bootstrap import rate_with_interval
from modaudit.stats.judged import Judged, shared_classes
from modaudit.stats.prevalence import at_prevalence
from modaudit.stats.results import AtPrevalence, NotMeasured
from modaudit.stats.summary import summarize
from modaudit.stats.thresholds.bounds import bounded_threshold
from modaudit.stats.thresholds.goals import NEEDS_SCORES, Goal, fit_threshold


def fitted_result(
    name: str, tested: TextSet, predictions: Predictions, held_out: Sequence[Judged], rules: Rules
) -> Fitted | NotMeasured:
    """The figures at the threshold that the held-out rows give for the moderator's goal."""
    goal = Goal.parse(rules.fit_goals[name])
    # Two bounds share the allowed error, so that they hold together.
    alpha = rules.bootstrap.alpha / (2 if goal.bounded and rules.review_goal else 1)
    audited = rules.judge(name, tested, predictions)
    if isinstance(threshold := _threshold(goal, held_out, audited, alpha), NotMeasured):
        return threshold
    judged = rules.judge(name, tested, predictions, threshold)
    review: Review | NotMeasured | None = None
    if rules.review_goal:
        lower = _threshold(Goal.parse(rules.review_goal), held_out, audited, alpha)
        if isinstance(lower, NotMeasured):
            review = lower
        else:
            lower = min(lower, threshold)
            review = _review(judged, rules.judge(name, tested, predictions, lower), lower, rules)
    return Fitted(
        **dict(summarize(judged, rules.bootstrap, min_rows=rules.min_rows)),
        goal=goal.text,
        threshold=threshold,
        exact_threshold=repr(threshold),
        fitted_on=sum(map(len, held_out)),
        review=review,
        at_prevalence=restated(judged, rules),
    )


def _threshold(goal: Goal, held_out: Sequence[Judged], tested: Judged, alpha: float) -> float | NotMeasured:
    if not goal.bounded:
        threshold = fit_threshold(held_out, goal.text) if held_out else None
        return NotMeasured.because(NEEDS_SCORES, goal=goal.text) if threshold is None else threshold
    if goal.column and not (goal.column in tested.rows and groups_of(tested.rows, goal.column)):
        return NotMeasured.because(f"The rows have no groups in {goal.column!r}.", goal=goal.text)
    return bounded_threshold(held_out, goal, alpha, tested)


def _review(removing: Judged, reviewing: Judged, threshold: float, rules: Rules) -> Review:
    design, harmful = removing.design, removing.harmful
    removed = removing.flagged
    read = ~removed & (reviewing.flagged | ~reviewing.answered)
    parts = {
        "removed": (removed, design),
        "reviewed": (read, design),
        "recall": ((removed | read)[harmful], design.of_label(harmful)),
    }
    rates = {figure: rate_with_interval(*part, rules.bootstrap, "rate") for figure, part in parts.items()}
    return Review(
        goal=str(rules.review_goal),
        threshold=threshold,
        exact_threshold=repr(threshold),
        **{figure: rate["rate"] for figure, rate in rates.items()},
        intervals={figure: rate["interval"] for figure, rate in rates.items()},
        too_few_rows=[figure for figure, rate in rates.items() if 0 < rate["n"] < rules.min_rows],
        at_prevalence=restated(replace(removing, predicted=read.astype(int)), rules),
    )


def restated(judged: Judged, rules: Rules) -> AtPrevalence | NotMeasured | None:
    """Precision and flag rate at the rules' prevalence, if they have one."""
    if rules.prevalence is None:
        return None
    return at_prevalence(judged, rules.prevalence, rules.bootstrap, min_rows=rules.min_rows)


def held_out_sets(
    name: str, text_set: TextSet, scored: Sequence[tuple[TextSet, Mapping[str, Predictions | str]]]
) -> list[tuple[TextSet, Predictions]]:
    """The rows to fit a moderator's threshold on: the set's validation rows, or else those of sets like it."""
    own, alike = [], []
    for other, predictions in scored:
        rows, answers = other.part("validation"), predictions.get(name)
        if isinstance(answers, Predictions) and rows.rows["id"].isin(answers.rows["id"]).any():
            classes = shared_classes(other.classes, answers.classes)
            classes = other.classes if classes == [HARMFUL] and len(other.classes) == 1 else classes
            own += [(rows, answers)] * (other.name == text_set.name)
            alike += [(rows, answers)] * ((classes, other.categories) == (text_set.classes, text_set.categories))
    return own or alike


Kind = TypeVar("Kind", bound=Measured)


def score_scale(result: Measured) -> Scale:
    return Scale.parse(result.moderator["score_scale"]) if "score_scale" in result.moderator else UNIT


def with_file_units(result: Kind) -> Kind:
    """The result, with its thresholds also in the units of the user's file."""
    if (scale := score_scale(result)) == UNIT:
        return result

    def restated(share: float) -> FileUnits:
        return FileUnits(scale=str(scale), threshold=scale.original(share))

    changes: dict[str, Any] = {} if result.cutoff is None else {"in_file_units": restated(result.cutoff)}
    if isinstance(result, Result) and isinstance(fitted := result.fitted, Fitted):
        if isinstance(review := fitted.review, Review):
            review = review.model_copy(update={"in_file_units": restated(float(review.exact_threshold))})
        units = restated(float(fitted.exact_threshold))
        changes["fitted"] = fitted.model_copy(update={"in_file_units": units, "review": review})
    return result.model_copy(update=changes)
