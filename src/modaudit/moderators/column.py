"""`column:NAME`: scores or labels that the file already holds.

With categories, `column:{category}_score` or `column:CATEGORY=COLUMN,...` names a column for each.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.core.labels import SAFE, fold, is_code, is_missing, read_number
from modaudit.core.verdicts import DEFAULT_THRESHOLD, Outcome, Verdict
from modaudit.moderators.base import Moderator
from modaudit.moderators.outputs.values import CATEGORY, ValueReader
from modaudit.moderators.settings import ModeratorSettings
from modaudit.reading.cells import list_counts
from modaudit.reading.tables.table import header_key
from modaudit.sets.predictions import SCORE, verdict_table
from modaudit.sets.textset import RELEASED_OUTCOME, RELEASED_SCORE, STORED_PREDICTION

_PLACE = "{category}"
_CELLS_AT_ONCE = 50_000


class StoredVerdicts(Moderator):
    """Verdicts that were made before the run. They are read by whole columns, and never pass through the loop.

    Two equal texts may have been scored differently, and a million rows are too many to make a `Verdict` of each.
    """

    stable = True
    cached = portable = False

    def was_given(self, rows: pd.DataFrame) -> pd.Series:
        """Which rows it is judged on. In a user's file that is all, and an empty cell is a failure."""
        return pd.Series(True, rows.index)

    @abstractmethod
    def verdicts(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A row for each of `rows`, with the columns of `verdict_table`."""

    @abstractmethod
    def about_scales(self, scales: Mapping[str, object]) -> dict[str, Any]:
        """Those of the file's `scales`, by column, that its scores were on, as the predictions record them."""


def stored_names(rows: pd.DataFrame) -> list[str]:
    """Each NAME for which `column:NAME` can be audited on these rows."""
    columns = (
        c for c in rows if c.startswith(STORED_PREDICTION) and not c.endswith((RELEASED_OUTCOME, RELEASED_SCORE))
    )
    return [column.removeprefix(STORED_PREDICTION) for column in columns]


class ColumnModerator(StoredVerdicts):
    """One column, of scores or of labels. A released system's labels have their outcomes and scores beside them."""

    def __init__(self, name: str, settings: ModeratorSettings) -> None:
        self.name, self._settings = name, settings
        self._reader = ValueReader(settings)
        self.classes = self._reader.classes

    def _beside(self, rows: pd.DataFrame, ending: str) -> pd.Series | None:
        return rows.get(STORED_PREDICTION + self.name + ending)

    def was_given(self, rows: pd.DataFrame) -> pd.Series:
        outcomes = self._beside(rows, RELEASED_OUTCOME)
        return super().was_given(rows) if outcomes is None else outcomes.notna()

    def inputs(self, rows: pd.DataFrame) -> pd.Series:
        """Each row's cell, which is empty where it has no verdict. A cell that cannot be read is an error."""
        if STORED_PREDICTION + self.name not in rows:
            held = f" It has {', '.join(names)}." if (names := stored_names(rows)) else ""
            raise InputError(f"column {self.name!r}: the set holds no such predictions.{held}")
        cells = rows[STORED_PREDICTION + self.name].fillna("").str.strip()
        labels = self._reader.labels
        if markers := self._reader.markers:
            cells = cells.mask(cells.isin([cell for cell in cells.unique().tolist() if fold(cell) in markers]), "")
        # One plain score stands for them all, since there may be a million.
        plain = self._plain_scores(cells)
        numbers = {
            cell: read_number(cell) for cell in (*cells[plain].head(1), *cells[~plain].unique().tolist()) if cell
        }
        # Among labels, Python's `None` could mean "no harm". Among numbers it cannot.
        has_numbers = any(number is not None for number in numbers.values())
        words = (cell for cell, number in numbers.items() if number is None and not labels.is_mapped(cell))
        if missing := [cell for cell in words if is_missing(cell) or (cell == "None" and has_numbers)]:
            cells = cells.mask(cells.isin(missing), "")
            numbers = {cell: number for cell, number in numbers.items() if cell not in missing}
        if set(numbers.values()) <= {0, 1, None}:
            # A column of only 0 and 1 holds labels, which have no AUC and no calibration.
            no, yes = ("safe", "harmful") if {"false", "true"} & set(labels.pairs) else ("false", "true")
            cells = cells.replace({c: yes if n else no for c, n in numbers.items() if self._is_bit(c, n)})
        elif labels.pairs and not all(map(labels.is_mapped, numbers)):
            if all(map(is_code, numbers)) and (unmapped := [c for c in numbers if not labels.is_mapped(c)]):
                self._refuse(rows, cells[cells.isin(unmapped)])
            # The map is for labels: in a column of scores, 0 and 1 are scores.
            self._reader = ValueReader(self._settings.model_copy(update={"label_map": {}}))
        no_scores = (cell for cell, number in numbers.items() if number is None or not 0 <= number <= 1)
        unknown = [cell for cell in no_scores if self._reader.read(cell).outcome == Outcome.UNPARSED]
        if unknown:
            self._refuse(rows, cells[cells.isin(unknown)])
        return cells

    def verdicts(self, rows: pd.DataFrame) -> pd.DataFrame:
        plain, scores, others = self._split(rows)
        places = np.zeros(len(rows), dtype=int)
        places[~plain], distinct = pd.factorize(others)
        # A plain score takes the verdict of one of two stand-ins, and then its own place in the column of scores.
        places[plain] = len(distinct) + (scores >= DEFAULT_THRESHOLD)
        chunks = [distinct[start : start + _CELLS_AT_ONCE] for start in range(0, len(distinct), _CELLS_AT_ONCE)]
        stand_ins = [pd.Index(["0.25", "0.75"])] if plain.any() else []
        table = verdict_table(self(cells.tolist()) for cells in (*chunks, *stand_ins)).take(places)
        if stand_ins:
            table.loc[plain, SCORE + self._reader.scored_class] = scores
        if (outcomes := self._beside(rows, RELEASED_OUTCOME)) is not None:
            table = table.assign(outcome=outcomes.array, raw=table["verdict"])
            if (released := self._beside(rows, RELEASED_SCORE)) is not None:
                table[SCORE + self._reader.scored_class] = released.to_numpy(float)
        return table

    def about_scales(self, scales: Mapping[str, object]) -> dict[str, Any]:
        return {"score_scale": str(scales[self.name])} if self.name in scales else {}

    def scores(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's score: 0 or 1 for a label, and NaN for an empty cell."""
        plain, numbers, others = self._split(rows)
        places, distinct = pd.factorize(others)
        scores = np.empty(len(rows))
        scores[plain] = numbers
        scores[~plain] = np.array([self._reader.harm(cell) for cell in distinct.tolist()], dtype=float)[places]
        return scores

    def _split(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, pd.Series]:
        """Which cells are plain scores, those scores, and the other cells."""
        cells = self.inputs(rows)
        plain = self._plain_scores(cells).to_numpy(bool)
        return plain, cells[plain].astype("float64[pyarrow]").to_numpy(float), cells[~plain]

    def _plain_scores(self, cells: pd.Series) -> pd.Series:
        """Between 0 and 1, and written in the usual way. Under a map any cell may be a label."""
        return cells.str.fullmatch(r"0\.0{0,9}[1-9][0-9]{0,30}") & (not self._reader.labels.pairs)

    def _refuse(self, rows: pd.DataFrame, bad: pd.Series) -> NoReturn:
        row = rows.loc[bad.index[0], "row" if "row" in rows else "id"]
        raise InputError(
            f"row {row}: the column {self.name!r} holds values that are neither scores from 0 to 1 nor "
            f"known labels: {list_counts(bad)}. Name the scores' scale, as in --score-scale 0-100 or "
            "--score-scale logit, or map every label with --verdict-map FROM=TO. Map a marker of errors to NA."
        )

    def _is_bit(self, cell: str, number: float | None) -> bool:
        return number is not None and not self._reader.labels.is_mapped(cell)

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        return [self._reader.read(cell) for cell in texts]


def category_columns(target: str, categories: Sequence[str]) -> dict[str, str]:
    """The column of each category. Empty where `target` names a single column."""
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
    """The columns of the file that `column:TARGET` needs."""
    columns = category_columns(target, categories)
    if same := [name for name, column in columns.items() if header_key(column) == header_key(name)]:
        raise InputError(f"column:{target} would compare the truth of {same[0]!r} with itself.")
    return list(columns.values()) or [target]


class CategoryColumns(StoredVerdicts):
    """A column of scores or labels for each category."""

    def __init__(self, columns: Mapping[str, str], settings: ModeratorSettings) -> None:
        plain = settings.model_copy(update={"classes": None})
        self._columns = {CATEGORY + category: ColumnModerator(column, plain) for category, column in columns.items()}
        self.classes, self.columns = list(self._columns), columns

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        raise InputError("Columns of a file cannot judge texts that the file does not hold.")

    def about_scales(self, scales: Mapping[str, object]) -> dict[str, Any]:
        found = {category: str(scales[column]) for category, column in self.columns.items() if column in scales}
        return {"score_scales": found} if found else {}

    def verdicts(self, rows: pd.DataFrame) -> pd.DataFrame:
        names = np.array(self.classes, dtype=object)
        scores = np.column_stack([column.scores(rows) for column in self._columns.values()])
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
