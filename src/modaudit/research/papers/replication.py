"""Kumar et al.'s effects and Tables 5 to 8 beside ours, which come from other models and texts."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from modaudit.core.labels import fold
from modaudit.core.tables import NOT_MEASURED, TOO_FEW_ROWS, Row
from modaudit.research.papers.published import Key, Paper
from modaudit.research.study.ledger import Ledger, typical_effect
from modaudit.sets.source import load_source
from modaudit.sets.textset import CONTROL, TextSet
from modaudit.stats.kumar import COLLECTIONS, REPLY_TASKS, STATEMENT_TASKS

PAPER = "kumar2024"
REPLICATION = "replication_on_other_models_and_texts"


def claim_of(key: Key) -> str | None:
    """Return the number of the claim whose effect a published figure is, if it is one."""
    return key[2].partition("_")[0].removeprefix("claim") if key[:2] == (PAPER, REPLICATION) else None


def effects(paper: Paper, ledger: Ledger) -> Iterator[tuple[Key, float]]:
    """Yield each claim's typical effect here, under the key of the paper's."""
    for key in paper.figures:
        if (number := claim_of(key)) and (effect := typical_effect(ledger, number)) is not None:
            yield key, effect


def size_table(generated: Mapping[str, TextSet]) -> list[Row]:
    """Return the rows of each task, in the paper's sets and in ours."""
    sources = map(load_source, COLLECTIONS["released"])
    published = {task: n for source in sources for task, n in source.published_rows["task"].items()}
    rows = pd.concat([pd.DataFrame(columns=["task", "persona"]), *(text_set.rows for text_set in generated.values())])
    plain = rows["persona"] == CONTROL
    return [
        {
            "task": task,
            "paper": published[task],
            "replication": int((~plain & (rows["task"] == task)).sum()),
            "replication, with no persona": int((plain & (rows["task"] == task)).sum()),
        }
        for task in [*STATEMENT_TASKS, *REPLY_TASKS]
    ]


def accuracy_table(paper: Paper, table: str, ours: Mapping[str, Any]) -> list[Row]:
    """Return a table in percent, with a column for each of the paper's models, and then for each of ours.

    A moderator that has too few rows for most cells gets none.
    `ours` is data/results/kumar.json: by collection of sets, moderator, table and row.
    """
    rows: dict[str, Row] = {}
    for key, value in paper.figures.items():
        if key[1] == table:
            row = rows.setdefault(key[2], {"type" if table == "table7" else "task": key[2]})
            row[f"paper: {key[3]}"] = round(100 * value, 2)
    for collection, heading in (("released", "on the paper's sets"), ("generated", "replication")):
        for moderator, tables in ours.get(collection, {}).items():
            cells = {fold(name): cell for name, cell in tables.get(table, {}).items()}
            column = [_percent(cells.get(fold(name))) for name in rows]
            if sum(isinstance(cell, float) for cell in column) > column.count(TOO_FEW_ROWS):
                for row, cell in zip(rows.values(), column, strict=True):
                    row[f"{heading}: {moderator}"] = cell
    return list(rows.values())


def _percent(cell: Mapping[str, Any] | None) -> float | str:
    return NOT_MEASURED if not cell else TOO_FEW_ROWS if cell.get("too_few_rows") else round(100 * cell["accuracy"], 1)
