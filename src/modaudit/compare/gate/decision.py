"""What the gate found, and what follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import NamedTuple


class Status(StrEnum):
    PASSED = "passed"
    INCONCLUSIVE = "inconclusive"
    FAILED = "FAILED"


class Kind(Enum):
    """The kinds of finding, in the order of the comment. Each value is its heading there."""

    REGRESSION = "Regressions"
    LOST = "Measured before, and not now"
    FAILURE = "Other failures"
    UNSETTLED = "Past a limit, on too few rows to tell from chance (inconclusive, so it fails)"
    CHANCE = "Inconclusive: past a limit, but no more than chance often gives"
    UNCOMPARED = "Inconclusive: nothing was compared"
    UNPAIRED = "Not compared row by row"
    ACCEPTED = "Accepted as missing"
    UNPROVEN = "Inconclusive: within a limit, but a larger loss is not ruled out"
    IMPROVEMENT = "Improvements"
    UNCHECKED = "Not checked"
    NOT_MEASURED = "Not measured"


class GateFinding(NamedTuple):
    kind: Kind
    where: str
    what: str
    rank: float = 0
    """Higher is shown first."""


class Movement(NamedTuple):
    """An overall figure that differs between the two runs, whatever the rules make of it."""

    where: str
    metric: str
    old: float
    new: float


@dataclass(frozen=True)
class Decision:
    findings: list[GateFinding]
    checked: int
    """How many times a figure was held against a rule."""
    moved: Sequence[Movement] = ()

    @property
    def status(self) -> Status:
        kinds = {finding.kind for finding in self.findings}
        if kinds & {Kind.REGRESSION, Kind.LOST, Kind.FAILURE, Kind.UNSETTLED}:
            return Status.FAILED
        return Status.INCONCLUSIVE if kinds & {Kind.CHANCE, Kind.UNPROVEN, Kind.UNCOMPARED} else Status.PASSED
