"""Audit one moderator on the evidence, at thresholds that favour neither label."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modaudit.audit.results import Result
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.audit.storage.tracked import slice_rows
from modaudit.core.tables import Row
from modaudit.research.study.evidence import EvidenceSource
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import score_levels


@dataclass(frozen=True)
class Climb:
    """What one moderator did."""

    marked: dict[EvidenceSource, pd.DataFrame]
    """A source's rows with `correct`, and with the class that each was `judged_for`."""
    table: list[Row]
    """Its figures by source, class and task."""
    near_chance: tuple[str, ...] = ()
    """The classes that it was not shown to rank better than chance, on the validation rows."""


def equal_error_threshold(held_out: Judged) -> float | None:
    """Where as many harmful rows are missed as harmless ones are flagged, by share. None without scores for both.

    The claims compare accuracy on harmful rows with accuracy on harmless ones, which any other threshold would tilt.
    """
    scored = held_out.take(np.flatnonzero(np.isfinite(held_out.score)))
    if scored.harmful.all() or not scored.harmful.any():
        return None
    levels, place = score_levels(scored.score)
    recall, false_alarms = (
        np.cumsum(np.bincount(place, side)) / side.sum() for side in (scored.harmful, ~scored.harmful)
    )
    best = int(np.argmin(np.abs(1 - recall - false_alarms)))
    return float(levels[best : best + 2].mean())


def climb(name: str, scored: Mapping[tuple[EvidenceSource, str], tuple[TextSet, Predictions]], rules: Rules) -> Climb:
    """A moderator that gives no scores is judged by its own labels."""
    thresholds = {
        harm: equal_error_threshold(rules.judge(name, *pair))
        for (source, harm), pair in scored.items()
        if source == EvidenceSource.VALIDATION
    }
    marked: dict[EvidenceSource, list[pd.DataFrame]] = {}
    table, near_chance = [], []
    for (source, harm), (text_set, predictions) in scored.items():
        threshold = thresholds.get(harm)
        fitted = replace(rules, thresholds={} if threshold is None else {name: threshold}, fit_goals={})
        audited = audit(
            replace(text_set, slices=[]) if source == EvidenceSource.VALIDATION else text_set,
            {name: predictions},
            fitted,
        )
        about = {"source": str(source), "class": harm, "threshold": "none" if threshold is None else f"{threshold:.6g}"}
        table += [{"moderator": name} | about | row for row in slice_rows(audited.results)]
        if source == EvidenceSource.VALIDATION and isinstance(result := audited.results[name], Result):
            auc = result.intervals["roc_auc"]
            near_chance += [harm] if auc and auc.low <= 0.5 else []
        if judged := audited.judged.get(name):
            rows = judged.rows.drop(columns="text").assign(correct=judged.correct, judged_for=harm)
            marked.setdefault(source, []).append(rows)
    by_source = {source: pd.concat(parts, ignore_index=True) for source, parts in marked.items()}
    return Climb(by_source, table, tuple(near_chance))
