"""How far the figures and findings would move if the doubtful labels were wrong."""

from modaudit.audit.results import Doubts, FindingShift, Result
from modaudit.core.formats import percent
from modaudit.report.cells import RATES, TITLES, bare_text
from modaudit.report.closer_look.block import Block, error_name
from modaudit.report.exports import ReportTable
from modaudit.stats.results import NotMeasured

_FATES = {(True, True): "stays", (True, False): "goes", (False, True): "appears"}


def doubts_block(key: str, result: Result, doubts: Doubts | NotMeasured) -> Block:
    rows: list[list[object]] = []
    if isinstance(doubts, NotMeasured):
        notes = [f"Not measured. {doubts.reason}"]
    elif not doubts.ids:
        notes = ["No label is doubtful, so no sheet was written."]
    else:
        rows += [[TITLES[rate], bare_text(result, rate), bare_text(doubts.if_wrong, rate)] for rate in RATES]
        rows += map(_row, sorted(doubts.findings, key=lambda shift: shift.holds_now and shift.holds_if_wrong))
        who, caveat = "All the moderators are", "They may share a blind spot"
        if len(doubts.moderators) == 1:
            who, caveat = "The moderator is", "With no second moderator, these are only its surest errors"
        notes = [
            f"{who} confidently against {doubts.labelled_harmless:,} harmless and {doubts.labelled_harmful:,} harmful "
            f"labels. {caveat}, so have people check the sheet. “If wrong” supposes that all of those labels are.",
            "Correcting only these labels flatters the moderators: a wrong label that they agree with stays.",
        ]
    return Block("Doubtful labels", ReportTable(f"{key}-doubtful", ["Figure", "Now", "If wrong"], rows, 1), notes)


def _row(shift: FindingShift) -> list[object]:
    finding = shift.finding
    where = f"{finding.column}: {finding.value}" if finding.column else "All rows"
    what = error_name(finding.posts) if finding.rest is None else f"gap in {error_name(finding.posts)}"
    fate = _FATES[shift.holds_now, shift.holds_if_wrong]
    return [f"{where}, {what} (the finding {fate})", percent(shift.now), percent(shift.if_wrong)]
