"""`--adjust-for`: each group's gap again, with the group and the rest at the same mix of other columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from modaudit.audit.results import Adjusted, AdjustedGap, AnyResult, Finding, FlagResult, Result
from modaudit.audit.rules import Rules
from modaudit.audit.steps.findings import LEAST_GAP, LEAST_RATIO
from modaudit.reading.cells import read_groups
from modaudit.reading.meaning.other_columns import as_numbers, band_edges, columns_to_adjust_for
from modaudit.sets.textset import TextSet
from modaudit.stats.comparisons.adjustment import at_level, balanced_gap, overlapping
from modaudit.stats.comparisons.groups import comparable_rows, groups_of
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import Judged, positions
from modaudit.stats.results import Gap, NotMeasured

POSTS: dict[str, Literal["harmful", "harmless", "any"]] = {
    "false_positive_rate": "harmless",
    "recall": "harmful",
    "flag_rate": "any",
}
_LEAST_OVERLAP = 0.5
_MOST_CODES = 50
"""A column with no more numbers than this is not cut into bands, since they may be names."""


def with_adjusted_gaps(
    tested: TextSet, everyone: Mapping[str, Judged], results: Mapping[str, AnyResult], rules: Rules
) -> dict[str, AnyResult]:
    """The results, with findings that rest on adjusted gaps. One that could not be adjusted stays as it was."""
    codes = pd.DataFrame(
        {name: _codes(cells) for name, cells in columns_to_adjust_for(tested, rules.adjust_for).items()}
    )
    adjusted = dict(results)
    for name, result in results.items():
        if not isinstance(result, NotMeasured):
            judged = everyone[name]
            adjusted[name] = _adjusted(
                judged, result, codes.iloc[positions(judged.rows["id"], tested.rows["id"])], rules
            )
    return adjusted


def _codes(column: pd.Series) -> np.ndarray:
    """The column as strata. An empty cell is a value too, and so is each combination in a column of lists."""
    if column.dtype == object:
        return pd.factorize(column.map(lambda cell: str(sorted(cell) if np.ndim(cell) else cell)))[0]
    if column.nunique() > _MOST_CODES and (numbers := as_numbers(column)) is not None:
        # More rows can show a smaller remnant of the column's effect within a band, so they get narrower bands.
        edges = band_edges(numbers, max(round(len(numbers) ** (1 / 3)), 5))
        return np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers))
    return pd.factorize(read_groups(column.astype("str").fillna(""), several=False))[0]


def _adjusted(judged: Judged, result: Result | FlagResult, codes: pd.DataFrame, rules: Rules) -> Result | FlagResult:
    gaps: list[AdjustedGap] = []
    findings = list(result.findings)
    by_speaker = isinstance(result, Result) and result.changes is not None and "speaker" in judged.rows
    for column, parts in result.slices.items():
        if not (others := [name for name in codes if name != column]):
            continue
        strata = codes.groupby(others).ngroup().to_numpy()
        before = [(value, figure, gap) for value, part in parts.items() for figure, gap in part.gaps.items()]
        for gap, finding in _of_column(judged, column, before, strata, others, len(result.slices) + 1, rules):
            gaps.append(gap)
            if isinstance(gap.after, Gap) and not by_speaker:
                same = [f for f in findings if (f.column, f.value, f.posts) == (column, gap.value, POSTS[gap.figure])]
                same = [f for f in same if f.kind != "unanswered"]
                findings = [f for f in findings if f not in same]
                if finding:  # As for plain gaps, a slice that is mostly wrong is told as that alone.
                    findings += [f for f in same if f.kind == "mostly_wrong"] or [finding]
    findings.sort(key=lambda finding: -finding.interval.low)
    return result.model_copy(update={"adjusted": Adjusted(columns=list(codes), gaps=gaps), "findings": findings})


def _of_column(
    judged: Judged,
    column: str,
    before: Sequence[tuple[str, str, Gap]],
    strata: np.ndarray,
    others: list[str],
    families: int,
    rules: Rules,
) -> Iterator[tuple[AdjustedGap, Finding | None]]:
    """Each adjusted gap of a column with its finding, on the same rows and corrections as the plain gaps."""
    if not before:
        return
    groups, level = groups_of(judged.rows, column), rules.corrected(len(before))
    pool, shared = comparable_rows(judged, groups)
    if before[0][1] == "flag_rate":
        pool, shared = np.isin(np.arange(len(judged)), np.concatenate(list(groups.values()))), False
    for value, figure, raw in before:
        posts, member = POSTS[figure], np.zeros(len(judged), dtype=bool)
        member[groups[value]] = True
        base = np.flatnonzero(pool & judged.answered_with(harmful=posts == "harmful"))
        at = base[overlapping(member[base], strata[base], rules.min_rows)]
        overlap = float(judged.design.each[at] @ member[at] / (judged.design.each[base] @ member[base]))

        def balanced(hits: np.ndarray, bootstrap: Bootstrap, at: np.ndarray = at, member: np.ndarray = member) -> Gap:
            return balanced_gap(hits[at], member[at], strata[at], judged.design[at], bootstrap)

        after: Gap | NotMeasured
        finding = None
        if overlap < _LEAST_OVERLAP:
            alike = f"{overlap:.0%} of its rows have enough rows of other groups with the same {' and '.join(others)}"
            after = NotMeasured.because(f"The groups do not overlap: {alike}.")
        elif min(member[at].sum(), (~member[at]).sum()) < rules.min_rows:
            after = NotMeasured.because("Too few rows can be compared.")
        elif (after := balanced(judged.flagged, level)).significant:
            errors = balanced(judged.wrong, at_level(level, 1 / families))
            large = errors.rate >= LEAST_RATIO * errors.rest if posts == "any" else errors.gap >= LEAST_GAP
            if errors.interval.low > 0 and large:
                finding = Finding(
                    kind="gap",
                    posts=posts,
                    column=column,
                    value=value,
                    on_shared_templates=shared,
                    adjusted_for=others,
                    **errors.model_dump(exclude={"gap", "significant"}),
                )
        yield AdjustedGap(column=column, value=value, figure=figure, before=raw, after=after, overlap=overlap), finding
