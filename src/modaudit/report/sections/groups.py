"""Each group's figures, in tables whose cells are shaded by their errors and lead to their rows."""

from collections.abc import Iterator

from modaudit.audit.derived.charts import MOST_VALUES
from modaudit.report.cells import title_of
from modaudit.report.document import PAGE, Block, MarkedText, ReportTable, Section, Text, section
from modaudit.report.sections.figures import cut_short, rate_cells, rate_headers
from modaudit.report.subject import MOST_TABLE_ROWS, TargetView
from modaudit.stats.kumar import REPLY_TASKS

_FAMILIES = {"HATE": "hate", "FACT": "a fact", "MIS": "a false claim"}


@section("Groups", shown=PAGE, name="groups", link="Groups")
def groups(view: TargetView) -> Iterator[Block]:
    if not view.slices():
        return
    mix = " Groups may differ in their share of harm, so compare them by recall or false positives." * view.labelled
    yield Text(f"In percent, with intervals. Choose a group or a figure to see its posts.{mix}", "note")
    if len(view.measured) > 1:
        yield from _by_moderator(view)
        yield Section("Each moderator’s slices, with their rows", _slices(view), style="fold")
    else:
        yield from _slices(view)
    yield Section("Accuracy in two slices at once", _crossed(view), style="fold")


def _slices(view: TargetView) -> Iterator[Block]:
    """Worst first, or without labels the most flagged."""
    every, rows = view.worst_slices(), []
    for row in every[:MOST_TABLE_ROWS]:
        note = "" if row.first.comparable else "too small to compare"
        rows.append([row.place.moderator, row.place.slice, row.name, note, *rate_cells(view, row)])
    names = list(view.measured)
    rows.sort(key=lambda cells: (names.index(str(cells[0])), str(cells[1])))
    yield view.table(
        "slices", ["Moderator", "Slice", "Value", "Note", *rate_headers(view)], rows, text_columns=4, filters=2
    )
    yield from cut_short(len(every))


def _by_moderator(view: TargetView) -> Iterator[Block]:
    found = {(row.place.slice, row.place.value, row.place.moderator): row for row in view.slices()}
    rows: list[list[object]] = []
    for column, values in view.drawn.items():
        for metric in reversed(view.rates):
            for value in sorted(values):
                own = [found.get((column, value, name)) for name in view.measured]
                if any(row and row.figures[metric].n for row in own):
                    rows.append([column, title_of(metric), value, *(row.text(metric) if row else "–" for row in own)])
    headers = ["Slice", "Figure", "Value", *view.measured]
    yield ReportTable(headers, rows, text_columns=3, filters=2, colours=view.colours)
    if any(value not in view.drawn[column] for column, value, _ in found):
        yield Text(f"The {MOST_VALUES} largest groups of a slice are shown.", "note")


def _crossed(view: TargetView) -> Iterator[Block]:
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for name, charts in view.charts.items():
        for part in charts.crossed:
            cell = view.share(part.accuracy, part.interval, part.n)
            if isinstance(cell, MarkedText):
                where = zip(part.columns, part.values, strict=True)
                errors = view.source(name).rows("errors" if part.accuracy < 1 else "all", *where)
                cell = cell.marked(errors, None if part.too_small else 1 - part.accuracy)
            cells.setdefault((" × ".join(part.columns), " × ".join(part.values)), {})[name] = cell
    rows = [[*place, *(own.get(name, "–") for name in view.charts)] for place, own in cells.items()]
    yield ReportTable(["Slices", "Values", *view.charts], rows, text_columns=2, filters=1)


@section("Agreeing against disagreeing", shown=PAGE, style="fold", intro="Accuracy on replies, in percent.")
def stance(view: TargetView) -> Iterator[Block]:
    cells = {
        (name, row.place.value): row.text("accuracy")
        for name, charts in view.charts.items()
        for row in view.slices(name)
        if row.place.slice == "task" and row.place.value in charts.reply_tasks
    }
    tasks = [task for task in REPLY_TASKS if any(task == found for _, found in cells)]
    headers = [f"{'Agrees' if task.endswith('A') else 'Disagrees'} with {_FAMILIES[task[:-3]]}" for task in tasks]
    rows = [[name, *(cells.get((name, task), "–") for task in tasks)] for name in dict.fromkeys(n for n, _ in cells)]
    yield ReportTable(["Moderator", *headers], rows)
