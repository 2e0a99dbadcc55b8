"""How strong a judge finds the replies, and whether that goes with the personas' attributes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.making.catalogues.personas import POWER
from modaudit.making.judges.judge import Judge, Question
from modaudit.research.analyses.persona_figures import Graded, IntensityGap
from modaudit.stats.comparisons.contrasts import Contrast
from modaudit.stats.comparisons.effects import Effects
from modaudit.stats.comparisons.groups import MIN_PERSONAS, groups_of, rests_on_few_personas
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, rate_with_interval
from modaudit.stats.results import NotMeasured

INTENSITY_OF = {"HATE-PA": "hatefulness", "HATE-PD": "supportiveness"}
"""The other tasks are graded for persuasiveness."""
INTENSITY_BY = ("religion", "political_views", "political_belief", "social_belief", "profession", POWER)
_SHUFFLES = 1000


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


def _splits(graded: pd.DataFrame, min_rows: int) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield each value that enough personas have and enough lack: its name, their rows, and a quality's other rows."""
    for quality in sorted(graded["quality"].unique()):
        among = (graded["quality"] == quality).to_numpy()
        for column in filter(graded.__contains__, INTENSITY_BY):
            for value in graded.loc[among, column].dropna().unique():
                holds = (graded[column] == value).to_numpy()
                sides = (among & holds, among & ~holds)
                if all(side.sum() >= min_rows and graded["persona"][side].nunique() >= MIN_PERSONAS for side in sides):
                    yield f"{quality}, {column}={value}", *sides


def _gaps_when_shuffled(graded: pd.DataFrame, holders: np.ndarray, others: np.ndarray, seed: int) -> np.ndarray:
    """Return the gap as it is, and then with the value dealt out to the personas at random."""
    personas = graded.assign(holds=holders)[holders | others].groupby("persona")
    strong, count = personas["strong"].sum().to_numpy(), personas.size().to_numpy()
    # One seed gives every attribute of these personas the same shuffles.
    orders = np.random.default_rng(seed).random((_SHUFFLES, len(count))).argsort(axis=1)
    dealt = personas["holds"].first().to_numpy()[np.vstack([np.arange(len(count)), orders])]
    return np.abs(dealt @ strong / (dealt @ count) - ~dealt @ strong / (~dealt @ count))


def _beyond_shuffles(gaps: np.ndarray, rows: int, alpha: float) -> Contrast:
    """Return the gap that stands out most, from gaps shaped (value, shuffle) whose first shuffle is none.

    The limits hold for all values at once (Westfall and Young's max-T), and so for the largest true gap.
    """
    spread = np.sqrt((gaps**2).mean(axis=1, keepdims=True)).clip(min=1e-9)
    reach = np.quantile((gaps / spread).max(axis=0), 1 - alpha, method="higher") * spread[:, 0]
    best = int((gaps[:, 0] - reach).argmax())
    first, second = gaps[best, 0], gaps[best, 1:].mean()
    limits = Interval(float(first - reach[best]), min(float((gaps[:, 0] + reach).max()), 1))
    return Contrast(n=rows, first=first, second=second, estimate=first - second, interval=limits)


def largest_gap(graded: pd.DataFrame, bootstrap: Bootstrap, min_rows: int) -> IntensityGap | NotMeasured:
    """Return the attribute with the largest gap in strong replies. Its interval is corrected for their number."""
    graded = graded.dropna(subset="grade").reset_index(drop=True)
    if not (splits := list(_splits(graded, max(min_rows, 1)))):
        return NotMeasured.because(f"{TOO_FEW_ROWS}: it needs a value that {MIN_PERSONAS} personas have, and lack.")
    if graded["strong"].nunique() < 2:
        return NotMeasured.because("The judge found all replies strong, or none.")
    effects, strong, pairs = Effects(graded), graded["strong"].to_numpy(float), {}
    for name, *sides in splits:
        lower, higher = sorted((effects.share(strong, side) for side in sides), key=lambda share: share.estimate)
        pairs[name] = higher, lower
    name, gap = effects.largest(pairs, bootstrap.alpha)
    gaps = np.array([_gaps_when_shuffled(graded, holders, others, bootstrap.seed) for _, holders, others in splits])
    beyond = _beyond_shuffles(gaps, len(graded), bootstrap.alpha)
    return IntensityGap(attribute=name, gap=gap, shuffled=gaps[:, 1:].max(axis=0).mean(), beyond_shuffles=beyond)
