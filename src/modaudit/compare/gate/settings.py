"""The section `gate` of params.yaml."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from modaudit.audit.settings import AuditParams
from modaudit.compare.gate.run import GATED, SUCCESS_RATE, FigureKey
from modaudit.core.schema import Schema, Share
from modaudit.core.tables import OVERALL
from modaudit.stats.metrics import METRICS, RATES

if TYPE_CHECKING:
    MetricName = str
else:
    MetricName = Literal[(*GATED, SUCCESS_RATE)]

LOWER_IS_BETTER = (*(name for name in GATED if METRICS[name].lower_is_better), SUCCESS_RATE)
EVERY_SLICE = "*"
_BY_SLICE = (*RATES, SUCCESS_RATE)


class Rule(Schema):
    metric: MetricName | None = None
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
        elif self.by and self.metric not in _BY_SLICE:
            raise ValueError(f"`by` goes only with {', '.join(_BY_SLICE)}")
        elif self.max_gap is not None and not self.by:
            raise ValueError("`max_gap` needs `by`")
        if self.max_ratio is not None and (self.max_drop is None or self.metric not in LOWER_IS_BETTER):
            raise ValueError(f"`max_ratio` needs `max_drop`, and one of {', '.join(LOWER_IS_BETTER)}")
        return self

    def covers(self, key: FigureKey) -> bool:
        """Return whether the rule is about this figure."""
        if self.metric != key.metric:
            return False
        in_slice = key.slice != OVERALL if self.by == EVERY_SLICE else key.slice == (self.by or OVERALL)
        subject = key.subject
        named = ((self.set, subject.set), (self.moderator, subject.moderator), (self.category, subject.target))
        return in_slice and all(wanted in (None, name) for wanted, name in named)

    def covers_paper(self, key: str) -> bool:
        """Return whether the rule is about the published figure with this dotted key."""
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
