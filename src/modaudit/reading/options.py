"""The flags that say how to read a user's file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from modaudit.core.schema import Schema


def _listed(value: Any) -> Any:
    """One value stands for a list of it, and a mapping for its pairs: `{"split": "test"}` is `split=test`."""
    if isinstance(value, Mapping):
        return [f"{key}={one}" for key, item in value.items() for one in (item if isinstance(item, list) else [item])]
    return [value] if isinstance(value, str) else value


def _names(value: Any) -> Any:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else _listed(value)


Texts = Annotated[list[str], BeforeValidator(_listed)]
Names = Annotated[list[str], BeforeValidator(_names)]


class Join(Schema):
    """A file whose columns are added to the rows. The keys mean what --join-key, --join-columns and so on do."""

    file: str
    key: Names = []
    columns: Names = []
    sheet: str | None = None
    where: Texts = []

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, data: Any) -> Any:
        data = {"file": data} if isinstance(data, str | PathLike) else data
        has_path = isinstance(data, dict) and isinstance(data.get("file"), PathLike)
        return data | {"file": fspath(data["file"])} if has_path else data


Joins = Annotated[list[Join], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])]

SHAPE_OPTIONS = (
    *("columns", "sheet", "where", "join", "score_scale"),
    *("group_columns", "group_threshold", "vote_columns", "vote_rows"),
)
"""They say how files become rows, and so mean nothing for a set."""


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How to read a file. Each field is the flag of the same name."""

    text_column: str | None = None
    context_column: str | None = None
    label_column: str | None = None
    category: Sequence[str] = ()
    cluster_column: str | None = None
    by: Sequence[str] = ()
    label_map: Mapping[str, str] = field(default_factory=dict)
    verdict_map: Mapping[str, str] = field(default_factory=dict)
    label_threshold: float | None = None
    encoding: str | None = None
    weight_column: str | None = None
    no_labels: bool = False
    columns: Names = field(default_factory=list)
    sheet: str | None = None
    where: Texts = field(default_factory=list)
    join: Joins = field(default_factory=list)
    score_scale: Texts = field(default_factory=list)
    group_columns: Names = field(default_factory=list)
    group_threshold: float | None = None
    vote_columns: Names = field(default_factory=list)
    vote_rows: str | None = None
    discover: bool = False
    adjust_for: Texts = field(default_factory=list)
