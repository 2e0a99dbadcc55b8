"""The base of every YAML schema, in which a wrong key is an error that names it, and the keys that stages share."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from modaudit.core.errors import InputError, suggest
from modaudit.core.files import read_yaml

SIZES = ("quick", "default", "full")


class Schema(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            for key in data:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}")
        return {} if data is None else data

    @classmethod
    def parse(cls, data: Any, where: object) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            # Of a union's complaints, the one that got deepest is about what the user meant.
            problem = max(error.errors(), key=lambda e: (e["type"] == "value_error", len(e["loc"])))
            path = ".".join(_keys(data, problem["loc"], missing=problem["type"] == "missing"))
            message = problem["msg"].removeprefix("Value error, ")
            if problem["loc"][-1:] == ("[key]",):
                message = f"the key {problem['input']!r} is not allowed. {message}"
            given = problem["input"]
            if problem["type"].endswith("_type") and isinstance(given, dict) and given.keys() & SIZES:
                keys = ", ".join(map(str, given))
                message = f"a value by size takes the key `default` with `quick` or `full`. This one has: {keys}."
            raise InputError(f"{where}: {path + ': ' if path else ''}{message}") from None

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.parse(read_yaml(path), path)


def _keys(data: Any, location: tuple[int | str, ...], *, missing: bool) -> list[str]:
    """The parts of pydantic's location that are the user's keys, not names of a union's members."""
    keys = []
    for part in location:
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and isinstance(part, int)):
            keys.append(str(part))
            data = data[part]  # type: ignore[index]
    return [*keys, str(location[-1])] if missing else keys


Share = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Limit = PositiveInt | None
"""At most so many rows; null for all."""


def _sized(value: Any, size: str, path: tuple[str, ...] = ()) -> Any:
    """Replace each `{quick: ..., default: ..., full: ...}` by its value at this size, or else at the default one.

    A section that states a `size` of its own is read at that size.
    """
    if not isinstance(value, dict):
        return value
    if len(value) > 1 and "default" in value and set(value) <= set(SIZES):
        chosen = {name: _sized(inner, size, path) for name, inner in value.items()}
        return chosen.get(size, chosen["default"])
    if set(value) & set(SIZES):
        for key in map(str, value):
            if key not in SIZES and get_close_matches(key, set(SIZES) - set(value), cutoff=0.75):
                raise ValueError(f"{'.'.join(path)}: unknown key {key!r}. {suggest(key, SIZES)}")
    size = value["size"] if value.get("size") in SIZES else size
    return {key: _sized(inner, size, (*path, str(key))) for key, inner in value.items()}


class Params(Schema):
    """The shared keys of params.yaml. Each package adds its sections, and `modaudit.settings` puts them together."""

    size: Literal["quick", "default", "full"] = "default"
    seed: NonNegativeInt = 0
    strict: bool = False
    catalogues: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _at_own_size(cls, data: Any) -> Any:
        return _sized(data, "default")
