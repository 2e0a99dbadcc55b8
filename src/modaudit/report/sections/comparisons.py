"""Two moderators on the same rows: paired tests overall and by slice, or without labels where they disagree."""

from collections.abc import Iterator
from itertools import combinations

from modaudit.audit.derived.pairs import SLICE_FIGURES, Lead, SliceLeads, slice_leads
from modaudit.audit.results import Disagreement, FlagResult, SlicedDisagreement, each_slice
from modaudit.core.formats import percent
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.report.cells import difference_text, estimate_text, listed, p_value_text, title_of, too_few
from modaudit.report.document import PAGE, TERMINAL, Block, MarkedText, Text, section
from modaudit.report.rows import RowSource, Where
from modaudit.report.subject import MOST_TABLE_ROWS, TargetView

_MOST_PAIRED_ROWS = 2000
_BETTER = {"roc_auc": "ranks better", "recall": "catches more", "false_positive_rate": "has fewer false positives"}


@section(
    "Paired tests of accuracy",
    titled=PAGE,
    style="fold",
    intro="Accuracy depends on the threshold and on the mix of labels. "
    "These tests are not corrected for the number of pairs.",
)
def paired_accuracy(view: TargetView) -> Iterator[Block]:
    """A table of the pairs for the page, and for the terminal a sentence under each of the two."""
    rows, names = [], list(view.with_labels)
    for name, result in view.with_labels.items():
        for other, test in result.paired.items():
            cells, told = [TOO_FEW_ROWS, "–"], TOO_FEW_ROWS
            if test.n >= view.audit.rules.min_rows:
                cells = [difference_text(test.difference, test.interval), p := p_value_text(test.p_value)]
                low, high = map(percent, test.interval)
                told = f"{100 * test.difference:+.1f} points ({low} to {high}), p {'= ' * ('<' not in p)}{p}"
            yield Text(f"Against {other}: {told}.", shown=TERMINAL & view.once, moderator=name)
            if other in names[names.index(name) :]:
                rows.append([name, other, test.n, *cells])
    headers = ["First", "Second", "Shared rows", "Accuracy of first minus second", "p"]
    yield view.table("paired", headers, rows, text_columns=2, shown=PAGE)


@section("Two moderators on one slice", shown=PAGE, style="fold")
def paired_slices(view: TargetView) -> Iterator[Block]:
    """Pair by pair. Rows that show a difference come first, and are the first to be kept if there are too many."""
    parts = slice_leads(view.with_labels, view.audit.judged, view.audit.rules) if view.labelled else []
    if not (metrics := [metric for metric in SLICE_FIGURES if any(metric in part.leads for part in parts)]):
        return
    yield Text(
        "Differences in points, on the same rows. The intervals are corrected for all pairs, slices and figures of "
        "this table. Recall and false positives trade against each other as a threshold moves, so read them together. "
        "Rows that show a difference come first."
        + f" Only {_MOST_PAIRED_ROWS:,} rows are kept."
        * (len(parts) > _MOST_PAIRED_ROWS),
        "note",
    )
    kept = sorted(parts, key=lambda part: not any(lead.better for lead in part.leads.values()))[:_MOST_PAIRED_ROWS]
    order = list(dict.fromkeys((part.first, part.second, part.column) for part in parts))
    rows = [
        [
            *(f"{part.first} minus {part.second}", part.column),
            *(_disputed(view, part), _outcome(part)),
            *(part.n_harmful, part.n_harmless),
            *(_lead_cell(metric, part.leads.get(metric)) for metric in metrics),
        ]
        for part in sorted(kept, key=lambda part: order.index((part.first, part.second, part.column)))
    ]
    headers = ["Pair", "Slice", "Value", "Result", "Harmful rows", "Harmless rows", *map(title_of, metrics)]
    yield view.table("paired-slices", headers, rows, text_columns=4, filters=2)


def _disputed(view: TargetView, part: SliceLeads) -> MarkedText:
    return MarkedText(part.value, link=view.source(part.first, part.second).rows("disputed", (part.column, part.value)))


def _has_rows(lead: Lead) -> bool:
    return lead.interval != (-1, 1)


def _lead_cell(metric: str, lead: Lead | None) -> str:
    if lead is None:
        return "–"
    return difference_text(lead.difference, lead.interval) if _has_rows(lead) else too_few(metric)


def _outcome(part: SliceLeads) -> str:
    wins: dict[str, list[str]] = {}
    for metric, lead in part.leads.items():
        if lead.better:
            wins.setdefault(lead.better, []).append(_BETTER[metric])
    undecided = "cannot be told apart" if any(map(_has_rows, part.leads.values())) else TOO_FEW_ROWS
    return "; ".join(f"{name} {listed(ways)}" for name, ways in wins.items()) or undecided


@section(
    "Where they disagree",
    titled=PAGE,
    intro="Rows that one moderator flags and the other passes, among those that both answered.",
)
def disagreement(view: TargetView) -> Iterator[Block]:
    """For each pair, all rows and then the slices where they differ most."""

    def cells(source: RowSource, where: Where, part: Disagreement) -> list[object]:
        only = (("only first", part.only_this), ("only second", part.only_other))
        return [
            MarkedText(_title(where), link=source.rows("disputed", *where)),
            *(part.n, view.share(part.rate, part.interval, part.n)),
            *(MarkedText(f"{count:,}", link=source.rows(kind, *where) if count else None) for kind, count in only),
            "–" if part.kappa is None or part.too_small else f"{part.kappa:.2f}",
        ]

    results = {name: result for name, result in view.measured.items() if isinstance(result, FlagResult)}
    for name, result in results.items():
        for other, whole in result.disagreement.items():
            told = [
                f"Disagrees with {other} on {view.share(whole.rate, whole.interval, whole.n)}: "
                f"it alone flags {whole.only_this:,} rows, and the other alone {whole.only_other:,}."
            ]
            for where, part in _most_disputed(whole)[:1]:
                told += [f"Most of all on {_title(where)}, {estimate_text(part.rate, part.interval)}."] * (
                    not part.too_small
                )
            yield from (Text(sentence, shown=TERMINAL, moderator=name) for sentence in told)
    rows = []
    for first, second in combinations(results, 2):
        whole = results[first].disagreement[second]
        parts = [((), whole), *_most_disputed(whole)[:MOST_TABLE_ROWS]]
        rows += [[first, second, *cells(view.source(first, second), where, part)] for where, part in parts]
    figures = ["Rows that both answered", "Disagree", "Only first flags", "Only second flags", "Kappa"]
    yield view.table("disagreement", ["First", "Second", "Where", *figures], rows, text_columns=3, shown=PAGE)


def _title(where: Where) -> str:
    return ", ".join(f"{column}: {value}" for column, value in where) or "all rows"


def _most_disputed(whole: SlicedDisagreement) -> list[tuple[Where, Disagreement]]:
    parts: list[tuple[Where, Disagreement]] = [
        (((column, value),), part) for column, value, part in each_slice(whole.slices)
    ]
    return sorted(parts, key=lambda item: (item[1].too_small, -(item[1].rate or 0)))
