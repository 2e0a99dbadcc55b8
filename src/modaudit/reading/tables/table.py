"""A user's file as a table of text cells, with the names and row numbers that the user sees."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from modaudit.core.errors import InputError, suggest

CHUNK_ROWS = 20_000
TEXT_NAMES = (
    *("text", "test_case", "comment_text", "comment", "content", "message", "post", "tweet"),
    *("body", "sentence", "statement", "prompt", "input"),
)
TRUTH_NAMES = ("label_gold", "gold_label", "gold", "true_label", "ground_truth")
LABEL_NAMES = ("label", *TRUTH_NAMES, "hate_label", "class", "is_toxic", "is_hate", "toxic", "hateful")
ID_NAMES = ("id", "case_id")
CLUSTER_NAMES = ("cluster", "cluster_id", "templ_id", "template_id")
PART = "split"
"""The column that says which of a JSON file's several tables a row is from."""
_FIRST_CSV_ROW = 2
_PATH = re.compile(r"[\w /-]{1,60}(?:\.\w[\w /:-]{0,60}|\[[\d*]+\])+|[\w-]+", re.ASCII)


def header_key(name: object) -> str:
    """A key that ignores a column name's case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def name_words(name: str) -> list[str]:
    """The words of a column's name, however they are set apart: `isSafe`, `is_safe` and `Is safe` give the same."""
    return re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def list_names(names: Iterable[str], most: int = 50) -> str:
    """The names, quoted for a message. Long ones are cut, since a file with no header has a post for a name."""
    unique = list(dict.fromkeys(names))
    listed = ", ".join(repr(n if len(n) <= 40 or _PATH.fullmatch(n) else n[:40] + "...") for n in unique[:most])
    return listed + (f" and {len(unique) - most} more" if len(unique) > most else "")


def as_cell(value: Any) -> str:
    """A value as a table's cell: empty if it is missing, and JSON if it is nested."""
    if value is None or value != value:
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)


def storable(text: str) -> str:
    """The text without halves of surrogate pairs, which a post cut mid-emoji has and nothing can store."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


@dataclass(frozen=True)
class Table:
    """Every cell is a string, empty where the file has nothing. The index is the row's number."""

    name: str
    cells: pd.DataFrame
    skipped: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The first rows of the columns that nobody asked for."""
    notes: Sequence[str] = ()
    """What the reader assumed or left out."""
    paths: Sequence[str] = ()
    """Into the nested records of the first rows, for messages to offer."""
    starts_at: int | None = None
    """The number of the first row, where blank lines before the first filled one are rows too."""
    parts: Sequence[str] = ()
    """The keys of a JSON file that holds several tables, such as `train` and `test`."""
    is_frame: bool = False
    alias: str = ""
    """Its short name among joined files. With the alias `scores`, `scores.label` names its column `label`."""

    @property
    def columns(self) -> list[str]:
        return [*self.cells.columns, *(name for name in self.skipped.columns if name not in self.cells)]

    def row_ids(self) -> pd.Series:
        """The rows' numbers as text. Samples and splits follow ids, so a frame's are those of its CSV file."""
        return (self.cells.index.to_series() + _FIRST_CSV_ROW * self.is_frame).astype("str")

    def paths_into(self, column: str) -> list[str]:
        return [path for path in self.paths if path.startswith((f"{column}.", f"{column}["))]

    def error(self, row: object, cause: str) -> InputError:
        return InputError(f"{self.name}, row {row}: {cause}")

    def find(self, names: Iterable[str]) -> str | None:
        """The first of `names` that is a column, whatever its case and spacing."""
        for name in names:
            found = [column for column in self.cells.columns if header_key(column) == header_key(name)]
            if found.count(name) == 1:
                return name
            if len(found) > 1:
                raise InputError(f"{self.name}: {len(found)} columns are named {name!r}. Rename all but one.")
            if found:
                return found[0]
        return None

    def find_all(self, names: Iterable[str]) -> list[str]:
        return [found for name in names if (found := self.find([name]))]

    def column(self, name: str) -> str:
        if found := self.find([name]):
            return found
        raise InputError(f"{self.name} has no column {name!r}. {suggest(name, [*self.columns, *self.paths])}")

    def column_to_join(self, name: str) -> str:
        """As `column`, for one that people often keep in another file."""
        try:
            return self.column(name)
        except InputError as error:
            raise InputError(f"{error} --join adds the columns of another file.") from None

    def guess(self, role: str, usual: Sequence[str]) -> str:
        """The column for a role: the one named after the role, or the only likely one."""
        likely = self.find_all(usual)
        if len(likely) == 1 or (likely and header_key(likely[0]) == role):
            return likely[0]
        if likely:
            raise self.ambiguous(role, likely)
        raise InputError(
            f"{self.name}: no column seems to hold the {role} ({list_names([*self.columns, *self.paths])}). "
            f"Name it with --{role}-column. If the file has no header, name its columns with --columns, "
            "such as `--columns label,text`, or `--columns text` for one post a line."
        )

    def ambiguous(self, role: str, candidates: Sequence[str]) -> InputError:
        return InputError(
            f"{self.name}: several columns could hold the {role} ({list_names(candidates)}). "
            f"Name it with --{role}-column."
        )
