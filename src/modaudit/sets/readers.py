"""Open a file of any supported format as a table of text cells."""

import codecs
import gzip
import io
import json
import logging
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from modaudit.errors import InputError
from modaudit.sets.delimited import read_delimited, to_frame
from modaudit.sets.table import LABEL_NAMES, TEXT_NAMES, Table

log = logging.getLogger(__name__)

MAX_BYTES = 2 * 2**30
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
    if path.is_dir() or suffix == ".parquet" or data.startswith(b"PAR1\x15"):
        cells = _read_parquet(path if path.is_dir() else pa.BufferReader(data), name)
    elif suffix == ".xlsx" or data.startswith(b"PK\x03\x04"):
        cells = _read_workbook(data, name, wanted)
    elif suffix in (".json", ".jsonl", ".ndjson"):
        cells = _read_json(_decode(data, name, encoding), name)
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


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)


def _read_parquet(source: Any, name: str) -> pd.DataFrame:
    try:
        table = pq.read_table(source)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}") from error
    columns = [
        column.fill_null("")
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
        else pa.array(map(_cell, column.to_pylist()), pa.string())
        for column in table.columns
    ]
    cells = pa.table(columns, names=table.column_names).to_pandas()
    return cells.set_axis(range(1, len(cells) + 1))


def _read_workbook(data: bytes, name: str, wanted: Sequence[str]) -> pd.DataFrame:
    import openpyxl

    try:
        _check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()), name)
        book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise InputError(f"Cannot read {name} as an xlsx workbook: {error}") from error
    sheets = [sheet for sheet in book.worksheets if sheet.max_row > 1] or book.worksheets
    if len(sheets) > 1:
        log.warning("%s has %d sheets. Only %r was read.", name, len(sheets), sheets[0].title)
    rows = ([_cell(value) for value in row] for row in sheets[0].iter_rows(values_only=True))
    return to_frame(enumerate(rows, 1), name, wanted)


def _read_json(text: str, name: str) -> pd.DataFrame:
    records = _json_records(text, name)
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{name}, row {number}: expected an object with a text and a label.")
    columns = {}
    for key in dict.fromkeys(key for record in records.values() for key in record):
        # Half a surrogate pair, left by cutting a post mid-emoji, cannot be stored or tokenized.
        cells = (re.sub("[\ud800-\udfff]", "\ufffd", _cell(record.get(key))) for record in records.values())
        columns[key] = pd.array(list(cells), dtype="str")
    return pd.DataFrame(columns, index=list(records))


def _json_records(text: str, name: str) -> dict[int, Any]:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise InputError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}.") from error
        return _json_lines(text, name)
    except RecursionError as error:
        raise InputError(f"{name}: the JSON is nested too deeply.") from error
    if isinstance(document, dict):
        tables = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        document = tables[0] if len(tables) == 1 else [document]
    return dict(enumerate(document if isinstance(document, list) else [document], 1))


def _json_lines(text: str, name: str) -> dict[int, Any]:
    records = {}
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        try:
            if line.strip():
                records[number] = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, row {number}: not valid JSON: {error.msg}.") from error
    return records
