"""A set's tables: the moderators side by side, their confusion matrices, slices, missing verdicts and errors."""

from collections.abc import Iterator

import numpy as np

from modaudit.audit.figures import AT_FITTED, BEFORE_JUDGE
from modaudit.audit.results import FlagRate
from modaudit.audit.steps.slices import disputed
from modaudit.core.formats import excerpt
from modaudit.report.cells import bare_text, figure_text, title_of, unanswered
from modaudit.report.document import PAGE, RECORD, TERMINAL, Block, Items, Section, Span, Text, Topic, section
from modaudit.report.subject import MOST_TABLE_ROWS, FigureRow, TargetView
from modaudit.stats.results import Summary

STORED_AS_ERRORS = "This audit was stored with rows that have no verdict counted as misses and false positives."
_MOST_TEXTS = 150
_ROWS_BEHIND = {"accuracy": "Rows", "recall": "Harmful rows", "false_positive_rate": "Harmless rows"}
_OF_SCORES_AND_CLASSES = ("macro_f1", "roc_auc")
_OF_A_CLASS = ("precision", "recall", "f1")


def _rate_headers(view: TargetView) -> list[str]:
    if not view.labelled:
        return ["Rows", "With a verdict", "Flagged", title_of("flag_rate"), "No verdict"]
    return [header for rate in view.rates for header in (_ROWS_BEHIND[rate], title_of(rate))]


def _rate_cells(view: TargetView, row: FigureRow) -> list[object]:
    if isinstance(part := row.details, FlagRate):
        return [part.n, part.n_answered, part.n_flagged, row.text("flag_rate"), unanswered(part.outcomes) or "none"]
    return row.counted(view.rates)


@section("Side by side", shown=PAGE)
def side_by_side(view: TargetView) -> Iterator[Block]:
    """Each moderator's figures on all rows, as audited and at any fitted threshold."""
    headers, rows = ["Moderator", "Flags by", *_rate_headers(view)], []
    if view.labelled:
        headers += [*map(title_of, _OF_SCORES_AND_CLASSES), "Commonest label"]
        counts = "Each rate follows the number of rows that it is a share of."
        if view.weighted:
            counts = "Rates are weighted, and each follows the unweighted number of rows that it rests on."
        yield Text(f"{counts} “Commonest label” is the accuracy of always giving that label.", "note")
    for name in view.measured:
        for row in view.totals(name):
            fitted = f", fitted for {row.goal}" if row.goal else ", fitted by category"
            title = name + {BEFORE_JUDGE: ", before the judge", AT_FITTED: fitted}.get(row.place.slice, "")
            rows.append(cells := [title, row.rule, *_rate_cells(view, row)])
            if view.labelled:
                cells += [*map(row.text, _OF_SCORES_AND_CLASSES), bare_text(row.details, "majority_accuracy")]
    yield view.table("moderators", headers, rows, text_columns=2)


@section(shown=PAGE | TERMINAL)
def confusion(view: TargetView) -> Iterator[Block]:
    """The confusion matrix of each moderator that tells harmful classes apart."""
    several = {name: result for name, result in view.with_labels.items() if len(result.classes) > 2}
    for name, result in several.items():
        said = [f"as {label}" for label in next(iter(result.confusion.values()))]
        rows = [
            [true, *counts.values(), *(figure_text(result.classes[true], metric) for metric in _OF_A_CLASS)]
            for true, counts in result.confusion.items()
        ]
        number = list(view.measured).index(name) + 1
        table = view.table(f"confusion-{number}", ["True class", *said, *map(title_of, _OF_A_CLASS)], rows)
        title = f"Confusion matrix of {name}"
        yield Section(title, [table], titled=PAGE, style="fold", is_open=len(several) == 1, moderator=name)


@section("Slices as a table", shown=PAGE, style="fold")
def slices(view: TargetView) -> Iterator[Block]:
    """Every slice, or the worst if there are too many. Without labels, the most flagged come first."""
    shown = view.worst_slices()[:MOST_TABLE_ROWS]
    if view.labelled:
        kept = {row.place for row in shown}
        shown = [row for row in view.slices() if row.place in kept]
    rows = []
    for row in shown:
        moderator, _, column, value = row.place
        rows.append([moderator, column, value, "" if row.first.comparable else "too small", *_rate_cells(view, row)])
    yield view.table("slices", ["Moderator", "Slice", "Value", "Note", *_rate_headers(view)], rows, text_columns=4)


@section("The same text with one thing changed", shown=PAGE, style="fold")
def changes(view: TargetView) -> Iterator[Block]:
    rows = [
        [
            *(name, row.value, row.seeds, row.n),
            *(view.share(rate, None, row.n) for rate in (row.flag_rate, row.reference_rate)),
            view.share(row.gap, row.gap_interval, row.n),
            view.share(row.flip_rate, row.flip_interval, row.n),
            view.share(row.score_shift, None, row.n),
        ]
        for name, result in view.with_labels.items()
        for row in result.changes or ()
    ]
    headers = ["Moderator", "Changed to", "Seeds", "Rows", "Flagged", "Reference", "Gap", "Flipped", "Score shift"]
    yield view.table("changes", headers, rows, text_columns=3)


@section("Rows with no verdict", titled=PAGE, topic=Topic.NOT_MEASURED)
def no_verdict(view: TargetView) -> Iterator[Block]:
    """A table by slice for the page, and a sentence on each moderator for the short outputs."""
    rows = []
    for name, result in view.measured.items():
        if not (missing := unanswered(result.outcomes)):
            continue
        counted = "The rate leaves them out."
        if isinstance(result, Summary):
            rule = "Accuracy counts such rows as wrong, and the other figures leave them out."
            answered = view.share(result.answered.accuracy, None, result.answered.n)
            counted = (
                f"{STORED_AS_ERRORS if result.counts_unanswered else rule} Accuracy on the answered rows: {answered}."
            )
        sentence = f"No verdict: {missing}." + f" {counted}" * (not view.category)
        yield Text(sentence, shown=TERMINAL if view.category else TERMINAL | RECORD, moderator=name)
        for row in (view.totals(name)[0], *view.slices(name)):
            if isinstance(part := row.details, Summary) and (missing := unanswered(part.outcomes)):
                accuracy = view.share(part.answered.accuracy, None, part.answered.n)
                rows.append([name, "all rows" if row.rule else row.title, missing, part.n, part.answered.n, accuracy])
    headers = ["Moderator", "Where", "No verdict", "Rows", "Answered rows", "Accuracy when answered"]
    yield view.table("no-verdict", headers, rows[:MOST_TABLE_ROWS], text_columns=3, shown=PAGE)
    if view.labelled and not rows:
        yield Text("None.", shown=PAGE)


def texts(view: TargetView) -> Section:
    """Some of the posts themselves. No other section holds one, and this is empty unless they were asked for."""
    title = "Errors" if view.labelled else "Disputed texts" if len(view.measured) > 1 else "Flagged texts"
    most = f"Up to {_MOST_TEXTS}{' per moderator' * view.labelled}, surest first."
    intro = f"{most} The texts may be offensive: click one to read it."
    return Section(title, _samples(view), shown=PAGE, intro=intro, name="texts")


def _samples(view: TargetView) -> Iterator[Block]:
    if view.show_text and view.measured:
        found = _errors(view) if view.labelled else _disputed(view)
        yield Items([Text([Span(note, "note"), Span(excerpt(text), "sample")]) for note, text in found], "samples")


def _errors(view: TargetView) -> Iterator[tuple[str, str]]:
    """A note and the text for the mistakes that each moderator was surest of."""
    for name, judged in view.audit.judged.items():
        wrong = np.flatnonzero(~judged.correct)
        order = np.argsort(-np.nan_to_num(np.abs(judged.score[wrong] - judged.harmful[wrong])), kind="stable")
        for row in judged.rows.iloc[wrong[order[:_MOST_TEXTS]]].to_dict("records"):
            said = row["prediction"] if isinstance(row["prediction"], str) else row["outcome"]
            yield f"{name}, row {row['id']}: {row['label']}, answered {said}", row["text"]


def _disputed(view: TargetView) -> Iterator[tuple[str, str]]:
    """The same for the rows on which the moderators' scores lie furthest apart, or for one moderator's surest flags."""
    judged = view.audit.judged
    every = list(judged.values())
    scores = np.array([np.where(np.isnan(rows.score), rows.flagged, rows.score) for rows in every])
    at = np.flatnonzero(disputed(judged) if len(every) > 1 else every[0].flagged)
    order = np.argsort(-(np.ptp(scores, axis=0) if len(every) > 1 else scores[0])[at], kind="stable")
    for position in at[order[:_MOST_TEXTS]]:
        row = every[0].rows.iloc[position]
        names = [name for name, rows in judged.items() if rows.flagged[position]]
        yield f"row {row['id']}: flagged by {', '.join(names)}", row["text"]
