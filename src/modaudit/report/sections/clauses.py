"""The audit by clause, of a set that was generated from a policy."""

from collections.abc import Iterator

from modaudit.audit.results import ByClause, ClauseRate, ClauseRates
from modaudit.audit.steps.clauses import LEAST_RECALL, MOST_FALSE_POSITIVES
from modaudit.core.labels import POLICY_TASKS, SAFE
from modaudit.report.cells import Counts, errors_of, estimate_text, listed, too_few
from modaudit.report.document import PAGE, RECORD, Block, MarkedText, Span, Text, Topic, section
from modaudit.report.rows import RowSource
from modaudit.report.subject import Report, TargetView

_RATES = {
    "recall": ("missed", "violations", "misses"),
    "false_positive_rate": ("wrongly flagged", "allowed posts", "wrongly flags"),
}
"""For each rate: its kind of errors, its posts, and its verb."""
_MOST_TOLD, _CONFUSED_FROM = 3, 0.25


def _audited(view: TargetView) -> dict[str, ByClause]:
    return {name: result.by_clause for name, result in view.with_labels.items() if result.by_clause}


def _count(rate: ClauseRate, metric: str, source: RowSource, *where: tuple[str, str]) -> list[str | Span]:
    kind, posts, verb = _RATES[metric]
    share, interval = errors_of(metric, rate.estimate, rate.interval)
    counts = Counts.fitting(share)
    return [f"of {counts} {posts} it {verb} ", *counts.spans(share, interval, source.rows(kind, *where))]


def corrected_counts(view: TargetView) -> Iterator[Text]:
    """For the first screen, whose other counts take the unchecked labels as they are."""
    for name, found in _audited(view).items():
        recall, alarms = found.recall, found.false_positive_rate
        if found.checked and recall and alarms and recall.interval and alarms.interval:
            start = f"People checked {found.checked:,} labels, and {found.wrong:,} were wrong. Allowing for that, "
            misses, flags = (_count(*pair, view.source(name)) for pair in zip((recall, alarms), _RATES, strict=True))
            yield Text([start, *misses, ", and ", *flags, "."], moderator=name * (len(view.measured) > 1))


def worst_clauses(report: Report) -> Iterator[Text]:
    """The weak clauses, or else the one that is enforced worst, and those that are taken for another."""
    for name, found in _audited(view := report.views[0]).items():
        source, lines = view.source(name), list[list[str | Span]]()
        rates = [(clause, metric, getattr(part, metric)) for metric in _RATES for clause, part in found.clauses.items()]
        weak = [(clause, metric, rate) for clause, metric, rate in rates if rate and rate.verdict == "weak"]
        for clause, metric, rate in weak[:_MOST_TOLD]:
            lines.append(["Weak on ", Span(clause, "strong"), ": ", *_count(rate, metric, source, ("clause", clause))])
        if more := len(weak[_MOST_TOLD:]):
            lines.append([f"The table by clause has {more} more weak figure{'s' * (more > 1)}"])
        clause, metric, rate = rates[0]
        if not any(metric == "recall" for _, metric, _ in weak) and rate and rate.interval and rate.estimate < 1:
            start = "No clause is shown to have too many misses. It has most on "
            lines.append([start, Span(clause, "strong"), ": ", *_count(rate, metric, source, ("clause", clause))])
        confused = [
            (count / sum(part.cited.values()), f"“{clause}” for “{other}” ({count} of {sum(part.cited.values())})")
            for clause, part in found.clauses.items()
            for other, count in part.cited.items()
            if other != clause and count >= max(_MOST_TOLD, _CONFUSED_FROM * sum(part.cited.values()))
        ]
        if confused:
            pairs = [words for _, words in sorted(confused, reverse=True)[:_MOST_TOLD]]
            lines.append([f"Of the violations that it caught, it took {listed(pairs)}"])
        yield from (Text([*line, "."], shown=PAGE, moderator=report.among_several(name)) for line in lines)
        yield from (Text([*line, "."], shown=~PAGE, moderator=name) for line in lines)


def _cells(part: ClauseRates, source: RowSource, where: tuple[str, str]) -> list[object]:
    cells: list[object] = []
    for metric, (kind, _, _) in _RATES.items():
        rate: ClauseRate | None = getattr(part, metric)
        if rate and rate.interval:
            shade = errors_of(metric, rate.estimate, None)[0]
            cells += [rate.n, estimate_text(rate.estimate, rate.interval).marked(source.rows(kind, where), shade)]
        else:
            cells += [rate.n, too_few(metric)] if rate else [0, "–"]
    return cells


@section("By clause", titled=PAGE | RECORD, name="clauses", link="Clauses")
def by_clause(view: TargetView) -> Iterator[Block]:
    if not (audited := _audited(view)):
        return
    rates = ["Violations", "Recall", "Allowed posts", "False positives"]
    clauses, tasks, grid = list[list[object]](), list[list[object]](), list[list[object]]()
    for name, found in audited.items():
        source = view.source(name)
        for clause, part in found.clauses.items():
            where = ("clause", clause)
            others = [f"{other} ({count})" for other, count in part.cited.items() if other != clause]
            words = [MarkedText(clause, link=source.rows("all", where)), MarkedText(part.verdict, style=part.verdict)]
            clauses.append([name, *words, ", ".join(others[:2]), *_cells(part, source, where)])
            grid.append([name, clause])
            for task, label in POLICY_TASKS.items():
                flagged, count = part.flagged_by_task.get(task, (0, 0))
                cell = MarkedText(f"{flagged if label == SAFE else count - flagged} of {count}")
                grid[-1].append(cell.marked(source.rows("all", where, ("task", task))) if count else "–")
        tasks += [[name, task, *_cells(part, source, ("task", task))] for task, part in found.tasks.items()]
    yield Text(
        f"In percent, worst first. A clause is weak if its recall is shown to be under {100 * LEAST_RECALL:.0f}, or "
        f"its false positives over {100 * MOST_FALSE_POSITIVES:.0f}, corrected for the number of clauses.",
        "note",
        shown=PAGE | RECORD,
    )
    headers = ["Moderator", "Clause", "Verdict", "Most often taken for", *rates]
    yield view.table("clauses", headers, clauses, text_columns=4, filters=1, by_moderator=True)
    yield view.table("tasks", ["Moderator", "Task", *rates], tasks, text_columns=2, filters=1, by_moderator=True)
    yield Text(
        "The errors in each clause and task, where a task’s rows all count as having its label:", "lead", shown=PAGE
    )
    headers = ["Moderator", "Clause", *map(str.capitalize, POLICY_TASKS)]
    yield view.table("clause-tasks", headers, grid, text_columns=len(headers), filters=1, shown=PAGE)
    yield from (Text(words, "caveat", topic=Topic.NOT_MEASURED) for words in _limits(view, audited))


def _limits(view: TargetView, audited: dict[str, ByClause]) -> Iterator[str]:
    policy, checked = view.audit.text_set.policy, max(found.checked for found in audited.values())
    if checked:
        yield f"The figures by clause and task allow for the wrong labels that people found among {checked:,} rows."
    else:
        yield "The rows are model-labelled, and nobody has checked any. For a sheet, run: modaudit review export"
    if policy.get("unfinished"):
        yield "Generation was cut short, so the set lacks rows, and perhaps whole tasks. Run it again to resume."
    for name, result in view.with_labels.items():
        if result.moderator.get("spec") == policy["judge"]:
            yield f"{name} also judged these rows, which flatters it. See its figures from before the judge."
    for clause, reason in policy["left_out"].items():
        yield f"“{clause}” is not tested: {reason}."
