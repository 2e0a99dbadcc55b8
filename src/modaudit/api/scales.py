"""--threshold is given in the units of the scores that it applies to. The audit works from 0 to 1."""

import logging
import math
from collections.abc import Mapping, Sequence

from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError
from modaudit.moderators.category_columns import category_columns
from modaudit.moderators.settings import ModeratorSettings
from modaudit.sets.categories import categories_of
from modaudit.sets.scales import UNIT, Scale, stored_scales
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)


def scale_in_use(
    text_set: TextSet, names: Sequence[str], entries: Mapping[str, ModeratorSettings], category: str | None = None
) -> Scale:
    """The one scale of all these moderators, without which a single threshold would have two meanings."""
    stored, specs = stored_scales(text_set), [split_spec(entries[name]) for name in names if name in entries]
    scales = {UNIT for kind, _ in specs if kind != "column"}
    for target in (target for kind, target in specs if kind == "column"):
        columns = category_columns(target, categories_of(text_set)) or {category or "": target}
        scales |= {stored.get(column, UNIT) for name, column in columns.items() if category in (None, name)}
    if len(scales := scales | ({UNIT} if len(specs) < len(names) else set())) > 1:
        raise InputError(
            f"--threshold cannot apply to both {' and '.join(sorted(scale.description for scale in scales))}. "
            "Audit these moderators in separate runs, or leave it out to flag from the middle of each scale."
        )
    return next(iter(scales), UNIT)


def as_share(threshold: float, scale: Scale) -> float:
    if not math.isfinite(threshold):
        raise InputError(f"--threshold {threshold} is not a number.")
    if not scale.low <= threshold <= scale.high:
        fix = " --score-scale reads columns on another scale." if scale == UNIT else ""
        raise InputError(f"--threshold {threshold:g} does not fit {scale.description}.{fix}")
    if scale.high >= 10 and 0 < threshold < 1:
        log.warning(
            "--threshold %g is in the file's own units, %s. For what %g is from 0 to 1, pass %.4g.",
            *(threshold, scale.description, threshold, scale.original(threshold)),
        )
    return scale.share(threshold)
