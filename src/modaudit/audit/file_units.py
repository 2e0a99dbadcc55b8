"""Restate a result's thresholds in the units of the user's file, where its scores do not run from 0 to 1."""

from typing import Any, TypeVar

from modaudit.audit.results import FileUnits, Fitted, Measured, Result, Review
from modaudit.sets.scales import UNIT, Scale

Kind = TypeVar("Kind", bound=Measured)


def score_scale(result: Measured) -> Scale:
    return Scale.parse(result.moderator["score_scale"]) if "score_scale" in result.moderator else UNIT


def with_file_units(result: Kind) -> Kind:
    if (scale := score_scale(result)) == UNIT:
        return result

    def restated(share: float) -> FileUnits:
        return FileUnits(scale=str(scale), threshold=scale.original(share))

    changes: dict[str, Any] = {} if result.cutoff is None else {"in_file_units": restated(result.cutoff)}
    if isinstance(result, Result) and isinstance(fitted := result.fitted, Fitted):
        if isinstance(review := fitted.review, Review):
            review = review.model_copy(update={"in_file_units": restated(float(review.exact_threshold))})
        units = restated(float(fitted.exact_threshold))
        changes["fitted"] = fitted.model_copy(update={"in_file_units": units, "review": review})
    return result.model_copy(update=changes)
