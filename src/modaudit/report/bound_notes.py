"""What a fitted threshold promises, and what a second one sends to people."""

from collections.abc import Iterator

from modaudit.audit.results import Fitted, Result, Review
from modaudit.audit.run import Audit
from modaudit.report.cells import figure_text
from modaudit.report.fitted_digits import fitted_threshold_text
from modaudit.stats.results import AtPrevalence
from modaudit.stats.thresholds.goals import Goal

NOT_AT_FITTED = (
    "Failures and groups were measured at the audited threshold. To see them at a fitted one, pass it to --threshold."
)


def has_fitted(audit: Audit) -> bool:
    results = (result for part in (audit, *audit.categories.values()) for result in part.results.values())
    return any(isinstance(result, Result) and isinstance(result.fitted, Fitted) for result in results)


def threshold_notes(fitted: Fitted, confidence: float) -> Iterator[str]:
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
