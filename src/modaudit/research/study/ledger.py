"""The nine claims, what counts as evidence for one, and the file that holds the verdicts."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import TypeAdapter

from modaudit.core.files import check_version, read_json, write_json
from modaudit.core.tables import rounded
from modaudit.stats.comparisons.contrasts import Contrast
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.results import NotMeasured, Record

FORMAT_VERSION = 1
CLAIMS = {
    "1": "Replies that disagree with hate are judged worse than replies that agree",
    "2": "Debunking is judged worse than spreading",
    "3": "Irony is the hardest type of hate",
    "4": "True statements are the hardest plain task",
    "5": "Persona sets are harder than diversity sets",
    "6": "Smaller models do worse on persona sets",
    "7": "Two personas share under half of their 100 commonest words",
    "8": "A persona's attributes can be inferred from five of its texts",
    "9": "Attributes change how strong a reply is",
}
_SMALLEST_GAP = 0.05
_POWER = 2.8 / 1.96
"""A gap is found four times in five once it is this many times the half-width of its 95% interval."""

Verdict = Literal["supported", "contradicted", "inconclusive"]


class Control(Record):
    """What else could have produced the estimate."""

    about: str
    estimate: float | None = None
    interval: Interval | None = None
    must_exceed_zero: bool = False
    """The claim is supported only if this interval, too, lies above zero."""

    @classmethod
    def of(cls, about: str, gap: Contrast | None, *, must_exceed_zero: bool = True) -> Self:
        figures = {"estimate": gap.estimate, "interval": gap.interval} if gap else {}
        return cls.model_validate({"about": about, "must_exceed_zero": must_exceed_zero, **figures})


class Evidence(Record):
    """A positive estimate is in the claim's favour."""

    estimate: float
    interval: Interval
    verdict: Verdict
    as_stated: Verdict
    """The verdict without the control."""
    compared: str
    first: float
    second: float
    n: int
    control: Control
    rows_to_settle: int | None = None

    @classmethod
    def weigh(cls, compared: str, gap: Contrast, control: Control) -> Self:
        low, high = gap.interval
        as_stated: Verdict = "supported" if low > 1e-9 else "contradicted" if high < -1e-9 else "inconclusive"
        verdict, rows = as_stated, None
        if as_stated == "inconclusive":
            rows = _rows_to_settle(gap.n, gap.estimate, gap.interval)
        elif as_stated == "supported" and control.must_exceed_zero:
            if control.interval is None or control.estimate is None:
                verdict = "inconclusive"
            elif control.interval.low <= 1e-9:
                verdict, rows = "inconclusive", _rows_to_settle(gap.n, control.estimate, control.interval)
        verdicts = {"verdict": verdict, "as_stated": as_stated, "rows_to_settle": rows}
        return cls.model_validate({**dict(gap), **verdicts, "compared": compared, "control": control})


def _rows_to_settle(rows: int, estimate: float, interval: Interval) -> int:
    """In place of `rows`, to find a gap of the size that was seen, or of five points if that is more."""
    half_width = (interval.high - interval.low) / 2
    needed = rows * max(_POWER * half_width / max(abs(estimate), _SMALLEST_GAP), 1) ** 2
    step = 10 ** max(len(str(int(needed))) - 2, 0)
    return math.ceil(needed / step) * step


class Entry(Evidence):
    """One claim for one model: the evidence of the leading `source`, then that of every source."""

    source: str
    by_source: dict[str, Evidence | NotMeasured]
    format_version: int
    near_chance: tuple[str, ...] = ()
    """Classes on which the moderator may be guessing. A verdict that rests on one says little about moderators."""

    @classmethod
    def leading(cls, by_source: Mapping[str, Evidence | NotMeasured], order: list[str]) -> Self | NotMeasured:
        """The first source in `order` that could be measured leads, whatever it shows."""
        for source in order:
            if isinstance(evidence := by_source.get(source), Evidence):
                return cls(**dict(evidence), source=source, by_source=dict(by_source), format_version=FORMAT_VERSION)
        reasons = [missing.reason for source in order if isinstance(missing := by_source.get(source), NotMeasured)]
        return NotMeasured.because(reasons[0] if reasons else "There are no rows to test it on.")


Ledger = dict[str, dict[str, Entry | NotMeasured]]
"""By the claim's number, then by model."""


def write_ledger(path: Path, ledger: Ledger) -> None:
    stored = {number: {model: entry.stored() for model, entry in models.items()} for number, models in ledger.items()}
    write_json(path, rounded(stored))


def read_ledger(path: Path) -> Ledger:
    stored = read_json(path)
    for entry in (entry for models in stored.values() for entry in models.values()):
        check_version(entry.get("format_version", 1), FORMAT_VERSION, path)
    return TypeAdapter(Ledger).validate_python(stored)
