"""Judged rows that are a labelled sample of a file, and so stand for all of it."""

from dataclasses import replace

import numpy as np

from modaudit.core.files import digest
from modaudit.sets.textset import STRATUM, TextSet
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.design import FLAGGED, PASSED, UNANSWERED, Allocation, Strata, signature
from modaudit.stats.judged import Judged
from modaudit.stats.results import Record

SAMPLE = "sample"
"""The key of a set's `about` that holds its `SampleFacts`."""


class Stratum(Record):
    rows: int
    labelled: int
    verdict: int
    borrowed: float = 0


class SampleFacts(Record):
    """What a labelled sample knows of the file that it was drawn from."""

    file_rows: int
    blank: int
    """Drawn rows that have no label yet, or that were deleted from the first round."""
    strata: list[Stratum]
    group_rows: dict[str, dict[str, int]]
    """The file's rows by column and value."""
    grouped_rows: dict[str, int]
    """By column, the file's rows that have any value."""
    moderator: str
    rule: str
    """With `moderator`, short hashes of what the rows were drawn by."""
    column: str | None = None
    """The column of the file that they were drawn by, if it was read and has not changed."""

    @classmethod
    def of(cls, text_set: TextSet) -> "SampleFacts | None":
        return cls.model_validate(text_set.about[SAMPLE]) if SAMPLE in text_set.about else None

    @property
    def labelled(self) -> int:
        return sum(stratum.labelled for stratum in self.strata)

    @property
    def unrepresented(self) -> int:
        return round(self.file_rows - sum(stratum.rows + stratum.borrowed for stratum in self.strata))


def short_hash(*facts: object) -> str:
    return digest(facts)[:8]


def verdicts_of(judged: Judged) -> np.ndarray:
    return np.select([~judged.answered, judged.predicted > 0], [UNANSWERED, FLAGGED], PASSED)


def with_strata(judged: Judged, facts: SampleFacts, *, drawn_by_it: bool) -> Judged:
    """The judged rows, with the sample's strata in their design.

    Only for the moderator that drew the sample is the verdict known on the rows that got no label.
    """
    of_row, everyone = judged.rows[STRATUM].to_numpy(int), np.arange(len(judged))
    rows, labelled, verdicts, borrowed = (
        np.array([getattr(stratum, name) for stratum in facts.strata]) for name in Stratum.model_fields
    )
    allocation = Allocation(
        sizes=(rows + borrowed).astype(float),
        labelled=labelled,
        borrowed=borrowed,
        verdicts=verdicts if drawn_by_it and np.array_equal(verdicts[of_row], verdicts_of(judged)) else None,
        unrepresented=facts.unrepresented,
    )
    sizes = {signature(everyone): {facts.file_rows}}
    for column, counts in facts.group_rows.items():
        groups = groups_of(judged.rows, column)
        grouped = np.concatenate([everyone[:0], *groups.values()])
        for value, at in groups.items():
            rest = np.setdiff1d(grouped, at)
            sizes.setdefault(signature(at), set()).add(counts[value])
            sizes.setdefault(signature(rest), set()).add(facts.grouped_rows[column] - counts[value])
    strata = Strata(allocation, of_row, everyone, sizes)
    return replace(judged, design=replace(judged.design, strata=strata, heaviest=strata.heaviest))
