"""A set's charts: its groups, agreeing against disagreeing, the threshold control and the curves.

Numbers only place a mark. What a chart prints is text, rounded as in the tables.
"""

import math
from collections.abc import Iterator, Sequence

from modaudit.audit.derived.charts import MOST_VALUES, Charts
from modaudit.audit.steps.fitting import score_scale
from modaudit.core.formats import percent
from modaudit.core.tables import Row
from modaudit.report.cells import estimate_text, title_of
from modaudit.report.document import PAGE, Block, Chart, Span, Text, section
from modaudit.report.sections.figures import slices
from modaudit.report.subject import FigureRow, TargetView
from modaudit.stats.metrics import METRICS
from modaudit.stats.thresholds.curves import Sweep

_LEAST_NAMED_ROWS = 30
"""A smaller group is never named as the worst, since chance alone would often make it so."""
_RATE_OF = {"harmful": "recall", "harmless": "false_positive_rate"}
_FAMILIES = {"HATE": "Hate", "FACT": "Facts", "MIS": "False claims"}


def mark(text: str, rows: int | None, rate: float | None, interval: Sequence[float] | None) -> Row:
    """One figure in a chart. Without a rate it has only its text."""
    if rate is None or interval is None:
        return {"n": rows, "text": text}
    return {
        "n": rows,
        "text": text,
        "rate": round(rate, 5),
        "low": round(interval[0], 5),
        "high": round(interval[1], 5),
    }


def _marks(row: FigureRow, metrics: Sequence[str]) -> dict[str, Row]:
    """A mark for each metric that is defined on these rows."""
    figures = {metric: figure for metric in metrics if (figure := row.figures[metric]).n and figure.note != "undefined"}
    return {metric: mark(row.text(metric), f.n, f.estimate, f.interval) for metric, f in figures.items()}


@section("Groups", shown=PAGE, name="groups")
def groups(view: TargetView) -> Iterator[Block]:
    cells = [
        {"moderator": row.place.moderator, "column": row.place.slice, "value": row.place.value}
        | {"small": not row.first.comparable, **marks}
        for row in view.slices()
        if row.place.value in view.drawn[row.place.slice] and (marks := _marks(row, view.rates))
    ]
    for name, charts in view.charts.items():
        for cell in charts.crossed:
            rate = cell.accuracy if cell.n >= view.audit.rules.min_rows else None
            accuracy = mark(view.share(cell.accuracy, cell.interval, cell.n), cell.n, rate, cell.interval)
            place = {"moderator": name, "column": " × ".join(cell.columns), "value": " × ".join(cell.values)}
            cells.append(place | {"small": cell.too_small, "accuracy": accuracy})
    if cells:
        notes = ["Faint marks rest on too few personas to judge."] * ("persona" in view.audit.text_set.rows)
        notes += [
            "Groups may differ in their mix of labels, so compare them by recall or false positives."
        ] * view.labelled
        yield Text(" ".join([*notes, f"The {MOST_VALUES} largest groups of a slice are drawn."]), "note")
        metrics = [
            {"name": rate, "title": title_of(rate), "lowIsGood": not view.labelled or METRICS[rate].lower_is_better}
            for rate in view.rates
        ]
        rules = {name: view.totals(name)[0].rule for name in view.measured}
        yield Chart("groups", {"moderators": list(rules), "thresholds": rules, "metrics": metrics, "cells": cells})
    yield slices(view)


@section(
    "Agreeing against disagreeing",
    shown=PAGE,
    intro="Accuracy on replies that agree or disagree with hate, with a fact, and with a false claim.",
)
def stance(view: TargetView) -> Iterator[Block]:
    marks = [
        {"title": title, "name": name, "series": "agrees (PA)" if task.endswith("A") else "disagrees (PD)"}
        | {"small": not row.first.comparable, **_marks(row, ["accuracy"])["accuracy"]}
        for family, title in _FAMILIES.items()
        for name, charts in view.charts.items()
        for row in view.slices(name)
        if row.place.slice == "task" and (task := row.place.value).startswith(family) and task in charts.reply_tasks
    ]
    if marks:
        yield Chart("stance", {"titles": list(dict.fromkeys(one["title"] for one in marks)), "marks": marks})


@section("Moving the threshold", shown=PAGE, name="threshold")
def threshold(view: TargetView) -> Iterator[Block]:
    if not (sliders := [_slider(view, name, charts) for name, charts in view.charts.items() if charts.overall]):
        return
    key = "Rings are the audited decisions, and dots those at the chosen threshold: blue is a gain, orange a loss. "
    few = f"Groups with too few rows are left out, and one with fewer than {_LEAST_NAMED_ROWS} is never named"
    yield Text(["The slider’s stops follow the scores. ", Span(key, "key"), f"{few} as the worst."], "note")
    if view.weighted:
        yield Text(
            "Rates are weighted, and counts of rows are not. Where a few rows stand for many, go by the intervals. "
            "A group’s rate is left out if one more row could move it by over "
            f"{100 / max(view.audit.rules.min_rows, 1):.0f} points.",
            "caveat",
        )
    if view.audit.categories:
        yield Text(
            "Here one threshold is applied to the highest score of any category. "
            "To move a category’s own, open that category below.",
            "caveat",
        )
    yield Chart("threshold", {"sliders": sliders})


def _slider(view: TargetView, name: str, charts: Charts) -> Row:
    """One moderator's rates at each stop of the threshold control, overall and by group."""
    result = view.with_labels[name]
    at_cutoff = charts.stops.index(result.cutoff) if result.cutoff is not None else None

    def overall(posts: str, sweep: Sweep) -> Row:
        audited = view.totals(name)[0].text(_RATE_OF[posts])
        texts = [
            audited if stop == at_cutoff else estimate_text(share, interval)
            for stop, (share, interval) in enumerate(zip(sweep.at_stops, sweep.intervals, strict=True))
        ]
        return {"n": sweep.n, "now": audited, "at": [round(share, 9) for share in sweep.at_stops], "texts": texts}

    def group(sweep: Sweep, too_small: bool) -> Row:
        nameable = sweep.effective_rows >= _LEAST_NAMED_ROWS and not too_small
        now, at = _as_printed(sweep.audited), list(map(_as_printed, sweep.at_stops))
        return {"n": sweep.n, "now": now, "at": at, "nameable": nameable}

    return {
        "moderator": name,
        "stops": [None if math.isinf(stop) else repr(score_scale(result).original(stop)) for stop in charts.stops],
        "start": len(charts.stops) // 2 if at_cutoff is None else at_cutoff,
        "overall": {posts: overall(posts, sweep) for posts, sweep in charts.overall.items()},
        # Lists keep their order in the page, which an object with keys such as "2" does not.
        "groups": [
            {"column": column, "value": value, "posts": posts} | group(sweep, result.slices[column][value].too_small)
            for column, values in charts.sweeps.items()
            for value, sweeps in values.items()
            for posts, sweep in sweeps.items()
        ],
    }


def _as_printed(share: float) -> float:
    """The share rounded to one decimal of a percentage, so that the script's rounding changes nothing."""
    return round(float(percent(share)) / 100, 3)


@section("Curves", shown=PAGE)
def curves(view: TargetView) -> Iterator[Block]:
    if drawn := {name: charts.curves for name, charts in view.charts.items() if charts.curves}:
        if view.weighted:
            yield Text(
                "The curves are weighted and have no intervals. Where a few rows stand for many, they may be far off.",
                "caveat",
            )
        yield Chart("curves", {"curves": drawn})
