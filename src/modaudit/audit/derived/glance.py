"""The figures that only the report's first screen shows. They are computed on demand and not stored."""

from collections.abc import Iterator
from typing import NamedTuple

from modaudit.audit.results import FlagResult, Result, SlicedDisagreement, SliceResult
from modaudit.audit.run import Audit
from modaudit.audit.steps.findings import POSTS
from modaudit.audit.steps.slices import disagreement
from modaudit.core.labels import SAFE
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Interval, rate_with_interval
from modaudit.stats.judged import Judged, positions


class OpenGap(NamedTuple):
    """A group's posts of one label, on which no failure was found."""

    column: str
    value: str
    posts: str
    most: float | None
    """The largest excess of errors that its interval allows, or None where it could not be compared."""


def open_gaps(result: Result | FlagResult, min_rows: int) -> Iterator[OpenGap]:
    """How much worse than the rest each group without a finding may still fare. Without labels, errors are flags."""
    found = {(one.column, one.value, one.posts) for one in result.findings if one.kind != "unanswered"}
    figures = POSTS if isinstance(result, Result) else {"flag_rate": "any"}
    for column, parts in result.slices.items():
        for value, part in parts.items() if len(parts) > 1 else ():
            harmful = part.n_harmful if isinstance(part, SliceResult) else 0
            for figure, posts in figures.items():
                if (column, value, posts) in found or not (harmful if posts == "harmful" else part.n - harmful):
                    continue
                most = None
                if (gap := part.gaps.get(figure)) and min(gap.n, gap.n_rest or gap.n) >= min_rows:
                    most = -gap.interval.low if posts == "harmful" else gap.interval.high
                yield OpenGap(column, value, posts, most)


def harm_share(audit: Audit) -> tuple[float, Interval]:
    """The share of harmful posts in the test rows, whether or not a moderator can see their class."""
    for result in audit.results.values():
        if not isinstance(result, Result) or "unseen_classes" in result.left_out:
            continue
        if result.prevalence is not None and (limits := result.intervals.get("prevalence")):
            return result.prevalence, limits
    rows = audit.text_set.part("test").rows
    harmful, design = (rows["label"] != SAFE).to_numpy(), Design.of(rows, *audit.text_set.crossed)
    share = rate_with_interval(harmful, design, audit.rules.bootstrap, "rate")
    return share["rate"], share["interval"]


def on_shared_rows(first: Judged, second: Judged) -> tuple[Judged, Judged]:
    """Two moderators' verdicts on the rows of one set that both were judged on, in one order."""
    if first.rows["id"].equals(second.rows["id"]):
        return first, second
    at = positions(first.rows["id"], second.rows["id"])
    return first.where(at >= 0), second.take(at[at >= 0])


def disagreement_of(audit: Audit, first: str, second: str) -> SlicedDisagreement:
    """How often one flags a post that the other passes, overall and by slice, with labels or without."""
    if isinstance(result := audit.results[first], FlagResult):
        return result.disagreement[second]
    this, other = on_shared_rows(audit.judged[first], audit.judged[second])
    groups = {column: groups_of(this.rows, column) for column in audit.text_set.slices}
    return disagreement(this, other, groups, audit.rules)
