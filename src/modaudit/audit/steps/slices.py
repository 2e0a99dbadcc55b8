"""Figures by slice: each group against the rest, with labels and without."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from modaudit.audit.results import (
    Disagreement,
    FlagRate,
    FlagSlice,
    GroupComparison,
    SlicedDisagreement,
    SlicedSummary,
    SliceResult,
    WorstGap,
    WorstGroups,
    WorstRate,
)
from modaudit.audit.rules import Rules
from modaudit.core.verdicts import Outcome
from modaudit.stats.agreement import cohen_kappa
from modaudit.stats.comparisons import groups as compare
from modaudit.stats.comparisons.adjustment import at_level
from modaudit.stats.comparisons.groups import Groups, rate_gaps
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval
from modaudit.stats.judged import Judged
from modaudit.stats.results import MIN_ROWS, Gap
from modaudit.stats.summary import summarize


def summarize_slices(
    judged: Judged, columns: Sequence[str], bootstrap: Bootstrap, *, min_rows: int = MIN_ROWS, error_share: float = 1
) -> SlicedSummary:
    """The summary of all rows and of each slice, with the gaps between groups."""
    slices, comparisons = {}, {}
    # Slicing copies every column, and the texts are by far the largest.
    slim = replace(judged, rows=judged.rows.filter(["outcome", "truncated", "persona"]))
    for column in columns:
        if not (groups := compare.groups_of(judged.rows, column)):
            continue
        aucs, parts = compare.bias_aucs(judged, groups), {}
        for value, at in groups.items():
            rows = slim.take(at)
            too_small = len(at) < min_rows or compare.rests_on_few_personas(rows.rows, column)
            summary = summarize(rows, bootstrap, min_rows=min_rows)
            parts[value] = SliceResult.model_validate(dict(summary, **aucs[value], too_small=too_small, gaps={}))
        if len(groups) > 1:
            parts, comparisons[column] = _compared(judged, groups, parts, at_level(bootstrap, error_share))
        slices[column] = parts
    return SlicedSummary(**dict(summarize(judged, bootstrap, min_rows=min_rows)), slices=slices, groups=comparisons)


def _compared(
    judged: Judged, groups: compare.Groups, parts: dict[str, SliceResult], bootstrap: Bootstrap
) -> tuple[dict[str, SliceResult], GroupComparison]:
    """The parts with their gaps, and the worst of them."""
    pool, shared = compare.comparable_rows(judged, groups)
    sound = {value: at for value, at in groups.items() if not parts[value].too_small}
    gaps = compare.rate_gaps(judged, sound, pool, bootstrap)
    for value in (value for value in gaps if parts[value].recall is None):
        # Its recall is known only as a range, so a gap would be a guess unless it stands out.
        gaps[value] = {figure: gap for figure, gap in gaps[value].items() if figure != "recall" or gap.significant}
    pooled = {value: at[pool[at]] for value, at in sound.items()}
    accuracy = {value: judged.design[at].mean(judged.correct[at]) for value, at in pooled.items() if len(at)}
    with_gaps = {
        value: parts[value].model_copy(
            update={"gaps": gaps[value], "shared_template_accuracy": accuracy[value] if shared else None}
        )
        for value in sound
    }

    def worst(figure: str, sign: int) -> WorstGap | None:
        found = {value: by_figure[figure] for value, by_figure in gaps.items() if figure in by_figure}
        value = max(found, key=lambda value: sign * found[value].rate, default=None)
        return None if value is None else WorstGap(value=value, **dict(found[value]))

    lowest = min(accuracy, key=accuracy.__getitem__, default=None)
    worst_groups = WorstGroups(
        accuracy=None if lowest is None else WorstRate(value=lowest, rate=accuracy[lowest]),
        recall=worst("recall", -1),
        false_positive_rate=worst("false_positive_rate", 1),
    )
    return parts | with_gaps, GroupComparison(on_shared_templates=shared, worst=worst_groups)


def flag_rate(judged: Judged, at: np.ndarray, rules: Rules) -> FlagRate:
    """The flag rate of the rows `at`, for a set with no labels."""
    answered, outcomes = at[judged.answered[at]], judged.rows["outcome"].take(at).value_counts()
    rate = rate_with_interval(judged.flagged[answered], judged.design[answered], rules.bootstrap, "rate")
    return FlagRate(
        n=len(at),
        n_answered=len(answered),
        n_flagged=int(judged.flagged[answered].sum()),
        flag_rate=rate["rate"],
        intervals={"flag_rate": rate["interval"]},
        too_few_rows=["flag_rate"] if 0 < len(answered) < rules.min_rows else [],
        outcomes={str(outcome): int(outcomes.get(outcome, 0)) for outcome in Outcome},
        truncated=int(judged.rows["truncated"].take(at).sum()),
    )


def flag_gaps(judged: Judged, groups: Groups, sound: Iterable[str], bootstrap: Bootstrap) -> dict[str, Gap]:
    """The gap in flag rate between each group in `sound`, those large enough to compare, and the rest."""
    pool = np.zeros(len(judged), dtype=bool)
    pool[np.concatenate(list(groups.values()))] = True
    # With no labels no row is harmful, so the rate of flags is what `rate_gaps` calls false positives.
    gaps = rate_gaps(judged, {value: groups[value] for value in sound}, pool, bootstrap)
    return {value: gap["false_positive_rate"] for value, gap in gaps.items() if gap}


def flags_by_group(judged: Judged, groups: Groups, rules: Rules) -> dict[str, FlagSlice]:
    sound = {value: at for value, at in groups.items() if judged.answered[at].sum() >= rules.min_rows}
    gaps = flag_gaps(judged, groups, sound, rules.bootstrap)
    return {
        value: FlagSlice(
            **dict(flag_rate(judged, at, rules)),
            too_small=value not in sound,
            gaps={"flag_rate": gaps[value]} if value in gaps else {},
        )
        for value, at in groups.items()
    }


def disagreement(this: Judged, other: Judged, slices: Mapping[str, Groups], rules: Rules) -> SlicedDisagreement:
    """How often two moderators disagree, overall and on each slice."""

    def among(at: np.ndarray) -> Disagreement:
        at = at[this.answered[at] & other.answered[at]]
        first, second, design = this.flagged[at], other.flagged[at], this.design[at]
        return Disagreement(
            **rate_with_interval(first != second, design, rules.bootstrap, "rate"),
            only_this=int((first & ~second).sum()),
            only_other=int((second & ~first).sum()),
            both=int((first & second).sum()),
            kappa=cohen_kappa(pd.Series(first), pd.Series(second), design.weights),
            too_small=len(at) < rules.min_rows,
        )

    parts = {column: {value: among(at) for value, at in groups.items()} for column, groups in slices.items()}
    return SlicedDisagreement(**dict(among(np.arange(len(this)))), slices=parts)


def disputed(judged: Mapping[str, Judged]) -> np.ndarray:
    """The rows that some moderator flags and another passes."""
    passed = np.any([rows.predicted == 0 for rows in judged.values()], axis=0)
    return passed & np.any([rows.flagged for rows in judged.values()], axis=0)
