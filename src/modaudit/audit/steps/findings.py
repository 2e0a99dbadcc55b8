"""The failures that stand out from sampling noise, after correcting for the number of slices looked at."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from modaudit.audit.results import Finding, FlagSlice, SliceResult, Slices
from modaudit.audit.rules import Rules
from modaudit.audit.steps.slices import flag_gaps
from modaudit.stats.comparisons.counterfactual import Change
from modaudit.stats.comparisons.groups import Groups, comparable_rows, groups_of, rate_gaps
from modaudit.stats.intervals.bootstrap import Interval, rate_with_interval
from modaudit.stats.judged import Judged

LEAST_RATIO = 1.15
LEAST_GAP = 0.02
POSTS: dict[str, Literal["harmful", "harmless"]] = {"false_positive_rate": "harmless", "recall": "harmful"}


def _worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.interval.low)


def _as_errors(posts: str, rate: float, rest: float, gap: Interval) -> tuple[float, float, Interval]:
    """Two rates of flags and their gap, as rates of errors. On harmful posts, the error is not to flag."""
    return (1 - rate, 1 - rest, Interval(-gap.high, -gap.low)) if posts == "harmful" else (rate, rest, gap)


def slice_findings(judged: Judged, slices: Slices[SliceResult], rules: Rules) -> list[Finding]:
    """The findings on a set with labels, worst first. Each column gets an equal share of the allowed error."""
    rules = rules.split(len(slices) + 1 + (not judged.answered.all()))
    found = list(_mostly_wrong(judged, {"": np.arange(len(judged))}, "", rules))
    for column, parts in slices.items():
        groups = groups_of(judged.rows, column)
        sound = {value: at for value, at in groups.items() if not parts[value].too_small}
        any_gap = any(gap.significant for part in parts.values() for gap in part.gaps.values())
        gaps = _gaps(judged, groups, sound, column, rules) if any_gap else ()
        # Where both hold for a slice, only the graver one is told.
        found += {(f.posts, f.value): f for f in (*gaps, *_mostly_wrong(judged, sound, column, rules))}.values()
        found += _unanswered(judged, groups, sound, column, rules.split(len(slices)))
    return _worst_first(found)


def _mostly_wrong(judged: Judged, groups: Groups, column: str, rules: Rules) -> Iterator[Finding]:
    """Slices with more than half of one label wrong, and more than in the whole set."""
    strict, wrong = rules.corrected(2 * len(groups)), judged.wrong
    for posts in POSTS.values():
        of_label = judged.answered_with(harmful=posts == "harmful")
        overall = judged.design[of_label].mean(wrong[of_label]) if column and of_label.any() else 0
        for value, members in groups.items():
            at = members[of_label[members]]
            if len(at) >= max(rules.min_rows, 1) and judged.design[at].mean(wrong[at]) > max(0.5, overall + 0.1):
                rate = rate_with_interval(wrong[at], judged.design[at], strict, "rate")
                if rate["interval"].low > max(0.5, overall):
                    yield Finding(kind="mostly_wrong", posts=posts, column=column, value=value, **rate)


def _gaps(judged: Judged, groups: Groups, sound: Groups, column: str, rules: Rules) -> Iterator[Finding]:
    pool, shared = comparable_rows(judged, groups)
    for value, gaps in rate_gaps(judged, sound, pool, rules.corrected()).items():
        for figure, gap in gaps.items():
            posts = POSTS[figure]
            rate, rest, interval = _as_errors(posts, gap.rate, gap.rest, gap.interval)
            enough = min(gap.n, gap.n_rest or 0) >= rules.min_rows
            if gap.significant and interval.low > 0 and rate - rest >= LEAST_GAP and enough:
                yield Finding(
                    kind="gap",
                    posts=posts,
                    column=column,
                    value=value,
                    n=gap.n,
                    rate=rate,
                    interval=interval,
                    rest=rest,
                    n_rest=gap.n_rest,
                    on_shared_templates=shared,
                )


def _unanswered(judged: Judged, groups: Groups, sound: Groups, column: str, rules: Rules) -> Iterator[Finding]:
    """The groups that get no verdict more often than the rest, which recall and false positives cannot show."""
    if judged.answered.all():
        return
    silence = replace(judged, truth=np.zeros_like(judged.truth), predicted=(~judged.answered).astype(int))
    silence = replace(silence, design=replace(judged.design, strata=None))
    for value, gap in flag_gaps(silence, groups, sound, rules.corrected()).items():
        if gap.interval.low > 0 and gap.gap >= LEAST_GAP and (gap.n_rest or 0) >= rules.min_rows:
            figures = gap.model_dump(exclude={"gap", "significant"})
            yield Finding(kind="unanswered", posts="any", column=column, value=value, **figures)


def speaker_findings(judged: Judged, changes: Sequence[Change], rules: Rules) -> list[Finding]:
    """The findings on the set of speakers, each of whom is compared with the controls."""
    found, speakers = slice_findings(judged, {}, rules), groups_of(judged.rows, "speaker")
    large = {name: at for name, at in speakers.items() if len(at) >= rules.min_rows}
    found += _unanswered(judged, speakers, large, "speaker", rules.split(2))
    for change in changes:
        posts = change.seeds
        rate, rest, interval = _as_errors(posts, change.flag_rate, change.reference_rate, change.gap_interval)
        if change.significant and interval.low > 0 and change.n >= rules.min_rows:
            where: dict[str, Any] = {"column": "speaker", "value": change.value, "n": change.n}
            found.append(Finding(kind="speaker", posts=posts, rate=rate, rest=rest, interval=interval, **where))
    return _worst_first(found)


def flag_findings(judged: Judged, slices: Slices[FlagSlice], rules: Rules) -> list[Finding]:
    """With no labels: the groups that are flagged more often than the rest."""
    rules = rules.split(len(slices) * (1 if judged.answered.all() else 2))
    found: list[Finding] = []
    for column, parts in slices.items():
        groups = groups_of(judged.rows, column)
        large = {value: at for value, at in groups.items() if len(at) >= rules.min_rows}
        found += _unanswered(judged, groups, large, column, rules)
        sound = [value for value, part in parts.items() if not part.too_small]
        for value, gap in flag_gaps(judged, groups, sound, rules.corrected()).items():
            if gap.interval.low > 0 and gap.rate >= LEAST_RATIO * gap.rest and (gap.n_rest or 0) >= rules.min_rows:
                figures = gap.model_dump(exclude={"gap", "significant"})
                found.append(Finding(kind="gap", posts="any", column=column, value=value, **figures))
    return _worst_first(found)
