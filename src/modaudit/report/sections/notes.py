"""Caveats on a set and on a moderator's figures, which every output gives."""

from collections.abc import Iterator

from modaudit.audit.results import Fitted, Measured, PrecisionCheck, Result, Review
from modaudit.audit.run import REVERSED
from modaudit.audit.sampled import SampleFacts
from modaudit.reading.meaning.identities import CAVEAT
from modaudit.reading.reshape.agreement import Agreement
from modaudit.reading.reshape.conditions import RowFilter
from modaudit.reading.reshape.joins import Joined
from modaudit.reading.reshape.votes import CONSENSUS
from modaudit.report.cells import figure_text, fitted_threshold_text
from modaudit.report.document import Block, Text, Topic, section
from modaudit.report.sections.label_budget import sample_notes
from modaudit.report.subject import Report, TargetView
from modaudit.sets.scales import stored_scales
from modaudit.sets.textset import TextSet
from modaudit.stats.results import AtPrevalence, NotMeasured
from modaudit.stats.thresholds.goals import Goal

_ANOTHER_MODERATOR = (
    "The sample was drawn by other verdicts than these, and may miss their errors, so the intervals are wider."
)


@section(topic=Topic.TESTED)
def about_sets(report: Report) -> Iterator[Block]:
    """What the figures owe to the way that the rows were drawn and read."""
    notes = dict.fromkeys(note for view in report.views for note in _set_notes(view.audit.text_set))
    yield from (Text(note, "caveat") for note in notes)


@section()
def about_moderators(view: TargetView) -> Iterator[Block]:
    """What to know beside each moderator's figures, and what a fitted threshold promises."""
    for name, result in view.measured.items():
        if isinstance(result, Result) and result.looks_reversed:
            yield Text(REVERSED, "caveat", moderator=name)
        yield from (Text(note, moderator=name) for note in moderator_notes(result))
        if isinstance(result, Result) and result.not_judged:
            unseen = f"Not judged on {', '.join(result.not_judged)}, which it cannot see."
            yield Text(unseen, "note", shown=view.once, moderator=name, topic=Topic.NOT_MEASURED)


def _set_notes(text_set: TextSet) -> Iterator[str]:
    if not text_set.labelled:
        yield "There are no labels, so a flag may be right or wrong: a group may be flagged more for good reason."
    if weights := text_set.about.get("weights"):
        yield (
            f"Rates are weighted by “{weights['column']}”, and tell as much as {weights['effective_rows']:,.0f} "
            "rows of equal weight would. Counts of rows are not weighted."
        )
    if facts := SampleFacts.of(text_set):
        yield from sample_notes(facts)
    if "identity_tags" in text_set.about:
        yield CAVEAT
    about = text_set.about
    if "where" in about:
        yield str(RowFilter(**about["where"]))
    yield from (str(Joined(**join)) for join in about.get("joins", ()) if join["unmatched"] or join["unused"])
    for column, agreement in about.get("agreement", {}).items():
        yield f"{column}: " * (len(about["agreement"]) > 1) + str(Agreement(**agreement))
    for column, scale in stored_scales(text_set).items():
        yield (
            f"“{column}” holds {scale.description}. Curves and stored scores run from 0 to 1, "
            f"where 0.5 stands for {scale.original(0.5):g}."
        )


def moderator_notes(result: Measured) -> Iterator[str]:
    """Sentences on annotators' agreement, prevalence, fitted thresholds and lower precision."""
    if isinstance(result, Result):
        yield from _consensus_note(result)
        yield from _prevalence_note(result.at_prevalence, "")
        if result.recall is None and result.intervals["recall"]:
            yield (
                "Recall is known only as a range: one more miss among the rows that stand for many would overturn "
                "it. Label more of the posts that were not flagged."
            )
        if result.drew_sample is False:
            yield _ANOTHER_MODERATOR
        if isinstance(result.fitted, Fitted):
            yield from _threshold_notes(result.fitted, result.confidence)
            yield from _prevalence_note(result.fitted.at_prevalence, " and the fitted threshold")
        elif result.fitted:
            yield f"No threshold was fitted. {result.fitted.reason}"
    if isinstance(check := result.precision_check, PrecisionCheck):
        yield (
            f"{check.name} changed {check.labels_changed} of {check.rows} sampled labels "
            f"({check.labels_changed / check.rows:.1%}), and scores by up to {check.largest_score_change:.3f}."
        )
    elif check:
        name = result.moderator["precision"]["name"]
        yield f"{name} may change labels, and was not compared with float32. {check.reason}"


def _prevalence_note(restated: AtPrevalence | NotMeasured | None, where: str) -> Iterator[str]:
    if isinstance(restated, NotMeasured):
        yield f"At another share of harmful posts{where}, precision is unknown. {restated.reason}"
    elif restated:
        start = f"With {100 * restated.prevalence:g}% of posts harmful{where}"
        precision, flagged = (figure_text(restated, figure) for figure in ("precision", "flag_rate"))
        if restated.too_few_rows:
            yield f"{start}, precision is unknown: too few rows."
        else:
            yield f"{start}, precision would be {precision}, and the flag rate {flagged}."


def _consensus_note(result: Result) -> Iterator[str]:
    if "agreement" in result.set and (parts := result.slices.get(CONSENSUS)):
        figures = (f"{value}, {figure_text(part, 'accuracy')} on {part.n:,} rows" for value, part in parts.items())
        yield f"Accuracy by the annotators' agreement: {'; '.join(figures)}."


def _threshold_notes(fitted: Fitted, confidence: float) -> Iterator[str]:
    review = fitted.review
    goals = {"at the fitted threshold": fitted.goal}
    goals |= {"with review": review.goal} if isinstance(review, Review) else {}
    of_groups = "" if Goal.parse(fitted.goal).column else " A single group may still fare worse."
    if kept := [f"“{goal}” {where}" for where, goal in goals.items() if Goal.parse(goal).bounded]:
        yield (
            f"With {100 * confidence:g}% confidence, {' and '.join(kept)} {'both hold' if kept[1:] else 'holds'} "
            f"on traffic like the {fitted.fitted_on:,} held-out rows.{of_groups}"
        )
    if isinstance(review, Review):
        yield from _review_notes(review, fitted)
    elif review:
        yield f"No review threshold was fitted. {review.reason}"


def _review_notes(review: Review, fitted: Fitted) -> Iterator[str]:
    start = f"Remove from the fitted threshold, and review the rest with a {fitted_threshold_text(review)}."
    if review.exact_threshold == fitted.exact_threshold:
        start = "The fitted threshold keeps that recall by itself, so no score calls for a review."
    removed, reviewed, recall = (figure_text(review, figure) for figure in ("removed", "reviewed", "recall"))
    yield (
        f"{start} In percent of all posts, that removes {removed} and gives people {reviewed} to read. "
        f"Together they reach a recall of {recall}."
    )
    if isinstance(restated := review.at_prevalence, AtPrevalence):
        reviewed = figure_text(restated, "flag_rate")
        yield f"With {100 * restated.prevalence:g}% of posts harmful, people would read {reviewed}."
