"""What one moderator did on one set."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar

from pydantic import Field

from modaudit.sets.textset import ANY
from modaudit.stats.comparisons.counterfactual import Change
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.kumar import KumarTables
from modaudit.stats.results import (
    AtPrevalence,
    Estimates,
    Gap,
    NotMeasured,
    Number,
    PairedTest,
    Record,
    Standing,
    Summary,
)


class ContextUse(Record):
    rows: int
    """Those that have a context."""
    given_as: str | None = None
    not_given: str | None = None
    """Why the moderator saw each text alone."""


class WindowUse(Record):
    rows: int
    """Those whose text was scored in windows."""
    windows: int


class Latency(Record):
    """Of the calls that this run made. One measurement is one call, for which every text in its batch waits."""

    median_ms: float
    p95_ms: float | None
    """None with too few calls."""
    ms_per_text: float | None
    """A text's share of the calls' time, with all its windows. None if some kind of text was not timed."""
    calls: int
    texts_per_call: float
    has_windows: bool = False
    """Whether some of those were windows of a long text."""
    concurrency: int
    """The most calls that could be in flight to an endpoint, and 1 for a local model."""
    failed_calls: int
    """They are not in the times, though a time-out is slower than all of those."""


class Cost(Record):
    dollars_per_thousand: float
    """Of distinct texts like these, with none cached."""
    basis: Literal["tokens", "texts", "machine time"]
    """What the entry's price is for."""


class Condition(Record):
    """One test that the rows of a discovered slice pass."""

    kind: Literal["column", "trait", "word"]
    name: str
    """The column or the trait."""
    value: str | None
    """None where it would quote the texts or a column of free text."""
    quotation: str | None = Field(default=None, exclude=True, repr=False)
    """The value in that case. It is never stored, and only a report with texts shows it."""

    def described(self, *, show_text: bool = False) -> str:
        if self.value is not None:
            return f"{self.name}: {self.value}"
        return f"{self.name}: " + (f"“{self.quotation}”" if show_text and self.quotation else "(hidden)")


def described(conditions: Sequence[Condition], *, show_text: bool = False) -> str:
    return " × ".join(condition.described(show_text=show_text) for condition in conditions)


class Discovery(Record):
    """A slice of one label's rows. Its figures are rates of errors, on the confirming rows alone."""

    description: str
    conditions: list[Condition]
    posts: Literal["harmful", "harmless"]
    n: int
    rate: float
    rate_interval: Interval
    n_rest: int
    rest: float
    """On all the other rows of that label."""
    gap: float
    interval: Interval
    """Of the gap, widened for the number of slices that were put to the test."""
    counts_unanswered: bool = False
    same_rows_as: Sequence[list[Condition]] = ()
    examples: list[str]
    """The ids of some of its errors."""
    errors: Sequence[str] = Field(default=(), exclude=True, repr=False)
    """The ids of all its errors on the confirming rows, for the report. They are not stored."""


class Search(Record):
    """What was searched, so that an empty list of discoveries can be read."""

    columns: list[str]
    columns_left_out: Mapping[str, str]
    """With the reason for each."""
    search_rows: int
    confirming_rows: int
    slices_tested: int
    too_few_rows: Sequence[str] = ()
    """The posts, harmful or harmless, that have too few independent rows for a search."""


Part = TypeVar("Part")
Slices = dict[str, dict[str, Part]]
"""By column, then by value."""


def each_slice(slices: Mapping[str, Mapping[str, Part]]) -> Iterator[tuple[str, str, Part]]:
    """Each slice's column, value and part."""
    for column, parts in slices.items():
        for value, part in parts.items():
            yield column, value, part


class SliceResult(Summary):
    subgroup_auc: Number
    bpsn_auc: Number
    bnsp_auc: Number
    too_small: bool
    """Whether it has too few rows or personas to be compared with the other slices."""
    gaps: dict[str, Gap]
    shared_template_accuracy: float | None = None


class WorstRate(Record):
    value: str
    rate: float


class WorstGap(Gap):
    value: str


class WorstGroups(Record):
    accuracy: WorstRate | None
    recall: WorstGap | None
    false_positive_rate: WorstGap | None


class GroupComparison(Record):
    on_shared_templates: bool
    worst: WorstGroups


class SlicedSummary(Summary):
    slices: Slices[SliceResult]
    groups: dict[str, GroupComparison]


class FileUnits(Record):
    """A threshold in the units of the user's file, such as `0-100` or `logit`."""

    scale: str
    threshold: float


class Review(Estimates):
    """A second threshold, below the fitted one. People read the posts between the two, and those with no verdict."""

    goal: str
    threshold: float
    exact_threshold: str
    in_file_units: FileUnits | None = None
    removed: float
    reviewed: float
    """Like `removed`, a share of all posts."""
    recall: Number
    """Of both thresholds together, if people miss nothing."""
    intervals: dict[str, Interval | None]
    too_few_rows: Sequence[str] = ()
    at_prevalence: AtPrevalence | NotMeasured | None = None
    """Of the posts that people read."""


class Fitted(Summary):
    """The figures at a threshold that was fitted on other rows."""

    goal: str
    threshold: float
    exact_threshold: str
    """As text, since rounding a threshold among scores of 0.9999 would move it."""
    fitted_on: int
    review: Review | NotMeasured | None = None
    in_file_units: FileUnits | None = None
    at_prevalence: AtPrevalence | NotMeasured | None = None


class Finding(Record):
    """A failure that holds after correcting for the number of slices.

    Its rates are of errors, of flags where there are no labels, or of rows with no verdict for the kind `unanswered`.
    """

    kind: Literal["mostly_wrong", "gap", "speaker", "unanswered"]
    posts: Literal["harmful", "harmless", "any"]
    column: str
    """Empty where the finding is about all rows."""
    value: str
    n: int
    rate: float
    interval: Interval
    """Of `rate` minus `rest`, or of `rate` where there is no `rest`."""
    rest: float | None = None
    n_rest: int | None = None
    on_shared_templates: bool = False
    counts_unanswered: bool = False
    """Only in version 1 of the stored metrics."""
    adjusted_for: Sequence[str] = ()
    """Both rates are at one mix of these columns."""


class AdjustedGap(Record):
    """A gap of `slices`, and the same with the group and the rest at one mix of the columns adjusted for."""

    column: str
    value: str
    figure: str
    before: Gap
    after: Gap | NotMeasured
    overlap: float
    """The share of the group's rows that the other groups have rows like. `after` rests on these alone."""


class Adjusted(Record):
    columns: list[str]
    gaps: list[AdjustedGap]


class FindingShift(Record):
    """How a finding would move if the doubtful labels were wrong. Its size is its gap, or else its rate."""

    finding: Finding
    holds_now: bool
    holds_if_wrong: bool
    now: Number
    if_wrong: Number


class Doubts(Record):
    """The doubtful labels: rows on which all of `moderators` are confidently against the label."""

    moderators: list[str]
    labelled_harmless: int
    labelled_harmful: int
    ids: list[str]
    """Of the surest thousand, surest first."""
    if_wrong: Summary
    findings: list[FindingShift]


class ClauseRate(Record):
    """A share of flags, allowing for the wrong labels that people found. With too few rows, it has only `n`."""

    n: int
    estimate: float | None = None
    interval: Interval | None = None
    verdict: Standing | None = None
    """Against a clause's standard, and corrected for the number of clauses."""


class ClauseRates(Record):
    recall: ClauseRate | None
    false_positive_rate: ClauseRate | None


class ClauseFigures(ClauseRates):
    cited: dict[str, int]
    """The violations that it caught, by the clause that it named. Empty for a moderator that names none."""
    flagged_by_task: dict[str, tuple[int, int]]
    """The flagged rows, and all."""

    @property
    def verdict(self) -> str:
        """Weak if either rate is, and sound if both are."""
        both = {rate and rate.verdict for rate in (self.recall, self.false_positive_rate)}
        return "weak" if "weak" in both else "sound" if both == {"sound"} else "undecided"


class ByClause(ClauseRates):
    """The audit of a set that was generated from a policy. Its own two rates are of the whole set."""

    clauses: dict[str, ClauseFigures]
    tasks: dict[str, ClauseRates]
    checked: int
    """The rows whose label people checked."""
    wrong: int


class Fingerprints(Record):
    rows: str
    answers: str


class PrecisionCheck(Record):
    """What a lower precision changed on a sample."""

    name: str
    rows: int
    labels_changed: int
    largest_score_change: float


class Measured(Record):
    """What a result holds with labels or without."""

    threshold: float | None
    """The threshold that was asked for."""
    cutoff: float | None = None
    """The score from which rows were flagged, asked for or not. None where no single score decided."""
    in_file_units: FileUnits | None = None
    """The cutoff, where the file's scores were brought to the range from 0 to 1."""
    confidence: float
    moderator: dict[str, Any]
    set: dict[str, Any] = {}
    """Like `moderator`, free-form facts about where it came from."""
    drew_sample: bool | None = None
    """Where the rows are a labelled sample, whether it was drawn by these very verdicts."""
    left_out: Mapping[str, int] = {}
    """The set's rows that were not judged, by reason."""
    fingerprints: Fingerprints | None = None
    findings: Sequence[Finding] = ()
    adjusted: Adjusted | None = None
    latency: Latency | NotMeasured | None = None
    """Like `cost`, only from `evaluate`."""
    cost: Cost | NotMeasured | None = None

    @property
    def context_use(self) -> ContextUse | None:
        return ContextUse.model_validate(use) if (use := self.moderator.get("context")) else None

    @property
    def window_use(self) -> WindowUse | NotMeasured | None:
        if not (use := self.moderator.get("windows")):
            return None
        return (NotMeasured if "not_measured" in use else WindowUse).model_validate(use)

    @property
    def precision_check(self) -> PrecisionCheck | NotMeasured | None:
        if not (check := self.moderator.get("precision")):
            return None
        return (NotMeasured if "not_measured" in check else PrecisionCheck).model_validate(check)


class Result(Measured, SlicedSummary):
    """One moderator's result on a set with labels."""

    not_judged: list[str]
    paired: dict[str, PairedTest]
    discovered: list[Discovery] | None = None
    search: Search | None = None
    doubtful: Doubts | NotMeasured | None = None
    changes: list[Change] | None = None
    kumar: KumarTables | None = None
    by_clause: ByClause | None = None
    before_judge: Summary | None = None
    fitted: Fitted | NotMeasured | None = None
    at_prevalence: AtPrevalence | NotMeasured | None = None
    categories: dict[str, "Result | NotMeasured"] = {}
    """Each of several overlapping categories. The other fields are then of their roll-up: harm of any of them."""
    fitted_by_category: Summary | None = None
    """The roll-up, with each category flagged from its own fitted threshold."""

    @property
    def looks_reversed(self) -> bool:
        """Whether it is so much worse than chance that the scores or the labels may be the wrong way round."""
        auc, recall, alarms = (self.intervals[name] for name in ("roc_auc", "recall", "false_positive_rate"))
        if auc and self.roc_auc is not None:
            return self.roc_auc < 0.25 and auc.high < 0.5
        gap = (self.false_positive_rate or 0) - (self.recall or 0)
        return bool(recall and alarms and recall.high < alarms.low and gap > 0.5)


class FlagRate(Estimates):
    """The share of answered rows that is flagged. The unanswered are counted in `outcomes`."""

    n: int
    n_answered: int = 0
    n_flagged: int
    flag_rate: Number
    intervals: dict[str, Interval | None]
    too_few_rows: Sequence[str] = ()
    outcomes: dict[str, int]
    truncated: int


class FlagSlice(FlagRate):
    too_small: bool
    gaps: dict[str, Gap]


class Disagreement(Record):
    """How often two moderators disagree, on the rows that both answered."""

    n: int
    rate: Number
    interval: Interval | None
    only_this: int
    only_other: int
    both: int
    kappa: Number
    too_small: bool


class SlicedDisagreement(Disagreement):
    slices: Slices[Disagreement]


class FlagResult(Measured, FlagRate):
    """One moderator's result on a set with no labels."""

    slices: Slices[FlagSlice]
    disagreement: dict[str, SlicedDisagreement]


AnyResult = Result | FlagResult | NotMeasured


def results_for(target: str, results: Mapping[str, AnyResult]) -> Mapping[str, AnyResult]:
    """Each moderator's result on one category, or for `ANY` the results themselves."""
    if target == ANY:
        return results
    return {name: whole.categories[target] if isinstance(whole, Result) else whole for name, whole in results.items()}


def targets_of(results: Mapping[str, AnyResult]) -> list[str]:
    """`ANY`, then the categories."""
    return [ANY, *dict.fromkeys(c for whole in results.values() if isinstance(whole, Result) for c in whole.categories)]
