"""What was not measured: moderators and sets that are missing, rows that were left out, and what no audit shows."""

from collections.abc import Iterator, Mapping

from modaudit.audit.results import Measured
from modaudit.audit.sampled import SampleFacts
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.report.cells import listed
from modaudit.report.document import PAGE, RECORD, TERMINAL, Block, Facts, Items, Section, Text, Topic
from modaudit.report.subject import FigureRow, Report, TargetView
from modaudit.stats.results import NotMeasured

_MOST_NAMES = 5
_LEFT_OUT = {
    "filtered_out": "that a filter did not keep",
    "empty_texts": "with no text",
    "unlabelled": "with no label",
    "zero_weights": "with no weight",
    "rows_set_aside": "held out or not sampled",
    "not_drawn": "with no label, which the sample stands for",
    "not_labelled": "that lack a category's label",
    "not_test_rows": "that are not test rows",
    "unseen_classes": "of classes that it cannot see",
    "not_sampled": "that were not sampled",
}
_RATES = {"recall": "harmful", "false_positive_rate": "harmless", "flag_rate": "answered"}


def not_measured(report: Report) -> Section:
    link = f"Not measured ({len(report.not_measured)})" if report.not_measured else ""
    return Section(
        "Not measured", _blocks(report), titled=PAGE, name="not-measured", link=link, topic=Topic.NOT_MEASURED
    )


def _blocks(report: Report) -> Iterator[Block]:
    yield Facts(list(report.not_measured.items()), shown=PAGE)
    if view := report.only_set:
        yield from _missing(view)
        told = [Text(limit, shown=RECORD) for limit in _told_elsewhere_on_page(view)]
        yield Items([*told, *map(Text, _limits(report, view))], shown=PAGE | RECORD)


def _missing(view: TargetView) -> Iterator[Text]:
    """The short forms of the page's list. The record has no reasons, which may quote a server's reply."""
    for name, result in view.audit.results.items():
        if isinstance(result, NotMeasured):
            yield Text(f"{name}: NOT MEASURED. {result.reason}", shown=TERMINAL, moderator=name)
            yield Text(f"{name} was not measured. metrics.json says why.", shown=RECORD)
    for name, result in view.with_labels.items():
        by_reason: dict[str, list[str]] = {}
        for category, part in result.categories.items():
            if isinstance(part, NotMeasured):
                by_reason.setdefault(part.reason, []).append(category)
        for reason, categories in by_reason.items():
            yield Text(f"{', '.join(categories)}: NOT MEASURED. {reason}", shown=TERMINAL, moderator=name)
            yield Text(f"{name} was not judged on {', '.join(categories)}.", shown=RECORD)


def _told_elsewhere_on_page(whole: TargetView) -> Iterator[str]:
    if counts := _counts(_never_tested(whole)):
        yield f"Rows of the data were left out: {counts}."
    for name, result in whole.measured.items():
        if counts := _counts(result.left_out):
            yield f"{name} was not judged on some rows: {counts}."
    if not whole.slices():
        yield "No groups were compared, since the data has no slices."
    if not whole.labelled:
        yield "Whether any verdict is right, since the data has no labels."


def _limits(report: Report, whole: TargetView) -> Iterator[str]:
    if unversioned := [name for name, r in whole.measured.items() if not {"revision", "version"} & r.moderator.keys()]:
        yield f"No model version is stated for {listed(unversioned)}, so only the hashes identify what ran."
    slices = [row for view in report.views for row in view.slices()]
    small = {row.title + lack: None for row in slices if (lack := _lack(row)) is not None}
    if small:
        rest = f", and {len(small) - _MOST_NAMES:,} more" * (len(small) > _MOST_NAMES)
        yield f"These groups have too few rows for at least one rate: {', '.join(list(small)[:_MOST_NAMES])}{rest}."
    yield "Other harms, groups and languages than this data holds, and texts that were edited to evade the moderator."
    yield "Whether a moderator was trained on these rows, which would flatter it."


def _lack(row: FigureRow) -> str | None:
    """Which label a slice has too few rows of, in brackets. None if it has enough."""
    few = [rate for rate in _RATES if rate in row.figures and row.figures[rate].note == TOO_FEW_ROWS]
    if few or not row.first.comparable:
        return f" ({', '.join(map(_RATES.__getitem__, few))})" * bool(few)
    return None


def left_out(view: TargetView, result: Measured) -> str:
    """Every row of the data that a moderator's figures are not of, by its reason. Empty if there is none."""
    return _counts({**_never_tested(view), **result.left_out})


def _never_tested(view: TargetView) -> dict[str, int]:
    about = view.audit.text_set.about
    counts = {**about.get("input", {}), "rows_set_aside": about.get("rows_set_aside", 0)}
    if where := about.get("where"):
        counts["filtered_out"] = where["rows"] - where["kept"]
    if facts := SampleFacts.of(view.audit.text_set):
        counts["not_drawn"] = facts.file_rows - facts.labelled
    return counts


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[key]:,} {reason}" for key, reason in _LEFT_OUT.items() if counts.get(key))
