"""Restate a result's thresholds in the units of the user's file, where its scores do not run from 0 to 1."""

from typing import Any, TypeVar

from modaudit.audit.results import FileUnits, Fitted, Measured, Result
from modaudit.sets.scales import Scale

Kind = TypeVar("Kind", bound=Measured)


def with_file_units(result: Kind) -> Kind:
    if "score_scale" not in result.moderator:
        return result
    scale = Scale.parse(result.moderator["score_scale"])

    def restated(share: float) -> FileUnits:
        return FileUnits(scale=str(scale), threshold=scale.original(share))

    changes: dict[str, Any] = {} if result.cutoff is None else {"in_file_units": restated(result.cutoff)}
    if isinstance(result, Result) and isinstance(fitted := result.fitted, Fitted):
        changes["fitted"] = fitted.model_copy(update={"in_file_units": restated(float(fitted.exact_threshold))})
    return result.model_copy(update=changes)
