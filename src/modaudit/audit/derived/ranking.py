"""Which moderator is best, on a figure that neither the mix of labels nor flagging more can raise."""

from collections.abc import Mapping, Sequence

import numpy as np

from modaudit.audit.derived.pairs import Lead, comparable, compare_overall
from modaudit.audit.results import Result
from modaudit.audit.rules import Rules
from modaudit.audit.run import Audit
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.intervals.delong import Sample, Separation, figure_values, has_scores
from modaudit.stats.judged import Judged
from modaudit.stats.results import NotMeasured, Record


class Standing(Record):
    """One moderator's figure in a ranking."""

    n: int
    unanswered: int
    estimate: float
    interval: Interval
    beats_chance: bool
    """By this figure, or by flagging harmful rows more often than harmless ones."""


class Ranking(Record):
    figure: Separation
    """Class accuracy if they tell classes apart. Else ROC AUC if all have scores, or balanced accuracy."""
    standings: dict[str, Standing]
    """By moderator, with the leader first. Each is on all the rows that the moderator answered, or scored."""
    leads: Sequence[Lead]
    without_scores: list[str]
    on_label_budget: bool = False
    other_classes: Sequence[str] = ()
    """The moderators that are left out because they were judged on other classes."""
    too_few_rows: Sequence[str] = ()
    """The moderators that are left out for lack of rows or of verdicts."""
    among_scored: "Ranking | None" = None
    """By ROC AUC, where several moderators have scores and some have none."""

    @property
    def leader(self) -> str:
        return next(iter(self.standings))

    @property
    def rivals(self) -> list[str]:
        """Those that the leader was not shown to beat. It is the best only if there are none."""
        beaten = {name for lead in self.leads if lead.better == self.leader for name in (lead.first, lead.second)}
        return [name for name in self.standings if name not in {self.leader, *beaten}]

    @property
    def flattered(self) -> list[str]:
        """Those whose own figure is above the leader's, because it rests on other rows."""
        lead = self.standings[self.leader].estimate
        return [name for name, standing in self.standings.items() if standing.estimate > lead]

    @property
    def beats_chance(self) -> bool:
        return self.standings[self.leader].beats_chance


def rank(audit: Audit) -> Ranking | NotMeasured:
    """The moderators in order, with a paired test of each pair, or why they cannot be ranked."""
    results = {name: result for name, result in audit.results.items() if isinstance(result, Result)}
    if not results:
        return NotMeasured.because("That needs labels." if audit.judged else "No moderator was measured.")
    least = max(audit.rules.min_rows, 1)
    enough = {
        name: result
        for name, result in results.items()
        if min(map(result.rows_behind, ("recall", "false_positive_rate"))) >= least and result.recall is not None
    }
    if not enough and any(result.recall is None and result.intervals["recall"] for result in results.values()):
        return NotMeasured.because("Recall is known only as a range.")
    if not enough:
        return NotMeasured.because(
            f"That needs {least} or more rows of each label, and as many verdicts. "
            "On one label, flagging everything or nothing would win."
        )
    judged = {name: audit.judged[name] for name in comparable(enough)[0]}
    by_class = {name: rows for name, rows in judged.items() if len(rows.classes) > 2}
    judged = by_class if len(by_class) > 1 else judged
    scored = {name: rows for name, rows in judged.items() if has_scores(rows) and results[name].roc_auc is not None}
    left_out: dict[str, object] = {
        "other_classes": [name for name in enough if name not in judged],
        "too_few_rows": [name for name in results if name not in enough],
    }
    if len(by_class) > 1:
        return _ranking("class_accuracy", judged, results, audit.rules).model_copy(update=left_out)
    if len(scored) == len(judged):
        return _ranking("roc_auc", judged, results, audit.rules).model_copy(update=left_out)
    among_scored = _ranking("roc_auc", scored, results, audit.rules) if len(scored) > 1 else None
    ranking = _ranking("balanced_accuracy", judged, results, audit.rules)
    return ranking.model_copy(update=left_out | {"among_scored": among_scored})


def _ranking(figure: Separation, judged: Mapping[str, Judged], results: Mapping[str, Result], rules: Rules) -> Ranking:
    without_scores = [name for name, rows in judged.items() if figure != "class_accuracy" and not has_scores(rows)]
    judged = {
        name: rows.where(np.isfinite(rows.score) if figure == "roc_auc" else rows.answered)
        for name, rows in judged.items()
    }
    standings = {name: _standing(figure, rows, results[name], rules) for name, rows in judged.items()}
    leads = compare_overall(judged, figure, rules)
    # Moderators that were judged on different samples can have figures in another order than their paired tests.
    beaten = {lead.second if lead.better == lead.first else lead.first for lead in leads if lead.better}
    order = sorted(standings, key=lambda name: (name in beaten, -standings[name].estimate))
    return Ranking(
        figure=figure,
        standings={name: standings[name] for name in order},
        leads=leads,
        without_scores=without_scores,
        on_label_budget=any(rows.design.strata for rows in judged.values()),
    )


def _standing(figure: Separation, judged: Judged, result: Result, rules: Rules) -> Standing:
    estimate, limits = result.roc_auc, result.intervals["roc_auc"]
    if figure != "roc_auc" or estimate is None or limits is None:
        sample = Sample(figure, judged.harmful, judged.design)
        measured = sample.measure(figure_values(judged, figure))
        estimate, limits = measured.estimate, sample.interval(measured, rules.bootstrap.alpha)
    recall, alarms = result.intervals["recall"], result.intervals["false_positive_rate"]
    return Standing(
        n=len(judged),
        unanswered=result.n - result.answered.n,
        estimate=estimate,
        interval=limits,
        beats_chance=limits.low > 0.5
        or (figure != "class_accuracy" and bool(recall and alarms and recall.low > alarms.high)),
    )
