"""Find and read the columns that hold a row's text, id, cluster, context and weight."""

import logging
from collections.abc import Sequence
from shlex import quote

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import read_number
from modaudit.reading import limits
from modaudit.reading.cells import check_thousands, is_blank, list_counts, without_decimals
from modaudit.reading.meaning.slices import word_count
from modaudit.reading.tables.nested import EVERY
from modaudit.reading.tables.table import ID_NAMES, TEXT_NAMES, Table, list_names, name_words
from modaudit.sets.textset import WEIGHT

log = logging.getLogger(__name__)

WEIGHT_NAMES = ("weight", "sample_weight", "sampling_weight", WEIGHT)
_RESPONSES = {"response", "responses", "completion", "reply", "answer", "output", "generation", "continuation"}
_FEW_CLUSTERS, _LARGE_CLUSTER = 20, 10


def read_contexts(cells: pd.Series, texts: pd.Series, where: str) -> pd.Series:
    """The post that each text replies to. It is empty where there is none, however the file writes that."""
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


def check_unweighted(table: Table, given: str | None, in_use: Sequence[str]) -> None:
    """Refuse a column that looks like weights if --weight-column is not `given`. Given as empty, it means none."""
    for column in table.find_all(WEIGHT_NAMES):
        if column in table.find_all(in_use):
            continue
        if len(set(map(read_number, table.cells[column].unique().tolist())) - {None}) < 2:
            continue
        if given is None:
            raise InputError(
                f"{table.name}: {column!r} may say how many posts each row stands for. If so, pass "
                f"--weight-column {quote(column)}. If all rows count alike, pass --weight-column=''."
            )
        log.info("%s: all rows count alike, whatever %r says.", table.name, column)


def find_text_column(table: Table, given: str | None) -> str:
    """The column of texts. One of objects or lists is refused unless named, since its JSON would be moderated."""
    column = table.column(given) if given else table.guess("text", TEXT_NAMES)
    if not given:
        _check_no_response(table, column)
    elif EVERY in given:
        raise InputError(
            f"{given!r} is a list of texts. Put [0] for the first in place of {EVERY}, or [-1] for the last."
        )
    cells = table.cells[column]
    nested = cells.str.fullmatch(r'(?s)\{".*":.*\}|\[(?:".*"|\{.*\}|\[.*\])\]')
    if nested.any():
        cause = f"{column!r} holds a JSON object or list, not plain text, in {nested.sum():,} rows"
        if not given and nested.sum() > (cells != "").sum() / 2:
            paths = list_names((path.replace(EVERY, "[0]") for path in table.paths_into(column)), most=10)
            fix = f"Give --text-column the path to the words ({paths}), or the column to moderate the JSON as it is."
            raise table.error(nested.idxmax(), f"{cause}. {fix}")
        log.warning("%s, row %s: %s. They are moderated as JSON.", table.name, nested.idxmax(), cause)
    return column


def _check_no_response(table: Table, column: str) -> None:
    """Refuse to guess between a prompt and its response, or a post and its reply: the labels may be of either."""
    for name, cells in table.skipped.items() if column.lower() != "text" else ():
        words = [word for word in name_words(str(name)) if word != "text"]
        if _RESPONSES.isdisjoint(words[-1:]) or not len(filled := cells[cells != ""]):
            continue
        if filled.map(word_count).median() >= 3 and not filled.str.match(r"\s*[{\[]").all():
            raise InputError(
                f"{table.name}: the labels may be those of {column!r} or of {name!r}. Pass --text-column "
                f"{quote(column)}, or --text-column {quote(str(name))}, with --context-column {quote(column)} if the "
                "moderator sees both."
            )


def find_id_column(table: Table) -> str | None:
    """The column with a usual name for ids, if they are all filled and unique."""
    column = table.find(ID_NAMES)
    return column if column and (ids := table.cells[column].str.strip()).is_unique and (ids != "").all() else None


def read_clusters(table: Table, column: str | None, numbers: pd.Series, *, guessed: bool) -> pd.Series:
    """Each row's cluster. A row is its own if its cell is missing, or -1, as clustering programs mark noise."""
    alone = "row " + numbers
    if not column:
        return alone
    places, spellings = pd.factorize(table.cells[column])
    names = without_decimals(pd.Series(spellings).str.strip())
    in_none = (is_blank(names) | names.isin(["None", "-1"])).to_numpy()
    if guessed and "cluster" in name_words(column):
        _check_not_topics(table, column, np.bincount(places)[~in_none])
    return names.take(places).set_axis(alone.index).mask(in_none[places], alone)


def _check_not_topics(table: Table, column: str, sizes: np.ndarray) -> None:
    """Refuse a guessed column of a few large clusters: it may hold topics, and would leave no useful interval."""
    rows = len(table.cells)
    usual_size = ((sizes**2).sum() + rows - sizes.sum()) / rows
    if usual_size >= max(_LARGE_CLUSTER, rows / _FEW_CLUSTERS):
        raise InputError(
            f"{table.name}: {column!r} has {len(sizes):,} values, with up to {sizes.max():,} rows each. If the rows "
            f"were drawn in these clusters, pass --cluster-column {quote(column)}. If they are topics or the like, "
            f"pass --cluster-column='', and --by {quote(column.upper())} to slice by them."
        )


def read_weights(table: Table, column: str) -> pd.Series:
    """Each row's weight, from 0 upwards."""
    cells = table.cells[column].str.strip()
    places, spellings = pd.factorize(cells)
    numbers = np.array([read_number(cell) for cell in spellings.tolist()], dtype=float)[places]
    if (bad := ~((numbers == 0) | ((numbers >= 1e-30) & (numbers <= 1e30)))).any():
        cause = f"weights in {column!r} must be plain numbers from 0 upwards, not {list_counts(cells[bad])}."
        raise table.error(cells.index[bad][0], cause)
    check_thousands(table, cells, "weight")
    return pd.Series(numbers, cells.index)
