"""Read a moderator's column of a user's file, and make sure that its scores are those of harm."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.core.labels import SAFE, LabelMap, error_markers, fold, is_missing, read_number
from modaudit.reading.cells import check_thousands, list_counts
from modaudit.reading.options import FileOptions
from modaudit.reading.tables.table import Table, header_key
from modaudit.sets.scales import UNIT, Scale

_VERDICT_NAME = re.compile("pred|verdict|class|label|decision|output|result|category")
_CONFIDENCE_NAME = re.compile("confiden|certain|(?<![a-z])conf(?![a-z])")
_FEWEST_ROWS, _MOST_ROWS, _MOST_CLASSES = 10, 5000, 20
log = logging.getLogger(__name__)

_SURE_LOGIT = 30
"""Past this, a probability is so close to 1 that a float cannot tell it from its neighbours."""


def read_score_column(
    table: Table, name: str, scale: Scale | None, options: FileOptions, truth: str | None
) -> pd.Series:
    """A moderator's column: its labels as they are, or its scores brought to the range from 0 to 1."""
    column = table.column_to_join(name)
    cells = table.cells[column]
    if scale:
        if markers := error_markers(options.verdict_map):
            cells = cells.mask(cells.isin([cell for cell in cells.unique().tolist() if fold(cell) in markers]), "")
        cells = rescaled(replace(table, cells=cells.to_frame(column)), column, scale)
    is_settled = any(header_key(given.rpartition("=")[0]) == header_key(name) for given in options.score_scale)
    if not is_settled and (cause := _sign_of_top_class(table, column, cells, truth)):
        raise InputError(
            f"{table.name}: {column!r} seems to be the confidence in the top class, which is high for harmless posts "
            f"too. {cause} If it is a score for harm, pass --score-scale {name}={scale or UNIT}."
        )
    return cells


def _sign_of_top_class(table: Table, column: str, cells: pd.Series, truth: str | None) -> str | None:
    """Advice for a column that seems to hold the confidence in the top class, or else None."""
    step = len(cells) // _MOST_ROWS + 1
    scores = _shares(cells.iloc[::step])
    if scores.count() < _FEWEST_ROWS or scores.min() < 1 / _MOST_CLASSES:
        return None
    first = _shares(cells.iloc[: len(table.skipped)])
    for others, beside in ((table.cells.iloc[::step], scores), (table.skipped, first)):
        for name, verdicts in others.items():
            may_be_verdicts = name not in (column, truth) and _VERDICT_NAME.search(header_key(name))
            if may_be_verdicts and is_top_confidence(beside.dropna(), verdicts.reset_index(drop=True)):
                return f"Audit that class with --moderator column:{name}."
    if _CONFIDENCE_NAME.search(header_key(column)) and scores.min() >= 0.5:
        return "Name the column of that class in its place."
    return None


def _shares(cells: pd.Series) -> pd.Series:
    """The cells as numbers from 0 to 1, indexed by position, with NaN where a cell holds none."""
    numbers = pd.Series(list(map(read_number, cells)), dtype=float)
    return numbers.where(numbers.between(0, 1))


def is_top_confidence(scores: pd.Series, verdicts: pd.Series) -> bool:
    """Whether the scores are the confidence in each verdict, and so high for harmless posts too.

    The top one of k classes has a share of 1/k or more, and no threshold on that share gives the verdicts.
    """
    by_verdict = scores.groupby(verdicts[verdicts != ""]).agg(["size", "min", "median", "max"]).sort_values("max")
    classes = list(map(LabelMap().get, by_verdict.index))
    if by_verdict["size"].sum() < _FEWEST_ROWS or not 2 <= len(by_verdict) <= _MOST_CLASSES:
        return False
    lowest, rest = by_verdict.iloc[0], by_verdict.iloc[1:]
    if not {SAFE, None} & set(classes) or (classes[0] in (SAFE, None) and lowest["max"] <= rest["min"].min()):
        return False
    return bool(by_verdict["min"].min() >= 1 / len(by_verdict) - 0.01 and by_verdict["median"].min() >= 0.5)


def scales_by_column(given: Sequence[str], columns: Sequence[str]) -> dict[str, Scale]:
    """The scale of each column that is not from 0 to 1. Each of `given` is `SCALE` for all, or `COLUMN=SCALE`."""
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
    """Refuse scores that all lie from 0 to 1 on a wider scale. On a short one, 0 and 1 may be its lowest steps."""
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
    """The cell's number, or NaN. A percent sign fits only the scale from 0 to 100."""
    cell = cell.removesuffix("%") if scale == Scale(0, 100) else cell
    number = None if cell.endswith("%") else read_number(cell.replace("\u2212", "-"))
    return math.nan if number is None else number
