"""Draw one round of rows to label."""

from dataclasses import dataclass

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
from modaudit.stats.judged import Judged

_FIRST_PART = 0.25
"""Every stratum has a row in this part of a sheet."""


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
