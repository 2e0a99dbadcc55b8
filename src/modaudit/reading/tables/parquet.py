"""Parquet, as a file or a folder of files."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from modaudit.core.errors import InputError
from modaudit.reading import limits
from modaudit.reading.tables.input_file import InputFile
from modaudit.reading.tables.table import CHUNK_ROWS, as_cell, list_names
from modaudit.sets.storage import stored_kind

_SUFFIXES = (".parquet", ".parq", ".pq")


def read_parquet_file(file: InputFile) -> Iterator[pd.DataFrame]:
    with file.binary() as stream:
        yield from _read([(stream, file.name, {})], file.name)


def read_parquet_folder(folder: Path, note: Callable[[str], None]) -> Iterator[pd.DataFrame]:
    """The rows of all its files, which may differ in their columns and types. Folders named KEY=VALUE add a column."""
    sources, others = [], []
    for path in filter(Path.is_file, sorted(folder.rglob("*"))):
        parts = path.relative_to(folder).parts
        is_hidden = any(part[0] in "._" for part in parts)  # Writers keep markers and unfinished parts there.
        if not is_hidden and _is_part(path):
            pairs = (unquote(part).partition("=") for part in parts[:-1] if "=" in part)
            sources.append((path, str(path), {key: value for key, _, value in pairs}))
        elif path.suffix.lower() in _SUFFIXES or not is_hidden:
            others.append("/".join(parts))
    if not sources:
        raise InputError(f"{folder} is a folder with no .parquet files. Name a file.")
    if others:
        note(f"Not read, being hidden, not Parquet, or an audit's output: {list_names(others, most=5)}.")
    return _read(sources, str(folder))


def _is_part(path: Path) -> bool:
    """Whether the file is Parquet, and no audit's output. Hive and Athena give their files no ending."""
    try:
        with path.open("rb") as file:
            is_parquet = path.suffix.lower() in _SUFFIXES or file.read(4) == b"PAR1"
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return is_parquet and stored_kind(path) != "evaluation"


def _read(sources: Iterable[tuple[Path | IO[bytes], str, dict[str, str]]], name: str) -> Iterator[pd.DataFrame]:
    stated = decoded = rows = 0
    for source, where, constants in sources:
        try:
            with pq.ParquetFile(source) as file:
                stated += sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
                limits.FILE_SIZE.check(stated, name)
                limits.COLUMNS.check(len(file.schema_arrow), where)
                limits.NESTING.check(max(map(_depth, file.schema_arrow.types), default=0), where)
                for batch in file.iter_batches(CHUNK_ROWS):
                    batch.validate(full=True)
                    decoded += batch.nbytes  # A repeated value is stored only once.
                    limits.FILE_SIZE.check(decoded, name)
                    cells = pa.table(list(map(_text_column, batch.columns)), names=batch.column_names).to_pandas()
                    yield cells.assign(**constants).set_axis(range(rows + 1, rows + len(cells) + 1)).fillna("")
                    rows += len(cells)
        except (OSError, ValueError, OverflowError, pa.ArrowException) as error:
            raise InputError(f"Cannot read {where} as Parquet: {error}") from error


def _depth(kind: pa.DataType) -> int:
    return 1 + max((_depth(kind.field(i).type) for i in range(kind.num_fields)), default=0)


def _text_column(column: pa.Array) -> pa.Array:
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type) or pa.types.is_integer(column.type):
        return column.cast(pa.large_string())
    if (as_text := _in_place_of_float32(column.type, pa.string())) != column.type:
        # Widened as a number, 0.7 would become 0.69999999 and fall below a threshold of 0.7.
        column = column.cast(as_text).cast(_in_place_of_float32(column.type, pa.float64()))
    return pa.array(map(as_cell, column.to_pylist()), pa.large_string())


def _in_place_of_float32(kind: pa.DataType, other: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_in_place_of_float32(field.type, other)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        listed = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return listed(kind.value_field.with_type(_in_place_of_float32(kind.value_type, other)))
    return other if pa.types.is_float32(kind) else kind
