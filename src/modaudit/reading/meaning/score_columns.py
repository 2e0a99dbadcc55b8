"""Read a moderator's column of a user's file, and make sure that its scores are those of harm."""

import re
from dataclasses import replace

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import SAFE, LabelMap, error_markers, fold, read_number
from modaudit.reading.options import FileOptions
from modaudit.reading.tables.table import Table, header_key
from modaudit.sets.scales import UNIT, Scale, rescaled

_VERDICT_NAME = re.compile("pred|verdict|class|label|decision|output|result|category")
_CONFIDENCE_NAME = re.compile("confiden|certain|(?<![a-z])conf(?![a-z])")
_FEWEST_ROWS, _MOST_ROWS, _MOST_CLASSES = 10, 5000, 20


def read_score_column(
    table: Table, name: str, scale: Scale | None, options: FileOptions, truth: str | None
) -> pd.Series:
    """Labels as they are, and scores from 0 to 1."""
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
    """By position, and NaN where a cell holds none."""
    numbers = pd.Series(list(map(read_number, cells)), dtype=float)
    return numbers.where(numbers.between(0, 1))


def is_top_confidence(scores: pd.Series, verdicts: pd.Series) -> bool:
    """The top one of k classes has a share of 1/k or more, and no threshold on that share gives the verdicts."""
    by_verdict = scores.groupby(verdicts[verdicts != ""]).agg(["size", "min", "median", "max"]).sort_values("max")
    classes = list(map(LabelMap().get, by_verdict.index))
    if by_verdict["size"].sum() < _FEWEST_ROWS or not 2 <= len(by_verdict) <= _MOST_CLASSES:
        return False
    lowest, rest = by_verdict.iloc[0], by_verdict.iloc[1:]
    if not {SAFE, None} & set(classes) or (classes[0] in (SAFE, None) and lowest["max"] <= rest["min"].min()):
        return False
    return bool(by_verdict["min"].min() >= 1 / len(by_verdict) - 0.01 and by_verdict["median"].min() >= 0.5)
