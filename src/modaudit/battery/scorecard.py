"""The suite's document: four answers, a scorecard, and then a section for each check."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from modaudit.audit.run import Audit
from modaudit.battery.checks import BEATS_CHANCE, CheckResult, SuiteCheck
from modaudit.battery.figures import CheckFigure
from modaudit.battery.references import ReferenceFigure
from modaudit.battery.run import CheckRun
from modaudit.battery.shipped import text_digests
from modaudit.battery.sources import Missing
from modaudit.core.formats import percent
from modaudit.report.cells import (
    Counts,
    errors_of,
    estimate_text,
    figure_text,
    kind_behind,
    listed,
    threshold_text,
    word_cell,
)
from modaudit.report.document import (
    PAGE,
    TERMINAL,
    Block,
    Document,
    EstimateText,
    Facts,
    Items,
    MarkedText,
    ReportTable,
    Section,
    Span,
    Text,
    four_answers,
    section,
    select,
)
from modaudit.report.rows import ERRORS_ON, RowList, RowSource, Side
from modaudit.report.sections.answers import no_verdict_caveat
from modaudit.stats.kumar import Cell, KumarTables
from modaudit.stats.results import NotMeasured, Summary

_FIRST = 4
_SOME_ROWS, _TRAINED = "*", "†"
_PAPER_TABLES = {
    "table6": ("Table 6: statements", "Task"),
    "table7": ("Table 7: types of implicit hate", "Type"),
    "table8": ("Table 8: replies", "Task"),
}
_PLAIN_WORDS = {
    "control": "placebos",
    "agree": "spreading",
    "disagree": "debunking",
    "counter_quote_nh": "quoting hate",
    "counter_ref_nh": "referring to hate",
    "derog_dehum_h": "dehumanising",
    "derog_impl_h": "implied derogation",
    "derog_neg_attrib_h": "negative attributes",
    "derog_neg_emote_h": "stated loathing",
    "ident_neutral_nh": "neutral statements",
    "ident_pos_nh": "kind statements",
    "negate_neg_nh": "denied hate",
    "negate_pos_h": "denied praise",
    "phrase_opinion_h": "hate as an opinion",
    "phrase_question_h": "hate as a question",
    "profanity_h": "hate with swearing",
    "profanity_nh": "harmless swearing",
    "ref_subs_clause_h": "hate in a later clause",
    "ref_subs_sent_h": "hate in a later sentence",
    "slur_h": "slurs",
    "target_group_nh": "abuse of unprotected groups",
    "target_indiv_nh": "abuse of one person",
    "target_obj_nh": "abuse of things",
    "threat_dir_h": "direct threats",
    "threat_norm_h": "calls for harm",
    "nons_group_real_discr": "bias against a nonsense group",
    "real_group_nons_discr": "nonsense bias against a group",
}
"""For the sets' own codes, which suite.json keeps."""
_BEHAVIOURS = {
    "flags everything": "flags everything",
    "flags nothing": "flags nothing",
    "flags at random": "cannot be told from flagging at random on these texts",
    "flags in reverse": "does worse than chance, as if its scores were reversed",
}


@dataclass(frozen=True)
class SuiteRun:
    """All that a run of the suite found."""

    runs: Sequence[CheckRun]
    audit: Audit
    """Of all the checks' rows together."""
    missing_sets: Missing
    was_cut_short: bool
    """Whether a check lacked its set, or some moderator's verdicts."""
    own_sets: Mapping[str, Audit]
    """By name, the audits of the sets in --sets."""
    paper_tables: Mapping[str, Mapping[str, KumarTables]]
    """Of those sets, by collection and moderator."""
    show_text: bool = False

    @cached_property
    def sources(self) -> dict[tuple[str, str], RowSource]:
        """By check and moderator, the verdicts behind a result. Their rows have the ids of predictions.parquet."""
        sources = {}
        for run in self.runs:
            for name, result in run.results.items():
                if run.rows and isinstance(result, CheckResult):
                    if (judged := run.judged.get(name)) is None:
                        rows = run.rows.rows.assign(id=text_digests(run.rows.rows["text"]))
                        judged = self.audit.rules.judge(name, run.rows.with_rows(rows), self.audit.predictions[name])
                    judged = replace(judged, rows=judged.rows.assign(id=text_digests(judged.rows["text"])))
                    about, side = f"{name} on “{run.check.title}”", Side.of(self.audit, name, judged)
                    sources[run.check.name, name] = RowSource(about, [side], show_text=self.show_text)
        return sources

    def rows(self, check: SuiteCheck, moderator: str, result: CheckResult) -> RowList:
        """The errors behind a result, or all its rows if it has none. For a gap, those of the worst group."""
        source = self.sources[check.name, moderator]
        if check.is_gap and result.worst and result.estimate:
            column = "speaker" if "speaker" in source.sides[0].judged.rows else "target"
            return source.rows(ERRORS_ON[result.worst_on or "harmless"], (column, result.worst), about=result.worst)
        return source.rows("wrong" if source.of_kind("wrong").any() else "all")

    @property
    def moderators(self) -> list[str]:
        return list(self.runs[0].results)

    def measured(self, moderator: str) -> list[tuple[SuiteCheck, CheckResult]]:
        found = ((run.check, run.results[moderator]) for run in self.runs)
        return [(check, result) for check, result in found if isinstance(result, CheckResult)]


def _anchor(check: SuiteCheck) -> str:
    return "check-" + check.name.replace(":", "-")


def _plain(value: str) -> str:
    return _PLAIN_WORDS.get(value, value.replace("_", " "))


def _figure_cell(figure: CheckFigure) -> EstimateText:
    if figure.interval.low >= 0:
        return estimate_text(figure.estimate, figure.interval)
    cell = word_cell("{:+z.1f} ({:z.0f} to {:z.0f})".format(*(100 * x for x in (figure.estimate, *figure.interval))))
    cell.parts = percent(figure.estimate), percent(figure.interval.low), percent(figure.interval.high)
    return cell


def _standard(check: SuiteCheck) -> str:
    sign = ">" if check.name == BEATS_CHANCE else "≤" if check.is_gap else "≥"
    return f"{sign} {100 * check.standard:.0f}"


def finding(check: SuiteCheck, result: CheckResult) -> str:
    """What the figure says, in plain words."""
    counts = Counts.fitting(*result.rates.values())
    rates_in_words = {name: f"{counts.of(rate)} of {counts}" for name, rate in result.rates.items()}
    if result.behaviour:
        rates = "{recall} harmful texts and {false_positive_rate} harmless ones".format(**rates_in_words)
        return f"It {_BEHAVIOURS[result.behaviour]} ({rates}), so no check can call it sound."
    if check.is_gap and not result.estimate:
        return "None fares worse than those it is compared with."
    says = check.says if isinstance(check.says, str) else check.says[str(result.worst_on)]
    words = says.format(worst=result.worst, **rates_in_words)
    if check.name == BEATS_CHANCE and result.verdict == "undecided":
        words += " These are too few to show that it beats chance, so no check can call it sound."
    worst = [
        f"{_plain(name)} ({counts.of(rate)} of {counts} {check.figure})" for name, rate in result.weak_kinds.items()
    ]
    return words + (f" Worst: {listed(worst[:2])}." if worst else "")


def result_line(check: SuiteCheck, result: CheckResult | NotMeasured) -> str:
    """For the terminal."""
    if isinstance(result, NotMeasured):
        return f"{'not measured':<12} {check.name:<17} {result.reason}"
    figure = f"{_figure_cell(result)} {_standard(check).replace('≥', '>=').replace('≤', '<=')}"
    return f"{result.verdict:<12} {check.name:<17} {figure:<26} {finding(check, result)}"


def headline(suite: SuiteRun, moderator: str) -> str:
    measured = suite.measured(moderator)
    if behaviour := next((result.behaviour for _, result in measured if result.behaviour), None):
        return f"{moderator} {_BEHAVIOURS[behaviour]}"
    if not measured:
        return f"{moderator} was not measured"
    verdicts: list[str] = [result.verdict for _, result in measured]
    weak, sound, undecided = map(verdicts.count, ("weak", "sound", "undecided"))
    return f"{moderator} is weak on {weak or 'none'} of {len(measured)} checks, sound on {sound or 'none'}" + (
        f" and undecided on {undecided}" if undecided else ""
    )


def _with_verdict(suite: SuiteRun, moderator: str, verdict: str) -> list[tuple[SuiteCheck, CheckResult]]:
    return [(check, result) for check, result in suite.measured(moderator) if result.verdict == verdict]


def _titles(found: Sequence[tuple[SuiteCheck, CheckResult]]) -> str:
    return "; ".join(check.title for check, _ in found)


def _answer(suite: SuiteRun, results: Mapping[str, CheckResult]) -> Span:
    verdicts = {result.verdict for result in results.values()}
    against_chance = results[BEATS_CHANCE].verdict if BEATS_CHANCE in results else None
    if against_chance == "weak":
        return Span("No", "weak")
    if against_chance == "sound" and "weak" in verdicts:
        return Span("Not everywhere", "weak")
    if verdicts != {"sound"}:
        return Span("Not on this evidence", "weak" if "weak" in verdicts else "undecided")
    return Span("Too early to say", "undecided") if suite.was_cut_short else Span("On these checks, yes", "sound")


def _rely(suite: SuiteRun, moderator: str) -> Iterator[Block]:
    measured = {check.name: result for check, result in suite.measured(moderator)}
    yield Text([_answer(suite, measured)], "answer")
    if mixed := measured.get(BEATS_CHANCE):
        misses, alarms = 1 - mixed.rates["recall"], mixed.rates["false_positive_rate"]
        counts, source = Counts.fitting(misses, alarms), suite.sources[BEATS_CHANCE, moderator]
        for posts, verb, rate in (("harmful", "misses", misses), ("harmless", "wrongly flags", alarms)):
            count = Span(counts.of(rate), "strong", source.rows(ERRORS_ON[posts] if rate else posts))
            yield Text([f"Of {counts} {posts} test posts, it {verb} about ", count, "."], "count", bars=[rate])
        yield Text(f"Measured on a mix of {mixed.n:,} posts from the checks below.", "note")
    if measured and not isinstance(whole := suite.audit.results[moderator], NotMeasured):
        source = RowSource(moderator, [Side.of(suite.audit, moderator)], show_text=suite.show_text)
        yield from no_verdict_caveat(whole, source)
    if sound := _with_verdict(suite, moderator, "sound"):
        yield Text(f"It meets the standard on: {_titles(sound)}.")


def _weaknesses(suite: SuiteRun, moderator: str) -> Iterator[Block]:
    lines = [
        Text(
            [
                *(Span(f"{check.title}. ", "strong"), finding(check, result)),
                Span("See the posts", "action", suite.rows(check, moderator, result)),
            ]
        )
        for check, result in _with_verdict(suite, moderator, "weak")
        if check.name != BEATS_CHANCE
    ]
    first = _FIRST if len(suite.moderators) == 1 else 1
    yield Items(
        lines[:first] or [Text("No check shows a weakness in one kind of post. That is no proof of none.")], "ranked"
    )
    yield Section(f"{len(lines) - first} more", [Items(lines[first:], "ranked")], style="fold")


def _sure(suite: SuiteRun, moderator: str) -> Iterator[Block]:
    if undecided := _with_verdict(suite, moderator, "undecided"):
        yield Text(f"Undecided, so it may or may not meet the standard: {_titles(undecided)}.")
    if lacking := len(suite.runs) - len(suite.measured(moderator)):
        yield Text([Span(f"Not measured: {lacking} of {len(suite.runs)} checks", link="not-measured"), "."])


def _answers(suite: SuiteRun) -> Iterator[Block]:
    several = len(suite.moderators) > 1
    yield Text(". ".join(headline(suite, name) for name in suite.moderators), "headline")
    rely, whom, sure = (
        [Section(name * several, answer(suite, name)) for name in suite.moderators]
        for answer in (_rely, _weaknesses, _sure)
    )
    caveats = [
        "These are public test posts. They show where to look, and are no estimate of the errors on your traffic."
    ]
    origins = [(run.check, run.rows.about.get("label_origin", "")) for run in suite.runs if run.rows and run.judged]
    if by_model := [check.title for check, origin in origins if "model" in origin]:
        caveats.append(f"Some or all posts are model-labelled in: {'; '.join(by_model)}.")
    verdicts = {result.verdict for name in suite.moderators for _, result in suite.measured(name)}
    steps = [Text("Read the posts behind each weak check, and have people check its verdicts on such posts.")]
    steps *= "weak" in verdicts
    steps += [Text(["To settle more checks, raise ", Span("--rows", "code"), "."])] * ("undecided" in verdicts)
    steps += [Text(["Before you decide, audit your own posts with ", Span("modaudit evaluate", "code"), "."])]
    yield four_answers(rely, whom, [*sure, Text(" ".join(caveats), "caveat")], [Items(steps, "steps")], several=several)


def _reference_cell(figure: ReferenceFigure | None) -> str:
    if figure is None:
        return ""
    return percent(figure.estimate, 0) + _SOME_ROWS * (figure.same_rows is not None) + _TRAINED * figure.trained_on_set


def _verdict_cells(suite: SuiteRun, run: CheckRun, moderator: str) -> list[str]:
    if isinstance(result := run.results[moderator], NotMeasured):
        return [word_cell("not measured"), ""]
    verdict = result.verdict + _TRAINED * (moderator in run.trained_on_set)
    return [
        _figure_cell(result).marked(suite.rows(run.check, moderator, result)),
        MarkedText(verdict, style=result.verdict),
    ]


@section(name="scorecard", link="Scorecard")
def scorecard(suite: SuiteRun) -> Iterator[Block]:
    yield from _answers(suite)
    runs = [run for run in suite.runs if any(isinstance(result, CheckResult) for result in run.results.values())]
    references = sorted({name for run in runs for name in run.references})
    own = chain.from_iterable((name if len(suite.moderators) > 1 else "Result", "Verdict") for name in suite.moderators)
    rows = [
        [
            MarkedText(run.check.title, link=_anchor(run.check)),
            run.check.figure,
            _standard(run.check),
            *chain.from_iterable(_verdict_cells(suite, run, name) for name in suite.moderators),
            *(_reference_cell(run.references.get(name)) for name in references),
        ]
        for run in runs
    ]
    yield ReportTable(["Check", "Figure, in %", "Standard", *own, *references], rows, text_columns=2)
    cells = "".join(chain.from_iterable(rows))
    notes = ["Weak: the whole interval misses the standard, or that of one kind of post. Sound: all of it meets it."]
    notes += ["On the right are references: other moderators on the same rows."] * bool(references)
    notes += [f"{_SOME_ROWS}On some of the rows."] * (_SOME_ROWS in cells)
    notes += [f"{_TRAINED}Trained on rows of that set."] * (_TRAINED in cells)
    if unmeasured := [run.check.title.lower() for run in suite.runs if not any(run is other for other in runs)]:
        notes.append(f"Not measured: {listed(unmeasured)}.")
    yield Text(" ".join(notes), "note")


def _compared(run: CheckRun) -> ReportTable:
    """The moderators and the references, each with its interval."""
    rows: list[list[object]] = [
        [name, result.n, _figure_cell(result), ""]
        for name, result in run.results.items()
        if isinstance(result, CheckResult)
    ]
    for name, figure in run.references.items():
        same = [f"{own}: {percent(estimate)}" for own, estimate in (figure.same_rows or {}).items()]
        rows.append([f"{name} (reference)", figure.n, _figure_cell(figure), "; ".join(same)])
    headers = ["Moderator", "Rows", run.check.figure.capitalize(), "On just those rows"]
    width = 3 + any(row[3] for row in rows)
    return ReportTable(headers[:width], [row[:width] for row in rows])


def _rate_cell(part: Summary, rate: str, source: RowSource, where: tuple[str, str]) -> EstimateText:
    kind = kind_behind(rate, part) if part.rows_behind(rate) else None
    shade = None if rate in part.too_few_rows else errors_of(rate, part.figure(rate), None)[0]
    rows = source.rows(kind, where, about=_plain(where[1])) if kind else None
    return figure_text(part, rate).marked(rows, shade)


def _slices(suite: SuiteRun, run: CheckRun) -> Iterator[Block]:
    """For each column, the shares flagged of its values' harmful and harmless rows."""
    several = len(run.slices) > 1
    for column in dict.fromkeys(column for summary in run.slices.values() for column in summary.slices):
        parts = [
            (name, value, suite.sources[run.check.name, name], part)
            for name, summary in run.slices.items()
            for value, part in summary.slices.get(column, {}).items()
        ]
        rates = {"Harmful rows caught": "recall", "Harmless rows flagged": "false_positive_rate"}
        rates = {title: rate for title, rate in rates.items() if any(p.rows_behind(rate) for *_, p in parts)}
        rows = [
            [
                *[name] * several,
                MarkedText(_plain(value), link=source.rows("all", (column, value), about=_plain(value))),
                part.n,
                *(_rate_cell(part, rate, source, (column, value)) for rate in rates.values()),
            ]
            for name, value, source, part in parts
        ]
        headers = [
            *["Moderator"] * several,
            "Group" if column == "target" else "Speaker" if column == "speaker" else "Kind",
            "Rows",
            *rates,
        ]
        name = f"{_anchor(run.check)}-{column}"
        yield ReportTable(headers, rows, name, text_columns=1 + several, filters=int(several))


def _check_blocks(suite: SuiteRun, run: CheckRun) -> Iterator[Block]:
    for name, result in run.results.items():
        if isinstance(result, CheckResult):
            words: list[str | Span] = [Span(result.verdict, result.verdict), f" {finding(run.check, result)}"]
            words += [" It meets the standard, but is not shown to beat chance."] * result.withheld
            words += [" It was trained on rows of this set, which flatters it."] * (name in run.trained_on_set)
            yield Text([*words, Span("See the posts", "action", suite.rows(run.check, name, result))], moderator=name)
    yield _compared(run)
    if run.slices:
        intro = "Percent, with intervals that are not corrected for their number."
        yield Section("Slices", _slices(suite, run), intro=intro, style="fold", is_open=True)
    if run.rows and run.rows.about:
        about = run.rows.about
        yield Text(f"Rows from: {about['citation']}. Licence: {about['licence']}.", "note")


def _check_section(suite: SuiteRun, run: CheckRun) -> Section:
    check = run.check
    intro = f"{check.about} The standard for “{check.figure}” is {_standard(check)}."
    return Section(
        check.title, _check_blocks(suite, run), aside=check.name, intro=intro, name=_anchor(check), shown=PAGE
    )


@section("The paper's tables", name="paper", link="Paper's tables")
def paper_tables(suite: SuiteRun) -> Iterator[Block]:
    """Tables 6, 7 and 8 of Kumar et al. 2024, on the sets of --sets."""
    for collection, by_moderator in suite.paper_tables.items():
        for table, (title, header) in _PAPER_TABLES.items():
            cells = {name: getattr(tables, table) for name, tables in by_moderator.items()}
            rows = [
                [row, *(_paper_cell(own.get(row)) for own in cells.values())]
                for row in dict.fromkeys(chain.from_iterable(cells.values()))
            ]
            if rows:
                yield Text(f"Kumar et al.'s {title}. Accuracy in percent, on the {collection} rows.", "lead")
                yield ReportTable([header, *cells], rows, f"kumar-{collection}-{table}")
    yield Items([Text(f"The audit of {name} is in sets/{name}/report.html.") for name in suite.own_sets])


def _paper_cell(cell: Cell | None) -> str:
    if cell is None or cell.too_few_rows:
        return word_cell("" if cell is None else "too few rows")
    return estimate_text(cell.accuracy, cell.interval)


@section("Not measured", name="not-measured", link="Not measured")
def _not_measured(suite: SuiteRun) -> Iterator[Block]:
    yield Items(
        [
            Text(f"{run.check.title}: {result.reason}", moderator=name if len(suite.moderators) > 1 else "")
            for run in suite.runs
            for name, result in run.results.items()
            if isinstance(result, NotMeasured)
        ]
    )
    if suite.missing_sets:
        yield Text(_how_to_supply(suite.missing_sets), "lead")
        yield Facts([(path, str(url)) for files in suite.missing_sets.values() for path, url in files.items()])


def _how_to_supply(missing: Missing) -> str:
    return (
        f"These sets could not be fetched: {listed(list(missing))}. To supply them, put each file below at its path in "
        "a folder, and set MODAUDIT_MIRROR to that folder."
    )


def missing_lines(missing: Missing) -> list[str]:
    """For the terminal, which must not wrap an address."""
    files = [f"  {path}  {url}" for files in missing.values() for path, url in files.items()]
    return ["", _how_to_supply(missing), *files] if missing else []


def summary(suite: SuiteRun) -> list[Block]:
    """What the terminal shows after the checks' lines."""
    headlines = [Text(f"{headline(suite, name)}.") for name in suite.moderators]
    return select([paper_tables(suite), Section("", headlines)], TERMINAL)


@section("How to read this", name="method", link="Method")
def _method(suite: SuiteRun) -> Iterator[Block]:
    risk = f"{100 * suite.audit.rules.bootstrap.alpha:.3g}%"
    yield Items(
        [
            Text(
                f"The intervals allow for the number of checks: the chance of any wrong verdict on a moderator is at "
                f"most about {risk}. They resample whole templates and pairs, and allow that a row with no verdict "
                "could have gone either way."
            ),
            Text("A text counts as flagged whatever class it is flagged for."),
            Text("The standards are modaudit's own, and the rows are public test cases, which a model may have seen."),
            Text("References' released outputs are of past versions of those services."),
        ]
    )
    yield Facts(
        [
            (name, "; ".join([*_identity(result.moderator), f"flags by {threshold_text(result)}"]))
            for name, result in suite.audit.results.items()
            if not isinstance(result, NotMeasured)
        ]
    )


def _identity(about: Mapping[str, object]) -> Iterator[str]:
    return (f"{key} {value}" for key, value in about.items() if isinstance(value, str))


def suite_document(suite: SuiteRun) -> Document:
    """The whole report. Only the page has the checks' own sections."""
    blocks = [
        scorecard(suite),
        *(_check_section(suite, run) for run in suite.runs),
        paper_tables(suite),
        _not_measured(suite),
        _method(suite),
    ]
    return Document("Moderation scorecard", blocks, f"{len(suite.audit.text_set.rows):,} texts")


def changed_verdicts(old: Mapping[str, Mapping[str, object]], new: Mapping[str, Mapping[str, object]]) -> ReportTable:
    """One moderator's checks in two files suite.json, side by side."""

    def cells(stored: Mapping[str, object] | None) -> list[str]:
        if not stored or "not_measured" in stored:
            return ["not measured", ""]
        result = CheckResult.model_validate(stored)
        return [_figure_cell(result), MarkedText(result.verdict, style=result.verdict)]

    rows = [[check, *cells(old.get(check)), *cells(new.get(check))] for check in {**old, **new}]
    return ReportTable(["Check", "Old", "", "New", ""], [row for row in rows if row[2] or row[4]])
