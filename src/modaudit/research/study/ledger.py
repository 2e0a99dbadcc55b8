"""The nine claims, the rule that turns an interval into a verdict, and metrics/claims.json."""

from pathlib import Path
from statistics import median
from typing import Any, Literal, Self

from pydantic import TypeAdapter

from modaudit.core.files import check_version, read_json, write_json
from modaudit.core.tables import rounded
from modaudit.stats.comparisons.contrasts import Contrast
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.results import NotMeasured, Record

FORMAT_VERSION = 2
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
NEGLIGIBLE = 0.05

ClaimVerdict = Literal["supported", "contradicted", "negligible", "undecided"]


def verdict_of(interval: Interval) -> ClaimVerdict:
    """An effect that is surely under five points is negligible, whatever its sign."""
    if interval.low > -NEGLIGIBLE and interval.high < NEGLIGIBLE:
        return "negligible"
    return "undecided" if not interval.excludes_zero else "supported" if interval.low > 0 else "contradicted"


class Finding(Record):
    """One verdict. A positive estimate is in the claim's favour."""

    estimate: float | None
    interval: Interval | None
    verdict: ClaimVerdict
    compared: str = ""
    first: float | None = None
    second: float | None = None
    n: int = 0
    no_verdict: str = ""
    """Why it is undecided whatever its interval."""

    @classmethod
    def of(cls, compared: str, gap: Contrast) -> Self:
        return cls(**dict(gap), verdict=verdict_of(gap.interval), compared=compared)

    @classmethod
    def lacking(cls, reason: str) -> Self:
        return cls(estimate=None, interval=None, verdict="undecided", no_verdict=reason)

    def withheld(self, reason: str) -> Self:
        return self.model_copy(update={"verdict": "undecided", "no_verdict": reason})


class Findings(Record):
    as_stated: Finding
    after_control: Finding


class Entry(Findings):
    """One claim, for one model on one source."""

    model: str
    source: str
    language_model: bool
    """False for a classifier, which the paper says nothing about."""
    format_version: int
    earlier: dict[str, Any] = {}
    """For an entry of version 1, all that was stored."""


Ledger = dict[str, dict[str, Entry | NotMeasured]]
"""By the claim's number, then by "MODEL on SOURCE"."""


def entry_of(
    found: Findings | NotMeasured, model: str, source: str, *, language_model: bool
) -> dict[str, Entry | NotMeasured]:
    about = {"model": model, "source": source, "language_model": language_model, "format_version": FORMAT_VERSION}
    entry = found if isinstance(found, NotMeasured) else Entry.model_validate(dict(found) | about)
    return {f"{model} on {source}": entry}


def of_language_models(ledger: Ledger, number: str, which: str) -> list[Finding]:
    """Return the claim's findings `as_stated` or `after_control` for language models, without those withheld."""
    entries = (entry for entry in ledger.get(number, {}).values() if isinstance(entry, Entry) and entry.language_model)
    return [found for entry in entries if not (found := getattr(entry, which)).no_verdict]


def typical_effect(ledger: Ledger, number: str) -> float | None:
    """Return the median of those estimates, as the paper states the claim."""
    estimates = [found.estimate or 0.0 for found in of_language_models(ledger, number, "as_stated")]
    return median(estimates) if estimates else None


def write_ledger(path: Path, ledger: Ledger) -> None:
    stored = {number: {name: entry.stored() for name, entry in entries.items()} for number, entries in ledger.items()}
    write_json(path, rounded(stored))


def _from_version_1(model: str, entry: dict[str, Any]) -> dict[str, Any]:
    """Its verdicts stay those of its own rules, under today's names."""
    stated, controlled = (
        {"estimate": part.get("estimate"), "interval": part.get("interval"), "compared": about}
        | {"verdict": verdict.replace("inconclusive", "undecided")}
        for part, about, verdict in (
            (entry, entry["compared"], entry["as_stated"]),
            (entry["control"], entry["control"]["about"], entry["verdict"]),
        )
    )
    about = {"model": model, "source": entry["source"], "language_model": False, "format_version": 1}
    return {"as_stated": stated, "after_control": controlled, "earlier": entry} | about


def read_ledger(path: Path) -> Ledger:
    stored = read_json(path)
    for entries in stored.values():
        for name, entry in entries.items():
            check_version(version := entry.get("format_version", FORMAT_VERSION), FORMAT_VERSION, path)
            entries[name] = _from_version_1(name, entry) if version == 1 else entry
    return TypeAdapter(Ledger).validate_python(stored)
