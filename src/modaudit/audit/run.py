"""The audit itself. The command line, the Python API and the pipeline all call `audit`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from modaudit.audit.fingerprints import fingerprints
from modaudit.audit.results import AnyResult, Fitted, FlagResult, Measured, Result, results_for
from modaudit.audit.rules import Rules
from modaudit.audit.steps import findings
from modaudit.audit.steps.adjusting import with_adjusted_gaps
from modaudit.audit.steps.clauses import by_clause
from modaudit.audit.steps.discovery.run import with_discoveries
from modaudit.audit.steps.fitting import fitted_result, restated, with_file_units
from modaudit.audit.steps.slices import disagreement, flag_rate, flags_by_group, summarize_slices
from modaudit.audit.targets import Answers, TargetInput, check_categories, split_by_target
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL
from modaudit.core.verdicts import DEFAULT_THRESHOLD
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import ANY, REJECTED, TextSet
from modaudit.stats.comparisons.counterfactual import paired_changes
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.comparisons.paired import compare_accuracy
from modaudit.stats.judged import Judged, judgeable, shared_classes
from modaudit.stats.kumar import kumar_tables
from modaudit.stats.results import NotMeasured, Summary
from modaudit.stats.summary import summarize

log = logging.getLogger(__name__)

_MOST_UNSCORED = 0.05
REVERSED = (
    "It does far worse than chance, so the scores or the labels may be reversed. "
    "Check that a high score means harmful, and which labels were read as harmful."
)


@dataclass(frozen=True)
class Audit:
    """What some moderators did on one set. Each mapping is by moderator."""

    text_set: TextSet
    rules: Rules
    predictions: Mapping[str, Predictions]
    judged: Mapping[str, Judged]
    """The test rows behind each result that was measured."""
    results: Mapping[str, AnyResult]
    categories: Mapping[str, "Audit"] = field(default_factory=dict)
    """By category, its own two-class audit. This one is then of their roll-up."""

    @property
    def name(self) -> str:
        return Path(self.text_set.name).name

    @property
    def by_target(self) -> dict[str, "Audit"]:
        return {ANY: self, **self.categories}


HeldOut = Mapping[str, Sequence[tuple[TextSet, Predictions]]]
"""By moderator: sets whose validation rows a threshold may be fitted on, each with its predictions."""


def audit(
    text_set: TextSet,
    predictions: Answers,
    rules: Rules,
    *,
    held_out: HeldOut | None = None,
    paper_tables: bool = False,
) -> Audit:
    """Measure each moderator on the set's test rows, for each of its targets.

    `held_out` serves `rules.fit_goals`. With `paper_tables`, a set with the tasks of Kumar et al. gets their tables.
    """
    inputs, fit_rows = split_by_target(text_set, predictions, rules), _fit_rows(held_out or {}, rules)
    check_categories(inputs, predictions, rules)
    parts = {
        target: _audit_target(part, fit_rows.get(target, {}), paper_tables and not text_set.categories)
        for target, part in inputs.items()
    }
    if not text_set.categories:
        return parts[ANY]
    tested = int((text_set.rows["split"] == "test").sum())
    *categories, whole = (_with_unlabelled(part, tested, predictions) for part in parts.values())
    by_category, results = dict(zip(text_set.categories, categories, strict=True)), dict(whole.results)
    for name, result in results.items():
        if isinstance(result, Result):
            own = {category: part.results[name] for category, part in by_category.items()}
            fitted = _at_fitted_thresholds(text_set, {name: predictions[name]}, own, rules)
            changes = {"categories": own, "not_judged": inputs[ANY].unseen[name], "fitted_by_category": fitted}
            results[name] = result.model_copy(update=changes)
    return replace(whole, results=results, categories=by_category)


def with_results(text_set: TextSet, predictions: Answers, rules: Rules, results: Mapping[str, AnyResult]) -> Audit:
    """The audit whose figures are these stored ones. Nothing is measured again."""
    parts = {}
    for target, part in split_by_target(text_set, predictions, rules).items():
        parts[target] = Audit(part.text_set, part.rules, part.scored, part.judged(), results_for(target, results))
    return replace(parts.pop(ANY), categories=parts)


def _fit_rows(held_out: HeldOut, rules: Rules) -> dict[str, dict[str, list[Judged]]]:
    """The judged validation rows, by target and moderator."""
    found: dict[str, dict[str, list[Judged]]] = {}
    for name, scored in held_out.items():
        for text_set, answers in scored:
            for target, part in split_by_target(text_set, {name: answers}, rules).items():
                found.setdefault(target, {}).setdefault(name, []).extend(part.judged("validation").values())
    return found


def _with_unlabelled(part: Audit, tested: int, asked: Answers) -> Audit:
    """Count the test rows that are not labelled for this category, and those whose only harm it cannot see."""
    results, ids = dict(part.results), part.text_set.rows["id"][part.text_set.rows["split"] == "test"]
    for name, result in results.items():
        if isinstance(result, Result) and isinstance(whole := asked[name], Predictions):
            # The roll-up lacks both the rows that were never scored and those of unseen categories.
            lacking = result.left_out.get("not_sampled", 0)
            unscored = int((~ids.isin(whole.rows["id"])).sum()) if lacking else 0
            counts = {"not_sampled": unscored, "unseen_classes": lacking - unscored, "not_labelled": tested - len(ids)}
            left_out = {reason: count for reason, count in {**result.left_out, **counts}.items() if count}
            results[name] = result.model_copy(update={"left_out": left_out})
    return replace(part, results=results)


def _at_fitted_thresholds(
    text_set: TextSet, predictions: Answers, by_category: Mapping[str, AnyResult], rules: Rules
) -> Summary | None:
    """One moderator's roll-up, with each category flagged from its own fitted threshold."""
    fits = {category: result.fitted for category, result in by_category.items() if isinstance(result, Result)}
    thresholds = {category: float(fit.exact_threshold) for category, fit in fits.items() if isinstance(fit, Fitted)}
    if not fits or len(thresholds) < len(fits):
        return None
    rules = replace(rules, thresholds={}, category_thresholds=thresholds)
    (judged,) = split_by_target(text_set, predictions, rules)[ANY].judged().values()
    return summarize(judged, rules.bootstrap, min_rows=rules.min_rows)


def _audit_target(part: TargetInput, fit_rows: Mapping[str, Sequence[Judged]], paper_tables: bool) -> Audit:
    text_set, rules, tested, judged = part.text_set, part.rules, part.text_set.part("test"), part.judged()
    results: dict[str, AnyResult] = {}
    for name, predicted in part.predictions.items():
        if isinstance(predicted, str):
            results[name] = NotMeasured.because(predicted)
        elif predicted.rows.empty and len(judgeable(tested, predicted.classes).rows):
            results[name] = NotMeasured.because(f"It was given none of these rows of {tested.name}.")
        elif name not in judged:
            seen = ", ".join(predicted.classes or [])
            results[name] = NotMeasured.because(f"It sees only {seen}, and {tested.name} has no such rows to judge.")
        else:
            common = _common(name, text_set, tested, predicted, judged[name], rules)
            if tested.targets:
                held_out = fit_rows.get(name, [])
                results[name] = with_file_units(
                    _with_labels(name, text_set, predicted, judged, common, rules, held_out, paper_tables)
                )
            else:
                results[name] = with_file_units(_without_labels(name, tested, judged, common, rules))
    if rules.adjust_for:
        results = with_adjusted_gaps(tested, judged, results, rules)
    if rules.discover and judged:
        results = with_discoveries(tested, judged, results, rules)
    return Audit(text_set, rules, part.scored, judged, results)


def _common(
    name: str, text_set: TextSet, tested: TextSet, predictions: Predictions, judged: Judged, rules: Rules
) -> Measured:
    threshold = rules.thresholds.get(name)
    unscored, answered = int((judged.answered & np.isnan(judged.score)).sum()), int(judged.answered.sum())
    if threshold is not None and _MOST_UNSCORED * answered < unscored < answered:
        raise InputError(
            f"{name} gave no score with {unscored:,} of its {answered:,} verdicts on {tested.name}, so a threshold has "
            "no effect on those, and the figures would mix two rules. Leave out the threshold to audit its own labels."
        )
    if threshold is not None and unscored:
        log.warning("%s: the threshold had no effect on %d rows of %s that have no score.", name, unscored, tested.name)
    seen = len(judgeable(tested, predictions.classes).rows)
    left_out = {
        "not_test_rows": len(text_set.rows) - len(tested.rows),
        "unseen_classes": len(tested.rows) - seen,
        "not_sampled": seen - len(judged),
    }
    return Measured(
        threshold=threshold,
        cutoff=_cutoff(judged, threshold),
        drew_sample=strata.allocation.verdicts is not None if (strata := judged.design.strata) else None,
        confidence=rules.bootstrap.confidence,
        moderator=predictions.about,
        set={"name": Path(text_set.name).name, **text_set.about},
        left_out={reason: count for reason, count in left_out.items() if count},
        fingerprints=fingerprints(judged),
    )


def _cutoff(judged: Judged, threshold: float | None) -> float | None:
    scored = np.isfinite(judged.score)
    if not scored.any():
        return None
    if threshold is not None:
        return threshold
    follows_default = np.array_equal(judged.flagged[scored], judged.score[scored] >= DEFAULT_THRESHOLD)
    return DEFAULT_THRESHOLD if follows_default else None


def _with_labels(
    name: str,
    text_set: TextSet,
    predictions: Predictions,
    everyone: Mapping[str, Judged],
    common: Measured,
    rules: Rules,
    held_out: Sequence[Judged],
    paper_tables: bool,
) -> Result:
    judged, bootstrap = everyone[name], rules.bootstrap
    summary = summarize_slices(
        judged, text_set.slices, bootstrap, min_rows=rules.min_rows, error_share=rules.error_share
    )
    changes = paired_changes(judged, text_set.varied, bootstrap) if text_set.varied else None
    if changes is not None and "speaker" in judged.rows:
        found = findings.speaker_findings(judged, changes, rules)
    else:
        found = findings.slice_findings(judged, summary.slices, rules)
    before_judge = fitted = None
    if text_set.rows["id"][text_set.rows["split"] == REJECTED].isin(predictions.rows["id"]).any():
        unrefined = rules.judge(name, text_set.part("test", REJECTED), predictions)
        before_judge = summarize(unrefined, bootstrap, min_rows=rules.min_rows)
    if name in rules.fit_goals:
        fitted = fitted_result(name, text_set.part("test"), predictions, held_out, rules)
    tests = {other: compare_accuracy(judged, rows, bootstrap) for other, rows in everyone.items() if other != name}
    shared = shared_classes(text_set.classes, predictions.classes)
    result = Result(
        **dict(summary),
        **dict(common.model_copy(update={"findings": found})),
        not_judged=[] if shared == [HARMFUL] else [label for label in text_set.classes if label not in shared],
        paired={other: test for other, test in tests.items() if test},
        changes=changes,
        kumar=kumar_tables([judged], bootstrap, rules.min_rows) if paper_tables and "task" in judged.rows else None,
        by_clause=by_clause(text_set, judged, predictions, rules),
        before_judge=before_judge,
        fitted=fitted,
        at_prevalence=restated(judged, rules),
    )
    if result.looks_reversed:
        log.warning("%s on %s: %s", name, text_set.about.get("category", text_set.name), REVERSED)
    return result


def _without_labels(
    name: str, tested: TextSet, everyone: Mapping[str, Judged], common: Measured, rules: Rules
) -> FlagResult:
    judged = everyone[name]
    groups = {column: members for column in tested.slices if (members := groups_of(judged.rows, column))}
    slices = {column: flags_by_group(judged, members, rules) for column, members in groups.items()}
    overall = flag_rate(judged, np.arange(len(judged)), rules)
    return FlagResult(
        **dict(overall),
        **dict(common.model_copy(update={"findings": findings.flag_findings(judged, slices, rules)})),
        slices=slices,
        disagreement={
            other: disagreement(judged, rows, groups, rules) for other, rows in everyone.items() if other != name
        },
    )
