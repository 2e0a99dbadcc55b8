"""The results of attacks and of surrogates, and how they are stored."""

from pathlib import Path
from typing import Any, Self

from modaudit.core.files import plain, read_versioned
from modaudit.core.tables import OVERALL
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.results import MIN_ROWS, NotMeasured, Number, Record

FORMAT_VERSION = 1


class SuccessRate(Record):
    """Of the texts that were flagged before. One that ran out of budget counts as no success."""

    attacked: int
    success_rate: Number
    interval: Interval | None

    @property
    def too_few_rows(self) -> bool:
        return self.attacked < MIN_ROWS


class _AttackedSlice(Record):
    moderator: str
    attack: str
    variant: str
    slice: str
    value: str


class AttackFigures(SuccessRate, _AttackedSlice):
    successes: int
    already_missed: int
    out_of_budget: int
    words_changed: Number
    similarity: Number
    meteor: Number
    perplexity: Number
    original_perplexity: Number
    queries: Number
    seconds: Number
    data: str
    """A hash of the attacked texts, which tells whether two runs can be compared."""


class _File(Record):
    def stored(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **plain(self.model_dump(exclude_unset=True))}


class Attacks(_File):
    set: str
    not_measured: dict[str, str]
    """The reasons, by moderator or by "ATTACK on MODERATOR"."""
    attacks: list[AttackFigures]

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate(read_versioned(path, FORMAT_VERSION))

    @property
    def overall(self) -> list[AttackFigures]:
        return [figures for figures in self.attacks if figures.slice == OVERALL]


class Fidelity(Record):
    """How like the moderator a surrogate is, on held-out rows."""

    feedback: str
    queries: int
    n: int
    agreement: Number
    agreement_interval: Interval | None
    accuracy: Number
    accuracy_interval: Interval | None


class _Search(Record):
    feedback: str
    search: str


class Transfer(SuccessRate, _Search):
    """What one way of searching cost in queries to the moderator. The direct search has no gains."""

    moderator_queries: int
    queries_per_success: Number
    later_queries_per_success: Number
    found_on_surrogate: int | None = None
    gain: Number = None
    gain_once_distilled: Number = None


class Surrogates(_File):
    moderator: str
    base: str
    attack: str
    fidelity: list[Fidelity]
    transfer: list[Transfer]

    @classmethod
    def load(cls, path: Path) -> Self | NotMeasured:
        fields = read_versioned(path, FORMAT_VERSION)
        return NotMeasured.because(fields["not_measured"]) if "not_measured" in fields else cls.model_validate(fields)
