"""What the blocks come to, for the page's first screen and for the record. No word of the texts is in it."""

from collections.abc import Iterator

from modaudit.audit.results import Adjusted, Discovery, Doubts, Measured, Result
from modaudit.audit.run import Audit
from modaudit.core.formats import percent
from modaudit.stats.results import Gap

_MOST_DISCOVERIES = 3


def headlines(audit: Audit, name: str) -> list[str]:
    """Of one moderator. Discoveries come first, the worst of any category ahead."""
    parts = [("", audit), *((f" in “{category}”", part) for category, part in audit.categories.items())]
    results = [(where, result) for where, part in parts if isinstance(result := part.results[name], Measured)]
    found = [(where, one) for where, result in results for one in _beyond_findings(result)]
    found.sort(key=lambda item: -item[1].interval.low)
    lines = [f"Discovered{where}: {_sentence(one)}" for where, one in found[:_MOST_DISCOVERIES]]
    if len(found) > _MOST_DISCOVERIES:
        lines.append(f"The search confirmed {len(found) - _MOST_DISCOVERIES:,} more.")
    if adjusted := [result.adjusted for _, result in results if result.adjusted]:
        lines.append(_adjusting(adjusted))
    for _, result in results:
        if isinstance(result, Result) and isinstance(doubts := result.doubtful, Doubts) and doubts.ids:
            lines.append(_doubts(doubts))
    return lines


def any_discovery(audit: Audit, name: str) -> bool:
    results = (part.results[name] for part in (audit, *audit.categories.values()))
    return any(isinstance(result, Result) and result.discovered for result in results)


def _beyond_findings(result: Measured) -> Iterator[Discovery]:
    told = [([(finding.column, finding.value)], finding.posts) for finding in result.findings]
    for one in (result.discovered or ()) if isinstance(result, Result) else ():
        if ([(condition.name, condition.value) for condition in one.conditions], one.posts) not in told:
            yield one


def _sentence(one: Discovery) -> str:
    verb = ("misses" if one.posts == "harmful" else "flags") + ", or gives no verdict on," * one.counts_unanswered
    rates = f"{percent(one.rate, 0)}% of {one.posts} posts with “{one.description}”"
    return f"it {verb} {rates}, against {percent(one.rest, 0)}% of the others."


def _adjusting(parts: list[Adjusted]) -> str:
    after = [gap.after for part in parts for gap in part.gaps if gap.before.significant]
    gone = sum(isinstance(gap, Gap) and not gap.significant for gap in after)
    unadjusted = sum(not isinstance(gap, Gap) for gap in after)
    line = f"Findings of gaps are adjusted for {' and '.join(parts[0].columns)}."
    if gone:
        line += f" Gaps that stood out only before adjusting: {gone:,} of {len(after):,}."
    return line + f" Gaps that stand out and could not be adjusted: {unadjusted:,}." * bool(unadjusted)


def _doubts(doubts: Doubts) -> str:
    gone = sum(not shift.holds_if_wrong for shift in doubts.findings)
    new = sum(not shift.holds_now for shift in doubts.findings)
    effect = (
        f"{gone:,} of the findings would go, and {new:,} would appear"
        if gone or new
        else "the findings would be the same"
    )
    return f"Doubtful labels: {doubts.labelled_harmless + doubts.labelled_harmful:,}. If all were wrong, {effect}."
