"""The choices that turn predictions into figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from modaudit.audit.sampled import SampleFacts, with_strata
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet
from modaudit.stats.comparisons.adjustment import at_level
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import Judged, judge
from modaudit.stats.results import MIN_ROWS


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How verdicts become figures: thresholds, the bootstrap, and which further steps run."""

    bootstrap: Bootstrap = field(default_factory=Bootstrap)
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """By moderator."""
    category_thresholds: Mapping[str, float] = field(default_factory=dict)
    """By category, in place of the moderators' own."""
    verdict_map: Mapping[str, str] = field(default_factory=dict)
    """The category that a moderator's class stands for, where their names differ."""
    fit_goals: Mapping[str, str] = field(default_factory=dict)
    """By moderator, what a threshold is fitted for: `f1`, a rate such as `fpr=0.05`, or a bound."""
    review_goal: str | None = None
    """The bound on recall that a second, lower threshold keeps."""
    drawn_by: frozenset[str] = frozenset()
    """Where the rows are a labelled sample, the moderators whose verdicts it was drawn by."""
    prevalence: float | None = None
    """The share of harmful posts to restate precision for."""
    filtered_is_flagged: bool = False
    discover: bool = False
    adjust_for: Sequence[str] = ()
    min_rows: int = MIN_ROWS
    error_share: float = 1
    """Where several categories are audited, this one's share of the allowed chance of a false finding."""

    def corrected(self, tests: int = 1) -> Bootstrap:
        """The bootstrap for one of so many tests, with Bonferroni's correction."""
        return at_level(self.bootstrap, self.error_share / max(tests, 1))

    def split(self, families: int) -> Self:
        """The rules for one of so many families of tests, which share the allowed error equally."""
        return replace(self, error_share=self.error_share / max(families, 1))

    def among_categories(self, count: int, *, roll_up: bool) -> Self:
        """The rules for one of `count` categories, which share half of the allowed error, or for their roll-up."""
        return self.split(1 if count < 2 else 2 if roll_up else 2 * count)

    def judge(self, name: str, text_set: TextSet, predictions: Predictions, threshold: float | None = None) -> Judged:
        """The moderator's judged rows at its threshold, or at the one given."""
        drawn_by_it = threshold is None and name in self.drawn_by
        threshold = self.thresholds.get(name) if threshold is None else threshold
        judged = judge(text_set, predictions, threshold=threshold, filtered_is_flagged=self.filtered_is_flagged)
        facts = SampleFacts.of(text_set)
        return with_strata(judged, facts, drawn_by_it=drawn_by_it) if facts and len(judged) else judged
