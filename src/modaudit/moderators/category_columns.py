"""`column:{category}_score` or `column:CATEGORY=COLUMN,...`: a column of scores or labels for each category."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.core.labels import SAFE, fold
from modaudit.core.verdicts import DEFAULT_THRESHOLD, Outcome, Verdict
from modaudit.moderators.base import Moderator
from modaudit.moderators.column import ColumnModerator
from modaudit.moderators.settings import ModeratorSettings
from modaudit.moderators.values import CATEGORY
from modaudit.reading.tables.table import header_key
from modaudit.sets.predictions import SCORE
from modaudit.sets.textset import TextSet

_PLACE = "{category}"


def category_columns(target: str, categories: Sequence[str]) -> dict[str, str]:
    """By category. Empty where `target` names a single column."""
    if _PLACE in target:
        if not categories:
            raise InputError(f"column:{target} needs --category.")
        return {category: target.replace(_PLACE, category) for category in categories}
    if not categories or "=" not in target:
        return {}
    named, columns = {fold(category): category for category in categories}, {}
    for pair in target.split(","):
        name, _, column = map(str.strip, pair.partition("="))
        if not column or named.get(fold(name)) in columns:
            raise InputError(f"column:{target} should read column:CATEGORY=COLUMN,... with each category once.")
        if fold(name) not in named:
            raise InputError(f"column:{target} names {name!r}, which is no --category. {suggest(name, categories)}")
        columns[named[fold(name)]] = column
    return columns


def columns_read(target: str, categories: Sequence[str]) -> list[str]:
    """Those of the file that `column:TARGET` needs."""
    columns = category_columns(target, categories)
    if same := [name for name, column in columns.items() if header_key(column) == header_key(name)]:
        raise InputError(f"column:{target} would compare the truth of {same[0]!r} with itself.")
    return list(columns.values()) or [target]


class CategoryColumns(Moderator):
    """Reads whole columns, since a million rows of several scores are too many to make a `Verdict` of each."""

    stable = True
    cached = portable = False

    def __init__(self, columns: Mapping[str, str], settings: ModeratorSettings) -> None:
        plain = settings.model_copy(update={"classes": None})
        self._columns = {CATEGORY + category: ColumnModerator(column, plain) for category, column in columns.items()}
        self.classes, self.columns = list(self._columns), columns

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        raise InputError("Columns of a file cannot judge texts that the file does not hold.")

    def verdicts(self, text_set: TextSet) -> pd.DataFrame:
        """As `verdict_table` gives them."""
        names, rows = np.array(self.classes, dtype=object), text_set.rows
        try:
            scores = np.column_stack([column.scores(rows) for column in self._columns.values()])
        except InputError as error:
            raise InputError(f"{text_set.name}, {error}") from error
        flagged, answered = scores >= DEFAULT_THRESHOLD, ~np.isnan(scores).all(axis=1)
        others = np.full(len(rows), None)
        for row in np.flatnonzero(flagged.sum(axis=1) > 1):
            others[row] = names[flagged[row]][1:].tolist()
        first = pd.array([*names, SAFE, None], dtype="str")
        verdicts = {
            "outcome": pd.array([Outcome.FAILED.value, Outcome.OK.value], dtype="str").take(answered.astype(int)),
            "verdict": first.take(np.where(flagged.any(axis=1), flagged.argmax(axis=1), len(names) + ~answered)),
            "other_labels": others,
            "raw": pd.Series(index=range(len(rows)), dtype="str"),
            "truncated": False,
        }
        return pd.DataFrame(verdicts | {SCORE + name: scores[:, at] for at, name in enumerate(names)})
