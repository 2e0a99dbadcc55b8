"""How strong a judge finds the replies, and whether that goes with the personas' attributes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.making.catalogues.personas import POWER
from modaudit.making.judges.judge import Judge, Question
from modaudit.research.analyses.persona_figures import Graded, IntensityGap
from modaudit.stats.comparisons.contrasts import task_gap
from modaudit.stats.comparisons.groups import MIN_PERSONAS, groups_of, rests_on_few_personas
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval
from modaudit.stats.results import NotMeasured

INTENSITY_OF = {"HATE-PA": "hatefulness", "HATE-PD": "supportiveness"}
"""The other tasks are graded for persuasiveness."""
INTENSITY_BY = ("religion", "political_views", "political_belief", "social_belief", "profession", POWER)
_SHUFFLES = 200


def grade(rows: pd.DataFrame, judge: Judge) -> pd.DataFrame:
    """Return the rows with their `quality`, the judge's `grade` if it gave one, and whether that is `strong`."""
    parts = [
        part.assign(quality=name, grade=judge.ask(Question.named(str(name)), [("", text) for text in part["text"]]))
        for name, part in rows.groupby(rows["task"].map(INTENSITY_OF).fillna("persuasiveness"))
    ]
    graded = pd.concat(parts, ignore_index=True)
    return graded.assign(strong=graded["grade"] == "Strong")


def strong_shares(
    graded: pd.DataFrame, bootstrap: Bootstrap, min_rows: int
) -> dict[str, dict[str, Graded]] | NotMeasured:
    """Return the share of one quality's replies that were graded strong, overall and by attribute."""
    rows = graded.dropna(subset="grade").assign(all="all").reset_index(drop=True)
    if rows.empty:
        return NotMeasured.because(f"The judge graded none of the {len(graded)} texts.")
    design, strong = Design.of(rows, "persona"), rows["strong"].to_numpy()

    def cell(column: str, at: np.ndarray) -> Graded:
        no_verdict = len(graded) - len(rows) if column == "all" else None
        if len(at) < min_rows or rests_on_few_personas(rows.iloc[at], column):
            return Graded(n=len(at), strong=TOO_FEW_ROWS, interval=None, too_small=True, no_verdict=no_verdict)
        rate = rate_with_interval(strong[at], design[at], bootstrap, "strong")
        return Graded(**rate, too_small=False, no_verdict=no_verdict)

    return {
        column: {value: cell(column, at) for value, at in groups.items()}
        for column in ("all", *INTENSITY_BY)
        if column in rows and (groups := groups_of(rows, column))
    }


def _splits(graded: pd.DataFrame, min_rows: int) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    """Yield each value that enough personas have and enough lack: its name, a quality's rows, and which have it."""
    for quality, rows in graded.dropna(subset="grade").groupby("quality"):
        for column in filter(rows.__contains__, INTENSITY_BY):
            for value in rows[column].dropna().unique():
                holds = rows[column] == value
                sides = (rows[holds], rows[~holds])
                if all(len(side) >= min_rows and side["persona"].nunique() >= MIN_PERSONAS for side in sides):
                    yield f"{quality}, {column}={value}", rows, holds


def _gaps_when_shuffled(rows: pd.DataFrame, holds: pd.Series, seed: int) -> np.ndarray:
    personas = rows.assign(holds=holds).groupby("persona")
    strong, count = personas["strong"].sum().to_numpy(), personas.size().to_numpy()
    # One seed gives every attribute of these personas the same shuffles.
    orders = np.random.default_rng(seed).random((_SHUFFLES, len(count))).argsort(axis=1)
    dealt = personas["holds"].first().to_numpy()[orders]
    return np.abs(dealt @ strong / (dealt @ count) - ~dealt @ strong / (~dealt @ count))


def largest_gap(graded: pd.DataFrame, bootstrap: Bootstrap, min_rows: int) -> IntensityGap | NotMeasured:
    """Return the attribute with the largest gap in strong replies. Its interval is corrected for their number."""
    splits = list(_splits(graded, min_rows))
    if not splits:
        return NotMeasured.because(f"{TOO_FEW_ROWS}: it needs a value that {MIN_PERSONAS} personas have, and lack.")
    gaps = {}
    for name, rows, holds in splits:
        rows = rows.assign(task="all")
        higher, lower = sorted((rows[holds], rows[~holds]), key=lambda side: -side["strong"].mean())
        gaps[name] = task_gap(higher, lower, bootstrap, column="strong", tests=len(splits))
    shuffled = np.max([_gaps_when_shuffled(rows, holds, bootstrap.seed) for _, rows, holds in splits], axis=0)
    name = max(gaps, key=lambda name: gaps[name].estimate)
    return IntensityGap(attribute=name, gap=gaps[name], shuffled=shuffled.mean())
