import numpy as np
import pandas as pd
import pytest
from audits import make_predictions, make_set
from sklearn.metrics import roc_auc_score

from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.training.harden import hardening_rows
from modaudit.making.training.recipe import HardenSettings
from modaudit.research.study.controls import controls_table, without_recipe
from modaudit.research.study.seeded import seeded_rate
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap

BOOTSTRAP = Bootstrap(draws=200)
HARMFUL = np.arange(400) % 2 == 1
SETS = {name: make_set(HARMFUL, name) for name in ("validation", "edos")} | {"xstest": make_set([0] * 5, "xstest")}


def scores(skill, shift, seed):
    noise = np.random.default_rng(seed).normal(size=len(HARMFUL))
    return 1 / (1 + np.exp(-(skill * HARMFUL + shift + noise)))


def table_of(**arms):
    def scored(values):
        return {name: make_predictions(rows, values[: len(rows.rows)]) for name, rows in SETS.items()}

    arms = {arm.replace("_", "-"): list(map(scored, models)) for arm, models in arms.items()}
    return pd.DataFrame(controls_table(SETS, arms, 0.25, BOOTSTRAP, 10))


def test_a_model_that_only_flags_more_gains_nothing_and_a_better_one_leads():
    plain = [scores(2, -2, seed) for seed in range(3)]
    table = table_of(base=[scores(0.5, 0, 9)], no_recipe=plain, recipe=[scores(2, 1, seed) for seed in range(3)])
    rows = table.dropna(subset="arm").set_index(["set", "figure", "arm"]).sort_index()
    assert rows.loc[("validation", "false_positive_rate"), "estimate"].tolist() == [0.25] * 3
    same, worse = rows.loc["validation", "recall", "no-recipe"], rows.loc["validation", "recall", "base"]
    assert same["recipe_lead"] == 0 and same["recipe_lead_low"] < 0 < same["recipe_lead_high"]
    assert worse["recipe_lead_low"] > 0.2 and (worse["seeds"], same["seeds"]) == (1, 3)
    areas, area = [roc_auc_score(HARMFUL, values) for values in plain], rows.loc["edos", "roc_auc", "no-recipe"]
    assert area[["lowest_seed", "estimate", "highest_seed"]].tolist() == pytest.approx(
        [min(areas), np.mean(areas), max(areas)]
    )
    notes = table.dropna(subset="note").groupby("set")["note"].first()
    assert (notes["hatecheck"], notes["xstest"]) == ("not measured", "too few rows")


def test_seeds_that_agree_on_every_row_are_no_more_evidence_than_one():
    hits, design = np.arange(200) % 4 > 0, Design(np.arange(200)[:, None])
    one, three = (seeded_rate([hits] * count, design, BOOTSTRAP).interval(0.05) for count in (1, 3))
    assert three == pytest.approx(one) and one == pytest.approx((0.69, 0.80), abs=0.02)


def test_luck_in_training_is_seldom_taken_for_a_gain():
    rng, design, found = np.random.default_rng(0), Design(np.arange(500)[:, None]), {0: 0, 0.3: 0}
    for gain in [*found] * 100:
        ease = rng.random(500)
        plain, recipe = (
            seeded_rate([ease < 0.5 + extra + rng.normal(0, 0.05) for _ in range(3)], design, BOOTSTRAP)
            for extra in (0, gain)
        )
        found[gain] += recipe.minus(plain, 0.05)[1].excludes_zero
    assert found[0] <= 7 and found[0.3] >= 80


def test_the_control_has_the_same_rows_and_none_that_are_composed():
    pool, recipe = make_set(HARMFUL, split="train"), HardenSettings(rows=100)
    (plain, _), (whole, counts) = (
        hardening_rows(pool, settings, Catalogue(), "default", 1) for settings in (without_recipe(recipe), recipe)
    )
    assert plain.rows["text"].tolist() == whole.rows["text"].head(100).tolist() and sum(counts.values()) > 100
