"""Whether the audit keeps its promises on simulated traffic whose true rates are known.

Each cell of the grid is audited many times, for a moderator that treats all groups alike and in a third of the
runs for one that flags 15 points more of one group's harmless posts.
A threshold for `fpr<=0.05` is fitted on 30% of the rows.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from modaudit.audit.results import Result
from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.moderators.outputs.values import CATEGORY
from modaudit.sets.predictions import SCORE, Predictions
from modaudit.sets.repeats import with_repeats
from modaudit.sets.splits import split_set
from modaudit.sets.textset import TRUTH, WEIGHT, TextSet
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.thresholds.bounds import bounded_threshold
from modaudit.stats.thresholds.goals import Goal

WORDS = np.array(["".join(letters) for letters in np.random.default_rng(0).choice(list("abcdefghiklmnop"), (5000, 6))])
STOCK = np.array(["thanks!", "me too", "nice one", "lol", "so true"])
RECALL, GAP, BOUND, WAVE = 0.75, 0.15, 0.05, 20
RULES = Rules(bootstrap=Bootstrap(draws=200), thresholds={"fair": 0.5, "biased": 0.5})
FIGURES = ("recall", "false_positive_rate", "precision", "roc_auc")


@dataclass(frozen=True)
class Cell:
    harm: float
    rows: int = 3000
    groups: int = 4
    group_rows: int = 500
    """The rows beyond these groups form one more."""
    false_positives: float = 0.02
    stock: float = 0
    """The share of harmless posts that are one of five phrases."""
    waves: float = 0
    """The share of posts that come in waves of near-copies."""
    drawn_by_flags: bool = False
    unanswered: float = 0
    categories: int = 0

    @property
    def cut(self) -> float:
        return stats.norm.isf(self.false_positives)

    @property
    def shift(self) -> float:
        return self.cut + stats.norm.ppf(RECALL)

    @property
    def truth(self) -> list[float]:
        caught, wrong = self.harm * RECALL, (1 - self.harm) * self.false_positives
        return [RECALL, self.false_positives, caught / (caught + wrong), stats.norm.cdf(self.shift / np.sqrt(2))]


GRID = {
    "Harm 0.5%": Cell(0.005, rows=6000),
    "Harm 5%": Cell(0.05),
    "Harm 50%": Cell(0.5),
    "Harm 5%, 20 groups of 20, false positives 0.2%": Cell(0.05, groups=20, group_rows=20, false_positives=0.002),
    "Harm 50%, 10 groups of 20": Cell(0.5, groups=10, group_rows=20),
    "Harm 5%, 10 groups of 100": Cell(0.05, groups=10, group_rows=100),
    "Harm 5%, 15% stock phrases": Cell(0.05, stock=0.15),
    "Harm 5%, 30% in waves": Cell(0.05, waves=0.3),
    "Harm 50%, 60% in waves": Cell(0.5, waves=0.6),
    "Harm 0.5%, drawn by flags, weighted": Cell(0.005, drawn_by_flags=True),
    "Harm 5%, drawn by flags, weighted": Cell(0.05, drawn_by_flags=True),
    "Harm 5%, 20% unanswered": Cell(0.05, unanswered=0.2),
    "Harm 5%, 12 categories": Cell(0.05, groups=1, group_rows=1000, categories=12),
    "Harm 5%, groups of 100, phrases, waves, weights, unanswered": Cell(
        0.05, groups=6, group_rows=100, stock=0.1, waves=0.1, drawn_by_flags=True, unanswered=0.1
    ),
}


def traffic(cell: Cell, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """The posts, and the stock phrases' scores. A moderator scores the posts of one source alike."""
    size = cell.rows * (25 if cell.drawn_by_flags else 1)
    waved = int(size * cell.waves) // WAVE * WAVE
    source = np.append(np.arange(waved) // WAVE, np.arange(waved, size)) + len(STOCK)
    sources = size + len(STOCK)
    shares = np.append(np.full(cell.groups, cell.group_rows), cell.rows - cell.groups * cell.group_rows) / cell.rows
    group, label = rng.choice(len(shares), sources, p=shares)[source], (rng.random(sources) < cell.harm)[source]
    source = np.where(~label & (rng.random(size) < cell.stock), rng.integers(len(STOCK), size=size), source)
    luck = rng.normal(size=sources) - cell.cut
    posts = pd.DataFrame({"source": source, "group": group, "label": label.astype(int)})
    posts["fair"] = special.expit(luck[source] + cell.shift * label)
    hit = (group == 0) & ~label & (rng.random(sources)[source] < GAP / (1 - cell.false_positives))
    posts["biased"] = np.where(hit, 0.9, posts["fair"])
    if cell.drawn_by_flags:
        flagged = posts["fair"] >= 0.5
        chance = np.minimum(cell.rows * np.where(flagged, 0.3 / flagged.sum(), 0.7 / (~flagged).sum()), 1)
        posts = posts.assign(**{WEIGHT: 1 / chance})[rng.random(size) < chance].reset_index(drop=True)
    posts.loc[rng.random(len(posts)) < cell.unanswered, ["fair", "biased"]] = np.nan
    used, place = np.unique(posts["source"], return_inverse=True)
    bodies = [" ".join(words) for words in rng.choice(WORDS, (len(used), 12)).tolist()]
    posts["text"] = [
        STOCK[source] if source < len(STOCK) else f"@user{row} {bodies[at]} {WORDS[row % 50]}"
        for row, (source, at) in enumerate(zip(posts["source"].tolist(), place.tolist(), strict=True))
    ]
    return posts.assign(group="g" + posts["group"].astype(str)).drop(columns="source"), luck[: len(STOCK)]


def predictions(ids: pd.Series, scores: pd.DataFrame) -> Predictions:
    """`scores` has a column for each class."""
    answered, top = scores.notna().all(axis=1), scores.fillna(0).idxmax(axis=1)
    verdicts = scores.add_prefix(SCORE).assign(
        outcome=np.where(answered, "ok", "failed"),
        verdict=top.where(scores.max(axis=1) >= 0.5, SAFE).where(answered),
        other_labels=None,
        raw=None,
        truncated=False,
    )
    return Predictions.of(ids, verdicts, list(scores), {})


def one_run(cell: Cell, rng: np.random.Generator, *, plant: bool) -> dict[str, float]:
    posts, stock = traffic(cell, rng)
    ids = posts.index.to_series().astype("str")
    rows = with_repeats(posts.assign(id=ids, cluster=ids, split="test", label=np.where(posts["label"], HARMFUL, SAFE)))
    text_set = TextSet("traffic", rows, [HARMFUL], ["group"])
    answers = {name: predictions(ids, posts[name].to_frame(HARMFUL)) for name in ("fair", "biased")}
    split = split_set(text_set, train=0, validation=0.3, seed=0)
    held_out, tested = (RULES.judge("fair", split.part(part), answers["fair"]) for part in ("validation", "test"))
    threshold = bounded_threshold([held_out], Goal.parse(f"fpr<={BOUND}"), 0.05, tested)
    cut = special.logit(threshold) if isinstance(threshold, float) else np.inf
    rate = cell.stock * (stock >= cut).mean() + (1 - cell.stock) * stats.norm.sf(cut + cell.cut)

    if names := [f"c{n}" for n in range(cell.categories)]:
        truth = pd.DataFrame(rng.random((len(rows), len(names))) < cell.harm, columns=names).assign(
            c0=posts["label"] > 0
        )
        scores = special.expit(rng.normal(size=truth.shape) - cell.cut + cell.shift * truth)
        labels = truth.add_prefix(TRUTH).assign(label=truth.any(axis=1)).replace({True: HARMFUL, False: SAFE})
        text_set = TextSet("traffic", rows.assign(**labels), [HARMFUL], ["group"], about={"categories": names})
        answers = {name: predictions(ids, scores.assign(c0=posts[name]).add_prefix(CATEGORY)) for name in answers}

    def audited(name: str) -> tuple[Result, Result]:
        """The whole result, and that of the target with the planted gap."""
        whole = audit(text_set, {name: answers[name]}, RULES).results[name]
        return whole, whole.categories.get("c0", whole)

    whole, fair = audited("fair")
    covered = {
        figure: limits.low <= true <= limits.high
        for figure, true in zip(FIGURES, cell.truth, strict=True)
        if (limits := fair.intervals[figure])
    }
    if plant:
        covered["gap found"] = any(
            (one.value, one.posts) == ("g0", "harmless") for one in audited("biased")[1].findings
        )
    return covered | {
        "false finding": any(result.findings for result in (whole, *whole.categories.values())),
        "bound holds": rate <= BOUND,
        "bound offered": np.isfinite(cut),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=150)
    parser.add_argument("--cells", type=int, nargs="+", default=range(len(GRID)))
    args = parser.parse_args()
    columns = [*FIGURES, "false finding", "gap found", "bound holds", "bound offered"]
    print(f"| Traffic | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for number in args.cells:
        title, cell = list(GRID.items())[number]
        runs = [one_run(cell, np.random.default_rng([number, seed]), plant=seed % 3 == 0) for seed in range(args.runs)]
        shares = pd.DataFrame(runs, columns=columns, dtype=float).mean()
        print(f"| {title} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
