"""Parquet files that say what they are and which version of the format they follow."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from modaudit.core.errors import InputError
from modaudit.core.files import check_version, replacing

FORMAT_VERSIONS = {"set": 2, "predictions": 1, "evaluation": 1}
_KEY = b"modaudit"


def write_parquet(path: Path, rows: pd.DataFrame, kind: str, header: dict[str, Any]) -> None:
    header = {"format": kind, "format_version": FORMAT_VERSIONS[kind], **header}
    table = pa.Table.from_pandas(rows, preserve_index=False)
    with replacing(path) as scratch:
        pq.write_table(table.replace_schema_metadata({_KEY: json.dumps(header)}), scratch)


def stored_kind(path: Path) -> str | None:
    """Which of our formats a file is in, if any."""
    try:
        return json.loads((pq.read_schema(path).metadata or {}).get(_KEY, "{}")).get("format")
    except (OSError, pa.ArrowException):
        return None


def read_parquet(path: Path, kind: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    try:
        table = pq.read_table(path)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    header = json.loads((table.schema.metadata or {}).get(_KEY, "{}"))
    if header.pop("format", None) != kind:
        raise InputError(f"{path} is not a modaudit {kind} file.")
    check_version(header.pop("format_version"), FORMAT_VERSIONS[kind], path)
    return table.to_pandas(), header
