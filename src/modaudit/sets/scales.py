"""Scores that do not run from 0 to 1. They are brought to that range on reading, and thresholds go both ways."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.core.labels import is_missing, read_number
from modaudit.reading.meaning.cells import check_thousands, list_counts
from modaudit.reading.tables.table import Table, header_key
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)

LOGIT = "logit"
_SURE_LOGIT = 30
"""Past this, a probability is so close to 1 that a float cannot tell it from its neighbours."""
_NUMBER = r"(-?\d+(?:\.\d+)?)"


@dataclass(frozen=True)
class Scale:
    low: float = -math.inf
    high: float = math.inf
    """`high` is the harmful end, which may be the smaller number. Logits have no ends."""

    @classmethod
    def parse(cls, text: str) -> Self:
        if text.strip().lower().removesuffix("s") == LOGIT:
            return cls()
        match = re.fullmatch(rf"{_NUMBER}\s*(?:-|–|\.\.|to)\s*{_NUMBER}", text.strip())
        if not match or float(match[1]) == float(match[2]):
            raise InputError(
                f"--score-scale is `logit` or a range from harmless to harmful, such as 0-100, not {text!r}."
            )
        return cls(float(match[1]), float(match[2]))

    @property
    def is_logit(self) -> bool:
        return math.isinf(self.high)

    @property
    def falls(self) -> bool:
        return self.high < self.low

    def holds(self, score: float) -> bool:
        return min(self.low, self.high) <= score <= max(self.low, self.high)

    def __str__(self) -> str:
        return LOGIT if self.is_logit else f"{self.low:.15g}-{self.high:.15g}"

    @property
    def description(self) -> str:
        return "logits" if self.is_logit else f"scores from {self.low:.15g} to {self.high:.15g}"

    def share(self, score: float) -> float:
        """From 0 to 1."""
        if not self.is_logit:
            return (score - self.low) / (self.high - self.low)
        return 1 / (1 + math.exp(min(-score, 700)))

    def original(self, share: float) -> float:
        """The shortest number that gives this share, so that 57 does not come back as 56.99999999999999."""
        if not self.is_logit:
            score = self.low + share * (self.high - self.low)
        else:
            share = min(max(share, 1e-300), math.nextafter(1, 0))
            score = math.log(share / (1 - share))
        shorter = (round(score, digits) + 0.0 for digits in range(17))
        return next((number for number in shorter if self.share(number) == share), score)


UNIT = Scale(0, 1)


def stored_scales(text_set: TextSet) -> dict[str, Scale]:
    """Of the columns of scores that were brought to the range from 0 to 1."""
    return {column: Scale.parse(scale) for column, scale in text_set.about.get("score_scales", {}).items()}


def scales_by_column(given: Sequence[str], columns: Sequence[str]) -> dict[str, Scale]:
    """Each is `SCALE` for all columns of scores, or `COLUMN=SCALE` for one. Those from 0 to 1 are left out."""
    if given and not columns:
        raise InputError("--score-scale says how to read a `column:` moderator, and there is none.")
    named: dict[str, Scale] = {}
    for column, _, text in (entry.rpartition("=") for entry in given):
        if column and header_key(column) not in map(header_key, columns):
            raise InputError(f"--score-scale names {column!r}, which no moderator reads. {suggest(column, columns)}")
        if named.setdefault(header_key(column), Scale.parse(text)) != Scale.parse(text):
            raise InputError("--score-scale gives a column two scales. Name each one's column, as in COLUMN=0-100.")
    scales = {column: named.get(header_key(column), named.get("")) for column in columns}
    return {column: scale for column, scale in scales.items() if scale and scale != UNIT}


def rescaled(table: Table, column: str, scale: Scale) -> pd.Series:
    """The cells as scores from 0 to 1, empty where there is none."""
    cells = table.cells[column].str.strip()
    filled = (cell for cell in cells.unique().tolist() if not is_missing(cell) and cell != "None")
    scores = {cell: _score(cell, scale) for cell in filled}
    if wrong := [cell for cell, score in scores.items() if not scale.holds(score)]:
        bad = cells[cells.isin(wrong)]
        raise table.error(bad.index[0], f"{column!r} should hold {scale.description}, not {list_counts(bad)}.")
    if 1000 <= max(scale.low, scale.high) < math.inf:
        check_thousands(table, cells, "score")
    if levels := set(scores.values()):
        _check_fit(levels, scale, table.name, column)
    if merged := len(levels) - len(set(map(scale.share, levels))):
        most = math.ceil(max(map(abs, levels)))
        if scale.is_logit and most > _SURE_LOGIT:
            raise InputError(
                f"{table.name}: {merged:,} logits in {column!r} are too extreme to tell apart as probabilities. "
                f"To keep their order, pass --score-scale={column}=-{most}..{most}."
            )
    return cells.map({cell: repr(scale.share(score)) for cell, score in scores.items()}).fillna("").astype("str")


def _check_fit(levels: set[float], scale: Scale, file: str, column: str) -> None:
    """Scores on another scale may lie within this one. On a short scale, 0 and 1 alone may be its lowest steps."""
    low, high = min(levels), max(levels)
    if low >= 0 and high <= 1 and max(scale.low, scale.high) >= (10 if levels <= {0, 1} else 2):
        raise InputError(
            f"{file}: every score in {column!r} is from 0 to 1, which is unlike {scale.description}. "
            f"Leave out --score-scale, or give it for another column alone, as in COLUMN={scale}."
        )
    if not min(map(scale.share, (low, high))) < 0.5 <= max(map(scale.share, (low, high))):
        log.warning(
            "%s: the scores in %r run only from %g to %g, but the middle of %s is %g. Check --score-scale.",
            *(file, column, low, high, scale.description, scale.original(0.5)),
        )


def _score(cell: str, scale: Scale) -> float:
    """NaN if it is no number. A percent sign fits only the scale from 0 to 100."""
    cell = cell.removesuffix("%") if scale == Scale(0, 100) else cell
    number = None if cell.endswith("%") else read_number(cell.replace("\u2212", "-"))
    return math.nan if number is None else number
