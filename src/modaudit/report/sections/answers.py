"""The first screen: can I rely on it, whom does it fail, how sure is that, and what do I do next."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from modaudit.audit.derived.glance import disagreement_of, harm_share, open_gaps
from modaudit.audit.derived.ranking import Ranking
from modaudit.audit.results import FlagResult, Result, each_slice
from modaudit.audit.steps.findings import LEAST_GAP, LEAST_RATIO
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.report import ranking_text
from modaudit.report.cells import Counts, estimate_text, listed, unanswered
from modaudit.report.document import (
    EVERYWHERE,
    PAGE,
    RECORD,
    Block,
    Items,
    MarkedText,
    ReportTable,
    Section,
    Span,
    Text,
    Topic,
    four_answers,
    section,
)
from modaudit.report.finding_text import posts_text
from modaudit.report.rows import RowSource
from modaudit.report.sections.clauses import corrected_counts, worst_clauses
from modaudit.report.sections.figures import STORED_AS_ERRORS
from modaudit.report.sections.findings import whom_it_fails
from modaudit.report.sections.limits import left_out
from modaudit.report.sections.next_steps import next_steps
from modaudit.report.sections.notes import about_sets
from modaudit.report.subject import FigureRow, Report, TargetView
from modaudit.stats.results import AtPrevalence

_MOST_NAMES = 4


class _Error(NamedTuple):
    """A kind of error in words."""

    posts: str
    start: str
    end: str
    header: str


_ERRORS = {
    "recall": _Error("harmful posts", "it misses ", "", "Missed"),
    "false_positive_rate": _Error("harmless posts", "it wrongly flags ", "", "Wrongly flagged"),
    "precision": _Error("flagged posts", "", " are harmless", "Harmless"),
}
_FLAGS = {"flag_rate": _Error("posts", "it flags ", "", "Flagged")}


class _Reliance(NamedTuple):
    answer: str
    reason: str
    """In words that follow the moderator's name."""
    style: str = "undecided"


@section(name="answers", link="Answers")
def first_screen(report: Report) -> Iterator[Block]:
    if not report.moderators:
        yield Text("No moderator was measured.", "headline", shown=PAGE)
        return
    # Ranking takes time, so the short outputs ask for it only where there are moderators to compare.
    shown = EVERYWHERE if report.ranking else PAGE
    yield Section("", _headline(report), shown=shown)
    yield Section("", _margins(report), shown=shown & ~PAGE)
    answers = (
        [Section("", _rely(report), shown=PAGE)],
        [*worst_clauses(report), *whom_it_fails(report)],
        [Section("", _how_sure(report), shown=PAGE | RECORD, topic=Topic.NOT_MEASURED), about_sets(report)],
        next_steps(report),
    )
    yield four_answers(*answers, several=len(report.moderators) > 1)
    yield from (_each_ranking(report), _method(report))


def _headline(report: Report) -> Iterator[Block]:
    view, (name, *others) = report.views[0], report.moderators
    if not report.only_set:
        words = ranking_text.across_sets([view.ranking for view in report.views if not view.category])
    elif not others:
        words = f"“{name}” {_reliance(report, name).reason}."
    elif not view.labelled:
        words = "Without labels, no moderator can be called best."
    else:
        words = "On harm of any category: " * bool(view.target) + ranking_text.headline(view.ranking)
    yield Text(words, "headline")


def _margins(report: Report) -> Iterator[Block]:
    if ranking := report.ranking:
        yield from map(Text, filter(None, [ranking_text.margins(ranking), " ".join(ranking_text.caveats(ranking))]))


def _reliance(report: Report, name: str) -> _Reliance:
    """What the first set shows of the moderator as it flags now. No standard is known, so the answer is never yes."""
    result = report.views[0].measured[name]
    if not (result.n_answered if isinstance(result, FlagResult) else result.answered.n):
        return _Reliance("No", "gave no verdict on any post", "weak")
    if isinstance(result, FlagResult):
        return _Reliance("Unknown", "cannot be called right or wrong, since the posts have no labels")
    recall, alarms = result.intervals["recall"], result.intervals["false_positive_rate"]
    lacking = [
        posts
        for posts, rate in (("harmful", "recall"), ("harmless", "false_positive_rate"))
        if rate in result.too_few_rows or not result.intervals[rate]
    ]
    if result.looks_reversed:
        return _Reliance("No", "does far worse than guessing: its scores or the labels may be reversed", "weak")
    if not lacking and (flagged := result.rows_behind("precision")) in (0, result.answered.n):
        answered = " that it answered" * (result.answered.n < result.n)
        return _Reliance("No", f"flagged every post{answered}" if flagged else "flagged no post at all", "weak")
    if mostly := [finding.posts for finding in result.findings if not finding.column]:
        fault = "misses most harmful posts" if mostly[0] == "harmful" else "flags most harmless posts"
        return _Reliance("Not on its own", fault, "weak")
    if lacking or not recall or not alarms:
        return _Reliance("Unknown", f"gave a verdict on too few {listed(lacking)} posts to be judged")
    if result.recall is None:
        return _Reliance("Unknown", "may miss many more harmful posts than these labels show")
    if recall.low <= alarms.high:
        return _Reliance("Not on this evidence", "is not shown to do better than guessing")
    views = [view for view in report.views if view.audit.name == report.views[0].audit.name]
    results = [view.with_labels[name] for view in views if name in view.with_labels]
    if result.by_clause and any(clause.verdict == "weak" for clause in result.by_clause.clauses.values()):
        return _Reliance("Not everywhere", "beats guessing, but is weak on a part of the policy", "weak")
    if any(part.findings or part.discovered for part in results):
        return _Reliance("Not everywhere", "beats guessing, but fails some kinds of post more than others", "weak")
    compared = [gap.most is not None for gap in open_gaps(result, views[0].audit.rules.min_rows)]
    if 2 * sum(compared) < len(compared):
        return _Reliance("Too early to say", "beats guessing, but most groups had too few posts to compare")
    groups = "no group was shown to fare worse" if compared else "no groups were compared"
    return _Reliance("If you can accept its errors", f"beats guessing, and {groups}")


def _rely(report: Report) -> Iterator[Block]:
    view, errors = report.views[0], _ERRORS if report.views[0].labelled else _FLAGS
    totals = {name: view.totals(name)[0] for name in report.moderators if name in view.measured}
    counts = Counts.fitting(*(row.errors(metric)[0] for row in totals.values() for metric in errors))
    if not report.only_set:
        yield Text(["On ", Span(view.audit.name, "strong"), ". ", Span("The other sets", "action", "sets")])
    if len(report.moderators) == 1:
        ((name, row),) = totals.items()
        answer, _, style = _reliance(report, name)
        yield Text([Span(answer, style), Span(" on the categories as one" * bool(view.target), "note")], "answer")
        yield from (_error_line(row, metric, words, counts) for metric, words in errors.items())
    else:
        if not view.labelled:
            yield Text([Span("Unknown", "undecided"), " The posts have no labels, so only the flags can be counted."])
        rows, uneven = [], len({row.first.rows for row in totals.values()}) > 1
        for name, row in totals.items():
            answer, reason, style = _reliance(report, name)
            cells = [_error_cell(row, metric, counts) for metric in errors]
            rows.append(
                [
                    name,
                    *[MarkedText(answer, style=style), f"It {reason}."] * view.labelled,
                    *[row.first.rows] * uneven,
                    *cells,
                ]
            )
        headers = [f"{words.header}, of {counts} {words.posts}" for words in errors.values()]
        words = ["Moderator", *["As it flags now", "Why"] * view.labelled]
        yield ReportTable([*words, *["Posts"] * uneven, *headers], rows, text_columns=len(words), colours=view.colours)
    yield from corrected_counts(view)
    for name, result in view.measured.items():
        whose = report.among_several(name)
        yield from (replace(line, moderator=whose) for line in _not_counted(result, view.source(name)))
    if view.labelled and any(row.first.rows >= view.audit.rules.min_rows for row in totals.values()):
        yield from _harm_in_traffic(report, view)
    if len(totals) > 1:
        yield from _disagreement(view, *list(totals)[:2])


def _not_counted(result: Result | FlagResult, source: RowSource) -> Iterator[Text]:
    """The failures that the counts of misses and wrong flags do not show."""
    yield from no_verdict_caveat(result, source)
    if not isinstance(result, Result):
        return
    if result.not_judged:
        yield Text(f"It cannot see {listed(result.not_judged)}. The counts above leave such harm out.", "caveat")
    if misnamed := int(source.of_kind("misnamed").sum()):
        count = Span(f"{misnamed:,} of the {result.n_harmful:,} harmful posts", link=source.rows("misnamed"))
        yield Text(["It flagged ", count, " as another class of harm. The counts above take them as caught."], "caveat")


def no_verdict_caveat(result: Result | FlagResult, source: RowSource) -> Iterator[Text]:
    if missing := unanswered(result.outcomes):
        old = isinstance(result, Result) and result.counts_unanswered
        start, rows = f"Posts with no verdict, of all {result.n:,}: ", Span(missing, link=source.rows("unanswered"))
        yield Text([start, rows, ". ", STORED_AS_ERRORS if old else "The counts above leave them out."], "caveat")


def _error_line(row: FigureRow, metric: str, words: _Error, counts: Counts) -> Text:
    figure, (rate, interval) = row.figures[metric], row.errors(metric)
    if interval is None:
        few = f"only {figure.n:,}, which is too few to judge by" if figure.note == TOO_FEW_ROWS else "none"
        return Text(f"{words.posts.capitalize()}{' with a verdict' * (metric != 'precision')}: {few}.", "count")
    number, *likely = counts.spans(rate, interval, row.rows(metric))
    spans: list[str | Span] = [f"Of {counts} {words.posts}, {words.start}", number, words.end, *likely, "."]
    return Text(spans, "count", bars=[] if rate is None else [rate])


def _error_cell(row: FigureRow, metric: str, counts: Counts) -> str:
    rate, interval = row.errors(metric)
    return row.text(metric) if interval is None else counts.cell(rate, interval).marked(row.rows(metric), rate)


def _harm_in_traffic(report: Report, view: TargetView) -> Iterator[Text]:
    share, interval = harm_share(view.audit)
    counts, posts = Counts.fitting(share), "like these" if view.audit.text_set.is_users_file else "of this test set"
    number, *likely = counts.spans(share, interval)
    restated = {
        name: at for name, part in view.with_labels.items() if isinstance(at := part.at_prevalence, AtPrevalence)
    }
    rarer = " Where harm is rarer, more of the flags are wrong." * (not restated and 0 < share < 1)
    yield Text([f"Of {counts} posts {posts}, ", number, " are harmful", *likely, f".{rarer}"])
    for name, at in restated.items():
        if at.precision is not None and (limits := at.intervals["precision"]) and not at.too_few_rows:
            counts = Counts.fitting(1 - at.precision)
            number, *likely = counts.spans(1 - at.precision, (1 - limits.high, 1 - limits.low))
            start = f"If {100 * at.prevalence:g}% of posts are harmful, as you stated, then of {counts} flagged posts "
            yield Text([start, number, " are harmless", *likely, "."], moderator=report.among_several(name))


def _disagreement(view: TargetView, first: str, second: str) -> Iterator[Text]:
    whole, source = disagreement_of(view.audit, first, second), view.source(first, second)
    if whole.too_small or whole.rate is None or whole.interval is None:
        return
    sound = [(column, value, part) for column, value, part in each_slice(whole.slices) if not part.too_small]
    rate, column, value = max(((part.rate or 0, column, value) for column, value, part in sound), default=(0, "", ""))
    counts = Counts.fitting(whole.rate)
    spans: list[str | Span] = [f"Of {counts} posts, {first} and {second} disagree on "]
    spans += [*counts.spans(whole.rate, whole.interval, source.rows("disputed")), "."]
    if rate > whole.rate:
        most = Span(posts_text("any", column, value), link=source.rows("disputed", (column, value)))
        spans += [" Here they did so most often on ", most, "."]
    yield Text(spans)


def _how_sure(report: Report) -> Iterator[Block]:
    yield from (Text(note, "caveat", shown=PAGE) for note in _model_labelled(report))
    if not (view := report.only_set):
        apart = f"Each of the {len(report.audits)} sets is judged alone. Test sets show where to look"
        yield Text([f"{apart}, and are no estimate of the errors on your own traffic."], shown=PAGE)
    else:
        result = max(view.measured.values(), key=lambda result: result.n)
        posts = f"{result.n:,} posts"
        if isinstance(result, Result):
            posts = f"{result.n_harmful:,} harmful and {result.n - result.n_harmful:,} harmless posts"
        sure = f"A “likely” range is made to hold the true number {100 * result.confidence:g} times in 100, or more."
        absent = f" Left out: {counts}." if (counts := left_out(view, result)) else ""
        yield Text(f"It rests on {posts}.{absent} {sure}", shown=PAGE)
    yield from map(Text, _unseen_gaps(report))
    if report.ranking and (caveats := " ".join(ranking_text.caveats(report.ranking))):
        yield Text(caveats, "caveat", shown=PAGE)
    if report.not_measured:
        missing = Span(_some_of(list(report.not_measured)), link="not-measured")
        yield Text(["Not measured: ", missing, "."], "caveat", shown=PAGE)


def _model_labelled(report: Report) -> Iterator[str]:
    if names := [view.audit.name for view in report.views if view.model_labelled and not view.category]:
        which = f"The posts of {listed(names)}"
        if view := report.only_set:
            which = "Some posts" if view.audit.text_set.rows["label_origin"].nunique() > 1 else "The posts"
        yield f"{which} are model-labelled, so what counts as an error here may be a wrong label."


def _some_of(names: Sequence[str]) -> str:
    return listed([*names[:_MOST_NAMES], *[f"{len(names) - _MOST_NAMES:,} more"] * (len(names) > _MOST_NAMES)])


def _unseen_gaps(report: Report) -> Iterator[str]:
    """What having no finding on a group leaves open."""
    views = [view for view in report.views if view.audit.name == report.views[0].audit.name]
    gaps = [
        (gap.most, posts_text(gap.posts, gap.column, gap.value) + f" in “{view.category}”" * bool(view.category), name)
        for view in views
        for name, result in view.measured.items()
        for gap in open_gaps(result, view.audit.rules.min_rows)
    ]
    if not any(len(parts) > 1 for result in views[0].measured.values() for parts in result.slices.values()):
        return
    words = f"Between groups, a gap under {1000 * LEAST_GAP:.0f} in 1,000 ({100 * LEAST_GAP:.0f} points) is not listed."
    if not views[0].labelled:
        words = f"A group is listed only if it is flagged {LEAST_RATIO:g} times as often as the rest, or more."
    if measured := [(most, posts, name) for most, posts, name in gaps if most and most > 0]:
        most, posts, name = max(measured)
        counts, whose = Counts.fitting(most), f" ({name})" * bool(report.among_several(name))
        where = "" if report.only_set else f" on {views[0].audit.name}"
        words += (
            f" A gap of up to {counts.at_most(most)} in {counts} could have gone unseen{where}, for {posts}{whose}."
        )
    yield words
    if few := list(dict.fromkeys(posts for most, posts, _ in gaps if most is None)):
        yield f"Too few to compare: {few[0]}" + (f", and {len(few) - 1:,} more." if few[1:] else ".")


@section(shown=PAGE)
def _each_ranking(report: Report) -> Iterator[Block]:
    if len(report.views) > 1 and len(report.moderators) > 1:
        each, caveat = "category", "for the number of categories."
        if not report.only_set:
            each = "set"
            caveat = "not for the other rows. A moderator that was trained on rows like a set’s has an advantage there."
        rows = [[report.name_of(view), *ranking_text.cells(view.ranking)] for view in report.views]
        table = ReportTable([each.capitalize(), "Verdict", "Leader’s figure"], rows, "best", 2)
        intro = f"Each row is corrected for its pairs of moderators, and {caveat}"
        yield Section(f"The best moderator of each {each}", [table], intro=intro, style="fold")


@section("How this was measured", shown=PAGE, style="fold", name="method")
def _method(report: Report) -> Iterable[Block]:
    first, rules = report.views[0], report.views[0].audit.rules
    if isinstance(ranking := report.ranking, Ranking):
        yield Text(" ".join(filter(None, (ranking_text.margins(ranking), ranking_text.runners_up(ranking)))))
        rows = [[name, estimate_text(part.estimate, part.interval)] for name, part in ranking.standings.items()]
        yield ReportTable(["Moderator", f"Ranked by {ranking_text.FIGURE_NAMES[ranking.figure]}"], rows)
    silent = "Rates are of the rows that have a verdict."
    if any(result.counts_unanswered for view in report.views for result in view.with_labels.values()):
        silent = STORED_AS_ERRORS
    elif first.labelled:
        silent = "Accuracy counts a row with no verdict as wrong. Other rates are of the rows that have a verdict."
    tests = "categories and slices" if report.only_set and first.target else "slices of its set"
    sentences = [
        f"Tables are in percent, with {100 * rules.bootstrap.confidence:g}% intervals that allow for clusters. "
        f"A row is a post. {silent} A figure needs {rules.min_rows} rows of the kind that it rests on.",
        f"A finding is listed, worst first, if it holds when corrected for the number of {tests}, and its interval is "
        "widened to match. A group is compared with the posts of the same label that belong to the other groups of its "
        "slice. Posts with no group are on neither side.",
        "The gap that could have gone unseen is the largest that the interval of any group with no finding reaches.",
    ]
    yield Items([Text(words) for words in sentences])
