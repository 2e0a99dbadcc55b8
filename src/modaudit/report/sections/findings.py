"""Whom a moderator fails: the findings, each with the way to its posts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from modaudit.audit.derived.glance import open_gaps
from modaudit.audit.results import Finding
from modaudit.report.document import PAGE, RECORD, TERMINAL, Block, Items, Output, Section, Span, Text, section
from modaudit.report.finding_text import evidence, sentence
from modaudit.report.rows import ERRORS_ON, RowList
from modaudit.report.sections.closer_look import headlines
from modaudit.report.subject import Report, TargetView

_FIRST, _MOST_ON_PAGE, _MOST_ON_TERMINAL, _MOST_IN_RECORD = 3, 200, 3, 5


class Failure(NamedTuple):
    moderator: str
    view: TargetView
    finding: Finding
    shown: Output
    """Which of the short outputs have room for it."""

    @property
    def rows(self) -> RowList:
        finding = self.finding
        kind = "unanswered" if finding.kind == "unanswered" else ERRORS_ON[finding.posts]
        rows = self.view.source(self.moderator).rows(kind, *[(finding.column, finding.value)] * bool(finding.column))
        if finding.on_shared_templates:
            return replace(rows, about=f"{rows.about}, on shared templates", on_shared_templates=True)
        return rows


def failures_of(report: Report) -> list[Failure]:
    """Every finding, worst first. The record has each moderator's and category's worst before any has its second."""
    found = [
        (place, name, view, finding)
        for view in report.views
        for name, result in view.measured.items()
        for place, finding in enumerate(result.findings)
    ]
    failures = []
    for turn, (place, name, view, finding) in enumerate(sorted(found, key=lambda f: (f[0], -f[3].interval.low))):
        shown = RECORD if turn < _MOST_IN_RECORD else Output(0)
        if place < (1 if view.category else _MOST_ON_TERMINAL):
            shown |= TERMINAL
        failures.append(Failure(name, view, finding, shown))
    return sorted(failures, key=lambda failure: -failure.finding.interval.low)


def whom_it_fails(report: Report) -> Iterator[Block]:
    failures = failures_of(report)
    own = {name: [failure for failure in failures if failure.moderator == name] for name in report.moderators}
    yield _on_page(report, own)
    yield from (Section("", _in_short(report, name, found), moderator=name) for name, found in own.items())


@section(shown=PAGE)
def _on_page(report: Report, own: dict[str, list[Failure]]) -> Iterator[Block]:
    """One moderator's worst few, or each one's worst. The rest are a click away."""
    told = {name: _lines(report, name, failures) for name, failures in own.items()}
    if len(told) == 1:
        (lines,) = told.values()
        yield Items(lines[:_FIRST], "ranked")
        yield Section(f"{len(lines) - _FIRST:,} more", [Items(lines[_FIRST:], "ranked")], style="fold")
        return
    yield Items([replace(lines[0], moderator=name) for name, lines in list(told.items())[:_FIRST]], "ranked")
    if len(told) > _FIRST or any(lines[1:] for lines in told.values()):
        folds = [Section(name, [Items(lines, "ranked")], style="fold") for name, lines in told.items()]
        yield Section("All findings, by moderator", folds, style="fold")


def _lines(report: Report, name: str, failures: Sequence[Failure]) -> list[Text]:
    lines = [_failure_text(report, failure) for failure in failures[:_MOST_ON_PAGE]]
    if rest := failures[_MOST_ON_PAGE:]:
        lines.append(Text(f"metrics.json has {len(rest):,} milder findings."))
    return [*lines[:1], *_other_lines(report, name, failures), *lines[1:]]


def _other_lines(report: Report, name: str, failures: Sequence[Failure]) -> Iterator[Text]:
    views = [view for view in report.views if name in view.measured]
    if not failures and not any(name in view.with_labels and view.with_labels[name].discovered for view in views):
        if not any(len(parts) > 1 for view in views for parts in view.measured[name].slices.values()):
            yield Text("Unknown: the data names no groups to compare.")
        elif all(
            gap.most is None for view in views for gap in open_gaps(view.measured[name], view.audit.rules.min_rows)
        ):
            yield Text("Unknown: no group has enough posts with a verdict to be compared.")
        else:
            worse = "fare worse" if views[0].labelled else "be flagged more"
            yield Text(f"No group was shown to {worse} than the rest. That is no proof of fairness.")
    if report.only_set:
        yield from headlines(views, name)


def _in_short(report: Report, name: str, failures: Sequence[Failure]) -> Iterator[Block]:
    yield Items([replace(_failure_text(report, one), shown=one.shown) for one in failures if one.shown])
    for output in (TERMINAL, RECORD):
        if untold := sum(output not in failure.shown for failure in failures):
            yield Text(f"The report has {untold:,} more finding{'s' * (untold > 1)}.", shown=output)
    yield from (replace(line, shown=RECORD) for line in _other_lines(report, name, failures))


def _failure_text(report: Report, failure: Failure) -> Text:
    view, finding, rest = failure.view, failure.finding, failure.finding.rest
    if rest is None and finding.column:
        metric = "recall" if finding.posts == "harmful" else "false_positive_rate"
        rest = view.totals(failure.moderator)[0].errors(metric)[0]
    claim = sentence(finding, overall=rest)
    where = f"Counting only “{view.category}” as harm" if view.category else "Over all categories" * bool(view.target)
    if where := where if report.only_set else f"On “{report.name_of(view)}”":
        claim = f"{where}, {claim[0].lower()}{claim[1:]}"
    spans: list[str | Span] = [Span(claim, "claim"), Span("See the posts", "action", failure.rows), " "]
    spans.append(Span(evidence(finding, weighted=view.weighted), "note"))
    return Text(spans, bars=[rate for rate in (finding.rate, rest) if rate is not None])
