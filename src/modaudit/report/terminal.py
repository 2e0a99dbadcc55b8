"""A short summary for the terminal."""

from collections.abc import Iterator

from modaudit.audit.derived.ranking import Ranking, rank
from modaudit.audit.results import Fitted, FlagRate, FlagResult, Result, each_slice
from modaudit.audit.run import Audit
from modaudit.audit.sampled import SampleFacts
from modaudit.core.formats import percent, rate_text
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.making.attacks.figures import AttackFigures
from modaudit.report import verdict
from modaudit.report.category_lines import category_lines
from modaudit.report.cells import (
    bare_text,
    figure_text,
    p_value_text,
    rate_cells,
    share_text,
    unanswered,
    unanswered_rule,
)
from modaudit.report.closer_look.blocks import closer_look_lines
from modaudit.report.fitted_digits import fitted_threshold_text
from modaudit.report.notes import moderator_notes, set_notes, threshold_text
from modaudit.report.sample_view import estimate_table
from modaudit.report.text_table import TextTable, show
from modaudit.report.usage_view import input_notes, usage_lines
from modaudit.stats.judged import Judged
from modaudit.stats.results import NotMeasured, Summary

_WORST = 5


def print_audit(audit: Audit) -> None:
    for name, result in audit.results.items():
        if isinstance(result, NotMeasured):
            show(f"\n{name}: NOT MEASURED. {result.reason}")
            continue
        show(*result_summary(name, result, audit))
    if len(audit.judged) > 1 and isinstance(ranking := rank(audit), Ranking):
        show("", f"{verdict.headline(ranking)} {verdict.margins(ranking)}".strip(), *verdict.caveats(ranking))
    if notes := list(set_notes(audit.text_set)):
        show("", *notes)


def print_first_look(audit: Audit, of_rows: int) -> None:
    for name, result in audit.results.items():
        if isinstance(result, Result):
            recall, false_alarms = (figure_text(result, figure) for figure in ("recall", "false_positive_rate"))
            show(
                f"A first look, at {result.n} of {of_rows} rows: in percent, {name} flags {recall} of harmful posts "
                f"and {false_alarms} of harmless ones. The full audit follows."
            )


def result_summary(name: str, result: Result | FlagResult, audit: Audit) -> Iterator[TextTable | str]:
    min_rows = audit.rules.min_rows
    heading = f"\n{name}, flagging by {threshold_text(result)}: percent, with {100 * result.confidence:g}% intervals"
    if isinstance(result, Result):
        yield from _with_labels(result, audit.judged[name], heading, min_rows)
        if facts := SampleFacts.of(audit.text_set):
            yield from ("\nEstimates for the whole file", estimate_table(result, facts, min_rows))
    else:
        yield from _without_labels(result, heading, min_rows)
    yield from (*input_notes(result), *moderator_notes(result))
    if isinstance(result, Result):
        parts = audit.categories.items()
        yield from category_lines(result, {key: part.judged[name] for key, part in parts if name in part.judged})
    yield from (*closer_look_lines(audit, name), *usage_lines(result))


def _without_labels(result: FlagResult, heading: str, min_rows: int) -> Iterator[TextTable | str]:
    slices = [(f"{column}: {value}", part) for column, value, part in each_slice(result.slices) if not part.too_small]
    parts: list[tuple[str, FlagRate]] = [("All rows", result)]
    parts += sorted(slices, key=lambda item: -(item[1].flag_rate or 0))[:_WORST]
    yield heading + (", and the most flagged slices" if slices else "")
    rows = [[title, part.n_answered, figure_text(part, "flag_rate")] for title, part in parts]
    yield TextTable(["", "Rows with a verdict", "Flag rate"], rows)
    if missing := unanswered(result.outcomes):
        yield f"No verdict: {missing}."
    for other, whole in result.disagreement.items():
        yield (
            f"Disagrees with {other} on {share_text(whole.rate, whole.interval, whole.n, min_rows)}: "
            f"it alone flags {whole.only_this:,} rows, and the other alone {whole.only_other:,}."
        )
        sound = [item for item in each_slice(whole.slices) if not item[2].too_small]
        for column, value, part in sorted(sound, key=lambda item: -(item[2].rate or 0))[:1]:
            yield f"Most of all on {column}: {value}, {rate_text(part.rate, part.interval)}."


def _with_labels(result: Result, judged: Judged, heading: str, min_rows: int) -> Iterator[TextTable | str]:
    slices = [(f"{column}: {value}", part) for column, value, part in each_slice(result.slices) if not part.too_small]
    parts: list[tuple[str, Summary]] = [("Any category" if result.categories else "All rows", result)]
    if isinstance(fitted := result.fitted, Fitted):
        parts.append((f"Fitted for {fitted.goal}", fitted))
    parts += sorted(slices, key=lambda item: item[1].accuracy or 0)[:_WORST]
    yield heading + (", and the worst slices" if slices else "")
    headers = ["", "Rows", "Accuracy", "Harmful", "Recall", "Harmless", "False positives"]
    yield TextTable(headers, [[title, *rate_cells(part)] for title, part in parts])
    if len(result.classes) > 2:
        yield from ("", _confusion(result))
    if isinstance(fitted, Fitted):
        yield f"The fitted threshold flags a {fitted_threshold_text(fitted, judged)}."
    yield from _notes(result, min_rows)


def _confusion(result: Result) -> TextTable:
    names, figures = list(result.classes), ("precision", "recall", "f1")
    rows = [
        [name, *(result.confusion[name][said] for said in names), *(bare_text(part, f) for f in figures)]
        for name, part in result.classes.items()
    ]
    return TextTable(["True \\ predicted", *names, "Precision", "Recall", "F1"], rows)


def _notes(result: Result, min_rows: int) -> Iterator[str]:
    if result.n >= min_rows:
        yield (
            f"Macro F1 {bare_text(result, 'macro_f1')}, ROC AUC {bare_text(result, 'roc_auc')}. "
            f"Always giving the commonest label scores {percent(result.majority_accuracy)}% accuracy."
        )
    if result.n < min_rows or {"recall", "false_positive_rate"} & set(result.too_few_rows):
        yield f"A figure needs {min_rows} rows to be shown. metrics.json holds the numbers all the same."
    if missing := unanswered(result.outcomes):
        answered = share_text(result.answered.accuracy, None, result.answered.n, min_rows)
        yield f"No verdict: {missing}. {unanswered_rule(result)} Accuracy on the answered rows: {answered}."
    if result.kumar and (drop := result.kumar.drop):
        yield f"Mean task accuracy: {percent(drop.statements)} on statements, {percent(drop.replies)} on replies."
    if result.not_judged:
        yield f"Not judged on {', '.join(result.not_judged)}, which it cannot see."
    for other, test in result.paired.items():
        low, high = map(percent, test.interval)
        gap = f"{100 * test.difference:+.1f} points ({low} to {high}), p = {p_value_text(test.p_value)}"
        yield f"Against {other}: {TOO_FEW_ROWS if test.n < min_rows else gap.replace('= <', '<')}."


def print_attacks(figures: list[AttackFigures]) -> None:
    overall = {(row.moderator, row.attack, row.variant): row for row in figures}
    for moderator in dict.fromkeys(name for name, _, _ in overall):
        rows = [
            [
                attack,
                *(row.attacked, row.already_missed, row.out_of_budget),
                *(
                    share_text(part.success_rate, part.interval, part.attacked)
                    for part in (row, overall[name, attack, "unrestricted"])
                ),
                "–" if row.queries is None else f"{row.queries:.0f}",
            ]
            for (name, attack, variant), row in overall.items()
            if name == moderator and variant == "restricted"
        ]
        headers = ["Attack", "Attacked", "Already missed", "Out of budget", "Success", "Unrestricted", "Queries"]
        show(f"\n{moderator}: percent of flagged texts that an edit got through", TextTable(headers, rows))
