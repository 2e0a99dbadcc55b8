"""The threshold control and the curves.

Numbers only place a mark. What the control prints is text, rounded as in the tables.
"""

import math
from collections.abc import Iterator

from modaudit.audit.derived.charts import Charts
from modaudit.audit.results import Fitted
from modaudit.audit.steps.fitting import score_scale
from modaudit.core.formats import percent
from modaudit.core.tables import Row, rounded
from modaudit.report.cells import estimate_text, fitted_threshold_text, shortened, too_few
from modaudit.report.document import PAGE, Block, Chart, Span, Text, section
from modaudit.report.subject import TargetView
from modaudit.stats.thresholds.curves import Sweep

_LEAST_NAMED_ROWS = 30
"""A smaller group is never named as the worst, since chance alone would often make it so."""
_RATE_OF = {"harmful": "recall", "harmless": "false_positive_rate"}


@section("Try another threshold", shown=PAGE, name="threshold", link="Threshold")
def threshold(view: TargetView) -> Iterator[Block]:
    if not (sliders := [_slider(view, name, charts) for name, charts in view.charts.items() if charts.overall]):
        return
    key = "Rings are the audited decisions, and dots those at the chosen threshold: blue is a gain, orange a loss. "
    few = (
        f"Groups with too few rows of a label are left out, and one with fewer than {_LEAST_NAMED_ROWS} is never named"
    )
    yield Text(
        ["Type a threshold or a target, or move the slider. ", Span(key, "rings"), f"{few} as the worst."], "note"
    )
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

    def at_stops(metric: str, texts: list[str]) -> Row:
        audited = view.totals(name)[0].text(metric)
        return {"now": audited, "texts": [audited if stop == at_cutoff else text for stop, text in enumerate(texts)]}

    def overall(posts: str, sweep: Sweep) -> Row:
        texts = at_stops(_RATE_OF[posts], list(map(estimate_text, sweep.at_stops, sweep.intervals)))
        return {"n": sweep.n, "flagged": sweep.flagged, "at": [round(share, 9) for share in sweep.at_stops], **texts}

    def group(column: str, value: str, posts: str, sweep: Sweep) -> Row:
        """Its rows are listed by their scores, so the errors at any threshold come first."""
        return {
            "column": column,
            "value": value,
            "posts": posts,
            "n": sweep.n,
            "rows": view.source(name).rows(posts, (column, value), about=f"{column}: {value}, as audited"),
            "now": _as_printed(sweep.audited),
            "at": list(map(_as_printed, sweep.at_stops)),
            "nameable": sweep.effective_rows >= _LEAST_NAMED_ROWS and not result.slices[column][value].too_small,
        }

    scale, fitted = score_scale(result), ""
    typed = {repr(scale.original(threshold)): stop for threshold, stop in charts.typed.items()}
    if isinstance(fit := result.fitted, Fitted):
        typed[repr(shortened(fit, view.audit.judged[name]))] = charts.typed[float(fit.exact_threshold)]
        fitted = f"The one that was fitted on other posts is a {fitted_threshold_text(fit, view.audit.judged[name])}."
    elif fit:
        fitted = f"None could be fitted on other posts. {fit.reason}"
    precision = [estimate_text(*found) if found else too_few("precision") for found in charts.precision]
    return {
        "moderator": name,
        "stops": [None if math.isinf(stop) else repr(scale.original(stop)) for stop in charts.stops],
        "typed": typed,
        "fitted": fitted,
        "precision": at_stops("precision", list(precision)) if precision else None,
        "start": len(charts.stops) // 2 if at_cutoff is None else at_cutoff,
        "overall": {posts: overall(posts, sweep) for posts, sweep in charts.overall.items()},
        # Lists keep their order in the page, which an object with keys such as "2" does not.
        "groups": [
            group(column, value, posts, sweep)
            for column, values in charts.sweeps.items()
            for value, sweeps in values.items()
            for posts, sweep in sweeps.items()
        ],
    }


def _as_printed(share: float) -> int:
    """The share in tenths of a percent, rounded as the tables round it."""
    return round(10 * float(percent(share)))


@section("Curves", shown=PAGE, style="fold", name="curves")
def curves(view: TargetView) -> Iterator[Block]:
    if drawn := [
        {"moderator": name, **rounded(charts.curves)} for name, charts in view.charts.items() if charts.curves
    ]:
        yield Text(
            "The first is the curve behind ROC AUC, the second precision against recall, the third calibration.", "note"
        )
        if view.weighted:
            yield Text(
                "The curves are weighted and have no intervals. Where a few rows stand for many, they may be far off.",
                "caveat",
            )
        yield Chart("curves", {"curves": drawn})
