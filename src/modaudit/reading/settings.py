"""The sections `sets` and `fetch` of params.yaml."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, PositiveInt, create_model, model_validator

from modaudit.core.options import declared, input_files
from modaudit.core.schema import Name, Params, Schema, Share
from modaudit.reading.options import FileLayout, FileOptions

_LAYOUT_KEYS: dict[str, Any] = {
    name: (Annotated[Any, BeforeValidator(option.parse)], option.parse(None))
    for name, option in declared(FileLayout).items()
}


class SetSettings(create_model("LayoutKeys", __base__=Schema, **_LAYOUT_KEYS)):  # type: ignore[misc]
    """An entry under `sets`. It also has a key for each option of `FileLayout`."""

    file: str | None = None
    """A file of your own, read as `modaudit evaluate` reads it."""
    predictions: list[str] = []
    """Its columns of stored scores or labels to keep, for `column:NAME`."""
    source: str | None = None
    """A YAML file of your own. By default, the shipped source of this name."""
    enabled: bool = True
    train: Share = 0
    validation: Share = 0

    @property
    def file_options(self) -> FileOptions:
        return FileOptions(**{name: getattr(self, name) for name in _LAYOUT_KEYS})

    @property
    def files(self) -> list[Path]:
        """`file`, and those that are joined to it."""
        return [Path(self.file), *input_files(self.file_options)] if self.file else []

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.train + self.validation > 1:
            raise ValueError("train and validation add up to more than 1")
        return self

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.file and self.source:
            raise ValueError("a set has a `file` or a `source`, not both")
        for key in () if self.file else (*_LAYOUT_KEYS, "predictions"):
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"`{key}` says how to read a `file`, and the set names none")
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
