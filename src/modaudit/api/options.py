"""The flags of `modaudit evaluate`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
from pydantic import ConfigDict, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError

from modaudit.core.errors import InputError, suggest
from modaudit.core.schema import Share
from modaudit.reading.options import FileOptions, Join
from modaudit.stats.thresholds.goals import Goal

_AS_FLAGS = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


@dataclass(frozen=True, kw_only=True)
class Options(FileOptions):
    """Each field is the flag of the same name."""

    label_threshold: Share | None = None
    threshold: float | None = None
    category_threshold: Mapping[str, float] = field(default_factory=dict)
    sample: PositiveInt | None = None
    config: str | Path | None = None
    base_url: str | None = None
    prompt: str | None = None
    windows: bool = False
    no_cache: bool = False
    max_calls: NonNegativeInt | None = None
    fit_threshold: str | None = None
    review_threshold: str | None = None
    labels: Sequence[str | Path] = ()
    fit_on: str | Path | None = None
    filtered_is_flagged: bool = False
    prevalence: float | None = None
    tag_identities: bool = False
    identity_terms: str | Path | None = None
    doubtful_labels: str | Path | None = None
    precision: Literal["float32", "float16", "bfloat16", "int8"] | None = None
    engine: str = "local"
    ray_address: str | None = None
    ray_actors: PositiveInt | None = None

    @classmethod
    def named(cls, options: Mapping[str, Any]) -> Self:
        """From the keywords of `modaudit.evaluate`, checked and converted as the flags are."""
        types: dict[str, Any] = {option.name: option.type for option in fields(cls)}
        checked = {}
        for name, value in _with_join_flags(options).items():
            if name not in types:
                raise InputError(f"`evaluate` has no option {name!r}. {suggest(name, types)}")
            if isinstance(value, pd.DataFrame | pd.Series) and name not in ("by", "category"):
                raise InputError(f"`{name}` cannot be a {type(value).__name__}. It takes a column's name or a path.")
            try:
                if value is not None:
                    checked[name] = TypeAdapter(types[name], config=_AS_FLAGS).validate_python(_as_typed(name, value))
            except ValidationError as error:
                raise InputError(f"`{name}` cannot be {value!r}. {error.errors()[0]['msg']}.") from None
        return cls(**checked)

    @property
    def fits(self) -> bool:
        return bool(self.fit_threshold or self.fit_on)

    @property
    def goals(self) -> list[Goal]:
        return [Goal.parse(goal) for goal in (self.fit_threshold, self.review_threshold) if goal]

    def without_labels(self) -> Self:
        """For a file whose labels come from sheets."""
        return replace(self, no_labels=True, label_threshold=None, weight_column=self.weight_column or "")

    def __post_init__(self) -> None:
        goals = self.goals
        if self.review_threshold and not (self.fit_threshold and goals[-1].figure == "recall"):
            raise InputError(
                "--review-threshold takes a bound on recall, such as 'recall>=0.9', beside the --fit-threshold "
                "from which posts are removed."
            )
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise InputError(f"--prevalence is a share between 0 and 1, such as 0.01, not {self.prevalence}.")
        if self.join and self.fit_on:
            raise InputError(
                "--join is about one file, so it does not go with --fit-on. --fit-threshold holds rows out."
            )
        for name in self.category_threshold:
            if name not in self.category:
                raise InputError(f"--category-threshold names {name!r}, which is no --category.")
        if self.engine not in ("local", "ray"):
            raise InputError(f"--engine is `local` or `ray`, not {self.engine!r}.")
        if self.engine != "ray" and (self.ray_address or self.ray_actors):
            raise InputError("--ray-address and --ray-actors need --engine ray.")


def _with_join_flags(options: Mapping[str, Any]) -> dict[str, Any]:
    """`join_key` and the like are about every joined file. A mapping in `join` gives one file settings of its own."""
    flags = {f"join_{key}": key for key in Join.model_fields if key != "file"}
    rest = {name: value for name, value in options.items() if name not in flags}
    if not (shared := {key: options[flag] for flag, key in flags.items() if options.get(flag) is not None}):
        return rest
    if not (joins := options.get("join")):
        raise InputError(f"`join_{next(iter(shared))}` needs `join`.")
    joins = joins if isinstance(joins, list | tuple) else [joins]
    return rest | {"join": [shared | (join if isinstance(join, dict) else {"file": join}) for join in joins]}


def _as_typed(name: str, value: Any) -> Any:
    """A Python value as it would be written after its flag."""
    if name == "labels" and isinstance(value, str | PathLike):
        return [value]
    if isinstance(value, PathLike):
        return fspath(value)
    if name in ("by", "category") and isinstance(value, Iterable):
        return [value] if isinstance(value, str) else list(value)
    if name in ("label_map", "verdict_map") and isinstance(value, Mapping):
        if any(not str(side).strip() for pair in value.items() for side in pair):
            raise InputError(f"`{name}` cannot be {value!r}. Each pair needs a label and a class.")
        return {str(label): target for label, target in value.items()}
    return value
