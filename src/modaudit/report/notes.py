"""Caveats that the terminal and the report both give."""

from collections.abc import Iterator

from modaudit.audit.results import Fitted, Measured, PrecisionCheck, Result
from modaudit.audit.sampled import SAMPLE, SampleFacts
from modaudit.reading.meaning.identities import CAVEAT
from modaudit.report.bound_notes import threshold_notes
from modaudit.report.cells import figure_text
from modaudit.report.file_notes import consensus_note, file_notes, file_units_text
from modaudit.report.sample_view import ANOTHER_MODERATOR, sample_notes
from modaudit.sets.textset import TextSet
from modaudit.stats.results import AtPrevalence, NotMeasured


def is_weighted(text_set: TextSet) -> bool:
    return bool({"weights", SAMPLE} & text_set.about.keys())


def set_notes(text_set: TextSet) -> Iterator[str]:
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
    yield from file_notes(text_set)


def threshold_text(result: Measured) -> str:
    """How its flags were decided."""
    if result.in_file_units:
        return file_units_text(result.in_file_units)
    if isinstance(result, Result) and result.cutoff is None and Result in map(type, result.categories.values()):
        return "each category's own rule"
    return "its own labels" if result.cutoff is None else f"score of {result.cutoff!r} or more"


def moderator_notes(result: Measured) -> Iterator[str]:
    if isinstance(result, Result):
        yield from consensus_note(result)
        yield from _prevalence_note(result.at_prevalence, "")
        if result.recall is None and result.intervals["recall"]:
            yield (
                "Recall is known only as a range: one more miss among the rows that stand for many would overturn "
                "it. Label more of the posts that were not flagged."
            )
        if result.drew_sample is False:
            yield ANOTHER_MODERATOR
        if isinstance(result.fitted, Fitted):
            yield from threshold_notes(result.fitted, result.confidence)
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
