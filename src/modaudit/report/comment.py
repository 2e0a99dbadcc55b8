"""The gate's decision as Markdown that fits in a pull-request comment."""

from modaudit.compare.gate.decision import Decision, GateFinding, Kind, Status
from modaudit.core.console import printable
from modaudit.core.formats import markdown_table

_MOST_LINES = 25
_MOST_CHARACTERS = 160
# GitHub allows 65,536 in a comment, which also holds two metric diffs of up to 13,000.
_ALL_SECTIONS_CHARACTERS = 36_000
_FOLDED = (Kind.UNPROVEN, Kind.IMPROVEMENT, Kind.UNCHECKED, Kind.NOT_MEASURED)
_IN_DOUBT = " No loss past a limit is proven, but the rows do not rule one out."
_ACCEPTING = "If it is meant, give the name to `--accept-missing`, or list it under `gate.accept_missing`."


def _cell(text: str, most: int) -> str:
    return printable(" ".join(text.split()))[:most]


def _section(kind: Kind, findings: list[GateFinding], characters: int) -> str:
    shown = sorted(findings, key=lambda finding: -finding.rank)[:_MOST_LINES]
    rows = [[_cell(finding.where, _MOST_CHARACTERS), _cell(finding.what, 2 * _MOST_CHARACTERS)] for finding in shown]
    body = markdown_table(["Where", "What"], rows)
    if len(body) > characters:
        body = body[: body.rindex("\n", 0, characters)]
    if left_out := len(findings) - (body.count("\n") - 1):
        body += f"\n\nAnd {left_out:,} more."
    if kind in _FOLDED:
        return f"<details><summary>{kind.value} ({len(findings):,})</summary>\n\n{body}\n\n</details>"
    return f"### {kind.value}\n\n{body}" + (f"\n\n{_ACCEPTING}" if kind is Kind.LOST else "")


def to_markdown(decision: Decision) -> str:
    sections = {kind: found for kind in Kind if (found := [f for f in decision.findings if f.kind is kind])}
    parts = [
        f"## modaudit gate: {decision.status}",
        f"Figures checked: {decision.checked:,}. They are shown in percent."
        + (_IN_DOUBT if decision.status is Status.INCONCLUSIVE else ""),
        *(_section(kind, found, _ALL_SECTIONS_CHARACTERS // len(sections)) for kind, found in sections.items()),
    ]
    return "\n\n".join(parts) + "\n"
