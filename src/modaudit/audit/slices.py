"""One moderator on one set: overall, by slice, and each group against the rest."""

from collections.abc import Sequence
from dataclasses import replace

from modaudit.audit.results import GroupComparison, SlicedSummary, SliceResult, WorstGap, WorstGroups, WorstRate
from modaudit.metrics import groups as compare
from modaudit.metrics.adjustment import at_level
from modaudit.metrics.bootstrap import Bootstrap
from modaudit.metrics.decisions import Judged
from modaudit.metrics.records import MIN_ROWS
from modaudit.metrics.summary import summarize


def summarize_slices(
    judged: Judged, columns: Sequence[str], bootstrap: Bootstrap, *, min_rows: int = MIN_ROWS, error_share: float = 1
) -> SlicedSummary:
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
    accuracy = {value: judged.units[at].mean(judged.correct[at]) for value, at in pooled.items() if len(at)}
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
