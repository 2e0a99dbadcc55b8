"""Figures from attack samples."""

from typing import Any

import pandas as pd

from modaudit.core.files import digest
from modaudit.core.tables import OVERALL
from modaudit.making.attacks.records import AttackFigures, SuccessRate
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval

SUCCESS, FAILED, ALREADY_MISSED, OUT_OF_BUDGET = "success", "failed", "already missed", "out of budget"


def success_rate(attacked: pd.DataFrame, hits: pd.Series, bootstrap: Bootstrap) -> SuccessRate:
    figures = rate_with_interval(hits.to_numpy(bool), Design.of(attacked), bootstrap, "rate")
    return SuccessRate(attacked=figures["n"], success_rate=figures["rate"], interval=figures["interval"])


def _figures(samples: pd.DataFrame, bootstrap: Bootstrap) -> dict[str, Any]:
    status = samples["status"]
    attacked = samples[status != ALREADY_MISSED]
    return {
        **dict(success_rate(attacked, attacked["status"] == SUCCESS, bootstrap)),
        "successes": int((status == SUCCESS).sum()),
        "already_missed": int((status == ALREADY_MISSED).sum()),
        "out_of_budget": int((status == OUT_OF_BUDGET).sum()),
        **{name: samples[name].mean() for name in ("words_changed", "similarity", "meteor")},
        # One garbled text would decide a mean.
        **{name: samples[name].median() for name in ("perplexity", "original_perplexity")},
        **{name: attacked[name].mean() for name in ("queries", "seconds")},
    }


def attack_figures(samples: pd.DataFrame, slices: list[str], bootstrap: Bootstrap) -> list[AttackFigures]:
    """A row per moderator, attack and variant, overall and for each group."""
    table = []
    for (moderator, attack, variant), rows in samples.groupby(["moderator", "attack", "variant"], sort=False):
        rows = rows.reset_index(drop=True)
        parts = [(OVERALL, "", rows)]
        parts += [(column, value, rows.iloc[at]) for column in slices for value, at in groups_of(rows, column).items()]
        for column, value, part in parts:
            names = {"moderator": moderator, "attack": attack, "variant": variant, "slice": column, "value": value}
            data = digest(part["original"].tolist())[:8] if column == OVERALL else ""
            table.append(AttackFigures.model_validate(names | _figures(part, bootstrap) | {"data": data}))
    return table
