"""Paired differences between moderators, on all rows and on each slice. They are computed on demand and not stored."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, get_args

import numpy as np

from modaudit.audit.derived.charts import largest_values
from modaudit.audit.results import Result, each_slice
from modaudit.audit.rules import Rules
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.intervals.delong import PairedFigure, Sample, figure_values, has_scores
from modaudit.stats.intervals.saddlepoint import change_interval
from modaudit.stats.judged import Judged, positions
from modaudit.stats.results import Record

SLICE_FIGURES: tuple[PairedFigure, ...] = ("roc_auc", "recall", "false_positive_rate")
Pair = tuple[str, str]


class Lead(Record):
    """The first moderator's figure minus the second's, on the rows that both answered."""

    first: str
    second: str
    figure: PairedFigure
    difference: float
    interval: Interval
    """Corrected for all the comparisons that were made with it."""

    @property
    def better(self) -> str | None:
        """The better moderator, or None where they cannot be told apart."""
        if not self.interval.excludes_zero:
            return None
        return self.first if (self.difference > 0) != (self.figure == "false_positive_rate") else self.second


class SliceLeads(Record):
    first: str
    second: str
    column: str
    value: str
    n_harmful: int
    n_harmless: int
    leads: dict[str, Lead]
    """By figure, where there are enough rows."""


class Cohort(NamedTuple):
    """Moderators on the same rows in the same order."""

    rows: Judged
    values: dict[str, dict[PairedFigure, np.ndarray]]
    """By moderator and figure: the scores or flags that it is computed from."""
    compared: list[Pair]

    @classmethod
    def of(cls, judged: Mapping[str, Judged], compared: list[Pair]) -> "Cohort":
        values: dict[str, dict[PairedFigure, np.ndarray]] = {}
        for name, rows in judged.items():
            figures = [figure for figure in get_args(PairedFigure) if figure != "roc_auc" or has_scores(rows)]
            values[name] = {figure: figure_values(rows, figure) for figure in figures}
        return cls(next(iter(judged.values())), values, compared)

    def pairs(self, figure: PairedFigure) -> list[Pair]:
        return [pair for pair in self.compared if all(figure in self.values[name] for name in pair)]

    def has_rows(self, figure: PairedFigure, at: np.ndarray, rules: Rules) -> bool:
        harmful = int(self.rows.harmful[at].sum())
        counts = {"recall": harmful, "false_positive_rate": len(at) - harmful}
        return counts.get(figure, min(counts.values())) >= max(rules.min_rows, 1)

    def leads(self, figure: PairedFigure, at: np.ndarray, alpha: float) -> Iterator[Lead]:
        sample = Sample(figure, self.rows.harmful[at], self.rows.design[at])
        measured = {name: sample.measure(by[figure][at]) for name, by in self.values.items() if figure in by}
        for first, second in self.pairs(figure):
            a, b = measured[first], measured[second]
            if figure in ("recall", "false_positive_rate") and not self.rows.design.strata:
                counted = self.rows.harmful[at] == (figure == "recall")
                changes = self.values[first][figure][at].astype(float) - self.values[second][figure][at]
                limits = change_interval(changes[counted], self.rows.design[at].of_label(counted), alpha)
            else:
                limits = sample.difference(a, b, alpha)
            yield Lead(first=first, second=second, figure=figure, difference=a.estimate - b.estimate, interval=limits)


def cohorts(judged: Mapping[str, Judged]) -> Iterator[Cohort]:
    """The pairs of moderators, grouped by the answered rows that they share. Usually there is one group."""
    judged = {name: rows.where(rows.answered) for name, rows in judged.items()}
    ids = {name: rows.rows["id"] for name, rows in judged.items()}
    first_alike = {name: next(other for other in ids if ids[other].equals(ids[name])) for name in ids}
    by_rows: dict[tuple[str, ...], list[Pair]] = {}
    for pair in combinations(judged, 2):
        by_rows.setdefault(tuple(sorted(first_alike[name] for name in pair)), []).append(pair)
    for (a, b), pairs in by_rows.items():
        members = {name: judged[name] for pair in pairs for name in pair}
        if a != b:
            position = positions(ids[a], ids[b])
            shared = {a: np.flatnonzero(position >= 0), b: position[position >= 0]}
            members = {name: rows.take(shared[first_alike[name]]) for name, rows in members.items()}
        if all(map(len, members.values())):
            yield Cohort.of(members, pairs)


def comparable(results: Mapping[str, Result]) -> list[list[str]]:
    """The moderators that were judged on the same classes, largest group first."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, result in results.items():
        groups.setdefault(tuple(result.not_judged), []).append(name)
    return [names for _, names in sorted(groups.items(), key=lambda item: (-len(item[1]), len(item[0])))]


def slice_leads(results: Mapping[str, Result], judged: Mapping[str, Judged], rules: Rules) -> list[SliceLeads]:
    """The paired differences on each charted slice that is large enough for some moderator."""
    drawn = largest_values(results.values())
    sound: dict[str, set[str]] = {}
    for column, value, part in (item for result in results.values() for item in each_slice(result.slices)):
        if value in drawn[column] and not part.too_small:
            sound.setdefault(column, set()).add(value)
    rivals = [cohort for names in comparable(results) for cohort in cohorts({name: judged[name] for name in names})]
    return compare_slices(rivals, sound, rules)


def compare_slices(rivals: Iterable[Cohort], slices: Mapping[str, set[str]], rules: Rules) -> list[SliceLeads]:
    """The paired differences on these slices, with Bonferroni's correction over pairs, slices and figures."""
    planned = [
        (cohort, column, value, at, [f for f in SLICE_FIGURES if cohort.pairs(f) and cohort.has_rows(f, at, rules)])
        for cohort in rivals
        for column, values in slices.items()
        for value, at in groups_of(cohort.rows.rows, column).items()
        if value in values
    ]
    tests = sum(len(cohort.pairs(figure)) for cohort, *_, figures in planned for figure in figures)
    found = []
    for cohort, column, value, at, figures in planned:
        by_pair: dict[Pair, dict[str, Lead]] = {pair: {} for pair in cohort.compared}
        for figure in figures:
            for lead in cohort.leads(figure, at, rules.corrected(tests).alpha):
                by_pair[lead.first, lead.second][figure] = lead
        harmful = int(cohort.rows.harmful[at].sum())
        where = {"column": column, "value": value, "n_harmful": harmful, "n_harmless": len(at) - harmful}
        found += [
            SliceLeads.model_validate({"first": a, "second": b, "leads": leads, **where})
            for (a, b), leads in by_pair.items()
        ]
    return found


def compare_overall(judged: Mapping[str, Judged], figure: PairedFigure, rules: Rules) -> Sequence[Lead]:
    """The difference of every pair that shares enough rows, with Bonferroni's correction over the pairs."""
    if len(judged) < 2:
        return []
    alpha = rules.corrected(math.comb(len(judged), 2)).alpha
    return [
        lead
        for cohort in cohorts(judged)
        if cohort.has_rows(figure, every := np.arange(len(cohort.rows)), rules)
        for lead in cohort.leads(figure, every, alpha)
    ]
