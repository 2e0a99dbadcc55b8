"""A set's tables: the moderators side by side, their confusion matrices and missing verdicts."""

from collections.abc import Iterator

from modaudit.audit.figures import AT_FITTED, BEFORE_JUDGE
from modaudit.audit.results import FlagRate
from modaudit.report.cells import bare_text, figure_text, title_of, unanswered
from modaudit.report.document import PAGE, RECORD, TERMINAL, Block, MarkedText, Section, Text, Topic, section
from modaudit.report.rows import RowList, RowSource
from modaudit.report.subject import MOST_TABLE_ROWS, FigureRow, TargetView
from modaudit.stats.results import NO_VERDICT, Summary

STORED_AS_ERRORS = "This audit was stored with rows that have no verdict counted as misses and false positives."
_ROWS_BEHIND = {"accuracy": "Rows", "recall": "Harmful rows", "false_positive_rate": "Harmless rows"}
_OF_SCORES_AND_CLASSES = ("macro_f1", "roc_auc")
_OF_A_CLASS = ("precision", "recall", "f1")


def cut_short(rows: int) -> Iterator[Text]:
    """The note under a table that had so many rows, if it did not keep them all."""
    if rows > MOST_TABLE_ROWS:
        yield Text(
            f"The table keeps {MOST_TABLE_ROWS} of {rows:,} rows. The stored results have all.", "note", shown=PAGE
        )


def rate_headers(view: TargetView) -> list[str]:
    if not view.labelled:
        return ["Rows", "With a verdict", "Flagged", title_of("flag_rate"), "No verdict"]
    return [header for rate in view.rates for header in (_ROWS_BEHIND[rate], title_of(rate))]


def rate_cells(view: TargetView, row: FigureRow) -> list[object]:
    if isinstance(part := row.details, FlagRate):
        return [part.n, part.n_answered, part.n_flagged, row.text("flag_rate"), part.n - part.n_answered]
    return row.counted(view.rates)


@section("All posts", shown=PAGE, name="totals", link="Figures")
def side_by_side(view: TargetView) -> Iterator[Block]:
    """Each moderator's figures on all rows, as audited and at any fitted threshold."""
    headers, rows = ["Moderator", "Flags by", *rate_headers(view)], []
    if view.labelled:
        headers += [*map(title_of, _OF_SCORES_AND_CLASSES), "Commonest label"]
        counts = "In percent, with intervals. Each rate follows the number of rows that it is a share of."
        if view.weighted:
            counts = "Rates are weighted, and each follows the unweighted number of rows that it rests on."
        yield Text(counts, "note")
    for name in view.measured:
        for row in view.totals(name):
            fitted = f", fitted for {row.goal}" if row.goal else ", fitted by category"
            title = name + {BEFORE_JUDGE: ", before the judge", AT_FITTED: fitted}.get(row.place.slice, "")
            rows.append(cells := [title, row.rule, *rate_cells(view, row)])
            if view.labelled:
                cells += [*map(row.text, _OF_SCORES_AND_CLASSES), bare_text(row.details, "majority_accuracy")]
    yield view.table("moderators", headers, rows, text_columns=2)


@section(shown=PAGE | TERMINAL)
def confusion(view: TargetView) -> Iterator[Block]:
    """The confusion matrix of each moderator that tells harmful classes apart."""
    several = {name: result for name, result in view.with_labels.items() if len(result.classes) > 2}
    for name, result in several.items():
        said = [f"as {label}" for label in next(iter(result.confusion.values()))]
        rows, source = [], view.source(name)
        for true, counts in result.confusion.items():
            cells = [
                MarkedText(f"{count:,}", link=_confused(source, true, given) if count else None)
                for given, count in counts.items()
            ]
            rows.append([true, *cells, *(figure_text(result.classes[true], metric) for metric in _OF_A_CLASS)])
        number = list(view.measured).index(name) + 1
        table = view.table(f"confusion-{number}", ["True class", *said, *map(title_of, _OF_A_CLASS)], rows)
        title = f"Confusion matrix of {name}"
        yield Section(title, [table], titled=PAGE, style="fold", moderator=name)


def _confused(source: RowSource, true: str, given: str) -> RowList:
    if given == NO_VERDICT:
        return source.rows("unanswered", ("label", true))
    return source.rows("all", ("label", true), ("prediction", given))


@section("The same text with one thing changed", shown=PAGE, style="fold")
def changes(view: TargetView) -> Iterator[Block]:
    varied = view.audit.text_set.varied
    rows = [
        [
            name,
            MarkedText(row.value, link=view.source(name).rows("all", (varied, row.value)) if varied else None),
            *(row.seeds, row.n),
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


@section("Rows with no verdict", titled=PAGE, topic=Topic.NOT_MEASURED, style="fold")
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
                cell = MarkedText(missing, link=view.source(name).rows("unanswered", *row.where))
                rows.append([name, "all rows" if row.rule else row.title, cell, part.n, part.answered.n, accuracy])
    headers = ["Moderator", "Where", "No verdict", "Rows", "Answered rows", "Accuracy when answered"]
    yield view.table("no-verdict", headers, rows[:MOST_TABLE_ROWS], text_columns=3, shown=PAGE)
    yield from cut_short(len(rows))
