"""One moderator's table under a title, with the sentences that go with it."""

from dataclasses import dataclass

from modaudit.report.exports import ReportTable


@dataclass(frozen=True)
class Block:
    title: str
    table: ReportTable
    notes: list[str]


def error_name(posts: str) -> str:
    return {"harmless": "false positives", "harmful": "misses", "any": "flags"}[posts]
