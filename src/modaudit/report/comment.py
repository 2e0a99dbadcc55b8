"""The gate's decision as Markdown that fits in a pull-request comment."""

from itertools import accumulate

from modaudit.compare.gate.decision import Decision, GateFinding, Kind, Status
from modaudit.core.console import printable
from modaudit.core.formats import markdown_text, percent
from modaudit.report.document import Block, Document, Items, ReportTable, Section, Span, Text
from modaudit.report.writers.markdown import write_markdown

_LEADING_LINES = 6
"""With the heading, the counts and a blank line after each, they make ten."""
_MOST_LINES = 25
_MOST_CHARACTERS = 160
# GitHub allows 65,536 in a comment, which also holds two metric diffs of up to 13,000.
_ALL_SECTIONS_CHARACTERS = 31_000
_MINOR = (Kind.UNPROVEN, Kind.IMPROVEMENT, Kind.UNCHECKED, Kind.NOT_MEASURED)
_IN_DOUBT = " No loss past a limit is proven, but the rows do not rule one out."
_FLAG, _SETTING = Span("--accept-missing", "code"), Span("gate.accept_missing", "code")
_ACCEPTING = Text(["If it is meant, give the name to ", _FLAG, ", or list it under ", _SETTING, "."])


def to_markdown(decision: Decision) -> str:
    """The comment: the status, what changed most, and a folded section for each kind of finding."""
    kinds = {kind: found for kind in Kind if (found := [f for f in decision.findings if f.kind is kind])}
    moved = len(decision.moved) or "none"
    counts = f"Figures checked: {decision.checked:,}. Overall figures that moved: {moved}. They are shown in percent."
    lines = [Text(_cell(line, 2 * _MOST_CHARACTERS)) for line in _changes(decision)[:_LEADING_LINES]]
    blocks = [
        Text(counts + _IN_DOUBT * (decision.status is Status.INCONCLUSIVE)),
        *[Items(lines)] * bool(lines),
        *(_section(kind, found, _ALL_SECTIONS_CHARACTERS // len(kinds)) for kind, found in kinds.items()),
    ]
    return write_markdown(Document(f"modaudit gate: {decision.status}", blocks), level=2)


def _changes(decision: Decision) -> list[str]:
    """A line for each place: its gravest finding, or else its largest movement. Findings come first."""
    grave = [finding for finding in decision.findings if finding.kind not in _MINOR]
    grave.sort(key=lambda finding: (list(Kind).index(finding.kind), -finding.rank))
    moves = sorted(decision.moved, key=lambda move: -abs(move.new - move.old))
    lines: dict[str, str] = {}
    for finding in grave:
        lines.setdefault(finding.where, finding.what)
    for move in moves:
        lines.setdefault(move.where, f"{move.metric} moved from {percent(move.old)} to {percent(move.new)}")
    return [f"{where[:_MOST_CHARACTERS]}: {what}" for where, what in lines.items()]


def _section(kind: Kind, findings: list[GateFinding], characters: int) -> Section:
    """The gravest findings of one kind, as many as fit in so many characters."""
    gravest = sorted(findings, key=lambda finding: -finding.rank)[:_MOST_LINES]
    rows = [[_cell(finding.where, _MOST_CHARACTERS), _cell(finding.what, 2 * _MOST_CHARACTERS)] for finding in gravest]
    lengths = accumulate(len(markdown_text(f"| {where} | {what} |")) for where, what in rows)
    rows = rows[: sum(length <= characters for length in lengths)]
    blocks: list[Block] = [ReportTable(["Where", "What"], rows)]
    if left_out := len(findings) - len(rows):
        blocks.append(Text(f"And {left_out:,} more."))
    return Section(f"{kind.value} ({len(findings):,})", blocks + [_ACCEPTING] * (kind is Kind.LOST), style="fold")


def _cell(text: str, most: int) -> str:
    return printable(" ".join(text.split()))[:most]
