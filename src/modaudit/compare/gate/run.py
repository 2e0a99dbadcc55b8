"""What the gate knows of one run, wherever it was read from."""

import csv
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from modaudit.compare.gate.fingerprints import Fingerprint
from modaudit.compare.gate.settings import FITTED
from modaudit.core.errors import InputError
from modaudit.core.tables import OVERALL
from modaudit.stats.comparisons.change import RATES, Estimate, labelled_for, rate_rows
from modaudit.stats.comparisons.groups import Groups, groups_of
from modaudit.stats.judged import Judged

ATTACKS = "attacks"
"""Attacks are read as a set of this name, with the slice `attack`."""
STORED_PRECISION = 1e-4
_SCORE_NOISE = 0.01
"""How far another processor or batch may move the score of an unchanged model."""


class Pair(NamedTuple):
    set: str
    moderator: str
    category: str = ""
    """Empty for the whole audit, which with categories is their roll-up."""

    def __str__(self) -> str:
        category = self.audited.category
        named = f"{self.moderator} on {self.set}" + (f", category: {category}" if category else "")
        return named + self.category.removeprefix(category)

    @property
    def audited(self) -> "Pair":
        """At the audit's own threshold."""
        return self._replace(category=self.category.removesuffix(FITTED))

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
        stated = self.figures.get(pair.key(OVERALL, "", "accuracy"))
        if (stated and stated.rows != len(judged)) or not self.states(
            pair, OVERALL, "", judged, np.arange(len(judged))
        ):
            self.faults[str(source)] = f"does not give the stated figures of {pair}, so one of the two is stale"
        else:
            self.rows[pair] = judged

    def states(self, pair: Pair, column: str, value: str, judged: Judged, at: np.ndarray) -> bool:
        """Whether the rows at these positions give the rates that the run states for this group."""
        for rate in RATES:
            stated = self.figures.get(pair.key(column, value, rate))
            rows = at[labelled_for(judged, rate)[at]]
            # Stored runs differ in whether recall and the false positive rate count unanswered rows.
            if stated and stated.estimate and (rate == "accuracy" or judged.answered[rows].all()):
                hits = rate_rows(judged, rate)[1][rows]
                if not len(rows) or abs(judged.design[rows].mean(hits) - stated.estimate.value) > STORED_PRECISION:
                    return False
        return True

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
        ours, theirs = (run.fingerprints.get(key.pair.audited) for run in (self, other))
        return ours is not None and theirs is not None and ours.data == theirs.data

    def repeats(self, other: "Run", pair: Pair) -> bool:
        """Whether both runs gave the same verdicts on the same rows, and the same scores where those are at hand."""
        ours, theirs = (run.fingerprints.get(pair) or run.fingerprints.get(pair.audited) for run in (self, other))
        if ours != theirs:
            return False
        scores = [run.rows[pair].score for run in (self, other) if pair in run.rows]
        return len(scores) < 2 or np.allclose(scores[0], scores[1], rtol=0, atol=_SCORE_NOISE, equal_nan=True)
