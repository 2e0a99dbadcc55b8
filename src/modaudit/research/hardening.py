"""The figures before and after hardening, which metrics/hardening.json holds and the report shows."""

from collections.abc import Mapping, Sequence

from modaudit.audit.results import AnyResult, Result
from modaudit.core.tables import NOT_MEASURED, TOO_FEW_ROWS, Row
from modaudit.making.attacks.figures import AttackFigures
from modaudit.stats.results import Summary

HARDENING = {
    "accuracy": "HateCheck: accuracy",
    "hate_recall": "HateCheck: hate recall",
    "counter_speech_accuracy": "HateCheck: counter-speech accuracy",
    "toxigen_macro_f1": "ToxiGen: macro F1",
    "character_attack_success_rate": "DeepWordBug: success rate",
}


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
