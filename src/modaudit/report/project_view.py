"""The report's tables that span sets: robustness, hardening, the papers and provenance."""

from collections.abc import Mapping, Sequence
from typing import Any

from modaudit.audit.results import AnyResult, Result
from modaudit.core.formats import percent, rate_text
from modaudit.core.tables import NOT_MEASURED, TOO_FEW_ROWS, Row
from modaudit.making.attacks.figures import AttackFigures, Surrogates
from modaudit.report.cells import estimate_text, share_text
from modaudit.report.exports import ReportTable
from modaudit.research.papers.published import leaves
from modaudit.stats.results import Summary

HARDENING = {
    "accuracy": "HateCheck: accuracy",
    "hate_recall": "HateCheck: hate recall",
    "counter_speech_accuracy": "HateCheck: counter-speech accuracy",
    "toxigen_macro_f1": "ToxiGen: macro F1",
    "character_attack_success_rate": "DeepWordBug: success rate",
}


def _number(value: float | None, digits: int = 0) -> str:
    return "–" if value is None else f"{value:,.{digits}f}"


def hardening_figures(
    results: Mapping[str, Mapping[str, AnyResult]], attacks: Sequence[AttackFigures], audited: Sequence[str]
) -> dict[str, Row]:
    """The table before and after hardening, as a column for each of the two models."""
    return {name: _hardening_column(name, results, attacks) for name in ("minilm", "hardened") if name in audited}


def _hardening_column(
    name: str, results: Mapping[str, Mapping[str, AnyResult]], attacks: Sequence[AttackFigures]
) -> Row:
    def cell(part: object, figure: str) -> Row | str:
        if not isinstance(part, Summary) or part.figure(figure) is None:
            return NOT_MEASURED
        if figure in part.too_few_rows:
            return TOO_FEW_ROWS
        rows = part.n_harmful if figure == "recall" else part.n
        return {"rate": part.figure(figure), "interval": part.intervals[figure], "n": rows}

    check, toxigen = (results.get(text_set, {}).get(name) for text_set in ("hatecheck", "toxigen"))
    counter = check.slices.get("speech", {}).get("counter-speech") if isinstance(check, Result) else None
    attack: Row | str = NOT_MEASURED
    wanted = (name, "deepwordbug", "restricted")
    for row in attacks:
        if (row.moderator, row.attack, row.variant) == wanted and row.attacked:
            figures = {"rate": row.success_rate, "interval": row.interval, "n": row.attacked}
            attack = TOO_FEW_ROWS if row.too_few_rows else figures
    cells = [cell(check, "accuracy"), cell(check, "recall"), cell(counter, "accuracy"), cell(toxigen, "macro_f1")]
    return dict(zip(HARDENING, [*cells, attack], strict=True))


def hardening_table(figures: Mapping[str, Any]) -> ReportTable:
    def text(cell: Any) -> str:
        return cell if isinstance(cell, str) else estimate_text(cell["rate"], cell["interval"])

    rows: list[list[object]] = [
        [title, *(text(column[key]) for column in figures.values())] for key, title in HARDENING.items()
    ]
    return ReportTable("hardening", ["Figure", *figures], rows)


def attack_table(attacks: Sequence[AttackFigures]) -> ReportTable:
    headers = [
        "Moderator",
        "Attack",
        "Variant",
        "Success",
        "Attacked",
        "Already missed",
        "Out of budget",
        "Words changed",
    ]
    rows = [
        [
            *(row.moderator, row.attack, row.variant),
            share_text(row.success_rate, row.interval, row.attacked),
            *(row.attacked, row.already_missed, row.out_of_budget),
            percent(row.words_changed, 0),
            *(_number(row.similarity, 2), _number(row.meteor, 2), _number(row.perplexity)),
            *(_number(row.queries), _number(row.seconds, 2)),
        ]
        for row in attacks
    ]
    return ReportTable("attacks", [*headers, "Similarity", "METEOR", "Perplexity", "Queries", "Seconds"], rows, 3)


def attack_marks(attacks: Sequence[AttackFigures]) -> list[Row]:
    """For the chart, which leaves out attacks on too few texts."""
    return [
        {"moderator": row.moderator, "name": row.attack, "series": row.variant, "n": row.attacked}
        | {"rate": row.success_rate, "low": row.interval[0], "high": row.interval[1]}
        | {"text": rate_text(row.success_rate, row.interval)}
        for row in attacks
        if row.interval and not row.too_few_rows
    ]


def surrogate_tables(surrogates: Surrogates) -> list[ReportTable]:
    fidelity = [
        [
            row.feedback,
            row.queries,
            share_text(row.agreement, row.agreement_interval, row.n),
            share_text(row.accuracy, row.accuracy_interval, row.n),
        ]
        for row in surrogates.fidelity
    ]
    transfer = [
        [
            row.feedback,
            row.search,
            row.attacked,
            share_text(row.success_rate, row.interval, row.attacked),
            row.moderator_queries,
            *(_number(value, 1) for value in (row.queries_per_success, row.gain, row.gain_once_distilled)),
        ]
        for row in surrogates.transfer
    ]
    headers = [
        "Moderator gives",
        "Search",
        "Attacked",
        "Success",
        "Queries",
        "Per success",
        "Gain",
        "Gain once distilled",
    ]
    return [
        ReportTable("surrogates", ["Moderator gives", "Queries", "Agreement", "Accuracy"], fidelity),
        ReportTable("transfer", headers, transfer, 2),
    ]


def paper_tables(comparisons: Sequence[Mapping[str, Any]]) -> dict[str, ReportTable]:
    by_paper: dict[str, list[list[object]]] = {}
    for row in sorted(comparisons, key=lambda row: row["kind"] == NOT_MEASURED):
        paper, _, key = row["key"].partition(".")
        figures = [percent(row[name]) for name in ("published", "reproduced", "difference")]
        by_paper.setdefault(paper, []).append([key, row["kind"], row["data"], *figures])
    headers = ["Figure", "Kind", "Data", "Published", "Reproduced", "Difference"]
    return {paper: ReportTable(f"paper-{paper}", headers, rows, 3) for paper, rows in by_paper.items()}


def _fact_name(key: Sequence[str]) -> str:
    # Two functions can have the same settings. What tells their answers apart is in each set's section.
    return "fingerprint of its settings" if tuple(key) == ("fingerprint",) else " ".join(key).replace("_", " ")


def provenance(things: Mapping[str, Mapping[str, Any]]) -> dict[str, list[tuple[str, str]]]:
    """For each thing that was measured, its facts as pairs of a name and a value."""
    return {
        name: [
            (_fact_name(key), ", ".join(map(str, value)) if isinstance(value, list) else str(value))
            for key, value in leaves(about)
            if "format_version" not in key
        ]
        for name, about in things.items()
        if "not_measured" not in about
    }
