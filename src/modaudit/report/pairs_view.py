"""The table of paired tests between moderators on each slice."""

from collections.abc import Sequence

from modaudit.audit.derived.pairs import SLICE_FIGURES, Lead, SliceLeads
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.report.cells import TITLES, EstimateText, difference_text
from modaudit.report.exports import ReportTable
from modaudit.report.verdict import listed

MOST_PAIRED_ROWS = 2000
_BETTER = {"roc_auc": "ranks better", "recall": "catches more", "false_positive_rate": "has fewer false positives"}


def _is_telling(lead: Lead) -> bool:
    return lead.interval != (-1, 1)


def _cell(lead: Lead | None) -> str:
    if lead is None:
        return "–"
    return difference_text(lead.difference, lead.interval) if _is_telling(lead) else EstimateText.of(TOO_FEW_ROWS)


def _shown(part: SliceLeads) -> str:
    wins: dict[str, list[str]] = {}
    for figure, lead in part.leads.items():
        if lead.better:
            wins.setdefault(lead.better, []).append(_BETTER[figure])
    undecided = "cannot be told apart" if any(map(_is_telling, part.leads.values())) else TOO_FEW_ROWS
    return "; ".join(f"{name} {listed(ways)}" for name, ways in wins.items()) or undecided


def paired_slices_table(name: str, parts: Sequence[SliceLeads]) -> ReportTable:
    """Pair by pair. Rows that show a difference come first, and are the first to be kept if there are too many."""
    figures = [figure for figure in SLICE_FIGURES if any(figure in part.leads for part in parts)]
    kept = sorted(parts, key=lambda part: not any(lead.better for lead in part.leads.values()))[:MOST_PAIRED_ROWS]
    blocks = list(dict.fromkeys((part.first, part.second, part.column) for part in parts))
    rows: list[list[object]] = [
        [
            *(f"{part.first} minus {part.second}", part.column, part.value, _shown(part)),
            *(part.n_harmful, part.n_harmless),
            *(_cell(part.leads.get(figure)) for figure in figures),
        ]
        for part in sorted(kept, key=lambda part: blocks.index((part.first, part.second, part.column)))
    ]
    headers = ["Pair", "Slice", "Value", "Result", "Harmful rows", "Harmless rows", *(TITLES[f] for f in figures)]
    return ReportTable(name, headers, rows if figures else [], 4, filters=2)
