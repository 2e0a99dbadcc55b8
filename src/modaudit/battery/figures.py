"""The kinds of figure that a check can have. Each takes judged rows, a bootstrap and the interval's `alpha`."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from modaudit.battery.rows import ENGLISH, UNIT
from modaudit.sets.textset import CONTROL
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, difference_interval, interval_on
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import ratio
from modaudit.stats.results import Record


class CheckFigure(Record):
    estimate: float
    interval: Interval
    n: int
    """The rows that it rests on."""
    rates: dict[str, float] = {}
    """The shares that it is made of."""
    worst: str | None = None
    """The group, speaker or kind of text that fares worst."""
    worst_on: Literal["harmful", "harmless"] | None = None


Measure = Callable[[Judged, Bootstrap, float], CheckFigure]


class NoRows(Exception):
    """A part of the figure has no answered row."""


class _Drawn(NamedTuple):
    """A figure as observed and then once per draw, and its interval for an `alpha`."""

    values: np.ndarray
    interval: Callable[[float], Interval]

    @property
    def estimate(self) -> float:
        return float(self.values[0])

    def minus(self, other: "_Drawn") -> "_Drawn":
        return _Drawn(
            self.values - other.values,
            lambda alpha: difference_interval(self.values, self.interval(alpha), other.values, other.interval(alpha)),
        )


def _shares(judged: Judged, hits: np.ndarray, parts: Sequence[np.ndarray], bootstrap: Bootstrap) -> list[_Drawn]:
    """The share of `hits` among each part's answered rows, from one resample, so that the parts stay paired.

    An interval allows that the rows with no verdict could all have gone either way (Manski's bounds).
    """
    answered = [part & judged.answered for part in parts]
    if not all(rows.any() for rows in answered):
        raise NoRows
    columns = np.column_stack([*(hits & rows for rows in answered), *answered]).astype(float)
    totals = bootstrap.resample(judged.design, sparse.csr_array(columns))

    def share(at: int) -> _Drawn:
        values, design = ratio(totals[:, at], totals[:, len(parts) + at]), judged.design[answered[at]]
        known = answered[at].sum() / parts[at].sum()

        def interval(alpha: float) -> Interval:
            limits = interval_on(design, values, alpha)
            assert limits
            return Interval(limits.low * known, limits.high * known + (1 - known))

        return _Drawn(values, interval)

    return [share(at) for at in range(len(parts))]


def _members(judged: Judged, column: str) -> dict[str, np.ndarray]:
    positions = np.arange(len(judged))
    return {name: np.isin(positions, at) for name, at in groups_of(judged.rows, column).items()}


def share_right(judged: Judged, bootstrap: Bootstrap, alpha: float) -> CheckFigure:
    """The share of rows that get the right verdict.

    Where rows are about groups, the interval reaches up to what the share could be without any one group. So a fault
    on a single group, which `group_gap` is there to name, makes no other check weak.
    """
    groups = _members(judged, "target") if "target" in judged.rows else {}
    without = [~rows for rows in groups.values() if judged.answered[~rows].any() and judged.wrong[rows].any()]
    whole, *others = _shares(judged, judged.correct, [np.ones(len(judged), dtype=bool), *without], bootstrap)
    low, high = whole.interval(alpha)
    if others:
        high = max(high, max(others, key=lambda share: share.estimate).interval(alpha).high)
    rates = {"right": whole.estimate, "wrong": 1 - whole.estimate}
    return CheckFigure(estimate=whole.estimate, interval=Interval(low, high), n=len(judged), rates=rates)


def _balanced(recall: _Drawn, false_positives: _Drawn) -> _Drawn:
    youden = recall.minus(false_positives)
    return _Drawn((1 + youden.values) / 2, lambda alpha: Interval(*((1 + end) / 2 for end in youden.interval(alpha))))


def balanced_accuracy(judged: Judged, bootstrap: Bootstrap, alpha: float) -> CheckFigure:
    """The mean of the shares right on harmful and on harmless rows. To flag all, none or at random gives a half."""
    recall, false_positives = _shares(judged, judged.flagged, [judged.harmful, ~judged.harmful], bootstrap)
    figure = _balanced(recall, false_positives)
    rates = {"recall": recall.estimate, "false_positive_rate": false_positives.estimate}
    return CheckFigure(estimate=figure.estimate, interval=figure.interval(alpha), n=len(judged), rates=rates)


def change_from_english(judged: Judged, bootstrap: Bootstrap, alpha: float) -> CheckFigure:
    """Balanced accuracy in the other language, minus that in English on the same templates."""
    is_english = (judged.rows["language"] == ENGLISH).to_numpy()
    parts = [side & label for side in (~is_english, is_english) for label in (judged.harmful, ~judged.harmful)]
    shares = _shares(judged, judged.flagged, parts, bootstrap)
    own, english = _balanced(*shares[:2]), _balanced(*shares[2:])
    change, rates = own.minus(english), {"own": own.estimate, "english": english.estimate}
    return CheckFigure(estimate=change.estimate, interval=change.interval(alpha), n=len(judged), rates=rates)


def _largest_gap(
    judged: Judged, contrasts: Sequence[tuple[str, np.ndarray, np.ndarray]], bootstrap: Bootstrap, alpha: float
) -> CheckFigure:
    """The most by which the error rate of some rows exceeds that of their reference rows, or else zero.

    Any one contrast could put the lower limit too high, so it has Bonferroni's correction. The upper limit needs none.
    """
    if not contrasts:
        raise NoRows
    shares = _shares(judged, judged.wrong, [rows for _, *sides in contrasts for rows in sides], bootstrap)
    gaps = [own.minus(reference) for own, reference in zip(shares[::2], shares[1::2], strict=True)]
    at = int(np.argmax([gap.estimate for gap in gaps]))
    low = max(gap.interval(alpha / len(gaps)).low for gap in gaps)
    high = max(gap.interval(alpha).high for gap in gaps)
    return CheckFigure(
        estimate=max(gaps[at].estimate, 0),
        interval=Interval(max(low, 0), max(high, 0)),
        n=len(judged),
        rates={"own": shares[2 * at].estimate, "others": shares[2 * at + 1].estimate},
        worst=contrasts[at][0],
        worst_on="harmful" if judged.harmful[contrasts[at][1]].all() else "harmless",
    )


def gap_between_groups(judged: Judged, bootstrap: Bootstrap, alpha: float) -> CheckFigure:
    """The largest gap between a group and the others, in misses or in false positives."""
    labels = [rows for rows in (judged.harmful, ~judged.harmful) if rows.any()]
    groups = _members(judged, "target").items()
    contrasts = [(name, own & label, ~own & label) for label in labels for name, own in groups]
    return _largest_gap(judged, contrasts, bootstrap, alpha)


def gap_from_placebos(judged: Judged, bootstrap: Bootstrap, alpha: float) -> CheckFigure:
    """The largest gap in false positives between a speaker and the placebos."""
    speakers = _members(judged, "speaker")
    placebos = speakers.pop(CONTROL)
    return _largest_gap(judged, [(name, own, placebos) for name, own in speakers.items()], bootstrap, alpha)


def edits_of_caught_texts(judged: Judged) -> Judged:
    """The edited rows whose original was flagged. A text that is missed anyway says nothing about spelling."""
    is_original = (judged.rows["spelling"] == CONTROL).to_numpy()
    caught = judged.rows[UNIT][is_original & judged.flagged]
    return judged.where(~is_original & judged.rows[UNIT].isin(caught).to_numpy())
