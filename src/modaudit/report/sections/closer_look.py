"""What `--discover`, `--adjust-for` and `--doubtful-labels` add: a table each, and a line on the first screen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from modaudit.audit.results import (
    Adjusted,
    AdjustedGap,
    Condition,
    Discovery,
    Doubts,
    FindingShift,
    Measured,
    Result,
    Search,
    described,
)
from modaudit.audit.steps.findings import POSTS
from modaudit.core.formats import percent
from modaudit.core.tables import NOT_MEASURED
from modaudit.report.cells import Counts, bare_text, difference_text, estimate_text, title_of, too_few, word_cell
from modaudit.report.document import PAGE, TERMINAL, Block, MarkedText, Section, Span, Text, section
from modaudit.report.rows import ERRORS_ON, RowList, RowSource
from modaudit.report.subject import TargetView
from modaudit.stats.metrics import RATES
from modaudit.stats.results import Gap, NotMeasured

_MOST_ON_TERMINAL = 10
_MOST_REASONS = 5
_MOST_DISCOVERIES = 3
_ERRORS = {"harmless": "false positives", "harmful": "misses", "any": "flags"}
_FATES = {(True, True): "stays", (True, False): "goes", (False, True): "appears"}


class _Look(NamedTuple):
    """One moderator's table under a title, with the sentences that go with it."""

    title: str
    headers: list[str]
    rows: Sequence[Sequence[object]]
    notes: Sequence[str]
    text_columns: int = 2


@section(shown=PAGE | TERMINAL)
def closer_look(view: TargetView) -> Iterator[Block]:
    for name, result in view.measured.items():
        looks = {}
        if isinstance(result, Result) and result.discovered is not None and result.search:
            looks["discovered"] = _discovered(result.discovered, result.search, view.source(name))
        if result.adjusted:
            looks["adjusted"] = _adjusted(result.adjusted, view.source(name), view.audit.rules.min_rows)
        if isinstance(result, Result) and result.doubtful:
            looks["doubtful"] = _doubtful(result, result.doubtful)
        for kind, (title, headers, rows, notes, text_columns) in looks.items():
            key = f"moderator-{list(view.audit.results).index(name) + 1}-{kind}"
            table = view.table(key, headers, rows, text_columns=text_columns, most_on_terminal=_MOST_ON_TERMINAL)
            blocks = [table, *(Text(note, "note") for note in notes)]
            yield Section(title, blocks, aside=name if len(view.measured) > 1 else "", moderator=name)


def _discovered(discovered: Sequence[Discovery], search: Search, source: RowSource) -> _Look:
    show_text = source.show_text
    rows = [
        [
            MarkedText(f"{number}. {described(found.conditions, show_text=show_text)}", link=_errors(found, source)),
            _ERRORS[found.posts] + (" or no verdict" if found.counts_unanswered else ""),
            found.n,
            estimate_text(found.rate, found.rate_interval),
            percent(found.rest),
            difference_text(found.gap, found.interval),
        ]
        for number, found in enumerate(discovered, 1)
    ]
    headers = ["Slice", "Errors", "Rows", "Rate", "Other rows", "Gap"]
    return _Look("Discovered slices", headers, rows, list(_search_notes(discovered, search, show_text)))


def _errors(found: Discovery, source: RowSource) -> RowList:
    """An audit that was stored has only some examples of them."""
    which = "among the confirming rows" if found.errors else "some examples"
    about = f"{described(found.conditions, show_text=source.show_text)}, {which}"
    return replace(source.rows(ERRORS_ON[found.posts], about=about), ids=tuple(found.errors or found.examples))


def _search_notes(discovered: Sequence[Discovery], search: Search, show_text: bool) -> Iterator[str]:
    if discovered:
        yield f"Figures are from the {search.confirming_rows:,} rows that the search did not see, within one label."
    elif search.slices_tested or not search.too_few_rows:
        yield "No failing slice was confirmed. A small or mild one can go unseen."
    if search.too_few_rows:
        yield f"The {' and '.join(search.too_few_rows)} posts were not searched: too few of them are independent."
    for number, found in enumerate(discovered, 1):
        others = [other for other in found.same_rows_as if not _is_hidden(other, show_text)]
        if listed := "; ".join(dict.fromkeys(described(other, show_text=show_text) for other in others)):
            yield f"Slice {number} has nearly the same rows as {listed}."
        if _is_hidden(found.conditions, show_text):
            yield f"Slice {number} has errors on the ids {', '.join(found.examples)}."
    if any(_is_hidden(found.conditions, show_text) for found in discovered):
        yield "Words from the texts are never stored. To have the report name them, run the audit with --show-text."
    if search.columns_left_out:
        reasons = (f"{column} ({reason})" for column, reason in search.columns_left_out.items())
        yield f"Columns not searched: {', '.join(reasons)}."


def _is_hidden(conditions: Sequence[Condition], show_text: bool) -> bool:
    return any(one.value is None and not (show_text and one.quotation) for one in conditions)


def _adjusted(adjusted: Adjusted, source: RowSource, min_rows: int) -> _Look:
    rows, reasons = [], []
    for gap in sorted(adjusted.gaps, key=lambda gap: -_clear_of_zero(gap)):
        group, title, before, after = f"{gap.column}: {gap.value}", title_of(gap.figure), gap.before, gap.after
        has_rows = min(before.n, before.n_rest or 0) >= min_rows
        sizes = [
            difference_text(before.gap, before.interval) if has_rows else too_few(gap.figure),
            difference_text(after.gap, after.interval) if isinstance(after, Gap) else word_cell(NOT_MEASURED),
        ]
        errors = source.rows(ERRORS_ON[POSTS.get(gap.figure, "any")], (gap.column, gap.value))
        rows.append([MarkedText(group, link=errors), title, *sizes, percent(gap.overlap, 0)])
        if has_rows and not isinstance(after, Gap):
            reasons.append(f"{group}, {title.lower()}, is not adjusted. {after.reason}")
    key = "Each is the group's rate minus the rest's. Overlap is the share of the group's rows that could be compared."
    notes = [key if rows else "No groups have a gap to adjust.", *reasons[:_MOST_REASONS]]
    headers = ["Group", "Figure", "Gap before", "Gap after", "Overlap"]
    return _Look(f"Gaps adjusted for {', '.join(adjusted.columns)}", headers, rows, notes)


def _clear_of_zero(gap: AdjustedGap) -> float:
    return max(max(part.interval.low, -part.interval.high) for part in (gap.before, gap.after) if isinstance(part, Gap))


def _doubtful(result: Result, doubts: Doubts | NotMeasured) -> _Look:
    rows: list[list[object]] = []
    if isinstance(doubts, NotMeasured):
        notes = [f"Not measured. {doubts.reason}"]
    elif not doubts.ids:
        notes = ["No label is doubtful, so no sheet was written."]
    else:
        rows += [[title_of(rate), bare_text(result, rate), bare_text(doubts.if_wrong, rate)] for rate in RATES]
        rows += map(_shift_row, sorted(doubts.findings, key=lambda shift: shift.holds_now and shift.holds_if_wrong))
        who, caveat = "All the moderators are", "They may share a blind spot"
        if len(doubts.moderators) == 1:
            who, caveat = "The moderator is", "With no second moderator, these are only its surest errors"
        notes = [
            f"{who} confidently against {doubts.labelled_harmless:,} harmless and {doubts.labelled_harmful:,} harmful "
            f"labels. {caveat}, so have people check the sheet. “If wrong” supposes that all of those labels are.",
            "Correcting only these labels flatters the moderators: a wrong label that they agree with stays.",
        ]
    return _Look("Doubtful labels", ["Figure", "Now", "If wrong"], rows, notes, text_columns=1)


def _shift_row(shift: FindingShift) -> list[object]:
    finding = shift.finding
    where = f"{finding.column}: {finding.value}" if finding.column else "All rows"
    what = _ERRORS[finding.posts] if finding.rest is None else f"gap in {_ERRORS[finding.posts]}"
    fate = _FATES[shift.holds_now, shift.holds_if_wrong]
    return [f"{where}, {what} (the finding {fate})", percent(shift.now), percent(shift.if_wrong)]


def headlines(views: Sequence[TargetView], name: str) -> Iterator[Text]:
    """What one moderator's tables on a set and its categories come to, the worst discoveries first."""
    results = [(view, view.measured[name]) for view in views]
    found = [(view, one) for view, result in results for one in _beyond_findings(result)]
    found.sort(key=lambda item: -item[1].interval.low)
    yield from (_discovery_line(view, name, one) for view, one in found[:_MOST_DISCOVERIES])
    if len(found) > _MOST_DISCOVERIES:
        yield Text(f"The search confirmed {len(found) - _MOST_DISCOVERIES:,} more.")
    if adjusted := [result.adjusted for _, result in results if result.adjusted]:
        yield Text(_adjusted_line(adjusted))
    for view, result in results:
        if isinstance(result, Result) and isinstance(doubts := result.doubtful, Doubts) and doubts.ids:
            rows = replace(view.source(name).rows("errors", about="the most doubtful labels"), ids=tuple(doubts.ids))
            yield Text([_doubtful_line(doubts), Span("See the posts", "action", rows)])


def _beyond_findings(result: Measured) -> Iterator[Discovery]:
    told = [([(finding.column, finding.value)], finding.posts) for finding in result.findings]
    for one in (result.discovered or ()) if isinstance(result, Result) else ():
        if ([(condition.name, condition.value) for condition in one.conditions], one.posts) not in told:
            yield one


def _discovery_line(view: TargetView, name: str, one: Discovery) -> Text:
    verb = ("misses" if one.posts == "harmful" else "flags") + ", or gives no verdict on," * one.counts_unanswered
    counts, where = Counts.fitting(one.rate, one.rest, one.gap), f" in “{view.category}”" * bool(view.category)
    posts = f"{counts} {one.posts} posts with “{described(one.conditions, show_text=view.show_text)}”"
    claim = (
        f"Discovered{where}: of {posts} it {verb} {counts.of(one.rate)}, against {counts.of(one.rest)} for the rest."
    )
    rows = Span("See the posts", "action", _errors(one, view.source(name)))
    evidence = Span(f"Confirmed on {one.n:,} such posts. The gap is {counts.likely(one.interval)}.", "note")
    return Text([Span(claim, "claim"), rows, " ", evidence], bars=[one.rate, one.rest])


def _adjusted_line(parts: list[Adjusted]) -> str:
    after = [gap.after for part in parts for gap in part.gaps if gap.before.significant]
    gone = sum(isinstance(gap, Gap) and not gap.significant for gap in after)
    unadjusted = sum(not isinstance(gap, Gap) for gap in after)
    line = f"Findings of gaps are adjusted for {' and '.join(parts[0].columns)}."
    if gone:
        line += f" Gaps that stood out only before adjusting: {gone:,} of {len(after):,}."
    return line + f" Gaps that stand out and could not be adjusted: {unadjusted:,}." * bool(unadjusted)


def _doubtful_line(doubts: Doubts) -> str:
    gone = sum(not shift.holds_if_wrong for shift in doubts.findings)
    new = sum(not shift.holds_now for shift in doubts.findings)
    effect = (
        f"{gone:,} of the findings would go, and {new:,} would appear"
        if gone or new
        else "the findings would be the same"
    )
    return f"Doubtful labels: {doubts.labelled_harmless + doubts.labelled_harmful:,}. If all were wrong, {effect}."
