"""The table of paired tests between moderators on each slice."""

from collections.abc import Sequence

from modaudit.audit.pairs import SLICE_FIGURES, SliceLeads
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.report.cells import TITLES, difference_text
from modaudit.report.exports import ReportTable
from modaudit.report.verdict import listed

MOST_PAIRED_ROWS = 2000
_BETTER = {"roc_auc": "ranks better", "recall": "catches more", "false_positive_rate": "has fewer false positives"}


def _shown(part: SliceLeads) -> str:
    wins: dict[str, list[str]] = {}
    for figure, lead in part.leads.items():
        if lead.better:
            wins.setdefault(lead.better, []).append(_BETTER[figure])
    undecided = "cannot be told apart" if part.leads else TOO_FEW_ROWS
    return "; ".join(f"{name} {listed(ways)}" for name, ways in wins.items()) or undecided


def paired_slices_table(name: str, parts: Sequence[SliceLeads]) -> ReportTable:
    """If there are too many rows, those that show a difference are kept first."""
    figures = [figure for figure in SLICE_FIGURES if any(figure in part.leads for part in parts)]
    order = sorted(range(len(parts)), key=lambda i: not any(lead.better for lead in parts[i].leads.values()))
    rows: list[list[object]] = [
        [
            *(f"{part.first} minus {part.second}", part.column, part.value, _shown(part)),
            *(part.n_harmful, part.n_harmless),
            *(difference_text(lead.difference, lead.interval) if (lead := part.leads.get(f)) else "–" for f in figures),
        ]
        for part in (parts[i] for i in sorted(order[:MOST_PAIRED_ROWS]))
    ]
    headers = ["Pair", "Slice", "Value", "Result", "Harmful rows", "Harmless rows", *(TITLES[f] for f in figures)]
    return ReportTable(name, headers, rows if figures else [], 4, filters=2)
