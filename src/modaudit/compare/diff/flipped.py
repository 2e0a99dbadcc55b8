"""The rows whose verdict changed, as a file for a spreadsheet."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.compare.matching import Matched
from modaudit.core.tables import CELL_CHARACTERS, spreadsheet_text
from modaudit.sets.textset import CONTEXT
from modaudit.stats.judged import Judged

_CHANGES = ("broken", "mended", "still wrong", "relabelled")


def flipped_rows(moderator: str, category: str, matched: Matched, columns: Sequence[str]) -> pd.DataFrame:
    """Return the rows whose verdict changed, with the broken ones first."""
    kinds = np.select([matched.relabelled, matched.old.correct, matched.new.correct], [3, 0, 1], 2)
    at = np.flatnonzero(matched.old.predicted != matched.new.predicted)
    at = at[np.argsort(kinds[at], kind="stable")]
    old, new = matched.old.take(at), matched.new.take(at)
    table = pd.DataFrame(
        {
            "moderator": moderator,
            "category": category,
            "change": np.array(_CHANGES)[kinds[at]],
            **new.rows.filter(["id", "row", "text", CONTEXT, "label"]),
            "old_label": old.rows["label"],
            "old_verdict": _verdicts(old),
            "new_verdict": _verdicts(new),
            "old_score": old.score,
            "new_score": new.score,
        }
    )
    for column in columns:
        if (rows := matched.rows_with(column)) is not None:
            table[f"{column} (input)" if column in table else column] = rows[column].take(at).reset_index(drop=True)
    return table


def _verdicts(judged: Judged) -> pd.Series:
    return judged.rows["prediction"].where(judged.answered, "no verdict: " + judged.rows["outcome"].astype("str"))


def write_flipped(path: Path, table: pd.DataFrame) -> None:
    """Write the rows as CSV in which no cell is a formula. A byte order mark tells Excel that it is UTF-8."""
    safe = table.map(_cell).rename(columns=spreadsheet_text)
    safe.to_csv(path, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def _cell(value: object) -> object:
    if isinstance(value, list | np.ndarray):
        value = "; ".join(map(str, value))
    if not isinstance(value, str):
        return value
    return spreadsheet_text(value[:CELL_CHARACTERS] + "…" * (len(value) > CELL_CHARACTERS))
