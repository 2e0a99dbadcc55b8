"""Open a file of any supported format as a table of text cells."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.reading import limits
from modaudit.reading.tables.delimited import read_delimited
from modaudit.reading.tables.frames import Data, name_of, read_frame
from modaudit.reading.tables.input_file import InputFile
from modaudit.reading.tables.json_rows import read_records
from modaudit.reading.tables.nested import example_paths, with_paths
from modaudit.reading.tables.parquet import read_parquet_file, read_parquet_folder
from modaudit.reading.tables.table import LABEL_NAMES, TEXT_NAMES, Table, header_key
from modaudit.reading.tables.workbook import read_workbook

_SKIPPED_ROWS = 1000


def read_table(
    path: Data,
    *,
    wanted: Sequence[str] = (),
    only: Sequence[str] | None = None,
    also: Callable[[str], bool] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Sequence[str] = (),
) -> Table:
    """Read CSV, TSV, JSON, JSON Lines, xlsx or Parquet, gzipped or not, or a folder of Parquet files.

    The file is streamed. With `only`, no other columns are held in memory but those that `also` accepts, and a
    name may be a path into nested records. `columns` name those of a file with no header.
    """
    keys = None if only is None else set(map(header_key, only))

    def is_named(column: str) -> bool:
        return keys is None or header_key(column) in keys

    def is_needed(column: str) -> bool:
        return is_named(column) or bool(also and also(column))

    name, kept, skipped, seen, paths = name_of(path), [], None, set(), []
    if isinstance(path, pd.DataFrame):
        if sheet or columns or encoding:
            raise InputError("A frame has been read already, so it takes no `sheet`, `columns` or `encoding`.")
        chunks, notes, parts = read_frame(path, is_needed, only or (), _SKIPPED_ROWS), [], []
    else:
        file = InputFile(path, encoding, columns)
        chunks, notes, parts = _chunks(path, file, [*wanted, *TEXT_NAMES, *LABEL_NAMES], sheet), file.notes, file.parts
    for chunk in chunks:
        seen.update(chunk.columns)
        limits.COLUMNS.check(len(seen), name)
        chunk = with_paths(chunk, only or (), name)
        kept.append(chunk.loc[:, list(map(is_needed, chunk.columns))])
        if skipped is None:
            paths = example_paths(chunk)
            skipped = chunk.loc[:, [not is_named(column) for column in chunk.columns]]
            skipped = skipped.take(range(min(len(chunk), _SKIPPED_ROWS)))
    if skipped is None or not len(cells := pd.concat(kept)) or not (cells.shape[1] or skipped.shape[1]):
        raise InputError(f"{name} has no rows.")
    cells, starts_at = _merge_spellings(cells.fillna("")), 1 if columns else None
    return Table(name, cells, skipped, notes, paths, starts_at, parts, is_frame=isinstance(path, pd.DataFrame))


def _merge_spellings(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells with columns whose names differ only in spelling made one, if no row fills two of them."""
    firsts: dict[str, str] = {}
    for name in cells.columns.drop_duplicates(keep=False):
        first = firsts.setdefault(header_key(name), name)
        if first != name and ((cells[first] == "") | (cells[name] == "")).all():
            cells = cells.assign(**{first: cells[first] + cells[name]}).drop(columns=name)
    return cells


def _chunks(path: Path, file: InputFile, wanted: Sequence[str], sheet: str | None) -> Iterator[pd.DataFrame]:
    kind = _format(path, file)
    if sheet and kind != "xlsx":
        raise InputError(f"{file.name} is not an xlsx workbook, so it has no sheet {sheet!r}.")
    if file.columns and kind not in ("xlsx", "delimited"):
        raise InputError(f"{file.name} names its columns itself, so it takes no --columns or --join-columns.")
    if kind == "folder":
        return read_parquet_folder(path, file.note)
    if kind == "parquet":
        return read_parquet_file(file)
    if kind == "xlsx":
        return read_workbook(file, wanted, sheet)
    if kind == "delimited":
        return read_delimited(file, wanted)
    return read_records(file, wanted, one_per_line=kind != "json")


def _format(path: Path, file: InputFile) -> str:
    if path.is_dir():
        return "folder"
    start, suffix = file.checked_start(), Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".parquet" or start.startswith(b"PAR1\x15"):
        return "parquet"
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or password-protected workbook. Save it as plain xlsx or as CSV.")
    if suffix == ".xlsx" or start.startswith(b"PK\x03\x04"):
        return "xlsx"
    return suffix[1:] if suffix in (".json", ".jsonl", ".ndjson") else "delimited"
