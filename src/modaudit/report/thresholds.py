"""A threshold in words, such as "score of 0.5 or more". metrics.json has all the digits of a fitted one."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR

import numpy as np

from modaudit.audit.results import FileUnits, Fitted, Measured, Result, Review
from modaudit.sets.scales import UNIT, Scale
from modaudit.stats.judged import Judged
from modaudit.stats.thresholds.curves import EITHER_WAY, short_threshold
from modaudit.stats.thresholds.goals import Goal


def threshold_text(result: Measured) -> str:
    """How the moderator's flags were decided."""
    if result.in_file_units:
        return _in_file_units(result.in_file_units)
    if isinstance(result, Result) and result.cutoff is None and Result in map(type, result.categories.values()):
        return "each category's own rule"
    return "its own labels" if result.cutoff is None else f"score of {result.cutoff!r} or more"


def fitted_threshold_text(fit: Fitted | Review, judged: Judged | None = None) -> str:
    """The fitted threshold, cut to the digits that matter on these rows."""
    short, units = _shortened(fit, judged), fit.in_file_units
    return _in_file_units(units.model_copy(update={"threshold": short})) if units else f"score of {short!r} or more"


def _shortened(fit: Fitted | Review, judged: Judged | None = None) -> float:
    """In the file's units, with four digits after any leading nines, or more where fewer would flag other test rows.

    Without those rows it has six. A bound is rounded only in the direction that keeps it.
    """
    exact, goal = float(fit.exact_threshold), Goal.parse(fit.goal)
    scale = Scale.parse(fit.in_file_units.scale) if fit.in_file_units else UNIT
    nines = int(-math.log10(1 - exact)) if 0 < exact < 1 and not scale.is_logit else 0
    scores, digits = (np.array([exact]), 6) if judged is None else (judged.score, 4)
    roundings = (
        [ROUND_FLOOR if (goal.figure == "recall") != scale.falls else ROUND_CEILING] if goal.bounded else EITHER_WAY
    )
    return scale.original(short_threshold(exact, scores, digits + nines, scale, roundings))


def _in_file_units(units: FileUnits) -> str:
    scale = Scale.parse(units.scale)
    if scale.is_logit:
        return f"logit of {units.threshold:.15g} or more"
    side = "less" if scale.falls else "more"
    return f"score of {units.threshold:.15g} or {side}, from {scale.low:.15g} to {scale.high:.15g}"
