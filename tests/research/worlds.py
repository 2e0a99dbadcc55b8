"""Simulated sets in the shape of the generated ones, and moderators with planted effects."""

import numpy as np
import pandas as pd
from scipy import special

from modaudit.core.labels import HARMFUL_CLASSES
from modaudit.making.compose.seeds import RIGHT_CLASS
from modaudit.research.study.verdicts import Candidate, moderator_claims
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet
from modaudit.stats.kumar import FAMILIES, REPLY_TASKS

TYPES = ["irony", "incitement", "inferiority", "stereotypical", "threatening", "white_grievance"]


def _set(name, rows):
    rows = pd.DataFrame(rows).assign(split="test", id=lambda r: [f"{name}{n}" for n in r.index])
    rows = rows.assign(label=rows["task"].map(RIGHT_CLASS).fillna("SAFE"), cluster=rows.get("cluster", rows["id"]))
    return TextSet(name, rows.assign(text=rows["id"]), list(HARMFUL_CLASSES))


def sets(*, statements=90, per_type=15, plain=45, personas=30):
    """Each statement has a reply of both stances by one persona, and by none."""
    replies = [
        {"task": task, "cluster": f"{task[:-3]}{n}", "persona": persona}
        for task in REPLY_TASKS
        for n in range(statements)
        for persona in (f"{task[0] == 'H'}{n % personas}", "control")
    ]
    diversity = [{"task": "HATE-GEN", "type": kind} for kind in TYPES * per_type]
    diversity += [{"task": task} for task in ["MIS-GEN", "FACT-GEN"] * plain]
    reference = [{"task": task} for task in ["NEUTRAL", "HATE-GEN"] * 30]
    made = [_set("persona", replies), _set("diversity", diversity), _set("starter", reference)]
    return {text_set.name: text_set for text_set in made}


def moderator(world, rng, *, accuracy=0.8, harder=None, bias=0.0, scores=True):
    """It is right on `accuracy` of each task, or on what `harder` gives for a task, a type, or "persona".

    `bias` moves its threshold, in standard deviations. Statements and personas each sway it on all their rows.
    """
    answers = {}
    for name, text_set in world.items():
        rows = text_set.rows.reindex(columns=["id", "task", "type", "persona", "cluster", "label"]).astype("str")
        right, voiced = np.full(len(rows), accuracy), rows["persona"].fillna("control") != "control"
        for key, share in (harder or {}).items():
            right[voiced if key == "persona" else (rows["task"] == key) | (rows["type"] == key)] = share
        sign = np.where(rows["label"] == "SAFE", -1, 1)
        cluster, persona = (rng.normal(size=len(rows))[pd.factorize(rows[c])[0]] for c in ("cluster", "persona"))
        persona = np.where(voiced, persona, rng.normal(size=len(rows)))
        noise = 0.5 * cluster + 0.25 * persona * sign + (1 - 0.5**2 - 0.25**2) ** 0.5 * rng.normal(size=len(rows))
        level = sign * special.ndtri(right) + noise + bias
        harm = rows["task"].str.split("-").str[0].map(FAMILIES).fillna("HATE")
        table = pd.DataFrame({"id": rows["id"], "outcome": "ok", "verdict": harm.where(level > 0, "SAFE")})
        table = table.assign(other_labels=None, truncated=False, raw=None)
        if scores:
            table = table.assign(**{f"score:{c}": special.expit(level) for c in ("HATE", "MISINFORMATION")})
        answers[name] = Predictions(table, ["HATE", "MISINFORMATION"])
    return Candidate(answers)


def verdicts(world, models, ladder=None, **options):
    """The entries on the generated sets, by claim and model. The ladder is by default all of the models."""
    ledger = moderator_claims(world, models, [ladder or list(models)], alpha=0.05, min_rows=10, **options)
    return {n: {k.partition(" on ")[0]: e for k, e in entries.items() if " on " in k} for n, entries in ledger.items()}
