"""One moderator's verdicts on one set, before any threshold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from modaudit.core.labels import HARMFUL
from modaudit.core.verdicts import Verdict
from modaudit.sets.storage import read_parquet, write_parquet

SCORE = "score:"
"""Prefix of the columns that hold a class's score."""
POLICY = "policy"
"""The key of `about` for the title of the policy that the moderator followed."""


@dataclass(frozen=True)
class Predictions:
    rows: pd.DataFrame
    """`id`, `outcome`, `verdict`, `other_labels`, `raw`, `truncated`, and a score column per class."""
    classes: list[str] | None
    """The harmful classes that the moderator can see. None stands for whichever the set has."""
    about: dict[str, Any] = field(default_factory=dict)
    asked: str | None = None
    """A hash of the moderator's settings and the texts, by which the pipeline knows them to be current."""

    @classmethod
    def of(cls, ids: pd.Series, verdicts: pd.DataFrame, classes: Sequence[str] | None, about: dict[str, Any]) -> Self:
        rows = verdicts.reset_index(drop=True)
        rows.insert(0, "id", ids.array)
        if classes is None and (SCORE + HARMFUL in rows or (rows["verdict"] == HARMFUL).any()):
            classes = [HARMFUL]
        return cls(rows, None if classes is None else list(classes), about)

    @property
    def has_scores(self) -> bool:
        return any(self.rows[column].notna().any() for column in self.rows if column.startswith(SCORE))

    def save(self, path: Path) -> None:
        header = {"classes": self.classes, "about": self.about, "asked": self.asked}
        write_parquet(path, self.rows, "predictions", header)

    @classmethod
    def load(cls, path: Path) -> Self:
        rows, header = read_parquet(path, "predictions")
        return cls(rows, **header)


def verdict_table(chunks: Iterable[Sequence[Verdict]]) -> pd.DataFrame:
    """The verdicts as a table. Only one chunk is held as objects at a time."""
    table = pd.concat(list(map(_frame, chunks)) or [_frame([])], ignore_index=True)
    scores = sorted(column for column in table if column.startswith(SCORE))
    return table[[*table.columns.drop(scores), *scores]]


def _frame(verdicts: Sequence[Verdict]) -> pd.DataFrame:
    columns = {
        "outcome": pd.array([str(v.outcome) for v in verdicts], dtype="str"),
        "verdict": pd.array([v.label for v in verdicts], dtype="str"),
        "other_labels": pd.Series([list(v.other_labels) or None for v in verdicts], dtype=object),
        "raw": pd.array([v.raw for v in verdicts], dtype="str"),
        "truncated": np.array([v.truncated for v in verdicts], dtype=bool),
    }
    for name in {name for v in verdicts for name in v.scores}:
        columns[SCORE + name] = np.array([v.scores.get(name, np.nan) for v in verdicts], dtype=float)
    return pd.DataFrame(columns)
