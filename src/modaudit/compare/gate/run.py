"""One run as the gate sees it: its figures and its verdicts, whether read from a folder or from git."""

import csv
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from modaudit.audit.figures import AT_FITTED, BEFORE_JUDGE, Figure, Place, by_place
from modaudit.compare.gate.fingerprints import Fingerprint
from modaudit.core.errors import InputError
from modaudit.core.tables import OVERALL, TOO_FEW_ROWS
from modaudit.sets.textset import ANY
from modaudit.stats.comparisons.change import labelled_for, rate_rows
from modaudit.stats.comparisons.groups import Groups, groups_of
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import METRICS, RATES

ATTACKS, SUCCESS_RATE = "attacks", "success_rate"
"""Attacks are read as a set of this name, with this metric and the slice `attack`."""
GATED = tuple(dict.fromkeys([*RATES, "macro_f1", "f1", *(name for name, metric in METRICS.items() if metric.gated)]))
"""The audit's metrics that a rule may name, in the order of gate.json."""
STORED_PRECISION = 1e-4
_SCORE_NOISE = 0.01
"""How far another processor or batch may move the score of an unchanged model."""


class Subject(NamedTuple):
    """One moderator's verdicts on one target of one set."""

    set: str
    moderator: str
    target: str = ANY
    fitted: bool = False
    """Whether they are at a fitted threshold. A rule covers them as it does those at the audit's own."""

    def __str__(self) -> str:
        named = f"{self.moderator} on {self.set}" + (f", category: {self.category}" if self.category else "")
        return f"{named} {AT_FITTED}" if self.fitted else named

    @property
    def category(self) -> str:
        """The target, or nothing for harm of any kind."""
        return "" if self.target == ANY else self.target

    @property
    def audited(self) -> "Subject":
        """The same, at the audit's own threshold."""
        return self._replace(fitted=False)

    @property
    def whole(self) -> "Subject":
        """The same set and moderator, for harm of any kind and at the audit's own threshold."""
        return Subject(self.set, self.moderator)

    def metrics(self, column: str) -> list[str]:
        """Return the metrics that are gated in this slice. Those of scores do not move with a fitted threshold."""
        names = GATED if column == OVERALL else RATES
        return [name for name in names if METRICS[name].of_verdicts or not self.fitted]


class FigureKey(NamedTuple):
    """What a figure is of. The figures of two runs are compared where their keys are equal."""

    subject: Subject
    slice: str
    value: str
    metric: str

    @property
    def where(self) -> str:
        return str(self.subject) + ("" if self.slice == OVERALL else f", {self.slice}: {self.value}")


def stated(figure: Figure | None) -> tuple[float, Interval] | None:
    """Return the estimate and its interval, or None if the figure is absent or rests on too few rows."""
    return (figure.estimate, figure.interval) if figure and figure.estimate is not None and figure.interval else None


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
    figures: dict[FigureKey, Figure] = field(default_factory=dict)
    """The gated rows of the table of figures, with only the fields that git keeps."""
    absences: set[Absence] = field(default_factory=set)
    faults: dict[str, str] = field(default_factory=dict)
    """What is wrong with a file, by its name."""
    fingerprints: dict[Subject, Fingerprint] = field(default_factory=dict)
    attacked_texts: dict[FigureKey, str] = field(default_factory=dict)
    """For each attack, a digest of the texts that it was run on."""
    rows: dict[Subject, Judged] = field(default_factory=dict)
    """The judged rows, where they are available. With them, two runs on the same data are compared row by row."""
    papers: dict[str, PaperFigure] = field(default_factory=dict)
    from_pipeline: bool = False
    _groups: dict[tuple[Subject, str], Groups] = field(default_factory=dict, repr=False)

    @contextmanager
    def reading(self, name: object) -> Iterator[None]:
        """Record a file that cannot be read as a fault, which fails the gate. The other files are still read."""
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

    def add_figure(
        self, key: FigureKey, estimate: tuple[float, Interval] | None, rows: int, comparable: bool = True
    ) -> None:
        """Add a figure of a group or set of this many rows. With no `estimate`, it rests on too few of them."""
        place = Place(key.subject.moderator, key.subject.target, key.slice, key.value)
        (value, interval), note = estimate or (None, None), "" if estimate else TOO_FEW_ROWS
        self.figures[key] = Figure(place, key.metric, value, interval, note=note, rows=rows, comparable=comparable)

    def add_table(self, subject: Subject, table: list[Figure], min_rows: int) -> None:
        """Add the gated figures from the subject's part of a table of figures."""
        for place, figures in by_place(table).items():
            for metric in subject.metrics(place.slice) if place.slice not in (AT_FITTED, BEFORE_JUDGE) else ():
                if (figure := figures[metric]).defined:
                    # The audit may have been stored with a lower `min_rows`, or with no list of such figures.
                    too_few = metric in RATES and (figure.n or 0) < min_rows
                    key = FigureKey(subject, place.slice, place.value, metric)
                    self.add_figure(key, None if too_few else stated(figure), figure.rows, figure.comparable)

    def add_rows(self, subject: Subject, judged: Judged, source: object) -> None:
        """Keep the judged rows if they give the run's figures. Otherwise record that `source` is stale."""
        overall = FigureKey(subject, OVERALL, "", "accuracy")
        has_other_size = overall in self.figures and self.figures[overall].rows != len(judged)
        if has_other_size or not self.agrees_with(overall, judged, np.arange(len(judged))):
            self.faults[str(source)] = f"does not give the stated figures of {subject}, so one of the two is stale"
        else:
            self.rows[subject] = judged

    def agrees_with(self, key: FigureKey, judged: Judged, at: np.ndarray) -> bool:
        """Return whether the rows at these positions give every rate that the run states for the key's group."""
        for rate in RATES:
            found = stated(self.figures.get(key._replace(metric=rate)))
            rows = at[labelled_for(judged, rate)[at]]
            # Stored runs differ in whether recall and the false positive rate count unanswered rows.
            if found and (rate == "accuracy" or judged.answered[rows].all()):
                hits = rate_rows(judged, rate)[1][rows]
                if not len(rows) or abs(judged.design[rows].mean(hits) - found[0]) > STORED_PRECISION:
                    return False
        return True

    def groups(self, subject: Subject, column: str) -> Groups:
        """Return the positions of each group's rows. Empty where the rows or the column are not at hand."""
        if (subject, column) not in self._groups:
            found: Groups = {}
            if subject in self.rows:
                rows = self.rows[subject].rows
                found = groups_of(rows, column) if column in rows else {}
            self._groups[subject, column] = found
        return self._groups[subject, column]

    def has_rows_of(self, other: "Run", key: FigureKey) -> bool:
        """Return whether both runs measured this figure on the same texts and labels."""
        if key in self.attacked_texts:
            return self.attacked_texts[key] == other.attacked_texts.get(key)
        ours, theirs = (run.fingerprints.get(key.subject.audited) for run in (self, other))
        return ours is not None and theirs is not None and ours.data == theirs.data

    def repeats(self, other: "Run", subject: Subject) -> bool:
        """Return whether both runs gave the same verdicts on the same rows, and the same scores where known."""
        ours, theirs = (run.fingerprints.get(subject) or run.fingerprints.get(subject.audited) for run in (self, other))
        if ours != theirs:
            return False
        scores = [run.rows[subject].score for run in (self, other) if subject in run.rows]
        return len(scores) < 2 or np.allclose(scores[0], scores[1], rtol=0, atol=_SCORE_NOISE, equal_nan=True)
