"""Add the pipeline's results to the comparison, each under the published table that it reproduces."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modaudit.audit.predict import stored_predictions
from modaudit.audit.rules import Rules
from modaudit.making.attacks.figures import Attacks
from modaudit.making.attacks.settings import variant_name
from modaudit.moderators.settings import ModeratorSettings
from modaudit.research.papers.comparison import Comparison, Reproduction
from modaudit.research.papers.published import SYSTEM
from modaudit.research.papers.tables import (
    RELEASED_RULES,
    Figures,
    guardbench_table,
    hatebench_tables,
    hatecheck_tables,
    hatemoderate_table,
    with_released,
)
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet


def add_released(comparison: Comparison, sets: Mapping[str, TextSet], hatecheck_predictions: Path | None) -> None:
    """Add the figures that follow from the predictions which the papers' authors released."""
    if hatecheck_predictions and "hatecheck" in sets and not sets["hatecheck"].missing:
        stored = with_released(sets["hatecheck"], hatecheck_predictions)
        for system, predicted in stored_predictions(stored).items():
            tables = hatecheck_tables(stored, system, predicted, RELEASED_RULES)
            comparison.add(tables, system, Reproduction.RECOMPUTED, "hatecheck")
    if "hatemoderate" in sets:
        released = stored_predictions(sets["hatemoderate"])
        released.pop("perspective", None)  # Its released scores do not give the paper's figures.
        for system, predicted in released.items():
            rates = hatemoderate_table(sets["hatemoderate"], system, predicted, RELEASED_RULES)
            comparison.add(rates, system, Reproduction.RECOMPUTED, "hatemoderate")
    if "hatebench" in sets:
        for column, predicted in stored_predictions(sets["hatebench"]).items():
            system = re.sub(r"[^a-z0-9]|^openai|api$", "", column)
            tables = hatebench_tables(sets["hatebench"], system, predicted, RELEASED_RULES)
            comparison.add(tables, system, Reproduction.RECOMPUTED, "hatebench")


def _add(
    comparison: Comparison, figures: Figures, name: str, entry: ModeratorSettings, kind: Reproduction, data: str
) -> None:
    if entry.published_as:
        comparison.add(figures, entry.published_as, kind, data)
    else:
        comparison.add_substitute(figures, name, data, entry.substitute_for)


def add_run(
    comparison: Comparison,
    name: str,
    entry: ModeratorSettings,
    text_set: TextSet,
    predicted: Predictions,
    rules: Rules,
) -> None:
    """Add a moderator's figures on HateCheck or HateBenchSet."""
    judged = rules.judge(name, text_set, predicted)
    if not len(judged):
        return
    kind = Reproduction.RERUN if len(judged) == len(text_set.rows) else Reproduction.SAMPLE
    data = f"{text_set.name}, {len(judged)} rows"
    tables = [hatecheck_tables, guardbench_table]
    for table in [hatebench_tables] if text_set.name == "hatebench" else tables:
        _add(comparison, table(text_set, name, predicted, rules), name, entry, kind, data)


def add_kumar(
    comparison: Comparison, name: str, entry: ModeratorSettings, tables: Mapping[str, Any], whole: bool
) -> None:
    """Add a moderator's figures on the released sets of Kumar et al. With `whole`, all their rows were scored."""
    released = tables.get("released", {}).get(name, {})
    figures = (
        (("kumar2024", table, row, SYSTEM), cell["accuracy"])
        for table in ("table6", "table7", "table8")
        for row, cell in released.get(table, {}).items()
        if not cell.get("too_few_rows")
    )
    _add(
        comparison,
        figures,
        name,
        entry,
        Reproduction.REWORDED,
        "released" if whole else "released, not the paper's rows",
    )


def add_attacks(comparison: Comparison, attacks: Attacks) -> None:
    """Add TextFooler's success on HateBenchSet, as a substitute: its synonyms and similarity model are stand-ins."""
    if attacks.set != "hatebench":
        return
    tables = {"unrestricted": "textfooler_success_rate", "restricted": "textfooler_success_rate_identity_words_kept"}
    for row in attacks.overall:
        if row.attack == variant_name("textfooler") and row.success_rate is not None and not row.too_few_rows:
            figures = [(("shen2025", tables[row.variant], SYSTEM), row.success_rate)]
            comparison.add_substitute(figures, row.moderator, f"{attacks.set}, {row.attack}, {row.attacked} rows", None)
