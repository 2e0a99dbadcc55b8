"""Small sets and verdicts, for tests of splits, validation and metrics."""

import pandas as pd

from modaudit.core.verdicts import Outcome, Verdict
from modaudit.sets.predictions import Predictions, verdict_table
from modaudit.sets.textset import CORE_COLUMNS, TextSet
from modaudit.stats.judged import judge


def make_set(labels, name="mine", **columns):
    """Labels are class names, or 0 and 1 for SAFE and HATE. Columns beyond the core ones are slices."""
    labels = [label if isinstance(label, str) else ("SAFE", "HATE")[int(label)] for label in labels]
    ids = [f"{name}-{i}" for i in range(len(labels))]
    usual = {"id": ids, "text": [f"post {i}" for i in ids], "label": labels, "label_origin": "model", "cluster": ids}
    rows = pd.DataFrame(usual | {"split": "test"} | columns).astype({"cluster": "str"})
    classes = sorted(set(labels) - {"SAFE"}) or ["HATE"]
    return TextSet(name, rows, classes, [column for column in columns if column not in CORE_COLUMNS])


def _verdict(answer):
    if isinstance(answer, Verdict):
        return answer
    if isinstance(answer, Outcome):
        return Verdict(outcome=answer)
    return Verdict(label=answer) if isinstance(answer, str) else Verdict.from_scores({"HATE": float(answer)})


def make_predictions(text_set, answers, sees=None):
    """An answer is a score for HATE, a label, an Outcome or a Verdict."""
    return Predictions.of(text_set.rows["id"], verdict_table([list(map(_verdict, answers))]), sees, {})


def make_judged(labels, answers, **columns):
    text_set = make_set(labels, **columns)
    return judge(text_set, make_predictions(text_set, answers))
