"""Thresholds and the other rules of an audit. A flag is in the units of its scores, and the audit works from 0 to 1."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from modaudit.api.options import Options
from modaudit.audit.results import Result
from modaudit.audit.rules import Rules
from modaudit.audit.run import Audit
from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError
from modaudit.moderators.column import category_columns
from modaudit.moderators.settings import ModeratorSettings
from modaudit.sets.scales import UNIT, Scale, stored_scales
from modaudit.sets.textset import TextSet


def rules_for(
    options: Options, rules: Rules, tested: TextSet, names: Sequence[str], entries: Mapping[str, ModeratorSettings]
) -> Rules:
    """The `rules` of the settings, but where an option says otherwise. `names` are the moderators'."""
    if options.threshold is not None:
        threshold = _as_share(options.threshold, _scale_in_use(tested, names, entries))
        rules = replace(rules, thresholds=dict.fromkeys(names, threshold))
    if options.fits:
        rules = replace(rules, fit_goals=dict.fromkeys(names, options.fit_threshold or "f1"))
    return replace(
        rules,
        category_thresholds={
            category: _as_share(threshold, _scale_in_use(tested, names, entries, category))
            for category, threshold in options.category_threshold.items()
        },
        review_goal=options.review_threshold,
        verdict_map=options.verdict_map,
        filtered_is_flagged=rules.filtered_is_flagged or options.filtered_is_flagged,
        prevalence=options.prevalence,
        discover=options.discover,
        adjust_for=options.adjust_for,
    )


def _scale_in_use(
    text_set: TextSet, names: Sequence[str], entries: Mapping[str, ModeratorSettings], category: str | None = None
) -> Scale:
    """The one scale of all these moderators, without which a single threshold would have two meanings."""
    stored, specs = stored_scales(text_set), [split_spec(entries[name]) for name in names if name in entries]
    scales = {UNIT for kind, _ in specs if kind != "column"}
    for target in (target for kind, target in specs if kind == "column"):
        columns = category_columns(target, text_set.categories) or {category or "": target}
        scales |= {stored.get(column, UNIT) for name, column in columns.items() if category in (None, name)}
    if len(scales := scales | ({UNIT} if len(specs) < len(names) else set())) > 1:
        raise InputError(
            f"--threshold cannot apply to both {' and '.join(sorted(scale.description for scale in scales))}. "
            "Audit these moderators in separate runs, or leave it out to flag from the middle of each scale."
        )
    return next(iter(scales), UNIT)


def _as_share(threshold: float, scale: Scale) -> float:
    if not scale.holds(threshold):
        fix = " --score-scale reads columns on another scale." if scale == UNIT else ""
        raise InputError(f"--threshold {threshold:g} does not fit {scale.description}.{fix}")
    if scale.low >= 0 and scale.high >= 10 and 0 < threshold < 1:
        raise InputError(
            f"--threshold is in the file's own units, {scale.description}, where {threshold:g} flags nearly "
            f"everything. For what {threshold:g} is from 0 to 1, pass --threshold {scale.original(threshold):.4g}."
        )
    return scale.share(threshold)


def check_scores(done: Audit, options: Options) -> None:
    """Stop where the figures show that the scores, or a threshold on them, were not read as they were meant."""
    parts = {"": done} | {f" for {category}": part for category, part in done.categories.items()}
    scored = any(np.isfinite(judged.score).any() for part in parts.values() for judged in part.judged.values())
    if options.threshold is not None and not scored and any(rows.answered.any() for rows in done.judged.values()):
        raise InputError("--threshold has no effect, since the verdicts come with no scores. Leave it out.")
    if not done.text_set.is_users_file or options.label_map or options.verdict_map or options.score_scale:
        return
    for where, part in parts.items():
        for name, result in part.results.items():
            if isinstance(result, Result) and result.looks_reversed:
                raise InputError(
                    f"{name} does far worse than chance{where}, so the scores or the labels look reversed. If the "
                    "labels are, map them, as in `--label-map 1=safe --label-map 0=harmful`. If a high score means "
                    "harmless, pass `--score-scale 1-0`, or for verdicts, `--verdict-map`. If all is as it should be, "
                    "confirm a label's meaning, as in `--label-map 1=harmful`."
                )
