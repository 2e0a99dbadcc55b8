"""What the page's threshold control shows for one moderator."""

import math

from modaudit.audit.derived.charts import Charts
from modaudit.audit.results import Result
from modaudit.audit.steps.fitting import score_scale
from modaudit.core.tables import Row
from modaudit.report.cells import drawn, estimate_text, figure_text
from modaudit.stats.thresholds.curves import Sweep

LEAST_NAMED_ROWS = 30
"""A smaller group is never named as the worst, since chance alone would often make it so."""
_FIGURES = {"harmful": "recall", "harmless": "false_positive_rate"}


def threshold_control(result: Result, charts: Charts) -> Row:
    at_cutoff = charts.stops.index(result.cutoff) if result.cutoff is not None else None

    def overall(posts: str, sweep: Sweep) -> Row:
        audited = figure_text(result, _FIGURES[posts])
        texts = [
            audited if stop == at_cutoff else estimate_text(share, interval)
            for stop, (share, interval) in enumerate(zip(sweep.at_stops, sweep.intervals, strict=True))
        ]
        return {"n": sweep.n, "now": audited, "at": [round(share, 9) for share in sweep.at_stops], "texts": texts}

    def group(sweep: Sweep, too_small: bool) -> Row:
        nameable = sweep.effective_rows >= LEAST_NAMED_ROWS and not too_small
        return {"n": sweep.n, "now": drawn(sweep.audited), "at": list(map(drawn, sweep.at_stops)), "nameable": nameable}

    return {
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
