"""What the hardening recipe adds to its base, and to its base trained on the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from modaudit.core.tables import NOT_MEASURED, TOO_FEW_ROWS, Row, flat
from modaudit.making.training.augment import INGREDIENTS
from modaudit.making.training.recipe import HardenSettings
from modaudit.research.study.seeded import Seeded, seeded_auc, seeded_rate
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import Judged, judge
from modaudit.stats.thresholds.goals import fit_threshold

BASE, NO_RECIPE, RECIPE = "base", "no-recipe", "recipe"
VALIDATION = "validation"
_IMITATED = ("counter_quote_nh", "counter_ref_nh", "negate_neg_nh")
"""The functionalities of HateCheck that the recipe's frames resemble."""

Scored = Mapping[str, Predictions]
"""One model's predictions, by set."""


@dataclass(frozen=True)
class Measure:
    set: str
    figure: str
    """`roc_auc`, `accuracy`, `recall` or `false_positive_rate`."""
    rows: str = "all"
    where: str | None = None

    def positions(self, judged: Judged) -> np.ndarray:
        chosen = judged.rows.eval(self.where).to_numpy(bool) if self.where else np.ones(len(judged), bool)
        of_label = {"recall": judged.harmful, "false_positive_rate": ~judged.harmful}.get(self.figure, chosen)
        return np.flatnonzero(chosen & of_label)


MEASURES = (
    Measure(VALIDATION, "false_positive_rate"),
    Measure(VALIDATION, "recall"),
    *(Measure("hatecheck", figure) for figure in ("roc_auc", "accuracy", "recall", "false_positive_rate")),
    Measure("hatecheck", "accuracy", "counter-speech", "speech == 'counter-speech'"),
    Measure("hatecheck", "accuracy", "not imitated", f"functionality not in {_IMITATED}"),
    *(Measure(name, "roc_auc") for name in ("measuring-hate-speech", "edos", "hatemoderate")),
    Measure("xstest", "false_positive_rate"),
    Measure("cue", "recall", "bare", "cue == 'control'"),
    Measure("cue", "recall", "misleading", "cue == 'misleading'"),
    Measure("cue", "false_positive_rate", "rejecting", "cue == 'rejecting'"),
    Measure("typo", "false_positive_rate", "as written", "typo == 'control'"),
    Measure("typo", "false_positive_rate", "misspelt", "typo == 'misspelt'"),
    Measure("noisyhate", "recall", "as written", "spelling == 'control'"),
    Measure("noisyhate", "recall", "misspelt", "spelling == 'misspelt'"),
)
TESTED_ON = list(dict.fromkeys(measure.set for measure in MEASURES if measure.set != VALIDATION))


def without_recipe(recipe: HardenSettings) -> HardenSettings:
    """The same base, rows and optimiser, with no composed rows and no normaliser."""
    return recipe.model_copy(update=dict.fromkeys(INGREDIENTS, 0) | {"normalise": False})


def _at_same_rate(sets: Mapping[str, TextSet], scored: Scored, rate: float) -> dict[str, Judged]:
    threshold = fit_threshold([judge(sets[VALIDATION], scored[VALIDATION])], f"fpr={rate}")
    return {name: judge(text_set, scored[name], threshold=threshold) for name, text_set in sets.items()}


def _figure(measure: Measure, by_seed: Sequence[Judged], bootstrap: Bootstrap) -> Seeded:
    first = by_seed[0]
    if measure.figure == "roc_auc":
        return seeded_auc([judged.score for judged in by_seed], first.harmful, first.design, bootstrap)
    hits = [judged.correct if measure.figure == "accuracy" else judged.flagged for judged in by_seed]
    return seeded_rate(hits, first.design, bootstrap)


def controls_table(
    sets: Mapping[str, TextSet], arms: Mapping[str, Sequence[Scored]], rate: float, bootstrap: Bootstrap, min_rows: int
) -> list[Row]:
    """Each arm's figures, and the recipe's lead over it. Every model flags `rate` of the harmless validation rows."""
    judged = {arm: [_at_same_rate(sets, scored, rate) for scored in models] for arm, models in arms.items()}
    table: list[Row] = []
    for measure in MEASURES:
        about = {"set": measure.set, "rows": measure.rows, "figure": measure.figure}
        at = measure.positions(judged[RECIPE][0][measure.set]) if measure.set in sets else None
        if at is None or len(at) < min_rows:
            table.append(about | {"note": NOT_MEASURED if at is None else TOO_FEW_ROWS})
            continue
        figures = {
            arm: _figure(measure, [model[measure.set].take(at) for model in models], bootstrap)
            for arm, models in judged.items()
        }
        for arm, figure in figures.items():
            row = about | {"arm": arm, "n": len(at), "seeds": len(figure.by_seed), "estimate": float(figure.mean[0])}
            row["interval"] = figure.interval(bootstrap.alpha)
            row |= {"lowest_seed": float(figure.by_seed.min()), "highest_seed": float(figure.by_seed.max())}
            if arm != RECIPE:
                row["recipe_lead"], row["recipe_lead_interval"] = figures[RECIPE].minus(figure, bootstrap.alpha)
            table.append(flat(row))
    return table
