"""What to do next: the plan that fitted thresholds give, and the steps that this audit's results call for."""

from collections.abc import Iterator

from modaudit.audit.figures import AT_FITTED
from modaudit.audit.results import Fitted, Review
from modaudit.report.cells import Counts, fitted_threshold_text
from modaudit.report.document import PAGE, RECORD, Block, Items, Span, Text, Topic, section
from modaudit.report.sections.findings import failures_of
from modaudit.report.subject import FigureRow, Report, TargetView
from modaudit.stats.results import AtPrevalence

Words = list[str | Span]
_NOT_AT_FITTED = "The other answers are for the threshold in use now. To see whom a fitted one fails, pass it to "


def next_steps(report: Report) -> Iterator[Block]:
    yield _steps(report)
    results = (result for view in report.views for result in view.with_labels.values())
    if report.only_set and any(isinstance(result.fitted, Fitted) for result in results):
        flag = Span("--category-threshold" if report.views[1:] else "--threshold", "code")
        yield Text([_NOT_AT_FITTED, flag, "."], "caveat", shown=PAGE | RECORD, topic=Topic.NOT_MEASURED)


@section(shown=PAGE)
def _steps(report: Report) -> Iterator[Block]:
    view = report.views[0]
    plans = [
        Text(plan, moderator=report.among_several(name))
        for name in report.moderators
        if report.only_set and name in view.with_labels and (plan := _plan(view, name))
    ]
    yield Items([*plans, *map(Text, _advice(report, view))], "steps")


def _advice(report: Report, view: TargetView) -> Iterator[Words]:
    leader = next(name for name in report.moderators if name in view.measured)
    result, whose = view.measured[leader], f" of {leader}" * bool(report.among_several(leader))
    if not view.labelled:
        yield [
            "Have people label a sample, to learn whether the flags are right: ",
            Span("modaudit sample", "code"),
            ".",
        ]
    if worst := next((failure for failure in failures_of(report) if failure.moderator == leader), None):
        read = Span(f"Read the posts behind the worst finding{whose}", link=worst.rows)
        yield [
            read,
            ". If their labels are right, have people check its verdicts on such posts." if view.labelled else ".",
        ]
    elif rows := view.totals(leader)[0].rows(view.rates[0]):
        read = Span(f"Read the {'surest errors' if rows.kind == 'errors' else 'posts'}{whose}", link=rows)
        yield [read, ", to see what a count cannot show."]
    if not any(len(parts) > 1 for parts in result.slices.values()):
        by, tag = Span("--by", "code"), Span("--tag-identities", "code")
        yield ["To learn whom it fails, name a column of groups with ", by, ", or guess them with ", tag, "."]
    asked_to_fit = any(part.fitted for one in report.views for part in one.with_labels.values())
    if not asked_to_fit and any(charts.overall for charts in view.charts.values()):
        yield [
            "Decide how many misses and wrong flags you can accept, and ",
            Span("try a threshold", link="threshold"),
            ".",
        ]
    if not (report.only_set and view.audit.text_set.is_users_file):
        yield ["These are test posts. Before you decide, audit your own with ", Span("modaudit evaluate", "code"), "."]


def _plan(view: TargetView, name: str) -> Words:
    """What the fitted thresholds would do. Only a plan with a review says that posts are removed."""
    fitted = view.with_labels[name].fitted
    rows = [row for row in view.totals(name) if row.place.slice == AT_FITTED]
    if not rows:
        return [f"No threshold was fitted. {fitted.reason}"] if fitted and not isinstance(fitted, Fitted) else []
    if isinstance(fitted, Fitted) and isinstance(fitted.review, Review):
        return _with_review(view, rows[0], fitted, fitted.review)
    row = rows[-1]
    counts = Counts.fitting(*(row.errors(rate)[0] for rate in ("recall", "false_positive_rate")))
    rule = f"a {row.rule}" if row.goal else row.rule
    goal: Words = [", as fitted for ", Span(row.goal, "code")] if row.goal else []
    return [
        Span(f"Flag by {rule}", "strong", None if row.goal else "categories"),
        *(*goal, f". Of {counts} harmful posts it then misses "),
        *counts.spans(*row.errors("recall"), row.rows("recall")),
        f", and of {counts} harmless ones it flags ",
        *counts.spans(*row.errors("false_positive_rate"), row.rows("false_positive_rate")),
        ".",
    ]


def _with_review(view: TargetView, row: FigureRow, fitted: Fitted, review: Review) -> Words:
    counts = Counts.fitting(review.removed, review.reviewed, review.recall, row.errors("false_positive_rate")[0])

    def count(figure: str) -> list[Span]:
        known = figure not in review.too_few_rows
        return counts.spans(review.figure(figure), review.intervals[figure] if known else None)

    reviewed = [f"the rest with a {fitted_threshold_text(review)}"] * (review.exact_threshold != fitted.exact_threshold)
    reviewed += ["those with no verdict"] * (fitted.answered.n < fitted.n)
    plan = f"Remove posts with a {row.rule}{' in any category' * bool(view.target)}."
    plan += f" Have people review {' and '.join(reviewed)}." if reviewed else " No score calls for a review."
    stated: Words = []
    if isinstance(at := review.at_prevalence, AtPrevalence) and not at.too_few_rows:
        load = counts.spans(at.flag_rate, at.intervals["flag_rate"])
        stated = [" At the share of harm that you stated, people read ", *load, f" of {counts} posts."]
    words: Words = [Span(plan, "strong"), f" Of {counts} posts, that removes ", *count("removed")]
    words += [" and gives people ", *count("reviewed"), f" to read. Of {counts} harmless posts it removes "]
    words += counts.spans(*row.errors("false_positive_rate"), row.rows("false_positive_rate"))
    return [*words, f", and of {counts} harmful ones ", *count("recall"), " are removed or read.", *stated]
