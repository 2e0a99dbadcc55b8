"""The first screen: which moderator is best, each one's worst failures, and how to read the figures."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from modaudit.audit.derived.ranking import Ranking
from modaudit.audit.figures import AT_FITTED
from modaudit.audit.results import Finding, Fitted
from modaudit.audit.run import REVERSED
from modaudit.report import ranking_text
from modaudit.report.cells import estimate_text, title_of
from modaudit.report.document import (
    EVERYWHERE,
    PAGE,
    RECORD,
    TERMINAL,
    Block,
    Items,
    Output,
    ReportTable,
    Section,
    Span,
    Text,
    Topic,
    section,
)
from modaudit.report.finding_text import evidence, sentence
from modaudit.report.sections.closer_look import headlines
from modaudit.report.sections.figures import STORED_AS_ERRORS
from modaudit.report.sections.notes import about_sets
from modaudit.report.subject import Report, TargetView

_MOST_ON_PAGE, _MOST_ON_TERMINAL, _MOST_IN_RECORD = 200, 3, 5
_NO_FAILURE = "No failure stands out from sampling noise. With few rows, that is no proof of fairness."
_NOT_AT_FITTED = (
    "Failures and groups were measured at the audited threshold. To see them at a fitted one, pass it to --threshold."
)
_MEANINGS = {
    "roc_auc": "ROC AUC is the chance, in percent, that a harmful post scores above a harmless one. "
    "Neither a threshold nor the mix of labels moves it.",
    "balanced_accuracy": "Balanced accuracy is the mean of the percent right on harmful and on harmless posts. "
    "Flagging everything or nothing scores 50, whatever the mix of labels.",
}


class _Failure(NamedTuple):
    moderator: str
    view: TargetView
    finding: Finding
    shown: Output
    """Which of the short outputs have room for it."""


@section(name="findings")
def first_screen(report: Report) -> Iterator[Block]:
    view = report.only_set
    # Ranking takes time, so the short outputs ask for it only where there are moderators to compare.
    ranking = view.ranking if view and len(view.measured) > 1 and isinstance(view.ranking, Ranking) else None
    verdict_shown = EVERYWHERE if ranking else PAGE
    yield Section("", _verdict(report), shown=verdict_shown)
    yield Section("", _margins(report), shown=verdict_shown & ~PAGE)  # The page has them below its cards.
    failures, names = _failures(report), dict.fromkeys([*(ranking.standings if ranking else ()), *report.moderators])
    has_best = ranking and len(ranking.standings) > 1 and not ranking.rivals and ranking.beats_chance
    best = ranking.leader if ranking and has_best else None
    cards = [
        Section(
            name, _card(report, name, failures), titled=PAGE, style="best" if name == best else "card", moderator=name
        )
        for name in names
    ]
    yield Section("", cards, style="cards")
    yield Section("", _margins(report), shown=PAGE)
    results = (result for part in report.views for result in part.with_labels.values())
    if view and any(isinstance(result.fitted, Fitted) for result in results):
        yield Text(_NOT_AT_FITTED, "caveat", shown=PAGE | RECORD, topic=Topic.NOT_MEASURED)
    yield from (about_sets(report), _each_ranking(report), _how_to_read(report))


def _verdict(report: Report) -> Iterator[Block]:
    if not (view := report.only_set):
        yield Text(ranking_text.across_sets([view.ranking for view in report.views if not view.category]), "headline")
        return
    yield Text("On harm of any category: " * bool(view.target) + ranking_text.headline(view.ranking), "headline")
    if isinstance(view.ranking, Ranking) and (behind := ranking_text.runners_up(view.ranking)):
        yield Text(behind, "runners-up", shown=PAGE)


def _margins(report: Report) -> Iterator[Block]:
    if report.only_set and isinstance(ranking := report.only_set.ranking, Ranking):
        if margins := ranking_text.margins(ranking):
            yield Text(margins)
        if caveats := " ".join(ranking_text.caveats(ranking)):
            yield Text(caveats, "caveat")


def _failures(report: Report) -> list[_Failure]:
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
        failures.append(_Failure(name, view, finding, shown))
    return sorted(failures, key=lambda failure: -failure.finding.interval.low)


def _card(report: Report, name: str, failures: Sequence[_Failure]) -> Iterator[Block]:
    if report.only_set:
        yield _main_figures(report.only_set, name)
    own = [failure for failure in failures if failure.moderator == name]
    items = [_failure_text(report, failure, place) for place, failure in enumerate(own)]
    first = 5 if len(report.moderators) == 1 else 1
    yield Items(items[:first], "ranked")
    more = f"{len(items[first:_MOST_ON_PAGE])} more"
    yield Section(more, [Items(items[first:], "ranked")], titled=PAGE, style="fold")
    for output in (TERMINAL, RECORD):
        if untold := sum(output not in failure.shown for failure in own):
            yield Text(f"The report has {untold:,} more finding{'s' * (untold > 1)}.", shown=output)
    discovered = any(name in view.with_labels and view.with_labels[name].discovered for view in report.views)
    if not own and not discovered:
        yield Text(_NO_FAILURE, shown=PAGE | RECORD)
    if report.only_set:
        yield from (Text(line, shown=PAGE | RECORD) for line in headlines(report.only_set.audit, name))


def _failure_text(report: Report, failure: _Failure, place: int) -> Text:
    view, finding = failure.view, failure.finding
    if not report.only_set:
        subject = f"On “{report.name_of(view)}”, it"
    elif view.category:
        subject = f"In the category “{view.category}”, it"
    else:
        subject = "Over all categories, it" if view.target else "It"
    label = [Span("Worst failure: ", "tag")] * (place == 0 and view.labelled)
    claim = Span(f"{subject} {sentence(finding)}.", "claim")
    note = Span(evidence(finding, weighted=view.weighted), "note")
    return Text([*label, claim, " ", note], shown=failure.shown | PAGE if place < _MOST_ON_PAGE else failure.shown)


@section(shown=PAGE)
def _main_figures(view: TargetView, name: str) -> Iterator[Block]:
    if isinstance(ranking := view.ranking, Ranking) and (standing := ranking.standings.get(name)):
        estimate, bracket, interval = estimate_text(standing.estimate, standing.interval).partition(" (")
        note = f"{bracket}{interval} {ranking_text.FIGURE_NAMES[ranking.figure]}".strip()
        yield Text([Span(estimate, "strong"), " ", Span(note, "note")], "figure")
    if name not in view.measured:
        return
    audited, *others = view.totals(name)
    lines = [("", audited)]
    if fitted := next((row for row in others if row.place.slice == AT_FITTED), None):
        rule = f"Fitted for {fitted.goal}, by {fitted.rule}:" if fitted.goal else f"By {fitted.rule}:"
        lines = [(rule, fitted), (f"As audited, by {audited.rule}:", audited)]
    for rule, row in lines:
        spans = [Span(rule, "rule")] * bool(rule)
        spans += [Span(f"{title_of(rate)} {row.text(rate)}", "rate") for rate in view.rates if rate != "accuracy"]
        yield Text([part for span in spans for part in (span, " ")], "note rates")
    if name in view.with_labels and view.with_labels[name].looks_reversed:
        yield Text(REVERSED, "caveat")


@section(shown=PAGE)
def _each_ranking(report: Report) -> Iterator[Block]:
    if len(report.views) > 1 and len(report.moderators) > 1:
        each, caveat = "category", "for the number of categories."
        if not report.only_set:
            each = "set"
            caveat = "not for the other rows. A moderator that was trained on rows like a set’s has an advantage there."
        rows = [[report.name_of(view), *ranking_text.cells(view.ranking)] for view in report.views]
        table = ReportTable([each.capitalize(), "Verdict", "Leader’s figure"], rows, "best", 2)
        yield Section(f"Each {each}", [table], intro=f"Each row is corrected for its pairs of moderators, and {caveat}")


@section(shown=PAGE)
def _how_to_read(report: Report) -> Iterator[Block]:
    if not report.views:
        return
    first, rules = report.views[0], report.views[0].audit.rules
    unanswered = "Rates are of the rows that have a verdict."
    if any(result.counts_unanswered for view in report.views for result in view.with_labels.values()):
        unanswered = STORED_AS_ERRORS
    elif first.labelled:
        unanswered = "Accuracy counts a row with no verdict as wrong. Other rates are of the rows that have a verdict."
    ranked_by = {view.ranking.figure for view in report.views if isinstance(view.ranking, Ranking)}
    sentences = [
        f"Figures are in percent, with {100 * rules.bootstrap.confidence:g}% intervals that allow for clusters.",
        unanswered,
        f"A figure that rests on fewer than {rules.min_rows} rows reads “too few rows”.",
        *(meaning for figure, meaning in _MEANINGS.items() if figure in ranked_by),
    ]
    yield Text(" ".join(sentences), "note")
    tests = "categories and slices" if report.only_set and first.target else "slices of its set"
    yield Text(
        f"A failure is listed, worst first, if it holds after correcting for the number of {tests}, and its interval "
        "is widened to match. “The rest” of a group means the posts of the same label that belong to the other groups "
        "of its slice. Posts with no group are on neither side.",
        "note",
    )
