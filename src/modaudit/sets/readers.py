"""Open a file of any supported format as a table of text cells."""

import codecs
import gzip
import io
import logging
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from modaudit.errors import InputError
from modaudit.sets.delimited import read_delimited, to_frame
from modaudit.sets.records import read_records
from modaudit.sets.table import LABEL_NAMES, TEXT_NAMES, Table, as_cell

log = logging.getLogger(__name__)

MAX_BYTES = 2 * 2**30
_DAMAGED_WORKBOOK = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    ValueError,
)
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def read_table(path: Path, *, wanted: Sequence[str] = (), encoding: str | None = None) -> Table:
    """Read CSV, TSV, JSON, JSON Lines, xlsx or Parquet, gzipped or not, or a folder of Parquet files."""
    name, wanted = str(path), [*wanted, *TEXT_NAMES, *LABEL_NAMES]
    data = b"" if path.is_dir() else _read_bytes(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir():
        cells = _read_parquet(_parquet_files(path), name)
    elif suffix == ".parquet" or data.startswith(b"PAR1\x15"):
        cells = _read_parquet([pa.BufferReader(data)], name)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old or password-protected workbook. Save it as plain xlsx or as CSV.")
    elif suffix == ".xlsx" or data.startswith(b"PK\x03\x04"):
        cells = _read_workbook(data, name, wanted)
    elif suffix in (".json", ".jsonl", ".ndjson"):
        cells = read_records(_decode(data, name, encoding), name)
    else:
        cells = read_delimited(_decode(data, name, encoding), name, wanted)
    if cells.empty:
        raise InputError(f"{name} has no rows.")
    return Table(name, cells)


def _read_bytes(path: Path) -> bytes:
    blocks: list[bytes] = []
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            while block := stream.read(2**24):
                blocks.append(block)
                _check_size(sum(map(len, blocks)), path)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    return b"".join(blocks)


def _check_size(size: int, name: object) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} holds more than {MAX_BYTES // 2**30} GiB once decompressed. Split it.")


def _decode(data: bytes, name: str, encoding: str | None) -> str:
    encoding = encoding or next((codec for mark, codec in _MARKS.items() if data.startswith(mark)), None)
    if not encoding and data[:16].count(0) >= 4:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"{encoding!r} is not the name of an encoding.") from error
    except UnicodeDecodeError as error:
        if not encoding and _looks_western(data):
            log.warning("%s is not UTF-8, and was read as Windows-1252. --encoding names another.", name)
            return data.decode("cp1252")
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: not valid {encoding or 'UTF-8'} text. "
            "Save the file as UTF-8, or name its encoding with --encoding."
        ) from error


def _looks_western(data: bytes) -> bool:
    """No UTF-8 characters, no byte that Windows-1252 lacks, and no long runs as in other scripts."""
    if re.search(rb"[\x00\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{4}", data):
        return False
    return data.decode("utf-8", "ignore").isascii()


def _parquet_files(folder: Path) -> list[Path]:
    files = sorted(folder.rglob("*.parquet"))
    files = [file for file in files if not any(part[0] in "._" for part in file.relative_to(folder).parts)]
    if not files:
        raise InputError(f"{folder} is a folder with no .parquet files. Name a file.")
    return files


def _read_parquet(sources: Sequence[Path | pa.BufferReader], name: str) -> pd.DataFrame:
    """Files may differ in their columns and types. Folders named KEY=VALUE add a column."""
    frames, size = [], 0
    for source in sources:
        try:
            with pq.ParquetFile(source) as file:
                size += sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
                _check_size(size, name)
                table = file.read()
            table.validate(full=True)
        except (OSError, ValueError, pa.ArrowException) as error:
            where = source if isinstance(source, Path) else name
            raise InputError(f"Cannot read {where} as Parquet: {error}") from error
        frame = pa.table(list(map(_text_column, table.columns)), names=table.column_names).to_pandas()
        folders = source.relative_to(name).parent.parts if isinstance(source, Path) else ()
        pairs = (unquote(part).partition("=") for part in folders if "=" in part)
        frames.append(frame.assign(**{key: value for key, _, value in pairs}))
    cells = pd.concat(frames).fillna("")
    return cells.set_axis(range(1, len(cells) + 1))


def _text_column(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return column
    if pa.types.is_float32(column.type):
        # Widened as a number, 0.7 would become 0.69999999 and fall below a threshold of 0.7.
        column = column.cast(pa.string()).cast(pa.float64())
    return pa.array(map(as_cell, column.to_pylist()), pa.string())


def _read_workbook(data: bytes, name: str, wanted: Sequence[str]) -> pd.DataFrame:
    import openpyxl
    from openpyxl.utils.escape import unescape

    try:
        _check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()), name)
        book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except _DAMAGED_WORKBOOK as error:
        raise InputError(f"Cannot read {name} as an xlsx workbook: {error}") from error
    sheets = [sheet for sheet in book.worksheets if sheet.max_row > 1] or book.worksheets
    if len(sheets) > 1:
        log.warning("%s has %d sheets. Only %r was read.", name, len(sheets), sheets[0].title)
    rows = ([unescape(as_cell(value)) for value in row] for row in sheets[0].iter_rows(values_only=True))
    return to_frame(enumerate(rows, 1), name, wanted)
