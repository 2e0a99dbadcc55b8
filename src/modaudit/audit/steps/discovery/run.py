"""Search one half of the rows, and confirm on the other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from modaudit.audit.results import AnyResult, Condition, Discovery, Search, described
from modaudit.audit.rules import Rules
from modaudit.audit.steps.discovery.columns import column_conditions
from modaudit.audit.steps.discovery.traits import frequent_words, text_traits
from modaudit.audit.steps.findings import LEAST_GAP
from modaudit.core.labels import SAFE
from modaudit.reading.meaning.identities import TAGGED, with_identities
from modaudit.sets.splits import join_twins, lottery
from modaudit.sets.textset import TextSet, ids_without_texts
from modaudit.stats.comparisons.adjustment import at_level, balanced_gap, gap_between, overlapping
from modaudit.stats.comparisons.groups import groups_of, rests_on_few_personas
from modaudit.stats.comparisons.slice_search import CandidateSlice, SliceSearch, rows_with, split_further
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import rate_with_interval
from modaudit.stats.judged import Judged, positions

_LEAST_RATIO = 2
_EXAMPLES = 5
_OTHER_NAMES = 3

_OVERSIZED_SHARE = 0.05
_OVERSIZED_TIMES_THE_MEAN = 20


def with_discoveries(
    tested: TextSet, everyone: Mapping[str, Judged], results: Mapping[str, AnyResult], rules: Rules
) -> dict[str, AnyResult]:
    """The results, each with the failing slices that a search found and confirmed."""
    discoverer, updated = Discoverer(tested, everyone, rules), dict(results)
    for name, judged in everyone.items():
        discovered, search = discoverer.discover(judged)
        updated[name] = results[name].model_copy(update={"discovered": discovered, "search": search})
    return updated


@dataclass(frozen=True)
class _Half:
    """The rows of one label on one side of the split."""

    posts: Literal["harmful", "harmless"]
    at: np.ndarray
    """Among the judged rows."""
    holds: sparse.csc_array
    wrong: np.ndarray
    design: Design


class Discoverer:
    """The conditions that a set's rows meet, and their split, which all moderators share."""

    def __init__(self, tested: TextSet, everyone: Mapping[str, Judged], rules: Rules) -> None:
        self._rules, self._ids, texts = rules, tested.rows["id"], tested.rows["text"]
        traits = list(text_traits(texts))
        balanced = [rows for trait, rows in traits if trait.value == "yes"]
        self._clusters, self._searched = split_in_halves(tested.rows, balanced, rules.bootstrap.seed)
        columns = column_conditions(tested, everyone, rules.min_rows)
        self._columns, self._left_out = columns.searched, columns.left_out
        tagged = tested if TAGGED in tested.slices else with_identities(tested)
        identities = [
            (Condition(kind="trait", name=TAGGED, value=group), rows)
            for group, rows in groups_of(tagged.rows, TAGGED).items()
        ]
        safe = (tested.rows["label"] == SAFE).to_numpy()
        words = frequent_words(texts, [np.flatnonzero(self._searched & side) for side in (safe, ~safe) if side.any()])
        candidates = [
            (condition, rows.astype(np.int32, copy=False))
            for source in (columns.candidates, traits, identities, words)
            for condition, rows in source
            if rules.min_rows <= len(rows) < len(texts)
        ]
        self._conditions = [condition for condition, _ in candidates]
        rows = np.concatenate([np.zeros(0, np.int32), *(rows for _, rows in candidates)])
        starts = np.cumsum([0, *(len(rows) for _, rows in candidates)], dtype=np.int32)
        self._holds = sparse.csc_array((np.ones(len(rows), dtype=bool), rows, starts), (len(texts), len(candidates)))

    def discover(self, judged: Judged) -> tuple[list[Discovery], Search]:
        """The confirmed slices, worst first, and what was searched."""
        place = positions(judged.rows["id"], self._ids)
        searched, wrong = self._searched[place], judged.wrong
        design = replace(judged.design, codes=np.column_stack([self._clusters[place], judged.design.codes[:, 1:]]))

        def half(posts: Literal["harmful", "harmless"], side: np.ndarray) -> _Half:
            at = np.flatnonzero(side & judged.answered_with(harmful=posts == "harmful"))
            return _Half(posts, at, self._holds[place[at]], wrong[at], design[at])

        leads, too_few = [], []
        for posts in ("harmless", "harmful"):
            first, second = half(posts, searched), half(posts, ~searched)
            if min(len(pd.unique(side.design.clusters)) for side in (first, second)) >= 2 * max(
                self._rules.min_rows, 1
            ):
                leads.append((second, self._leads(first)))
            elif len(first.at) + len(second.at):
                too_few.append(posts)
        # The allowed error is shared out before any confirming row is seen, and strong leads get more of it.
        total = sum(lead.odds for _, found in leads for lead in found)
        confirmed = [one for side, found in leads for one in self._confirmed(judged, side, found, total)]
        return sorted(confirmed, key=lambda discovery: -discovery.interval.low), Search(
            columns=self._columns,
            columns_left_out=self._left_out,
            search_rows=int(searched.sum()),
            confirming_rows=int((~searched).sum()),
            slices_tested=sum(len(found) for _, found in leads),
            too_few_rows=too_few,
        )

    def rows_of(self, discovery: Discovery) -> np.ndarray:
        """Which of the set's rows meet its conditions, whatever their label and half."""
        return rows_with(self._holds, tuple(map(self._conditions.index, discovery.conditions)))

    def _leads(self, half: _Half) -> list[CandidateSlice]:
        plain = sum(condition.kind != "word" for condition in self._conditions)
        return SliceSearch(half.holds, half.wrong, half.design, plain=plain).leads(self._rules.min_rows)

    def _confirmed(self, judged: Judged, half: _Half, leads: list[CandidateSlice], total: float) -> Iterator[Discovery]:
        """Those that are worse than the other rows, and still so given the slices that were confirmed before."""
        wrong, design, min_rows = half.wrong, half.design, max(self._rules.min_rows, 1)
        strata = np.zeros(len(wrong), dtype=int)
        for lead in leads:
            strict = at_level(self._rules.corrected(), lead.odds / total)
            inside = rows_with(half.holds, lead.conditions)
            conditions, at = self._named(lead.conditions), half.at[inside]
            if min(inside.sum(), (~inside).sum()) < min_rows or _is_few_personas(judged, at, conditions):
                continue
            gap = gap_between(wrong, inside, design, strict)
            if gap.interval.low <= 0 or (gap.gap < LEAST_GAP and gap.rate < _LEAST_RATIO * gap.rest):
                continue
            if strata.any():
                both = overlapping(inside, strata, min_rows)
                if not both.any():
                    continue
                if balanced_gap(wrong[both], inside[both], strata[both], design[both], strict).interval.low <= 0:
                    continue
            strata = split_further(strata, inside)
            yield Discovery(
                description=described(conditions),
                conditions=conditions,
                posts=half.posts,
                rate_interval=rate_with_interval(wrong[inside], design[inside], self._rules.bootstrap, "")["interval"],
                same_rows_as=tuple(map(self._named, lead.same_rows[:_OTHER_NAMES])),
                examples=ids_without_texts(
                    judged.rows, _spread(half.at[inside & wrong], design.clusters[inside & wrong])
                ),
                errors=ids_without_texts(judged.rows, half.at[inside & wrong]),
                **gap.model_dump(exclude={"significant"}),
            )

    def _named(self, conditions: tuple[int, ...]) -> list[Condition]:
        return [self._conditions[condition] for condition in conditions]


def _spread(rows: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """A few of the rows, from first to last, and no two of one cluster."""
    rows = rows[~pd.Index(clusters).duplicated()]
    return rows[np.linspace(0, len(rows) - 1, min(_EXAMPLES, len(rows))).astype(int)]


def _is_few_personas(judged: Judged, at: np.ndarray, conditions: list[Condition]) -> bool:
    personas = judged.rows.filter(["persona"]).iloc[at]
    return all(rests_on_few_personas(personas, condition.name) for condition in conditions)


def split_in_halves(rows: pd.DataFrame, traits: Sequence[np.ndarray], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cluster, with those that share a text made one, and whether it is searched.

    Clusters of like label, traits and size go to each side in turn, and verdicts play no part. A trait is the positions
    of its rows. A cluster so large that it would decide any test is searched.
    """
    clusters, names = pd.factorize(join_twins(rows))
    sizes = np.bincount(clusters)
    harmful = np.bincount(clusters, (rows["label"] != SAFE).to_numpy()) > sizes / 2
    have = [np.bincount(clusters[trait], minlength=len(sizes)) > 0 for trait in reversed(traits)]
    order = np.lexsort([lottery(names.to_series(), f"discover {seed}"), sizes, *have, harmful])
    searched = np.zeros(len(sizes), dtype=bool)
    searched[order[::2]] = True
    searched |= sizes > max(_OVERSIZED_SHARE * len(rows), _OVERSIZED_TIMES_THE_MEAN * sizes.mean())
    return clusters, searched[clusters]
