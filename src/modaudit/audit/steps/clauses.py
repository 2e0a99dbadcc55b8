"""The audit by clause, of a set that was generated from a policy."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from modaudit.audit.results import AnyResult, ByClause, ClauseFigures, ClauseRate, ClauseRates, Result
from modaudit.audit.rules import Rules
from modaudit.core.labels import HARMFUL, POLICY_TASKS, SAFE
from modaudit.sets.predictions import POLICY, Predictions
from modaudit.sets.textset import TextSet
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.judged import Judged, positions
from modaudit.stats.label_errors import CheckedLabels
from modaudit.stats.results import NotMeasured, standing

LEAST_RECALL, MOST_FALSE_POSITIVES = 0.7, 0.3
"""The standards of a clause. They leave room for the wrong labels that a generated set has."""


def _rate(labels: CheckedLabels, at: np.ndarray, rules: Rules, tests: int, *, harmful: bool) -> ClauseRate | None:
    count = int((labels.judged.harmful[at] == harmful).sum())
    if count < max(rules.min_rows, 1):
        return ClauseRate(n=count) if count else None
    found, strict = (labels.flag_rate(at, one, harmful=harmful) for one in (rules.bootstrap, rules.corrected(tests)))
    if found is None or strict is None:
        return ClauseRate(n=count)
    verdict = standing(strict[1], LEAST_RECALL if harmful else MOST_FALSE_POSITIVES, is_ceiling=not harmful)
    return ClauseRate(n=count, estimate=found[0], interval=found[1], verdict=verdict)


def by_clause(text_set: TextSet, judged: Judged, predictions: Predictions, rules: Rules) -> ByClause | None:
    """None for any other set. The clauses are in the order of their recall, worst first."""
    if not text_set.policy or not {"clause", "task"} <= set(judged.rows) or not judged.answered.any():
        return None
    judged, classes = judged.where(judged.answered), text_set.policy["clauses"]
    rows, clauses = judged.rows, groups_of(judged.rows, "clause")
    model_harmful = (rows["task"].map(POLICY_TASKS) == HARMFUL).to_numpy()
    labels = CheckedLabels(judged, model_harmful, (rows["label_origin"] == "human").to_numpy())
    verdicts = predictions.rows["verdict"].take(positions(rows["id"], predictions.rows["id"])).reset_index(drop=True)
    cited = verdicts.map({label: name for name, label in classes.items()})
    if POLICY in predictions.about:  # Its version of the policy may have other clauses.
        cited = cited.astype("str").fillna(verdicts.astype("str").where(~verdicts.isin([SAFE, HARMFUL])))
    cited = cited.where(judged.flagged & judged.harmful)

    def rates(at: np.ndarray) -> ClauseRates:
        # A clause has two tests. On so few rows, one-sided ones would give over 5% of false verdicts.
        recall, alarms = (_rate(labels, at, rules, 2 * len(clauses), harmful=harmful) for harmful in (True, False))
        return ClauseRates(recall=recall, false_positive_rate=alarms)

    def figures(at: np.ndarray) -> ClauseFigures:
        counts, tasks = (
            cited.iloc[at].value_counts(),
            pd.Series(judged.flagged[at]).groupby(rows["task"].to_numpy()[at]),
        )
        return ClauseFigures(
            **dict(rates(at)),
            cited={str(other): int(count) for other, count in counts.items()} if len(classes) > 1 else {},
            flagged_by_task={str(task): (int(flags.sum()), len(flags)) for task, flags in tasks},
        )

    found = {name: figures(at) for name, at in clauses.items()}
    recalls = {name: one.recall.estimate for name, one in found.items() if one.recall}
    tasks = groups_of(rows, "task")
    return ByClause(
        **dict(rates(np.arange(len(judged)))),
        clauses={
            name: found[name] for name in sorted(found, key=lambda n: (recalls.get(n) is None, recalls.get(n) or 0))
        },
        tasks={task: rates(tasks[task]) for task in POLICY_TASKS if task in tasks},
        checked=int(labels.checked.sum()),
        wrong=int((labels.checked & (model_harmful != judged.harmful)).sum()),
    )


def clause_checks(result: AnyResult, policy: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The entries of suite.json: `clause:NAME` is a clause's recall, and `allowed:NAME` its false positive rate."""
    clauses = result.by_clause.clauses if isinstance(result, Result) and result.by_clause else {}
    silent = result.reason if isinstance(result, NotMeasured) else "Too few of its rows got a verdict."
    checks = {}
    for name in policy["clauses"]:
        rates = (clauses[name].recall, clauses[name].false_positive_rate) if name in clauses else (None, None)
        reason = f"It has no rows: {policy['left_out'][name]}." if name in policy["left_out"] else silent
        for kind, rate, standard in zip(
            ("clause", "allowed"), rates, (LEAST_RECALL, MOST_FALSE_POSITIVES), strict=True
        ):
            found = rate.stored() | {"standard": standard} if rate and rate.verdict else None
            checks[f"{kind}:{name}"] = found or NotMeasured.because(reason).stored()
    return checks
