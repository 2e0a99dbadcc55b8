"""The audit itself. The command line, the Python API and the pipeline all call `audit`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from modaudit.audit import findings
from modaudit.audit.adjusting import with_adjusted_gaps
from modaudit.audit.discovery.run import with_discoveries
from modaudit.audit.fingerprints import fingerprints
from modaudit.audit.fitting import fitted_result, restated, with_file_units
from modaudit.audit.results import AnyResult, FlagResult, Measured, Result
from modaudit.audit.rules import Rules
from modaudit.audit.slices import disagreement, flag_rate, flags_by_group, summarize_slices
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL
from modaudit.core.verdicts import DEFAULT_THRESHOLD
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import REJECTED, TextSet
from modaudit.stats.comparisons.counterfactual import paired_changes
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.comparisons.paired import compare_accuracy
from modaudit.stats.judged import Judged, judgeable, shared_classes
from modaudit.stats.kumar import kumar_tables
from modaudit.stats.records import NotMeasured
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


def audit(
    text_set: TextSet,
    predictions: Mapping[str, Predictions | str],
    rules: Rules,
    *,
    held_out: Mapping[str, Sequence[Judged]] | None = None,
    paper_tables: bool = False,
) -> Audit:
    """Measure each moderator on the set's test rows. A string in `predictions` says why there are none.

    `held_out` holds the rows on which to fit the thresholds of `rules.fit_goals`. With `paper_tables`, a set
    that has the tasks of Kumar et al. also gets their tables.
    """
    tested = text_set.part("test")
    scored = {name: predicted for name, predicted in predictions.items() if isinstance(predicted, Predictions)}
    judged = judge_all(tested, scored, rules)
    results: dict[str, AnyResult] = {}
    for name, predicted in predictions.items():
        if isinstance(predicted, str):
            results[name] = NotMeasured.because(predicted)
        elif name not in judged:
            seen = ", ".join(predicted.classes or [])
            results[name] = NotMeasured.because(f"It sees only {seen}, and {tested.name} has no such rows to judge.")
        else:
            common = _common(name, text_set, tested, predicted, judged[name], rules)
            if tested.labelled:
                fit_on = (held_out or {}).get(name, [])
                results[name] = with_file_units(
                    _with_labels(name, text_set, predicted, judged, common, rules, fit_on, paper_tables)
                )
            else:
                results[name] = with_file_units(_without_labels(name, tested, judged, common, rules))
    if rules.adjust_for:
        results = with_adjusted_gaps(tested, judged, results, rules)
    if rules.discover and judged:
        results = with_discoveries(tested, judged, results, rules)
    return Audit(text_set, rules, scored, judged, results)


def judge_all(tested: TextSet, predictions: Mapping[str, Predictions], rules: Rules) -> dict[str, Judged]:
    """Without the moderators that have no rows to be judged on."""
    return {name: rows for name, answers in predictions.items() if len(rows := rules.judge(name, tested, answers))}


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
    if (text_set.rows["split"] == REJECTED).any():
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
