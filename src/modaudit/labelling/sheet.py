"""The sheet in which people give labels, as CSV or xlsx: its one writer and its one reader.

Its columns are `id`, `text`, `context` if the posts have one, an empty `label`, the `choices` for that label, and
`key`. Only `key` and `label` must come back. A key such as `r1-03af...` starts with the sheet's kind and the version of
the format, so that both outlast any sorting, splitting or saving. Its letter keeps a spreadsheet from reading a number.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.files import check_version, replacing, write_text
from modaudit.core.git import ignore_in_repository
from modaudit.core.labels import LabelMap, is_missing
from modaudit.core.tables import CELL_CHARACTERS, original_text, spreadsheet_text
from modaudit.reading.labels import count_labels, label_sentences, read_labels
from modaudit.reading.tables.readers import read_table
from modaudit.reading.tables.table import Table
from modaudit.sets.textset import CONTEXT

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
CHANGED_KEY = "the key is missing or was changed. Restore it, or delete the row."
_KEY = r"^(?P<kind>[a-z])(?P<version>\d{1,4})-(?P<code>.+)$"
_UNVERSIONED_KEY = r"r[0-9a-f]{16}"
"""What review sheets without a `key` have in its place, under `item`."""
_WIDTHS = {"text": 90, "context": 60, "choices": 40}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class SheetKind(NamedTuple):
    """What a sheet's labels are for. Its keys start with `letter`."""

    letter: str
    written_by: str
    read_by: str


SAMPLE_SHEET = SheetKind("k", "`modaudit sample`", "`modaudit evaluate FILE --labels SHEET`")
REVIEW_SHEET = SheetKind("r", "`modaudit review export` or --doubtful-labels", "`modaudit review import FILE SHEET`")


def blank_sheet(kind: SheetKind, rows: pd.DataFrame, codes: Sequence[str], choices: Sequence[str]) -> pd.DataFrame:
    """A sheet of these rows' ids, texts and contexts. Each of `codes` tells its row when the sheet comes back."""
    shown = rows.filter(["id", "text", CONTEXT]).fillna("").rename(columns={CONTEXT: "context"}).reset_index(drop=True)
    keys = [f"{kind.letter}{FORMAT_VERSION}-{code}" for code in codes]
    return shown.assign(label="", choices=" / ".join(choices), key=keys)


def check_new_sheet(path: Path) -> None:
    """Refuse a path that a sheet cannot or must not be written to."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"{path}: a sheet's name must end in .csv or .xlsx.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's answers. Choose another name.")


def write_sheet(sheet: pd.DataFrame, path: Path) -> None:
    """Write a blank sheet with every cell as text, keep it out of git, and say how to fill it in."""
    check_new_sheet(path)
    cells = _with_long_texts_split(sheet)
    ignore_in_repository(path)
    if path.suffix.lower() == ".xlsx":
        _write_workbook(cells, path)
    else:
        # The mark tells Excel that the file is UTF-8. With CRLF, either line break in a text is quoted.
        write_text(path, "\ufeff" + cells.map(spreadsheet_text).to_csv(index=False, lineterminator="\r\n"))
    log.info(
        "Wrote %s rows to %s, which may hold harmful text. Under `label`, give one of `choices` for each post that you "
        "read, and keep `key`.",
        *(f"{len(sheet):,}", path),
    )


def _with_long_texts_split(sheet: pd.DataFrame) -> pd.DataFrame:
    """A text that no cell can hold goes on in further columns, so that people label all that the moderator read."""
    columns = {}
    for name, cells in sheet.items():
        columns[name] = cells.str[:CELL_CHARACTERS]
        for part, start in enumerate(range(CELL_CHARACTERS, max(map(len, cells), default=0), CELL_CHARACTERS), 2):
            columns[f"{name}, part {part}"] = cells.str[start : start + CELL_CHARACTERS]
    return pd.DataFrame(columns)


def _write_workbook(sheet: pd.DataFrame, path: Path) -> None:
    import openpyxl
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook()
    page, kinds = book.active, [name.partition(",")[0] for name in sheet]
    for row, values in enumerate([list(sheet), *sheet.to_numpy().tolist()], 1):
        for column, value in enumerate(values, 1):
            cell = page.cell(row, column, _NOT_IN_XML.sub("\ufffd", value))
            cell.data_type, cell.quotePrefix = "s", True
            cell.alignment = Alignment(wrap_text=kinds[column - 1] in _WIDTHS, vertical="top")
    for column, name in enumerate(kinds, 1):
        page.column_dimensions[get_column_letter(column)].width = _WIDTHS.get(name, 20)
    page.freeze_panes = "A2"
    with replacing(path) as scratch:
        book.save(scratch)


@dataclass(frozen=True)
class FilledSheet:
    """A sheet that came back. `codes` and `labels` are indexed by the numbers of its rows that have a key."""

    table: Table
    codes: pd.Series
    labels: pd.Series
    """Missing where there is no answer."""

    def refuse(self, wrong: pd.Series, cause: str) -> None:
        """Raise for the first row that is `wrong`, if any is."""
        if wrong.any():
            raise self.table.error(wrong.idxmax(), cause)

    def check_alignment(self, written: pd.DataFrame) -> None:
        """Refuse a sheet of which only some columns were sorted. `written` is what each row's key was written beside.

        A spreadsheet may rewrite a cell, so only one that belongs to another row counts.
        """
        for name in written:
            if column := self.table.find([name]):
                sides = (self.table.cells[column][written.index].map(original_text), written[name])
                found, expected = (cells.str[: CELL_CHARACTERS // 2].str.strip("' \t\r\n") for cells in sides)
                moved = (found != expected) & found.isin(expected)
                # By chance, a rewritten id such as 007 may be that of one other row. A sort moves them in rings.
                if (moved & expected.isin(found[moved])).any():
                    cause = f"the {name} belongs to another row's key. Some columns were sorted without the others"
                    self.refuse(moved, f"{cause}: undo that.")


def read_sheet(
    path: Path, kind: SheetKind, labels: LabelMap, *, advice: str, threshold: float | None = None
) -> FilledSheet:
    """The keys and labels of a sheet. `advice` says what to write in place of an unknown label."""
    table = read_table(path, wanted=["key", "item"])
    cells = _key_cells(table, kind)
    keys = cells.str.extract(_KEY)
    check_version(int(keys["version"].fillna("0").astype(int).max()), FORMAT_VERSION, table.name)
    for other in {SAMPLE_SHEET, REVIEW_SHEET} - {kind}:
        if (keys["kind"] == other.letter).any():
            raise InputError(f"{table.name} has rows from {other.written_by}. Give those to {other.read_by}.")
    column = table.column("label")
    answers = table.cells[column]
    answers = answers.mask(answers.map(lambda cell: is_missing(cell) and not labels.is_mapped(cell)), "")
    fix = f"{advice} Leave a cell empty where there is no answer."
    classes = read_labels(Table(table.name, answers.to_frame()), column, labels, threshold, fix)
    keyed = keys["kind"] == kind.letter
    sheet = FilledSheet(table, keys["code"][keyed], classes[keyed])
    sheet.refuse(~keyed & ((cells != "") | classes.notna()), CHANGED_KEY)
    if not keyed.any():
        raise InputError(f"{table.name} has no rows.")
    said = " ".join(label_sentences(count_labels(answers, classes, threshold)))
    log.info("%s: %s of %s rows have a label. %s", table.name, f"{classes.count():,}", f"{keyed.sum():,}", said)
    return sheet


def _key_cells(table: Table, kind: SheetKind) -> pd.Series:
    """The sheet's keys, in the form of this version."""
    cells = {
        name: table.cells[found].str.strip().str.lower() for name in ("key", "item") if (found := table.find([name]))
    }
    has_keys = "key" in cells and cells["key"].str.match(_KEY).any()
    if not has_keys and "item" in cells and cells["item"].str.fullmatch(_UNVERSIONED_KEY).any():
        return cells["item"].str.replace("^r", "r1-", regex=True)
    if "key" not in cells:
        raise InputError(
            f"{table.name} has no column 'key', which tells the post that each label is for. "
            f"Give a sheet from {kind.written_by}, with that column kept."
        )
    return cells["key"]
