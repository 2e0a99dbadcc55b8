"""How many digits of a fitted threshold people are shown. metrics.json has them all."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR

import numpy as np

from modaudit.audit.results import Fitted, Review
from modaudit.report.file_notes import file_units_text
from modaudit.sets.scales import UNIT, Scale
from modaudit.stats.judged import Judged
from modaudit.stats.thresholds.curves import EITHER_WAY, short_threshold
from modaudit.stats.thresholds.goals import Goal


def shown_threshold(fit: Fitted | Review, judged: Judged | None = None) -> float:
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


def fitted_threshold_text(fit: Fitted | Review, judged: Judged | None = None) -> str:
    short, units = shown_threshold(fit, judged), fit.in_file_units
    return file_units_text(units.model_copy(update={"threshold": short})) if units else f"score of {short!r} or more"
