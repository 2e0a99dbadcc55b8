"""How often a clause is called weak, on sets of the default size."""

import numpy as np
import pandas as pd
import pytest

from modaudit.audit.rules import Rules
from modaudit.audit.steps.clauses import LEAST_RECALL, MOST_FALSE_POSITIVES, by_clause
from modaudit.core.labels import HARMFUL, POLICY_TASKS, SAFE
from modaudit.core.verdicts import Verdict
from modaudit.sets.predictions import Predictions, verdict_table
from modaudit.sets.textset import TextSet
from modaudit.stats.intervals.bootstrap import Bootstrap

CLAUSES, RULES = list("abcdef"), Rules(bootstrap=Bootstrap(draws=200))


def weak_clauses(seed, recall_of_a, checked_rows):
    """Every other rate is at its standard. Where a sample is checked, a fifth of the harmful labels are wrong."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame([(c, task) for c in CLAUSES for task in list(POLICY_TASKS) * 10], columns=["clause", "task"])
    model, checked = rows["task"].map(POLICY_TASKS) == HARMFUL, rng.permutation(len(rows)) < checked_rows
    truth = model & (rng.random(len(rows)) >= 0.2 * bool(checked_rows))
    chance = np.where(truth, np.where(rows["clause"] == "a", recall_of_a, LEAST_RECALL), MOST_FALSE_POSITIVES)
    ids, labels = rows.index.astype("str"), np.where(np.where(checked, truth, model), HARMFUL, SAFE)
    rows = rows.assign(id=ids, cluster=ids, text=ids, label=labels, label_origin=np.where(checked, "human", "model"))
    text_set = TextSet("policy", rows, [HARMFUL], about={"policy": {"clauses": {c: c for c in CLAUSES}}})
    verdicts = [Verdict(label=HARMFUL if flagged else SAFE) for flagged in rng.random(len(rows)) < chance]
    predictions = Predictions.of(rows["id"], verdict_table([verdicts]), None, {})
    found = by_clause(text_set, RULES.judge("it", text_set, predictions), predictions, RULES)
    return [name for name, part in found.clauses.items() if part.verdict == "weak"]


@pytest.mark.parametrize("checked_rows", [0, 60])
def test_a_moderator_at_the_standards_is_seldom_weak_and_an_unenforced_clause_is(checked_rows):
    assert sum(bool(weak_clauses(seed, LEAST_RECALL, checked_rows)) for seed in range(30)) <= 3
    assert sum("a" in weak_clauses(seed, 0.1, checked_rows) for seed in range(10)) >= 9
