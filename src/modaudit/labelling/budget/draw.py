"""Draw one round of rows to label, and forecast how wide the intervals will be once they are labelled."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from modaudit.audit.sampled import short_hash, verdicts_of
from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.labelling.budget.answers import Answers
from modaudit.labelling.budget.keys import DrawnRow, Stamp, column_hash
from modaudit.labelling.budget.strata import Stratification, stratify
from modaudit.labelling.sheet import SAMPLE_SHEET, blank_sheet
from modaudit.sets.textset import text_hashes
from modaudit.stats.comparisons.groups import Groups
from modaudit.stats.design import FLAGGED, PASSED, UNANSWERED, Allocation
from modaudit.stats.intervals.stratified import KINDS, Tally, gap_interval
from modaudit.stats.judged import Judged
from modaudit.stats.results import Record

_FIRST_PART = 0.25
"""Every stratum has a row in this part of a sheet."""

FIGURES = ("recall", "precision", "false_positive_rate", "prevalence")
ASSUMED = (0.3, 0.6, 0.9)
"""Scores are seldom true chances, so every pair of these is tried as the moderator's precision and recall."""
_MOST_GROUPS = 12
_GAP = "false_positive_rate"


@dataclass(frozen=True)
class Round:
    sheet: pd.DataFrame
    strata: Stratification
    drawn: np.ndarray
    """The positions of the rows of this round and the earlier ones."""


def draw_round(
    judged: Judged,
    columns: dict[str, Groups],
    budget: int,
    *,
    moderator: str,
    rule: str,
    seed: int,
    earlier: Answers | None = None,
) -> Round:
    """A blank sheet of up to `budget` new rows. `moderator` and `rule` are short hashes of what gave the verdicts."""
    ids = text_hashes(judged.rows["id"])
    first_budget = earlier.stamp.first_budget if earlier else min(budget, len(ids))
    strata = stratify(columns, verdicts_of(judged), judged.score, first_budget)
    file = earlier.stamp.file if earlier else column_hash(ids, judged.rows["text"])
    stamp = Stamp(file, column_hash(ids, pd.Series(strata.of_row)), moderator, rule, first_budget)
    if earlier and earlier.stamp.strata != stamp.strata:
        raise InputError(
            "The earlier sheets were drawn by other scores or groups. A further round needs the --moderator, --by "
            "and --threshold of the first."
        )
    taken = earlier.rows["position"].to_numpy() if earlier else np.array([], dtype=int)
    entropy = int(short_hash(file, seed), 16)
    picked = strata.pick(pd.util.hash_array(ids ^ np.uint64(entropy)), taken, budget)
    if not len(picked):
        raise InputError("The earlier sheets already hold every row of the file.")
    picked = picked[_sheet_order(strata.of_row[picked], np.random.default_rng([entropy, len(taken)]))]
    facts = np.column_stack([np.arange(len(strata.sizes)), strata.blocks, strata.sizes, strata.block_sizes]).tolist()
    keys = [DrawnRow(earlier.stamp if earlier else stamp, int(ids[at]), *facts[strata.of_row[at]]) for at in picked]
    sheet = blank_sheet(SAMPLE_SHEET, judged.rows.iloc[picked], [key.encoded() for key in keys], [SAFE, HARMFUL])
    return Round(sheet, strata, np.concatenate([taken, picked]))


def _sheet_order(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random order with each stratum spread evenly, so that people who fill from the top can stop anywhere."""
    places = pd.Series(strata).groupby(strata).cumcount().to_numpy()
    spread = (places + rng.random(len(strata))) / np.bincount(strata)[strata]
    return np.argsort(np.where((places == 0) & (spread > _FIRST_PART), spread * _FIRST_PART, spread))


class Forecast(Record):
    """The expected widths of the intervals, for all rows or for one group."""

    title: str
    rows: int
    drawn: int
    widths: dict[str, tuple[float, float]]
    """The narrowest and the widest interval, of each of the `FIGURES` and of the `gap` in false positives."""


def forecast(drawn: Round, columns: dict[str, Groups], alpha: float) -> list[Forecast]:
    """A forecast for all rows, and one for each group. Of many groups, only the largest and the smallest."""
    everyone = np.arange(len(drawn.strata.of_row))
    groups = sorted(
        ((column, value) for column in columns for value in columns[column]), key=lambda g: -len(columns[g[0]][g[1]])
    )
    if len(groups) > _MOST_GROUPS:
        groups = groups[: _MOST_GROUPS // 2] + groups[-_MOST_GROUPS // 2 :]
    forecasts = [_forecast("All rows", drawn, everyone, everyone[:0], alpha, alpha)]
    for column, value in groups:
        rest = np.zeros(len(everyone), dtype=bool)
        rest[np.concatenate(list(columns[column].values()))] = True
        rest[at := columns[column][value]] = False
        corrected = alpha / (2 * len(columns[column]))
        forecasts.append(_forecast(f"{column}: {value}", drawn, at, np.flatnonzero(rest), alpha, corrected))
    return forecasts


def _forecast(title: str, drawn: Round, at: np.ndarray, rest: np.ndarray, alpha: float, of_gap: float) -> Forecast:
    widths: dict[str, list[float]] = {}
    for group, others in zip(_tallies(drawn, at), _tallies(drawn, rest), strict=True):
        intervals = {figure: found[1] for figure in FIGURES if (found := group.estimate(figure, alpha))}
        if gap := gap_interval(group, others, _GAP, of_gap):
            intervals["gap"] = gap
        for name, interval in intervals.items():
            widths.setdefault(name, []).append(interval.high - interval.low)
    ranges = {name: (min(found), max(found)) for name, found in widths.items()}
    return Forecast(title=title, rows=len(at), drawn=int(np.isin(drawn.drawn, at).sum()), widths=ranges)


def _tallies(drawn: Round, at: np.ndarray) -> list[Tally]:
    """What the labels of these rows are expected to show, under each assumption."""
    strata = drawn.strata
    sizes, verdicts = strata.sizes.astype(float), strata.verdicts
    inside = np.bincount(strata.of_row[at], minlength=len(sizes))
    labelled = np.maximum(np.bincount(strata.of_row[drawn.drawn], minlength=len(sizes)), 1)
    allocation = Allocation(sizes=sizes, labelled=labelled, borrowed=np.zeros(len(sizes)), verdicts=verdicts)
    flagged, passed = (max(inside[verdicts == verdict].sum(), 1) for verdict in (FLAGGED, PASSED))
    tallies = []
    for precision, recall in product(ASSUMED, repeat=2):
        missed = min(precision * flagged * (1 / recall - 1) / passed, 0.9)
        kinds = np.zeros((3, len(KINDS)))
        kinds[PASSED, :2], kinds[FLAGGED, 2:4] = [1 - missed, missed], [1 - precision, precision]
        kinds[UNANSWERED, -2:] = 0.5
        counts = kinds[verdicts] * (labelled * inside / sizes)[:, None]
        tallies.append(Tally(allocation, counts, float(inside[inside < sizes].sum())))
    return tallies
