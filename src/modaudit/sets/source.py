"""A public data set, described in a few lines of YAML."""

import re
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationInfo, field_validator, model_validator

from modaudit.core.errors import InputError, suggest
from modaudit.core.labels import class_name
from modaudit.core.schema import Schema

_SHIPPED = Path(__file__).parent / "sources"
PACKAGE_DATA = Path(__file__).parent / "data"


class SourceFile(Schema):
    path: str
    """Where it lies under the mirror and under data/raw."""
    url: str | None = None
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    constants: dict[str, str] = {}
    """Columns with one value for the whole file."""
    split: Literal["test", "validation", "train"] = "test"
    holds_rows: bool = True
    """False for a file that is only fetched."""
    system: str | None = None
    """The name of the system whose answers it holds, for the source's `reader`."""

    @field_validator("path")
    @classmethod
    def _stays_inside(cls, path: str) -> str:
        if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
            raise ValueError("must be a relative path without '..'")
        return path


class Column(Schema):
    name: str | list[str]
    """The file's column, or several names of which the first present is taken."""
    only_one: bool = False
    """Refuse a file that has more than one of the names."""
    remove: str | None = None
    """A regular expression for what is cut out of each cell."""
    values: dict[str, str] = {}
    otherwise: str | None = None
    """What a value outside `values` becomes. By default it stays."""
    extract: str | None = None
    """A regular expression whose one group is kept."""
    optional: bool = False

    @field_validator("extract", "remove")
    @classmethod
    def _regular_expression(cls, pattern: str | None, field: ValidationInfo) -> str | None:
        if pattern is None:
            return None
        try:
            groups = re.compile(pattern).groups
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from error
        if field.field_name == "extract" and groups != 1:
            raise ValueError("must have exactly one group in parentheses")
        return pattern


class Source(Schema):
    title: str
    citation: str
    licence: str
    label_origin: Literal["human", "model", "construction"]
    classes: list[str]
    """The harmful classes that it was labelled for. Empty if it has no labels."""
    files: list[SourceFile] = Field(min_length=1)
    reader: str | None = None
    """The reader in `reading/released.py` that joins the files into one table. By default they are stacked."""
    columns: dict[str, str | Column]
    labels: dict[str, str] = {}
    slices: list[str] = []
    crossed: list[str] = []
    keep_rows: dict[str, str] = {}
    """Only rows with these values."""
    answers: dict[str, str] = {}
    """Columns that each continue the text into a row of its own, with that row's label."""
    varied: str | None = None
    versions: dict[str, str] = {}
    """Values of the column `varied`, each with the file's column that holds that version of the text."""
    only_covers: str | None = None
    """The one kind of its class that it was labelled for, such as sexism. Its SAFE rows may hold other kinds."""
    pair_column: str | None = None
    """Holds the id of another row of the same cluster."""
    repeats_share_cluster: bool = False
    """Rows with the same text are one cluster."""
    published_rows: dict[str, dict[str, NonNegativeInt]] = {}
    """For a column such as `label` or `task`, the rows of each value that the authors published."""
    published_groups: dict[str, PositiveInt] = {}
    """For a column whose rows per value are not known, how many values it has at least."""
    tolerance: float = Field(default=0, ge=0, lt=1)
    """The share by which the files may fall short of `published_rows`. With 0, the counts must be exact."""
    released_suffix: str | None = None
    """Ending of the columns that hold other systems' predictions."""
    test_only: bool = False
    packaged: bool = False
    """The files ship inside the package."""
    layout_confirmed: bool = True
    """If false, a file of another layout is "not measured" and does not stop the run."""
    warning: str | None = None

    @field_validator("classes")
    @classmethod
    def _standard_names(cls, classes: list[str]) -> list[str]:
        return list(map(class_name, classes))

    @field_validator("published_rows", mode="before")
    @classmethod
    def _bare_counts_are_of_tasks(cls, counts: object) -> object:
        bare = isinstance(counts, dict) and counts and all(isinstance(count, int) for count in counts.values())
        return {"task": counts} if bare else counts

    @model_validator(mode="after")
    def _versions_are_named(self) -> Self:
        if bool(self.varied) != bool(self.versions):
            raise ValueError("`varied` and `versions` go together")
        return self

    def is_in(self, folder: Path) -> bool:
        """Whether it can be read with no download into this folder."""
        return self.packaged or all((folder / file.path).is_file() for file in self.files)


def shipped_sources() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def load_source(name_or_path: str) -> Source:
    if name_or_path in shipped_sources():
        return Source.load(_SHIPPED / f"{name_or_path}.yaml")
    if name_or_path.endswith((".yaml", ".yml")):
        return Source.load(Path(name_or_path))
    raise InputError(f"No set is named {name_or_path!r}. {suggest(name_or_path, shipped_sources())}")
