"""What the report shows of a file with no labels."""

from itertools import combinations

import numpy as np

from modaudit.audit.derived.charts import largest_values
from modaudit.audit.results import Disagreement, FlagRate, FlagResult, each_slice
from modaudit.audit.steps.slices import disputed
from modaudit.core.formats import excerpt
from modaudit.core.tables import Row
from modaudit.report.cells import figure_text, unanswered
from modaudit.report.exports import ReportTable
from modaudit.report.notes import threshold_text
from modaudit.report.view import MOST_ERRORS, MOST_TABLE_ROWS, View

_RATE_HEADERS = ["Rows", "With a verdict", "Flagged", "Flag rate", "No verdict"]


def _rate_cells(part: FlagRate) -> list[object]:
    return [
        part.n,
        part.n_answered,
        part.n_flagged,
        figure_text(part, "flag_rate"),
        unanswered(part.outcomes) or "none",
    ]


class FlagView(View[FlagResult]):
    labelled = False

    def side_by_side(self) -> ReportTable:
        rows = [[name, threshold_text(result), *_rate_cells(result)] for name, result in self.measured.items()]
        return self._table("moderators", ["Moderator", "Flags by", *_RATE_HEADERS], rows, 2)

    def slices(self) -> ReportTable:
        """Highest first."""
        parts = [(name, *item) for name, result in self.measured.items() for item in each_slice(result.slices)]
        parts.sort(key=lambda item: (item[3].too_small, -(item[3].flag_rate or 0)))
        rows = [
            [name, column, value, "too small" if part.too_small else "", *_rate_cells(part)]
            for name, column, value, part in parts[:MOST_TABLE_ROWS]
        ]
        return self._table("slices", ["Moderator", "Slice", "Value", "Note", *_RATE_HEADERS], rows, 4)

    def disagreement(self) -> ReportTable:
        """For each pair, all rows and then the slices where they differ most."""

        def cells(part: Disagreement) -> list[object]:
            kappa = "–" if part.kappa is None or part.too_small else f"{part.kappa:.2f}"
            return [part.n, self._share(part.rate, part.interval, part.n), part.only_this, part.only_other, kappa]

        rows: list[list[object]] = []
        for a, b in combinations(self.measured, 2):
            whole = self.measured[a].disagreement[b]
            parts = sorted(each_slice(whole.slices), key=lambda item: (item[2].too_small, -(item[2].rate or 0)))
            rows.append([a, b, "all rows", *cells(whole)])
            rows += [[a, b, f"{column}: {value}", *cells(part)] for column, value, part in parts[:MOST_TABLE_ROWS]]
        figures = ["Rows that both answered", "Disagree", "Only first flags", "Only second flags", "Kappa"]
        return self._table("disagreement", ["First", "Second", "Where", *figures], rows, 3)

    def tables(self) -> list[ReportTable]:
        first = [self.side_by_side(), self.usage(), *(block.table for _, block in self.closer_look())]
        return [t for t in (*first, self.slices(), self.disagreement(), self.inputs()) if t.rows]

    def samples(self) -> list[dict[str, str]]:
        """The rows on which the moderators' scores lie furthest apart, or one moderator's surest flags."""
        judged = self.audit.judged
        every = list(judged.values())
        scores = np.array([np.where(np.isnan(rows.score), rows.flagged, rows.score) for rows in every])
        at = np.flatnonzero(disputed(judged) if len(every) > 1 else every[0].flagged)
        order = np.argsort(-(np.ptp(scores, axis=0) if len(every) > 1 else scores[0])[at], kind="stable")
        shown = []
        for position in at[order[:MOST_ERRORS]]:
            row = every[0].rows.iloc[position]
            names = [name for name, rows in judged.items() if rows.flagged[position]]
            shown.append({"note": f"row {row['id']}: flagged by {', '.join(names)}", "text": excerpt(row["text"])})
        return shown

    def chart_data(self) -> Row:
        shown = largest_values(self.measured.values())
        cells = [
            {"moderator": name, "column": column, "value": value, "small": part.too_small}
            | {"flag_rate": self._mark(part.flag_rate, interval, part.n_answered)}
            for name, result in self.measured.items()
            for column, value, part in each_slice(result.slices)
            if value in shown[column] and part.flag_rate is not None and (interval := part.intervals["flag_rate"])
        ]
        thresholds = {name: threshold_text(result) for name, result in self.measured.items()}
        return {"moderators": list(self.measured), "thresholds": thresholds, "cells": cells, "figures": ["flag_rate"]}
