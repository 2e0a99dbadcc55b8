"""What changed between two audits, for the terminal, as a page and as a table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from modaudit.audit.run import Audit
from modaudit.audit.steps.findings import POSTS
from modaudit.compare.diff.changes import Diff, ModeratorDiff, RateChange, RowCounts
from modaudit.compare.diff.compare import Matches
from modaudit.compare.matching import Matched
from modaudit.core.formats import percent
from modaudit.core.tables import OVERALL, TOO_FEW_ROWS, Row
from modaudit.report.cells import Counts, difference_text, errors_of, title_of, too_few
from modaudit.report.document import (
    PAGE,
    Block,
    Document,
    Items,
    MarkedText,
    ReportTable,
    Section,
    Span,
    Text,
    four_answers,
    select,
)
from modaudit.report.finding_text import posts_text
from modaudit.report.rows import RowList, RowSource, Side
from modaudit.report.sections.figures import cut_short
from modaudit.report.subject import MOST_TABLE_ROWS, TargetView, plain_names
from modaudit.report.writers.terminal import show
from modaudit.sets.textset import ANY

_MOST_SLICES = 10
_ORDER = ("worse", "better", "may be chance", TOO_FEW_ROWS)
_FIRST = 3
_VERBS = {"accuracy": "fails on", "recall": "misses", "false_positive_rate": "wrongly flags"}
_FLIPS = {
    "accuracy": ("mended", "broken"),
    "recall": ("now caught", "now missed"),
    "false_positive_rate": ("now passed", "now flagged"),
}
"""By rate, the kinds of rows that were mended and broken."""
_STYLES = {"worse": "weak", "better": "sound"}


def print_diff(diff: Diff) -> None:
    """Print a section for each pair of moderators, and then what could not be compared."""
    for pair in diff.moderators:
        title = pair.new + f", against {pair.old}" * (pair.old != pair.new) + ": percent"
        show(Section(title, _changes(pair, diff.confidence)))
    if diff.not_compared:
        show(Section("", map(Text, diff.not_compared)))


def _changes(diff: ModeratorDiff, confidence: float) -> Iterator[Block]:
    has_categories = any(diff.rows)
    flips = [change for change in diff.changes if change.slice != OVERALL and change.verdict in _ORDER]
    flips = [change for change in flips if change.broken or change.mended]
    flips.sort(key=lambda change: (_ORDER.index(change.verdict), change.p_value or 0, -change.broken))
    shown = [*(change for change in diff.changes if change.slice == OVERALL), *flips[:_MOST_SLICES]]
    headers = ["", "Rows", "Mended", "Broken", "Old", "New", "Change", ""]
    yield ReportTable(headers, [_cells(change, has_categories) for change in shown])
    if rest := flips[_MOST_SLICES:]:
        worse = sum(change.verdict == "worse" for change in rest)
        yield Text(
            f"changes.csv has {len(rest):,} more rates of slices in which rows flipped, {worse:,} of them worse."
        )
    yield from _notes(diff, confidence)


def _notes(diff: ModeratorDiff, confidence: float) -> Iterator[Text]:
    if diff.tests:
        yield Text(f"The {100 * confidence:g}% intervals and the verdicts are corrected for all {diff.tests:,} tests.")
    notes: dict[str, list[str]] = {}
    for category, counts in diff.rows.items():
        for note in _row_notes(counts):
            notes.setdefault(note, []).append(category or "any")
    for note, categories in notes.items():
        yield Text(note).labelled("" if len(categories) == len(diff.rows) else ", ".join(categories))
    yield from map(Text, diff.notes)


def _cells(change: RateChange, has_categories: bool) -> Sequence[object]:
    place = [change.category or "any"] * has_categories
    place += [] if change.slice == OVERALL else [f"{change.slice}: {change.value}"]
    counts = [", ".join([*(place or ["All rows"]), title_of(change.figure).lower()]), change.n, change.mended]
    if change.interval is None:
        return [*counts, change.broken, *[percent(None)] * 3, too_few(change.figure)]
    size = difference_text(change.new - change.old, change.interval)
    return [*counts, change.broken, percent(change.old), percent(change.new), size, change.verdict]


def _row_notes(counts: RowCounts) -> Iterator[str]:
    left_out = {
        "only in the old audit": counts.only_old,
        "only in the new one": counts.only_new,
        "whose label changed": counts.relabelled,
    }
    if any(left_out.values()):
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)
        yield f"Rows left out of both figures: {reasons}."
    if counts.broken_by_no_verdict:
        yield f"Of the broken rows, {counts.broken_by_no_verdict:,} got no verdict, which counts as wrong."
    if counts.mended_from_no_verdict:
        yield f"Of the mended rows, {counts.mended_from_no_verdict:,} had no verdict before."


@dataclass(frozen=True)
class _Pair:
    """One moderator, old and new, as the page tells it."""

    diff: ModeratorDiff
    old: Audit
    new: Audit
    matched: Mapping[str, Matched]
    show_text: bool

    @property
    def name(self) -> str:
        return plain_names(list(self.new.results))[self.diff.new]

    @cached_property
    def _sources(self) -> dict[str, RowSource]:
        sources = {}
        for category, rows in self.matched.items():
            old, new = (audit.by_target[category or ANY] for audit in (self.old, self.new))
            sides = {"old": Side.of(old, self.diff.old, rows.old), "new": Side.of(new, self.diff.new, rows.new)}
            about = f"{self.name} on {self.new.name}" + f", category {category}" * bool(category)
            renamed = [replace(side, name=name) for name, side in sides.items()]
            sources[category] = RowSource(about, renamed, show_text=self.show_text)
        return sources

    def rows(self, change: RateChange, *, broken: bool) -> RowList:
        where = [(change.slice, change.value)] * (change.slice != OVERALL)
        return self._sources[change.category].rows(_FLIPS[change.figure][broken], *where)

    @cached_property
    def overall(self) -> dict[str, RateChange]:
        return {one.figure: one for one in self.diff.changes if (one.category, one.slice) == ("", OVERALL)}

    @cached_property
    def losses(self) -> list[RateChange]:
        """Of slices and categories, largest first. Accuracy is told only where no other rate explains it."""
        worse = [one for one in self.diff.changes if one.verdict == "worse" and (one.category or one.slice != OVERALL)]
        told = {(one.category, one.slice, one.value) for one in worse if one.figure != "accuracy"}
        worse = [one for one in worse if one.figure != "accuracy" or (one.category, one.slice, one.value) not in told]
        return sorted(worse, key=lambda one: -min(map(abs, one.interval or (0,))))

    @property
    def verdict(self) -> tuple[Span, str]:
        """A short answer, and words that follow the moderator's name."""
        verdicts = {change.verdict for change in self.diff.changes}
        if {"worse", "better"} <= verdicts:
            return Span("Only as a trade", "weak"), "is better in some ways, and worse in others"
        if "worse" in verdicts:
            return Span("Less than before", "weak"), "is worse in some ways, and shown to be better in none"
        if "better" in verdicts:
            return Span("More than before", "sound"), "is better in some ways, and shown to be worse in none"
        if not any(change.broken or change.mended for change in self.diff.changes):
            return Span("As much as before", "undecided"), "gets the same posts right as the old one"
        return Span("No change is shown", "undecided"), "is not shown to be better or worse than the old one"


def diff_document(
    diff: Diff, old: Audit, new: Audit, matches: Matches, *, show_text: bool = False, more: Sequence[Block] = ()
) -> Document:
    """The page of a diff. `more` follows its first screen."""
    pairs = [_Pair(one, old, new, matches[one.old, one.new], show_text) for one in diff.moderators]
    several = len(pairs) > 1
    headline = " ".join(f"The new “{pair.name}” {pair.verdict[1]}." for pair in pairs)
    answers = [
        [block for pair in pairs for block in (*[Text([Span(pair.name, "strong")])] * several, *answer(pair))]
        for answer in (_rely, _losses, lambda pair: _sure(pair, diff.confidence), _next)
    ]
    answers[2] += [Text(line, "caveat") for line in diff.not_compared]
    if labelled_by_model := TargetView(new).model_labelled:
        answers[2].insert(0, Text("The posts are model-labelled, so an error here may be a wrong label.", "caveat"))
    first = Section(
        "", [Text(headline, "headline"), four_answers(*answers, several=several)], name="answers", link="Answers"
    )
    tables = [Section(pair.name * several, _every_change(pair, number)) for number, pair in enumerate(pairs, 1)]
    blocks = [first, *more, Section("Every change", tables, name="changes", link="Every change")]
    aside = f"on {new.name}" + " (model-labelled)" * labelled_by_model
    return Document("What changed", select(blocks, PAGE), aside)


def _change_text(pair: _Pair, change: RateChange) -> Text:
    posts = posts_text(POSTS.get(change.figure, "any"), "" if change.slice == OVERALL else change.slice, change.value)
    if change.interval is None:
        return Text(f"Only {change.n:,} {posts} were compared, which is too few to judge by.")
    now, was = (errors_of(change.figure, rate, None)[0] or 0 for rate in (change.new, change.old))
    rises = change.figure == "false_positive_rate"
    low, high = sorted(end if rises else -end for end in change.interval)
    counts = Counts.fitting(now, was, abs(now - was) if change.verdict in _STYLES else None)
    claim = f"of {counts} {posts} it {_VERBS[change.figure]} {counts.of(now)}, against {counts.of(was)} before."
    claim = f"Counting only “{change.category}” as harm, {claim}" if change.category else f"O{claim[1:]}"
    flips = [
        Span(f"{count:,} of {change.n:,} now {word}", "action", pair.rows(change, broken=word == "wrong"))
        for count, word in ((change.broken, "wrong"), (change.mended, "right"))
        if count
    ]
    if low >= 0:
        size = f"{counts.likely((low, high))} more"
    elif high <= 0:
        size = f"{counts.likely((-high, -low))} fewer"
    else:
        size = f"likely {counts.at_most(-low)} fewer to {counts.at_most(high)} more"
    note = f"{change.verdict.capitalize()}: {size} in {counts}."
    return Text([Span(claim, "claim"), *flips, " ", Span(note, "note")], bars=[now, was])


def _rely(pair: _Pair) -> Iterator[Block]:
    """Accuracy is told only where no other rate explains it, as with lost verdicts or wrong classes."""
    told = [one for rate, one in pair.overall.items() if rate != "accuracy"]
    if (whole := pair.overall.get("accuracy")) and whole.verdict in _STYLES.keys() - {one.verdict for one in told}:
        told.append(whole)
    yield from (Text([pair.verdict[0]], "answer"), Items([_change_text(pair, one) for one in told], "ranked"))


def _losses(pair: _Pair) -> Iterator[Block]:
    lines = [_change_text(pair, change) for change in pair.losses[:MOST_TABLE_ROWS]]
    if not any(change.slice != OVERALL or change.category for change in pair.diff.changes):
        yield Text("Unknown: the data names no groups to compare.")
    elif not lines:
        yield Text("No group was shown to fare worse than before. The audit itself says whom it still fails.")
    yield Items(lines[:_FIRST], "ranked")
    yield Section(f"{len(lines) - _FIRST:,} more", [Items(lines[_FIRST:], "ranked")], style="fold")


def _sure(pair: _Pair, confidence: float) -> Iterator[Block]:
    yield Text(f"Both were judged on the same {max(counts.compared for counts in pair.diff.rows.values()):,} posts.")
    verdicts: list[str] = [change.verdict for change in pair.diff.changes]
    if chance := verdicts.count("may be chance"):
        yield Text(f"Rates that moved by no more than chance could explain: {chance:,}. A real loss may be among them.")
    if few := verdicts.count(TOO_FEW_ROWS):
        yield Text(f"Rates with too few posts to judge by: {few:,}.")
    yield from _notes(pair.diff, confidence)


def _next(pair: _Pair) -> Iterator[Block]:
    steps = []
    if (whole := pair.overall.get("accuracy")) and whole.broken:
        read = Span(f"Read the posts that it now gets wrong ({whole.broken:,})", link=pair.rows(whole, broken=True))
        steps.append(Text([read, ", and decide whether you can accept them."]))
    steps.append(Text(["To stop a release on a loss that you cannot accept, run ", Span("modaudit gate", "code"), "."]))
    yield Items(steps, "steps")


def _every_change(pair: _Pair, number: int) -> Iterator[Block]:
    has_categories, rows = any(pair.diff.rows), []
    changes = sorted(pair.diff.changes, key=lambda one: (*_ORDER[:3], "no change", TOO_FEW_ROWS).index(one.verdict))
    for change in changes[:MOST_TABLE_ROWS]:
        place = ["All posts", ""] if change.slice == OVERALL else [change.slice, change.value]
        verdict = MarkedText(change.verdict, style=_STYLES.get(change.verdict, ""))
        flips = [
            MarkedText(f"{count:,}", link=pair.rows(change, broken=broken) if count else None)
            for broken, count in ((False, change.mended), (True, change.broken))
        ]
        figures = [percent(None)] * 3
        if change.interval is None:
            verdict = MarkedText(too_few(change.figure))
        else:
            shades = {rate: errors_of(change.figure, rate, None)[0] for rate in (change.old, change.new)}
            figures = [MarkedText(percent(rate)).marked(None, shades[rate]) for rate in (change.old, change.new)]
            figures.append(difference_text(change.new - change.old, change.interval))
        category = [change.category or ANY] * has_categories
        rows.append([*category, *place, title_of(change.figure), verdict, change.n, *flips, *figures])
    words = [*["Category"] * has_categories, "Slice", "Value", "Figure", "Verdict"]
    yield Text("Losses come first. Old and new are in percent, and the change is in points, with its interval.", "note")
    headers = [*words, "Rows", "Mended", "Broken", "Old", "New", "Change"]
    yield ReportTable(headers, rows, f"changes-{number}", len(words))
    yield from cut_short(len(changes))


def change_rows(diff: Diff) -> list[Row]:
    """The rows of changes.csv. P-values are written as text, since four decimals would make small ones zero."""
    rows = []
    for compared in diff.moderators:
        for change in compared.changes:
            row = {"moderator": compared.new} | change.model_dump(exclude={"interval", "verdict"})
            row["category"] = change.category or ("any" if any(compared.rows) else "")
            if change.interval is None:
                row |= {"old": None, "new": None}
            else:
                row |= {name: f"{row[name]:.3g}" for name in ("p_value", "corrected_p_value")}
            low, high = change.interval or (None, None)
            rows.append(row | {"change_low": low, "change_high": high, "verdict": change.verdict})
    return rows
