"""What the report shows of a set with labels."""

from functools import cached_property
from itertools import combinations

import numpy as np

from modaudit.audit.derived.charts import largest_values, measure_charts
from modaudit.audit.derived.pairs import slice_leads
from modaudit.audit.results import Fitted, Result, each_slice
from modaudit.audit.sampled import SampleFacts
from modaudit.core.formats import excerpt
from modaudit.core.tables import TOO_FEW_ROWS, Row
from modaudit.report import sample_view
from modaudit.report.cells import (
    RATE_HEADERS,
    RATES,
    bare_text,
    difference_text,
    figure_text,
    p_value_text,
    rate_cells,
    unanswered,
)
from modaudit.report.exports import ReportTable
from modaudit.report.fitted_digits import fitted_threshold_text
from modaudit.report.notes import threshold_text
from modaudit.report.pairs_view import paired_slices_table
from modaudit.report.threshold_view import threshold_control
from modaudit.report.view import MOST_ERRORS, MOST_TABLE_ROWS, View
from modaudit.stats.results import PairedTest, Summary

_CLASS_FIGURES = ("precision", "recall", "f1")


class SetView(View[Result]):
    labelled = True

    def side_by_side(self) -> ReportTable:
        rows: list[list[object]] = []
        for name, result in self.measured.items():
            variants: list[tuple[str, str, Summary]] = [(name, threshold_text(result), result)]
            if result.before_judge:
                variants.append((f"{name}, before the judge", threshold_text(result), result.before_judge))
            if isinstance(fitted := result.fitted, Fitted):
                threshold = fitted_threshold_text(fitted, self.audit.judged[name])
                variants.append((f"{name}, fitted for {fitted.goal}", threshold, fitted))
            for title, threshold, part in variants:
                others = [figure_text(part, "macro_f1"), figure_text(part, "roc_auc")]
                rows.append([title, threshold, *rate_cells(part), *others, bare_text(part, "majority_accuracy")])
        headers = ["Moderator", "Flags by", *RATE_HEADERS, "Macro F1", "ROC AUC", "Commonest label"]
        return self._table("moderators", headers, rows, 2)

    def fitted_lines(self, name: str) -> list[tuple[str, Summary]]:
        """Where a threshold was fitted: the audited figures and the fitted ones, each with how it flags."""
        result = self.measured[name]
        audited = (f"As audited, by {threshold_text(result)}", result)
        if isinstance(fitted := result.fitted, Fitted):
            threshold = fitted_threshold_text(fitted, self.audit.judged[name])
            return [(f"Fitted for {fitted.goal}, by {threshold}", fitted), audited]
        return [("By each category's fitted threshold", fit), audited] if (fit := result.fitted_by_category) else []

    def whole_file(self) -> ReportTable:
        rows = sample_view.page_rows(self.measured, SampleFacts.of(self.audit.text_set), self.audit.rules.min_rows)
        return self._table("whole-file", ["Moderator", "Rows", *sample_view.HEADERS], rows[:MOST_TABLE_ROWS], 2)

    def unseen(self) -> dict[str, list[str]]:
        """Moderators by the classes that they are not judged on."""
        blind: dict[str, list[str]] = {}
        for name, result in self.measured.items():
            if result.not_judged:
                blind.setdefault(", ".join(result.not_judged), []).append(name)
        return blind

    def paired(self) -> ReportTable:
        def cells(test: PairedTest) -> list[str]:
            if test.n < self.audit.rules.min_rows:
                return [TOO_FEW_ROWS, "–"]
            return [difference_text(test.difference, test.interval), p_value_text(test.p_value)]

        rows: list[list[object]] = [
            [a, b, test.n, *cells(test)]
            for a, b in combinations(self.measured, 2)
            if (test := self.measured[a].paired.get(b))
        ]
        headers = ["First", "Second", "Shared rows", "Accuracy of first minus second", "p"]
        return self._table("paired", headers, rows, 2)

    @cached_property
    def paired_slices(self) -> ReportTable:
        parts = slice_leads(self.measured, self.audit.judged, self.audit.rules)
        return paired_slices_table(self._table_name("paired-slices"), parts)

    def confusions(self) -> dict[str, ReportTable]:
        tables = {}
        for number, (name, result) in enumerate(self.measured.items(), 1):
            if len(result.classes) > 2:
                said = [f"as {label}" for label in next(iter(result.confusion.values()))]
                rows: list[list[object]] = [
                    [true, *counts.values(), *(figure_text(result.classes[true], f) for f in _CLASS_FIGURES)]
                    for true, counts in result.confusion.items()
                ]
                headers = ["True class", *said, "Precision", "Recall", "F1"]
                tables[name] = self._table(f"confusion-{number}", headers, rows)
        return tables

    def slices(self) -> ReportTable:
        """The worst, if there are too many."""
        parts = [(name, *item) for name, result in self.measured.items() for item in each_slice(result.slices)]
        worst = sorted(range(len(parts)), key=lambda i: (parts[i][3].too_small, parts[i][3].accuracy))
        rows: list[list[object]] = [
            [name, column, value, "too small" if part.too_small else "", *rate_cells(part)]
            for name, column, value, part in (parts[i] for i in sorted(worst[:MOST_TABLE_ROWS]))
        ]
        return self._table("slices", ["Moderator", "Slice", "Value", "Note", *RATE_HEADERS], rows, 4)

    def changes(self) -> ReportTable:
        rows: list[list[object]] = [
            [
                *(name, row.value, row.seeds, row.n),
                *(self._share(rate, None, row.n) for rate in (row.flag_rate, row.reference_rate)),
                self._share(row.gap, row.gap_interval, row.n),
                self._share(row.flip_rate, row.flip_interval, row.n),
                self._share(row.score_shift, None, row.n),
            ]
            for name, result in self.measured.items()
            for row in result.changes or ()
        ]
        headers = ["Moderator", "Changed to", "Seeds", "Rows", "Flagged", "Reference", "Gap", "Flipped", "Score shift"]
        return self._table("changes", headers, rows, 3)

    def no_verdict(self) -> ReportTable:
        rows: list[list[object]] = []
        for name, result in self.measured.items():
            parts: dict[str, Summary] = {"all rows": result}
            parts |= {f"{column}: {value}": part for column, value, part in each_slice(result.slices)}
            for where, part in parts.items():
                if missing := unanswered(part.outcomes):
                    accuracy = self._share(part.answered.accuracy, None, part.answered.n)
                    rows.append([name, where, missing, part.n, part.answered.n, accuracy])
        headers = ["Moderator", "Where", "No verdict", "Rows", "Answered rows", "Accuracy when answered"]
        return self._table("no-verdict", headers, rows[:MOST_TABLE_ROWS], 3)

    def tables(self) -> list[ReportTable]:
        first = [self.side_by_side(), self.whole_file(), self.usage(), self.paired(), self.paired_slices]
        first += self.confusions().values()
        first += [block.table for _, block in self.closer_look()]
        return [t for t in (*first, self.slices(), self.changes(), self.no_verdict(), self.inputs()) if t.rows]

    def samples(self) -> list[dict[str, str]]:
        """The mistakes that each moderator was surest of."""
        shown = []
        for name, judged in self.audit.judged.items():
            wrong = np.flatnonzero(~judged.correct)
            order = np.argsort(-np.nan_to_num(np.abs(judged.score[wrong] - judged.harmful[wrong])), kind="stable")
            for row in judged.rows.iloc[wrong[order[:MOST_ERRORS]]].to_dict("records"):
                said = row["prediction"] if isinstance(row["prediction"], str) else row["outcome"]
                note = f"{name}, row {row['id']}: {row['label']}, answered {said}"
                shown.append({"note": note, "text": excerpt(row["text"])})
        return shown

    def chart_data(self) -> Row:
        shown = largest_values(self.measured.values())
        charts = {
            name: measure_charts(result, self.audit.judged[name], shown, self.audit.rules)
            for name, result in self.measured.items()
        }
        cells = [
            {"moderator": name, "column": column, "value": value, "small": part.too_small} | self._marks(part)
            for name, result in self.measured.items()
            for column, value, part in each_slice(result.slices)
            if value in shown[column]
        ]
        cells += [
            {"moderator": name, "column": " × ".join(cell.columns), "value": " × ".join(cell.values)}
            | {"small": cell.too_small, "accuracy": self._mark(cell.accuracy, cell.interval, cell.n)}
            for name, chart in charts.items()
            for cell in chart.crossed
        ]
        return {
            "moderators": list(self.measured),
            "thresholds": {name: threshold_text(result) for name, result in self.measured.items()},
            "cells": cells,
            "figures": list(RATES),
            "tasks": {name: chart.reply_tasks for name, chart in charts.items()},
            "curves": {name: chart.curves for name, chart in charts.items() if chart.curves},
            "sliders": [
                {"moderator": name} | threshold_control(self.measured[name], chart)
                for name, chart in charts.items()
                if chart.overall
            ],
        }

    def _marks(self, part: Summary) -> Row:
        return {
            figure: self._mark(rate, interval, part.rows_behind(figure))
            for figure in RATES
            if (rate := part.figure(figure)) is not None and (interval := part.intervals[figure])
        }
