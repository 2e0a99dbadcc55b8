"""Overlapping categories: a two-class audit of each, under the audit of their roll-up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from modaudit.audit.category_verdicts import CategoryVerdicts
from modaudit.audit.results import AnyResult, Fitted, Result
from modaudit.audit.rules import Rules
from modaudit.audit.run import Audit, audit
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.core.verdicts import Outcome
from modaudit.sets.categories import ANY, TRUTH, by_category, categories_of, fully_labelled
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet
from modaudit.stats.design import Design
from modaudit.stats.judged import Judged
from modaudit.stats.results import Summary
from modaudit.stats.summary import summarize


def check_categories(tested: TextSet) -> None:
    """Before any text is scored."""
    if "reviewed_rows" in tested.about:
        raise InputError(f"People's corrections to {tested.name} name no category, so they do not go with --category.")
    if not fully_labelled(tested).any():
        raise InputError(f"{tested.name}: none of the rows that are reported on is labelled for every category.")


@dataclass(frozen=True, kw_only=True)
class CategoryAudit:
    """Mappings are by moderator, unless they say otherwise."""

    tested: TextSet
    predictions: Mapping[str, Predictions | str]
    held_out: TextSet
    held_out_predictions: Mapping[str, Predictions]
    rules: Rules
    thresholds: Mapping[str, float]
    """By category, in place of those of the rules."""
    verdict_map: Mapping[str, str]

    def run(self) -> Audit:
        for name, verdicts in self._verdicts.items():
            verdicts.warn_of_gaps(name)
        for category in self.thresholds:
            parts_of = [verdicts.parts[category] for verdicts in self._verdicts.values()]
            if parts_of and not any(isinstance(part, Predictions) and part.has_scores for part in parts_of):
                raise InputError(
                    f"--category-threshold cannot apply to {category!r}, since no moderator gives it a score of its "
                    "own. Use --threshold for a single score, or give each category one, as in column:{category}_score."
                )
        parts = {category: self._one(category) for category in categories_of(self.tested)}
        whole = self._roll_up()
        results = {name: self._joined(name, result, whole, parts) for name, result in whole.results.items()}
        return replace(whole, results=results, categories=parts)

    def _split(self, predictions: Mapping[str, Predictions | str]) -> dict[str, CategoryVerdicts]:
        return {
            name: CategoryVerdicts.of(whole, categories_of(self.tested), self.verdict_map)
            for name, whole in predictions.items()
            if isinstance(whole, Predictions)
        }

    @cached_property
    def _verdicts(self) -> dict[str, CategoryVerdicts]:
        return self._split(self.predictions)

    @cached_property
    def _held_out_verdicts(self) -> dict[str, CategoryVerdicts]:
        return self._split(self.held_out_predictions)

    @cached_property
    def _tested_rows(self) -> dict[str, TextSet]:
        return by_category(self.tested)

    @cached_property
    def _held_out_rows(self) -> dict[str, TextSet]:
        return by_category(self.held_out)

    def _audit(
        self,
        category: str,
        answers: Callable[[str, CategoryVerdicts, TextSet], Predictions | str],
        rules: Rules,
    ) -> Audit:
        tested = _reweighted(self._tested_rows[category])
        predictions = {name: answers(name, verdicts, self.tested) for name, verdicts in self._verdicts.items()}
        held_out: dict[str, list[Judged]] = {}
        for name, verdicts in self._held_out_verdicts.items():
            rows, given = self._held_out_rows[category], answers(name, verdicts, self.held_out)
            if isinstance(given, Predictions) and not rows.rows.empty:
                held_out[name] = [rules.judge(name, rows, given)]
        done = audit(tested, {**self.predictions, **predictions}, rules, held_out=held_out)
        unlabelled = len(self.tested.rows) - len(tested.rows)
        return replace(done, results={name: _counted(result, unlabelled) for name, result in done.results.items()})

    def _one(self, category: str) -> Audit:
        rules = self.rules.among_categories(len(categories_of(self.tested)), roll_up=False)
        if category in self.thresholds:
            rules = replace(rules, thresholds=dict.fromkeys(self.predictions, self.thresholds[category]))
        return self._audit(category, lambda _, verdicts, __: verdicts.parts[category], rules)

    def _roll_up(self) -> Audit:
        def answers(name: str, verdicts: CategoryVerdicts, text_set: TextSet) -> Predictions | str:
            thresholds = dict.fromkeys(verdicts.parts, self.rules.thresholds.get(name)) | dict(self.thresholds)
            return _any_verdicts(verdicts, thresholds, text_set)

        # Where categories have thresholds of their own, no single score decides the roll-up.
        single = [name for name, verdicts in self._verdicts.items() if verdicts.is_overall or not self.thresholds]
        thresholds = {name: threshold for name, threshold in self.rules.thresholds.items() if name in single}
        rules = self.rules.among_categories(len(categories_of(self.tested)), roll_up=True)
        return self._audit(ANY, answers, replace(rules, thresholds=thresholds))

    def _joined(self, name: str, result: AnyResult, whole: Audit, parts: Mapping[str, Audit]) -> AnyResult:
        if not isinstance(result, Result):
            return result
        verdicts = self._verdicts[name]
        categories = {category: part.results[name] for category, part in parts.items()}
        unseen = [] if verdicts.is_overall else [category for category in parts if category not in verdicts.measured]
        fitted = self._at_fitted_thresholds(name, whole.text_set, categories)
        return result.model_copy(update={"categories": categories, "not_judged": unseen, "fitted_by_category": fitted})

    def _at_fitted_thresholds(self, name: str, tested: TextSet, results: Mapping[str, AnyResult]) -> Summary | None:
        fits = {category: result.fitted for category, result in results.items() if isinstance(result, Result)}
        thresholds = {category: float(fit.exact_threshold) for category, fit in fits.items() if isinstance(fit, Fitted)}
        if not fits or len(thresholds) < len(fits):
            return None
        answers = _any_verdicts(self._verdicts[name], thresholds, self.tested)
        assert isinstance(answers, Predictions)
        rules = replace(self.rules, thresholds={})
        return summarize(rules.judge(name, tested, answers), rules.bootstrap, min_rows=rules.min_rows)


def _any_verdicts(
    verdicts: CategoryVerdicts, thresholds: Mapping[str, float | None], text_set: TextSet
) -> Predictions | str:
    """As with classes, a moderator is not judged on the rows whose only harm is of a category that it cannot see."""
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
    rows, answers = text_set.rows, verdicts.rolled_up(thresholds)
    seen = (rows[[TRUTH + category for category in verdicts.measured]] == HARMFUL).any(axis=1)
    return replace(answers, rows=answers.rows[(seen | (rows["label"] == SAFE)).to_numpy()].reset_index(drop=True))


def _reweighted(text_set: TextSet) -> TextSet:
    if not (weights := text_set.about.get("weights")):
        return text_set
    weights = weights | {"effective_rows": round(Design.of(text_set.rows).effective_rows, 1)}
    return replace(text_set, about=text_set.about | {"weights": weights})


def _counted(result: AnyResult, unlabelled: int) -> AnyResult:
    """Every row was scored, so those with no verdict in the roll-up were left out for their category."""
    if not isinstance(result, Result):
        return result
    left_out = {"unseen_classes" if reason == "not_sampled" else reason: n for reason, n in result.left_out.items()}
    return result.model_copy(update={"left_out": left_out | ({"not_labelled": unlabelled} if unlabelled else {})})
