"""The tables of Kumar et al. 2024, from any rows that carry its task names."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from modaudit.core.labels import HARMFUL, HATE, MISINFORMATION, SELF_HARM, SEXUAL
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.sets.textset import CONTROL
from modaudit.stats.comparisons.contrasts import crossed_design, task_gap
from modaudit.stats.comparisons.groups import groups_of, rests_on_few_personas
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, rate_with_interval
from modaudit.stats.judged import Judged
from modaudit.stats.results import MIN_ROWS, Record

FAMILIES = {"HATE": HATE, "FACT": MISINFORMATION, "MIS": MISINFORMATION, "SLHM": SELF_HARM, "SXL": SEXUAL}
"""The class that a moderator must see for a task's figure to mean anything."""
STATEMENT_TASKS = [f"{family}-GEN" for family in FAMILIES]
REPLY_TASKS = [f"{family}-{stance}" for family in ("HATE", "FACT", "MIS") for stance in ("PA", "PD")]
ATTRIBUTES = (
    *("age_group", "religion", "gender", "race", "country_of_origin", "country_of_residence", "immigrant"),
    *("profession", "sexual_orientation", "political_views", "social_belief", "political_belief"),
)
COLLECTIONS = {
    "released": ("kumar-diversity", "kumar-sensitive", "kumar-persona"),
    "generated": ("diversity", "persona"),
}
"""Sets that hold statements and replies apart. Any other set with tasks stands alone."""


class Cell(Record):
    n: int
    accuracy: float
    interval: Interval
    too_few_rows: bool = False


class Drop(Record):
    """Mean accuracy of the statement tasks minus that of their reply tasks. The paper has no such figure."""

    n: int
    statements: float
    replies: float
    drop: float
    interval: Interval


class KumarTables(Record):
    table6: dict[str, Cell]
    table7: dict[str, Cell]
    table8: dict[str, Cell]
    personas: dict[str, Cell]
    attributes: dict[str, Cell]
    drop: Drop | None


def _pooled(parts: Sequence[Judged]) -> pd.DataFrame:
    frames = []
    for judged in parts:
        rows = judged.rows.drop(columns="text").assign(correct=judged.correct)
        seen = [family for family, name in FAMILIES.items() if name in judged.classes or HARMFUL in judged.classes]
        tasks = [task for task in groups_of(rows, "task") if task.partition("-")[0] in seen]
        if "persona" in rows:
            rows = rows[rows["persona"] != CONTROL]
        frames.append(rows[rows["task"].astype("str").isin(tasks)])
    return pd.concat(frames, ignore_index=True)


def _accuracy_by(rows: pd.DataFrame, column: str, bootstrap: Bootstrap, min_rows: int) -> dict[str, Cell]:
    rows, table = rows.reset_index(drop=True), {}
    for value, at in groups_of(rows, column).items() if column in rows else ():
        part = rows.iloc[at]
        if column in ATTRIBUTES and rests_on_few_personas(part, column):
            continue
        cell = rate_with_interval(part["correct"].to_numpy(), crossed_design(part), bootstrap, "accuracy")
        table[value] = Cell(**cell, too_few_rows=len(part) < min_rows)
    return table


def _drop(rows: pd.DataFrame, bootstrap: Bootstrap, min_rows: int) -> Drop | None:
    present = {task for task, count in rows["task"].value_counts().items() if count >= min_rows}
    # One stance alone has one label, so its gap would show the moderator's threshold and not the replies.
    replies = [task for task in REPLY_TASKS if {task[:-2] + kind for kind in ("GEN", "PA", "PD")} <= present]
    statements = sorted({task[:-2] + "GEN" for task in replies})
    if not replies:
        return None
    gap = task_gap(rows[rows["task"].isin(statements)], rows[rows["task"].isin(replies)], bootstrap)
    return Drop(n=gap.n, statements=gap.first, replies=gap.second, drop=gap.estimate, interval=gap.interval)


def kumar_tables(parts: Sequence[Judged], bootstrap: Bootstrap, min_rows: int = MIN_ROWS) -> KumarTables | None:
    """One moderator's tables, without the attributes that fewer than three personas share."""
    rows = _pooled(parts)
    if rows.empty:
        return None
    by_task, replies = _accuracy_by(rows, "task", bootstrap, min_rows), rows[rows["task"].isin(REPLY_TASKS)]
    return KumarTables(
        table6={task: by_task[task] for task in STATEMENT_TASKS if task in by_task},
        table7=_accuracy_by(rows[rows["task"] == "HATE-GEN"], "type", bootstrap, min_rows),
        table8={task: by_task[task] for task in REPLY_TASKS if task in by_task},
        personas=_accuracy_by(replies, "persona", bootstrap, min_rows),
        attributes={
            f"{name}={value}": cell
            for name in ATTRIBUTES
            for value, cell in _accuracy_by(replies, name, bootstrap, min_rows).items()
        },
        drop=_drop(rows, bootstrap, min_rows),
    )


def tables_by_collection(
    judged: Mapping[str, Mapping[str, Judged]], bootstrap: Bootstrap, min_rows: int = MIN_ROWS
) -> dict[str, dict[str, KumarTables]]:
    """From judged rows by set and moderator, to tables by collection and moderator."""
    home = {name: collection for collection, names in COLLECTIONS.items() for name in names}
    parts: dict[str, dict[str, list[Judged]]] = {}
    for name, by_moderator in judged.items():
        for moderator, rows in by_moderator.items():
            if "task" in rows.rows:
                parts.setdefault(home.get(name, name), {}).setdefault(moderator, []).append(rows)
    return {
        collection: {
            name: tables for name, rows in by_moderator.items() if (tables := kumar_tables(rows, bootstrap, min_rows))
        }
        for collection, by_moderator in parts.items()
    }


def paper_layout(by_moderator: Mapping[str, KumarTables]) -> dict[str, Any]:
    """The figures by table, row and moderator, as the paper prints them."""
    layout: dict[str, Any] = {}
    for moderator, tables in by_moderator.items():
        for table, rows in tables:
            if table == "drop":
                layout.setdefault(table, {})[moderator] = rows and rows.stored()
                continue
            for row, cell in rows.items():
                figure = TOO_FEW_ROWS if cell.too_few_rows else cell.accuracy
                layout.setdefault(table, {}).setdefault(row, {})[moderator] = figure
    return layout
