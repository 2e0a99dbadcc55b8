"""The figures that only charts show. They are many, so they are computed on demand and not stored."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

import numpy as np

from modaudit.audit.results import Fitted, FlagResult, Result, Slices
from modaudit.audit.rules import Rules
from modaudit.audit.steps.fitting import score_scale
from modaudit.core.labels import HARMFUL
from modaudit.stats.comparisons.groups import groups_of, rests_on_few_personas
from modaudit.stats.intervals.bootstrap import Interval, rate_with_interval
from modaudit.stats.intervals.delong import has_scores
from modaudit.stats.judged import Judged
from modaudit.stats.kumar import ATTRIBUTES, FAMILIES, REPLY_TASKS
from modaudit.stats.prevalence import precision_at
from modaudit.stats.results import Record
from modaudit.stats.thresholds.curves import (
    Curve,
    Sweep,
    Sweeper,
    curves,
    equal_stops,
    round_thresholds,
    threshold_stops,
)

MOST_VALUES = 60
_MOST_COLUMNS = 4
_MOST_CROSSINGS = 3


class CrossedSlice(Record):
    """The rows that two slices share."""

    columns: tuple[str, str]
    values: tuple[str, str]
    n: int
    accuracy: float
    interval: Interval
    too_small: bool


class Charts(Record):
    curves: dict[str, Curve]
    stops: list[float]
    """The thresholds of the sweeps. Empty where the moderator has no scores."""
    typed: dict[float, int]
    """For each round threshold, and the fitted one, the position of the stop that flags the same rows."""
    overall: dict[str, Sweep]
    """The harmful and the harmless rows, where there are enough of them."""
    precision: list[tuple[float, Interval] | None]
    """At each stop that flags enough rows, if there are both sweeps. It takes their share of harm as given."""
    sweeps: Slices[dict[str, Sweep]]
    """The same for each slice."""
    crossed: list[CrossedSlice]
    reply_tasks: list[str]
    """Those of a class that the moderator sees. On the others it is right by never flagging."""


def largest_values(results: Iterable[Result | FlagResult]) -> dict[str, set[str]]:
    """For each column, the values that are drawn."""
    largest: dict[str, dict[str, int]] = {}
    for result in results:
        for column, parts in result.slices.items():
            for value, part in parts.items():
                largest.setdefault(column, {}).setdefault(value, part.n)
    return {column: set(sorted(sizes, key=lambda v: -sizes[v])[:MOST_VALUES]) for column, sizes in largest.items()}


def measure_charts(result: Result, judged: Judged, drawn: Mapping[str, set[str]], rules: Rules) -> Charts:
    """One moderator's curves, threshold sweeps and crossed slices. `drawn` has the values to chart."""

    def by_label(at: np.ndarray) -> dict[str, np.ndarray]:
        at = at[judged.answered[at]]
        sides = {"harmful": at[judged.harmful[at]], "harmless": at[~judged.harmful[at]]}
        return {posts: rows for posts, rows in sides.items() if len(rows) >= max(rules.min_rows, 1)}

    def is_enough(at: np.ndarray, posts: str) -> bool:
        """A group's sweep has no interval, and with weights one row that was not sampled could overturn it."""
        design = judged.design[at].of_label(judged.harmful[at] == (posts == "harmful"))
        return design.weights is None or 1 / design.sway >= rules.min_rows

    overall, sweeps, scale = {}, {}, score_scale(result)
    wanted = round_thresholds(scale)
    wanted += [float(result.fitted.exact_threshold)] if isinstance(result.fitted, Fitted) else []
    if stops := threshold_stops(judged, result.cutoff, scale, wanted) if has_scores(judged) else []:
        sweeper = Sweeper(judged, stops)
        for posts in by_label(np.arange(len(judged))):
            overall[posts] = sweeper.with_intervals(judged.answered_with(harmful=posts == "harmful"), rules.bootstrap)
        for column in list(result.slices)[:_MOST_COLUMNS]:
            sweeps[column] = {
                value: {posts: sweeper.sweep(rows) for posts, rows in by_label(at).items() if is_enough(at, posts)}
                for value, at in groups_of(judged.rows, column).items()
                if value in drawn[column]
            }
    tasks = groups_of(judged.rows, "task") if "task" in judged.rows else {}
    return Charts(
        curves=curves(judged, rules.min_rows),
        stops=stops,
        typed=equal_stops(judged, stops, wanted) if stops else {},
        overall=overall,
        precision=list(_precision(judged, rules, **overall)) if len(overall) == 2 else [],
        sweeps=sweeps,
        crossed=list(_crossed(result, judged, rules)),
        reply_tasks=[t for t in REPLY_TASKS if t in tasks and {FAMILIES[t[:-3]], HARMFUL} & set(judged.classes)],
    )


def _precision(
    judged: Judged, rules: Rules, harmful: Sweep, harmless: Sweep
) -> Iterator[tuple[float, Interval] | None]:
    share = judged.design[judged.answered].mean(judged.harmful[judged.answered])
    for stop, (of_recall, of_alarms) in enumerate(zip(harmful.intervals, harmless.intervals, strict=True)):
        if of_recall and of_alarms and harmful.flagged[stop] + harmless.flagged[stop] >= rules.min_rows:
            yield precision_at(share, harmful.at_stops[stop], of_recall, harmless.at_stops[stop], of_alarms)
        else:
            yield None


def _crossed(result: Result, judged: Judged, rules: Rules) -> Iterator[CrossedSlice]:
    """Pairs of persona attributes, or else of the first columns, where the cells are few enough."""
    sizes = {column: len(parts) for column, parts in result.slices.items() if len(parts) > 1}
    columns = sorted((column for column in sizes if column in ATTRIBUTES), key=sizes.__getitem__) or list(sizes)
    pairs = [(a, b) for a, b in combinations(columns[:_MOST_COLUMNS], 2) if sizes[a] * sizes[b] <= MOST_VALUES]
    personas = judged.rows.filter(["persona"])
    for a, b in pairs[:_MOST_CROSSINGS]:
        seconds = groups_of(judged.rows, b)
        for first, in_first in groups_of(judged.rows, a).items():
            for second, in_second in seconds.items():
                if len(at := np.intersect1d(in_first, in_second, assume_unique=True)):
                    yield CrossedSlice(
                        columns=(a, b),
                        values=(first, second),
                        too_small=len(at) < rules.min_rows or rests_on_few_personas(personas.iloc[at], a),
                        **rate_with_interval(judged.correct[at], judged.design[at], rules.bootstrap, "accuracy"),
                    )
