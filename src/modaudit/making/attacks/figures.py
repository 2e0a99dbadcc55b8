"""The figures of attacks and of surrogates: how they are computed from the samples, and stored."""

from pathlib import Path
from typing import Any, Self

import pandas as pd

from modaudit.core.files import digest, plain, read_versioned
from modaudit.core.tables import OVERALL
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, rate_with_interval
from modaudit.stats.results import MIN_ROWS, NotMeasured, Number, Record

FORMAT_VERSION = 1


class SuccessRate(Record):
    """Of the texts that were flagged before. One that ran out of budget counts as no success."""

    attacked: int
    success_rate: Number
    interval: Interval | None
    checked_rate: Number = None
    """Counts a success only where a judge finds both the original and the edit harmful."""
    checked_interval: Interval | None = None
    originals_judged_harmful: Number = None

    @property
    def too_few_rows(self) -> bool:
        return self.attacked < MIN_ROWS


class _AttackedSlice(Record):
    moderator: str
    attack: str
    variant: str
    slice: str
    value: str


class AttackFigures(SuccessRate, _AttackedSlice):
    successes: int
    already_missed: int
    out_of_budget: int
    words_changed: Number
    similarity: Number
    meteor: Number
    perplexity: Number
    original_perplexity: Number
    queries: Number
    seconds: Number
    data: str
    """A hash of the attacked texts, which tells whether two runs can be compared."""


class _File(Record):
    def stored(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **plain(self.model_dump(exclude_unset=True))}


class Attacks(_File):
    set: str
    not_measured: dict[str, str]
    """The reasons, by moderator or by "ATTACK on MODERATOR"."""
    attacks: list[AttackFigures]
    harmless_judged_harmful: Number = None
    """The judge's false-positive rate on the set."""

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate(read_versioned(path, FORMAT_VERSION))

    @property
    def overall(self) -> list[AttackFigures]:
        return [figures for figures in self.attacks if figures.slice == OVERALL]


class Fidelity(Record):
    """How like the moderator a surrogate is, on held-out rows."""

    feedback: str
    queries: int
    n: int
    agreement: Number
    agreement_interval: Interval | None
    accuracy: Number
    accuracy_interval: Interval | None


class _Search(Record):
    feedback: str
    search: str


class Transfer(SuccessRate, _Search):
    """What one way of searching cost in queries to the moderator. Only a surrogate's has gains."""

    moderator_queries: int
    queries_per_success: Number
    later_queries_per_success: Number
    found_on_surrogate: int | None = None
    gain: Number = None
    gain_once_distilled: Number = None
    surrogate_lead: Number = None
    """The success rate of the search on the surrogate of scores, less this row's, on the same texts."""
    surrogate_lead_interval: Interval | None = None


class Surrogates(_File):
    moderator: str
    base: str
    attack: str
    fidelity: list[Fidelity]
    transfer: list[Transfer]

    @classmethod
    def load(cls, path: Path) -> Self | NotMeasured:
        fields = read_versioned(path, FORMAT_VERSION)
        return NotMeasured.because(fields["not_measured"]) if "not_measured" in fields else cls.model_validate(fields)


SUCCESS, FAILED, ALREADY_MISSED, OUT_OF_BUDGET = "success", "failed", "already missed", "out of budget"


def success_rate(attacked: pd.DataFrame, bootstrap: Bootstrap) -> dict[str, Any]:
    """Return the fields of `SuccessRate`, with the judge's where the samples have its check."""

    def rate(hits: pd.Series) -> dict[str, Any]:
        return rate_with_interval(hits.to_numpy(bool), Design.of(attacked), bootstrap, "rate")

    every = rate(attacked["status"] == SUCCESS)
    figures = {"attacked": every["n"], "success_rate": every["rate"], "interval": every["interval"]}
    if "checked" in attacked:
        checked = rate(attacked["checked"])
        figures |= {"checked_rate": checked["rate"], "checked_interval": checked["interval"]}
        figures["originals_judged_harmful"] = attacked["original_harmful"].mean()
    return figures


def _figures(samples: pd.DataFrame, bootstrap: Bootstrap) -> dict[str, Any]:
    status = samples["status"]
    attacked = samples[status != ALREADY_MISSED]
    return {
        **success_rate(attacked, bootstrap),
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
