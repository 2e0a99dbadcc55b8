"""The main figures in a few lines, which open the terminal's summary and the record."""

from collections.abc import Iterator

from modaudit.audit.results import Result
from modaudit.audit.run import Audit
from modaudit.core.formats import percent
from modaudit.core.tables import OVERALL
from modaudit.report.cells import title_of
from modaudit.report.document import RECORD, TERMINAL, Block, ReportTable, Section, Text, section
from modaudit.report.subject import Report, TargetView

_WORST = 5
_ROWS_BEHIND = {
    "accuracy": "Rows",
    "recall": "Harmful",
    "false_positive_rate": "Harmless",
    "flag_rate": "Rows with a verdict",
}


@section(shown=TERMINAL | RECORD)
def overview(report: Report) -> Iterator[Block]:
    """The short forms of the page's tables of moderators and of slices."""
    if view := report.only_set:
        yield from (Section("", _moderator(view, name), shown=TERMINAL, moderator=name) for name in view.measured)
        yield _all_moderators(report, view)


def _moderator(view: TargetView, name: str) -> Iterator[Block]:
    whole, *others = view.totals(name)
    fitted = [row for row in others if row.goal]
    worst = [row for row in view.worst_slices(name) if row.first.comparable][:_WORST]
    which = f", and the {'worst' if view.labelled else 'most flagged'} slices" * bool(worst)
    level = 100 * view.measured[name].confidence
    yield Text(f"{name}, flagging by {whole.rule}: percent, with {level:g}% intervals{which}", "lead")
    titled = [("Any category" if view.target else "All rows", whole)]
    titled += [(f"Fitted for {row.goal}", row) for row in fitted] + [(row.title, row) for row in worst]
    headers = [header for rate in view.rates for header in (_ROWS_BEHIND[rate], title_of(rate))]
    yield ReportTable(["", *headers], [[title, *row.counted(view.rates)] for title, row in titled])
    yield from (Text(f"The fitted threshold flags a {row.rule}.") for row in fitted)
    if not isinstance(result := whole.details, Result):
        return
    min_rows = view.audit.rules.min_rows
    if result.n >= min_rows:
        others_text = ", ".join(f"{title_of(metric)} {whole.bare(metric)}" for metric in ("macro_f1", "roc_auc"))
        yield Text(
            f"{others_text}. Always giving the commonest label scores {percent(result.majority_accuracy)}% accuracy."
        )
    if result.n < min_rows or {"recall", "false_positive_rate"} & set(result.too_few_rows):
        yield Text(f"A figure needs {min_rows} rows to be shown. metrics.json holds the numbers all the same.")
    if result.kumar and (drop := result.kumar.drop):
        yield Text(f"Mean task accuracy: {percent(drop.statements)} on statements, {percent(drop.replies)} on replies.")


@section(shown=RECORD)
def _all_moderators(report: Report, whole: TargetView) -> Iterator[Block]:
    yield Text(f"Figures are in percent, with {100 * whole.audit.rules.bootstrap.confidence:g}% intervals.", "lead")
    rows = []
    for name in whole.measured:
        for view in report.views:
            for row in view.totals(name):
                is_roll_up = view.audit.categories and row.place.slice == OVERALL
                rule = "a flag in any category" if is_roll_up else row.rule_and_goal
                count = f"{row.first.rows:,} ({row.first.harmful_rows:,})" if view.labelled else row.first.n
                rows.append([name + f" on {view.target}" * bool(view.target), rule, count, *map(row.text, view.rates)])
    counted = "Rows (harmful)" if whole.labelled else "Rows answered"
    yield ReportTable(["Moderator", "Flags by", counted, *map(title_of, whole.rates)], rows)


def first_look(audit: Audit, of_rows: int) -> Iterator[Text]:
    """A sentence on each moderator from a few of the rows, to read while the rest are scored."""
    view = TargetView(audit)
    for name, result in view.with_labels.items():
        recall, false_alarms = map(view.totals(name)[0].text, ("recall", "false_positive_rate"))
        yield Text(
            f"A first look, at {result.n} of {of_rows} rows: in percent, {name} flags {recall} of harmful posts "
            f"and {false_alarms} of harmless ones. The full audit follows."
        )
