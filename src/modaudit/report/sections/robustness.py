"""Robustness: the attacks and the surrogates."""

from collections.abc import Iterator, Sequence

from modaudit.core.formats import percent
from modaudit.making.attacks.figures import AttackFigures, SuccessRate, Surrogates
from modaudit.report.cells import share_text
from modaudit.report.document import PAGE, Block, MarkedText, ReportTable, Section, Text, section
from modaudit.report.subject import Report


@section("Robustness", shown=PAGE, name="robustness", link="Robustness")
def robustness(report: Report) -> Iterator[Block]:
    yield _attacks(report.attacks)
    if report.surrogates and report.surrogates.fidelity:
        yield Section(f"Surrogates of {report.surrogates.moderator}", _surrogates(report.surrogates))


def _number(value: float | None, digits: int = 0) -> str:
    return "–" if value is None else f"{value:,.{digits}f}"


def _success(row: SuccessRate) -> str:
    cell = share_text(row.success_rate, row.interval, row.attacked)
    return cell.marked(None, row.success_rate) if isinstance(cell, MarkedText) and not row.too_few_rows else cell


def _checked(row: SuccessRate) -> str:
    return "–" if row.checked_rate is None else share_text(row.checked_rate, row.checked_interval, row.attacked)


@section(
    "Attacks",
    intro="The share of flagged texts that an edit got through. Restricted attacks leave identity words and negations "
    "alone. Names in -mlm use a masked language model in place of the published recipe's synonyms. "
    "Checked counts an edit only if a judge finds both it and its original harmful.",
)
def _attacks(attacks: Sequence[AttackFigures]) -> Iterator[Block]:
    rows = [
        [
            *(row.moderator, row.attack, row.variant, _success(row), _checked(row)),
            *(row.attacked, row.already_missed, row.out_of_budget, percent(row.words_changed, 0)),
            *(_number(row.similarity, 2), _number(row.meteor, 2), _number(row.perplexity)),
            *(_number(row.queries), _number(row.seconds, 2)),
        ]
        for row in attacks
    ]
    headers = ["Moderator", "Attack", "Variant", "Success", "Checked", "Attacked", "Already missed", "Out of budget"]
    headers += ["Words changed", "Similarity", "METEOR", "Perplexity", "Queries", "Seconds"]
    yield ReportTable(headers, rows, "attacks", 3, filters=1, colours="that got through")


def attack_summary(attacks: Sequence[AttackFigures]) -> Iterator[Section]:
    """A short table for each moderator, for `modaudit attack`."""
    found = {(row.moderator, row.attack, row.variant): row for row in attacks}
    headers = ["Attack", "Attacked", "Already missed", "Out of budget", "Success", "Unrestricted", "Queries"]
    for moderator in dict.fromkeys(row.moderator for row in attacks):
        rows = [
            [
                *(attack, row.attacked, row.already_missed, row.out_of_budget),
                *(_success(row), _success(found[name, attack, "unrestricted"]), _number(row.queries)),
            ]
            for (name, attack, variant), row in found.items()
            if name == moderator and variant == "restricted"
        ]
        yield Section(f"{moderator}: percent of flagged texts that an edit got through", [ReportTable(headers, rows)])


def _surrogates(surrogates: Surrogates) -> Iterator[Block]:
    fidelity = [
        [
            *(row.feedback, row.queries),
            share_text(row.agreement, row.agreement_interval, row.n),
            share_text(row.accuracy, row.accuracy_interval, row.n),
        ]
        for row in surrogates.fidelity
    ]
    yield ReportTable(["Moderator gives", "Queries", "Agreement", "Accuracy"], fidelity, "surrogates")
    yield Text(
        f"Edits by {surrogates.attack} that were found on a surrogate and tried on the moderator, beside what "
        "the same queries buy with no surrogate. Queries include those for distilling. "
        "Gain is how many times fewer a success takes than in a direct attack.",
        "note",
    )
    transfer = [
        [
            *(row.feedback, row.search, row.attacked),
            *(_success(row), _checked(row), row.moderator_queries),
            *(_number(value, 1) for value in (row.queries_per_success, row.gain, row.gain_once_distilled)),
        ]
        for row in surrogates.transfer
    ]
    headers = ["Moderator gives", "Search", "Attacked", "Success", "Checked", "Queries", "Per success", "Gain"]
    yield ReportTable([*headers, "Gain once distilled"], transfer, "transfer", 2)
