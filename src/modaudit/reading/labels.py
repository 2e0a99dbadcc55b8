"""Read a column's cells as classes, and say which spelling became which class."""

from collections.abc import Iterator, Sequence

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE, LabelMap, fold, is_code, read_number
from modaudit.reading.cells import list_counts
from modaudit.reading.tables.table import Table, name_words

EMPTY = "(empty)"
"""What --label-map and the messages call an empty cell."""
_HARMLESS_WORDS = {"approved", "compliant", "civil", "appropriate", "ham", "legit", "legitimate", "factual", "veracity"}
_NEGATIONS = {"no", "non", "not"}
_YES, _NO = ("1", "true", "yes", "y"), ("0", "false", "no", "n")


def label_sentences(labels: dict[str, dict[str, int]]) -> Iterator[str]:
    """A sentence for each class of `count_labels`."""
    for name, values in labels.items():
        listed = ", ".join(f"{value!r} ({count:,})" for value, count in values.items())
        yield f"Read as {name}: {listed}."


def count_labels(cells: pd.Series, classes: pd.Series, threshold: float | None) -> dict[str, dict[str, int]]:
    """For each class, harmful ones first, the spellings that were read as it, with their rows.

    Only the rows in `classes` count. Shares of annotators are counted by their side of the threshold.
    """
    counts: dict[str, dict[str, int]] = {}
    pairs = pd.DataFrame({"name": classes, "value": cells[classes.index].str.strip()}).value_counts().reset_index()
    for name, value, count in sorted(pairs.itertuples(index=False), key=lambda row: (row[0] == SAFE, *row[:2])):
        is_share = threshold is not None and read_number(value) is not None
        shown = f"{'below' if name == SAFE else 'at least'} {threshold:g}" if is_share else value or EMPTY
        values = counts.setdefault(name, {})
        values[shown] = values.get(shown, 0) + int(count)
    return counts


def read_labels(
    table: Table, column: str, labels: LabelMap, threshold: float | None = None, fix: str | None = None
) -> pd.Series:
    """Each row's class, missing where the cell is empty. With `threshold`, cells are shares of annotators."""

    def read(cell: str) -> str | None:
        if threshold is not None and (share := read_number(cell)) is not None:
            return (HARMFUL if share >= threshold else SAFE) if 0 <= share <= 1 else None
        return labels.get(cell)

    cells = table.cells[column].str.strip()
    classes = cells.map({cell: read(cell) for cell in cells.unique() if cell}).astype("str")
    if threshold is None:
        _check_codes(table, cells, labels, fix or "Map every code with --label-map FROM=TO.")
    unknown = cells[classes.isna() & (cells != "")]
    if len(unknown):
        shares = all(0 <= (read_number(cell) or -1) <= 1 for cell in unknown.unique())
        if not fix and shares:
            fix = "If they are shares of annotators, pass --label-threshold."
        elif not fix and unknown.str.startswith("[").all():
            fix = f"If each cell lists annotators' votes, pass --vote-columns {column!r}."
        fix = fix or "Map each with --label-map FROM=TO, such as --label-map spam=spam or --label-map ham=SAFE."
        raise table.error(unknown.index[0], f"unknown labels in {column!r}: {list_counts(unknown)}. {fix}")
    return classes


def _check_codes(table: Table, cells: pd.Series, labels: LabelMap, fix: str) -> None:
    """Refuse an unmapped 0 or 1 beside other codes: in Davidson et al.'s set, 0 is hate and 2 is neither."""
    codes = list(filter(is_code, cells.unique()))
    others = [code for code in codes if fold(code) not in ("0", "1")]
    unmapped = [code for code in codes if not labels.is_mapped(code)]
    ends_in_total = cells.isin(others).sum() == 1 and cells.iloc[-1] in others
    if others and set(unmapped) - set(others):
        raise table.error(
            cells.isin(others).idxmax(),
            f"unknown labels in {cells.name!r}: {list_counts(cells[cells.isin(unmapped)])}. "
            f"It has codes other than 0 and 1, so none is read by default. {fix}"
            + (" If this row is a total, delete it." if ends_in_total else ""),
        )


def check_direction(table: Table, columns: Sequence[str], cells: pd.Series, labels: LabelMap) -> None:
    """Refuse an unmapped 1 or yes in a column named like `clean`, `is_safe` or `not_toxic`: it may mean harmless."""
    if not (column := next(filter(_names_the_harmless, columns), None)):
        return
    spellings = sorted(cell for cell in cells.str.strip().unique() if cell)
    if any(not labels.get(cell) and 0 < (read_number(cell) or 0) < 1 for cell in spellings):
        raise InputError(
            f"{table.name}: by its name, {column!r} holds the share that found a post harmless. --label-threshold "
            "needs the share that found it harmful: subtract from 1 if need be, and give the column another name."
        )
    answers = [cell for cell in spellings if fold(cell) in _YES + _NO]
    if not all(map(labels.is_mapped, answers)):
        harmless, harmful = (
            " ".join(f"--label-map {cell}={SAFE if fold(cell) in safe else HARMFUL}" for cell in answers)
            for safe in (_YES, _NO)
        )
        raise InputError(
            f"{table.name}: by its name, {column!r} marks the harmless posts. If so, pass `{harmless}`. "
            f"If it marks the harmful ones, pass `{harmful}`."
        )


def _names_the_harmless(column: str) -> bool:
    words = name_words(column)
    for before, word in reversed(list(zip(["", *words], words, strict=False))):
        if word not in _YES + _NO and (meaning := SAFE if word in _HARMLESS_WORDS else LabelMap().get(word)):
            return (meaning == SAFE) != (before in _NEGATIONS)
    return False
