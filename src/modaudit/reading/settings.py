"""The sections `sets` and `fetch` of params.yaml."""

from typing import Self

from pydantic import PositiveInt, model_validator

from modaudit.core.params import Params
from modaudit.core.schema import Name, Schema, Share
from modaudit.reading.options import Joins, Names, Texts

_UNSET: tuple[object, ...] = (None, [], {})


class FileSettings(Schema):
    """A file of your own, read as `modaudit evaluate` reads it. The keys mean what its flags do."""

    file: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    category: list[str] = []
    cluster_column: str | None = None
    weight_column: str | None = None
    context_column: str | None = None
    by: list[str] = []
    label_map: dict[str, str] = {}
    label_threshold: Share | None = None
    encoding: str | None = None
    columns: Names = []
    sheet: str | None = None
    where: Texts = []
    join: Joins = []
    score_scale: Texts = []
    group_columns: Names = []
    group_threshold: Share | None = None
    vote_columns: Names = []
    vote_rows: str | None = None
    predictions: list[str] = []
    """Columns of stored scores or labels to keep, for `column:NAME`."""


class SetSettings(FileSettings):
    source: str | None = None
    """A YAML file of your own. By default, the shipped source of this name."""
    enabled: bool = True
    train: Share = 0
    validation: Share = 0

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.train + self.validation > 1:
            raise ValueError("train and validation add up to more than 1")
        return self

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.file and self.source:
            raise ValueError("a set has a `file` or a `source`, not both")
        if not self.file and (keys := [key for key in FileSettings.model_fields if getattr(self, key) not in _UNSET]):
            raise ValueError(f"`{keys[0]}` says how to read a `file`, and the set names none")
        return self


class FetchSettings(Schema):
    timeout: PositiveInt = 10
    hatecheck_predictions: str | None = None


class SetParams(Params):
    sets: dict[Name, SetSettings] = {}
    fetch: FetchSettings = FetchSettings()

    @property
    def enabled_sets(self) -> dict[str, SetSettings]:
        return {name: entry for name, entry in self.sets.items() if entry.enabled}
