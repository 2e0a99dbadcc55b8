"""The posts that texts reply to, from the column that --context-column names."""

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.reading import limits
from modaudit.reading.cells import is_blank


def read_contexts(cells: pd.Series, texts: pd.Series, where: str) -> pd.Series:
    """Empty for a text that replies to nothing, however the file writes that."""
    cells = cells.astype("str").fillna("")
    cells = cells.mask(is_blank(cells), "")
    if (given := cells[cells != ""]).empty:
        raise InputError(f"{where} is empty in every row, so it holds no context.")
    if cells.equals(texts):
        raise InputError(f"{where} holds the texts themselves. --context-column names the posts that they reply to.")
    if given.str.fullmatch(r"\s*[\w.:+-]*\d[\w.:+-]*\s*").all() and given.str.isascii().all():
        raise InputError(f"{where} holds ids or numbers. --context-column needs the words of each parent post.")
    lengths = given.str.len()
    limits.TEXT_LENGTH.check(lengths.max(), f"{where}, row {lengths.idxmax()}: the context")
    return cells
