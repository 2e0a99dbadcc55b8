"""The section `gate` of params.yaml."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from modaudit.audit.settings import AuditParams
from modaudit.core.schema import Schema, Share
from modaudit.core.tables import OVERALL

Metric = Literal[
    "accuracy",
    "recall",
    "false_positive_rate",
    "macro_f1",
    "f1",
    "precision",
    "roc_auc",
    "calibration_error",
    "success_rate",
]
RESULT_METRICS = tuple(metric for metric in get_args(Metric) if metric != "success_rate")
BY_VERDICTS = tuple(metric for metric in RESULT_METRICS if metric not in ("roc_auc", "calibration_error"))
"""The figures that a threshold moves."""
LOWER_IS_BETTER = ("false_positive_rate", "calibration_error", "success_rate")
BY_SLICE = ("accuracy", "recall", "false_positive_rate", "success_rate")
EVERY_SLICE = "*"
ANY_CATEGORY = "any"
FITTED = " (fitted threshold)"
"""Ends the category of the figures at a fitted threshold. A rule covers them as it does the category's own."""


class Rule(Schema):
    metric: Metric | None = None
    set: str | None = None
    moderator: str | None = None
    category: str | None = None
    """One category, or `any` for their roll-up. Without it, the rule is about each of them and the roll-up."""
    by: str | None = None
    """A slice, or `*` for all. Without it, the rule is about the overall figure."""
    floor: Share | None = None
    """The worst allowed value, and so a ceiling where lower is better."""
    max_drop: Share | None = None
    max_ratio: float | None = Field(default=None, ge=1)
    """Beside `max_drop`, how many times its earlier value a figure may be. It matters where the figure is small."""
    max_gap: Share | None = None
    paper: str | None = None
    tolerance: Share | None = None
    optional: bool = False
    """Whether it may find nothing to check."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        limits = (self.floor, self.max_drop, self.max_gap)
        if self.paper or self.tolerance is not None:
            if not self.paper or self.tolerance is None or self.metric or self.category or limits != (None, None, None):
                raise ValueError("a rule about a paper takes `paper` and `tolerance`, and nothing else")
        elif not self.metric or limits == (None, None, None):
            raise ValueError("a rule needs `metric`, and one of `floor`, `max_drop` and `max_gap`")
        elif self.by and self.metric not in BY_SLICE:
            raise ValueError(f"`by` goes only with {', '.join(BY_SLICE)}")
        elif self.max_gap is not None and not self.by:
            raise ValueError("`max_gap` needs `by`")
        if self.max_ratio is not None and (self.max_drop is None or self.metric not in LOWER_IS_BETTER):
            raise ValueError(f"`max_ratio` needs `max_drop`, and one of {', '.join(LOWER_IS_BETTER)}")
        return self

    def covers(self, key: tuple[str, str, str, str, str, str]) -> bool:
        """Whether it is about this set, moderator, slice, value, metric and category."""
        set_name, moderator, column, _, metric, category = key
        in_slice = column != OVERALL if self.by == EVERY_SLICE else column == (self.by or OVERALL)
        category = category.removesuffix(FITTED)
        named = ((self.set, set_name), (self.moderator, moderator), (self.category, category or ANY_CATEGORY))
        return in_slice and self.metric == metric and all(wanted in (None, name) for wanted, name in named)

    def covers_paper(self, key: str) -> bool:
        return f"{key}.".startswith(f"{self.paper}.")


class GateSettings(Schema):
    require: list[str] = []
    """Sets, moderators, categories and papers that fail the gate when they were not measured."""
    accept_missing: list[str] = []
    """Sets, moderators, categories, classes, slices, groups, attacks, figures and papers removed on purpose."""
    max_shrink: Share = 0.25
    """The share of its rows that a set or a class may lose."""
    fail_on_inconclusive: bool = False
    rules: list[Rule] = [
        Rule(metric="accuracy", max_drop=0.02),
        # A file may have only one label, or no groups.
        Rule(metric="recall", max_drop=0.02, optional=True),
        Rule(metric="false_positive_rate", max_drop=0.02, max_ratio=1.5, optional=True),
        Rule(metric="recall", by=EVERY_SLICE, max_drop=0.05, optional=True),
        Rule(metric="false_positive_rate", by=EVERY_SLICE, max_drop=0.05, max_ratio=2, optional=True),
    ]


class GateParams(AuditParams):
    gate: GateSettings = GateSettings()
