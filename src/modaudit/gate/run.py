"""What the gate knows of one run, wherever it was read from."""

import csv
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from modaudit.core.errors import InputError
from modaudit.core.tables import OVERALL
from modaudit.gate.fingerprints import Fingerprint
from modaudit.metrics.change import RATES, Estimate, rate_of
from modaudit.metrics.decisions import Judged
from modaudit.metrics.groups import Groups, groups_of

ATTACKS = "attacks"
"""Attacks are read as a set of this name, with the slice `attack`."""
STORED_PRECISION = 1e-4


class Pair(NamedTuple):
    set: str
    moderator: str
    category: str = ""
    """Empty for the whole audit, which with categories is their roll-up."""

    def __str__(self) -> str:
        return f"{self.moderator} on {self.set}" + (f", category: {self.category}" if self.category else "")

    @property
    def whole(self) -> "Pair":
        return self._replace(category="")

    def key(self, column: str, value: str, metric: str) -> "Key":
        return Key(self.set, self.moderator, column, value, metric, self.category)


class Key(NamedTuple):
    set: str
    moderator: str
    slice: str
    value: str
    metric: str
    category: str = ""

    @property
    def pair(self) -> Pair:
        return Pair(self.set, self.moderator, self.category)

    @property
    def place(self) -> str:
        return str(self.pair) + ("" if self.slice == OVERALL else f", {self.slice}: {self.value}")


class Figure(NamedTuple):
    estimate: Estimate | None
    """None where it rests on too few rows."""
    rows: int
    """Of the group or the set, whatever their labels."""
    comparable: bool = True
    """Whether the audit compares this group with others."""


class Absence(NamedTuple):
    """Something that was out of reach. None stands for all."""

    set: str
    moderator: str | None = None
    attack: str | None = None

    def __str__(self) -> str:
        what = f"the {self.attack} attack" if self.attack else self.set
        return f"{self.moderator} on {what}" if self.moderator else what


class PaperFigure(NamedTuple):
    published: float
    reproduced: float | None


@dataclass
class Run:
    figures: dict[Key, Figure] = field(default_factory=dict)
    absences: set[Absence] = field(default_factory=set)
    faults: dict[str, str] = field(default_factory=dict)
    """What is wrong with a file, by its name."""
    fingerprints: dict[Pair, Fingerprint] = field(default_factory=dict)
    attacked_texts: dict[Key, str] = field(default_factory=dict)
    """A digest for each attack."""
    rows: dict[Pair, Judged] = field(default_factory=dict)
    """Where they are at hand. With them, two runs on the same data are compared row by row."""
    papers: dict[str, PaperFigure] = field(default_factory=dict)
    from_pipeline: bool = False
    _groups: dict[tuple[Pair, str], Groups] = field(default_factory=dict, repr=False)

    @contextmanager
    def reading(self, name: object) -> Iterator[None]:
        """A damaged file fails the gate by name, and the other files are still read."""
        try:
            yield
        except InputError as error:
            self.faults[str(name)] = f"cannot be read: {error}"
        except (ValueError, LookupError, TypeError, AttributeError, csv.Error, zlib.error):
            self.faults[str(name)] = "cannot be read: it is damaged, or modaudit did not write it"

    def add(self, other: "Run") -> None:
        """Take in the run of another set."""
        self.figures |= other.figures
        self.absences |= other.absences
        self.faults |= other.faults
        self.fingerprints |= other.fingerprints
        self.rows |= other.rows

    def add_rows(self, pair: Pair, judged: Judged, source: object) -> None:
        """Rows are kept only if they give the figures that the run states."""
        for rate in RATES:
            stated = self.figures.get(pair.key(OVERALL, "", rate))
            if stated and not (stated.rows == len(judged) and agrees(stated, rate_of(judged, rate))):
                self.faults[str(source)] = f"does not give the stated {rate} of {pair}, so one of the two is stale"
                return
        self.rows[pair] = judged

    def groups(self, pair: Pair, column: str) -> Groups:
        """The positions of each group's rows. Empty where the rows or the column are not at hand."""
        if (pair, column) not in self._groups:
            found: Groups = {}
            if pair in self.rows:
                rows = self.rows[pair].rows
                found = groups_of(rows, column) if column in rows else {}
            self._groups[pair, column] = found
        return self._groups[pair, column]

    def has_rows_of(self, other: "Run", key: Key) -> bool:
        """Whether both runs measured this figure on the same texts and labels."""
        if key in self.attacked_texts:
            return self.attacked_texts[key] == other.attacked_texts.get(key)
        ours, theirs = self.fingerprints.get(key.pair), other.fingerprints.get(key.pair)
        return ours is not None and theirs is not None and ours.data == theirs.data


def agrees(stated: Figure, value: float | None) -> bool:
    return stated.estimate is None or (value is not None and abs(stated.estimate.value - value) <= STORED_PRECISION)
