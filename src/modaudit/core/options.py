"""The kinds of option. An option is declared once, as a field of a dataclass, with one of these as its type:

    sample: Whole = Whole(Task.COST, "N", "Use a stratified sample of N rows.", least=1)

The field checks and converts whatever it is given, from a flag, a keyword or params.yaml alike. Type checkers take
the keyword's type from `__set__`, and the attribute's from `__get__`. `--help` imports this, so it must stay light.
"""

import inspect
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from enum import Enum
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, get_args

from modaudit.core.errors import InputError

Given = TypeVar("Given")
Value = TypeVar("Value")
AnyPath = str | PathLike[str]


class Task(Enum):
    """The headings of `--help`, in their order."""

    GENERAL = "Options"
    COLUMNS = "Say what the columns mean"
    SHAPE = "Read a file of another shape"
    JOIN = "Join other files"
    CATEGORIES = "Audit overlapping categories"
    TRAFFIC = "Audit real traffic"
    THRESHOLD = "Choose a threshold"
    CLOSER_LOOK = "Look closer at the failures"
    MODERATOR = "Ask the moderator, and read its verdicts"
    COST = "Save time and money"


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


class Option(Generic[Given, Value]):
    """A field that takes a `Given` and holds a `Value`.

    `reads` marks one that names input files, and says what they hold. No output may replace them, and the stage of
    `modaudit init` depends on them. `on_sets` marks a way to read a file that also applies to a prepared set.
    """

    default: Any = None
    repeatable = False

    def __init__(
        self,
        task: Task = Task.GENERAL,
        metavar: str = "",
        help: str = "",
        *,
        reads: Literal["posts", "settings"] | None = None,
        on_sets: bool = False,
    ) -> None:
        self.task, self.metavar, self.help, self.reads, self.on_sets = task, metavar, help, reads, on_sets

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.flag = name, flag_of(name)

    def __get__(self, options: object, owner: type | None = None) -> Value:
        return self.default if options is None else vars(options)[self.name]

    def __set__(self, options: object, given: Given) -> None:
        try:
            vars(options)[self.name] = self.parse(given)
        except ValueError as error:
            raise InputError(f"{self.flag}: {error}") from None

    def parse(self, given: Any) -> Any:
        """The value to hold, or a ValueError. None stands for the default, and a parsed value for itself."""
        raise NotImplementedError

    def from_flag(self, typed: Any) -> Any:
        """What to give for the text after the flag, or for all such texts if it is `repeatable`."""
        return typed

    def files(self, value: Any) -> list[Path]:
        """The files that a value names, if it `reads` any."""
        return list(map(Path, value if self.repeatable else filter(None, [value])))

    @property
    def keyword_type(self) -> Any:
        """`Given`, for `inspect.signature`."""
        return get_args(type(self).__orig_bases__[0])[0]  # type: ignore[attr-defined]


def declared(model: Any) -> dict[str, Option[Any, Any]]:
    """By name, the options of a dataclass or of an instance."""
    owner = model if isinstance(model, type) else type(model)
    members = (inspect.getattr_static(owner, field.name, None) for field in fields(owner))
    return {member.name: member for member in members if isinstance(member, Option)}


def given_options(options: Any) -> list[Option[Any, Any]]:
    """Those that differ from their defaults. An empty column name, which means none, does not count."""
    return [one for name, one in declared(options).items() if getattr(options, name) not in ("", one.parse(None))]


def input_files(options: Any, holding: str | None = None) -> list[Path]:
    """The files that the options name for reading: all, or those that hold "posts" or "settings"."""
    reading = (one for one in declared(options).values() if one.reads and holding in (None, one.reads))
    return [path for one in reading for path in one.files(getattr(options, one.name))]


def refusal(given: object, wanted: str) -> ValueError:
    """Only a plain value is quoted, since a frame that was passed by mistake holds posts."""
    shown = given if isinstance(given, str | Real) else f"a {type(given).__name__}"
    return ValueError(f"{repr(shown) if shown == '' else shown} is not {wanted}.")


def as_text(given: object) -> str:
    if isinstance(given, PathLike):
        return str(fspath(given))
    if isinstance(given, bool) or not isinstance(given, str | Real):
        raise refusal(given, "a name or a path")
    return str(given)


def as_number(given: Any) -> float:
    try:
        number = math.nan if isinstance(given, Iterable) and not isinstance(given, str) else float(given)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise refusal(given, "a number")
    return number


def as_list(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


class Switch(Option[bool, bool]):
    default = False

    def parse(self, given: Any) -> bool:
        if isinstance(given, Iterable) or given not in (None, True, False):
            raise refusal(given, "true or false")
        return bool(given)


class String(Option[str | None, str | None]):
    def parse(self, given: Any) -> str | None:
        return None if given is None else as_text(given)


class Choice(Option[Value, Value]):
    def __init__(self, task: Task, choices: Sequence[str], help: str, default: str | None = None) -> None:
        super().__init__(task, help=help)
        self.choices, self.default = choices, default

    def parse(self, given: Any) -> Any:
        if given is not None and not (isinstance(given, str) and given in self.choices):
            raise refusal(given, f"one of {', '.join(self.choices)}")
        return given or self.default

    @property
    def keyword_type(self) -> Any:
        return Literal[(*self.choices, *[None] * (self.default is None))]


class Number(Option[float | None, float | None]):
    def parse(self, given: Any) -> float | None:
        return None if given is None else as_number(given)


class Fraction(Number):
    """A number from 0 to 1."""

    def parse(self, given: Any) -> float | None:
        if (number := super().parse(given)) is not None and not 0 <= number <= 1:
            raise refusal(given, "a number from 0 to 1")
        return number


class Whole(Option[int | None, int | None]):
    def __init__(self, task: Task, metavar: str, help: str, *, least: int) -> None:
        super().__init__(task, metavar, help)
        self.least = least

    def parse(self, given: Any) -> int | None:
        if given is None:
            return None
        if (number := as_number(given)) < self.least or not number.is_integer():
            raise refusal(given, f"a whole number from {self.least}")
        return int(number)


class Strings(Option[str | Iterable[str] | None, list[str]]):
    """One text stands for a list of it."""

    repeatable = True

    def parse(self, given: Any) -> list[str]:
        if given is None:
            return []
        return list(map(as_text, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]))


class Names(Strings):
    """A list, or one text with commas between the names."""

    def parse(self, given: Any) -> list[str]:
        return [name.strip() for name in given.split(",")] if isinstance(given, str) else super().parse(given)

    def from_flag(self, typed: Any) -> list[str]:
        return [name for names in typed for name in self.parse(names)]


class Equations(Strings):
    """Texts such as `split=test`, for which a mapping may stand: `{"split": "test"}`."""

    def parse(self, given: Any) -> list[str]:
        if not isinstance(given, Mapping):
            return super().parse(given)
        return [f"{key}={one}" for key, item in given.items() for one in (item if isinstance(item, list) else [item])]


class _Pairs(Option[Given, Value]):
    """A mapping, each of whose pairs is one flag."""

    repeatable = True

    def pairs(self, given: Any) -> list[tuple[str, Any]]:
        if not isinstance(given, Mapping | None):
            raise refusal(given, "a mapping")
        for source, target in (pairs := [(str(source), target) for source, target in (given or {}).items()]):
            if not source.strip() or not str(target).strip():
                raise ValueError(f"{f'{source}={target}'.lstrip('=')!r} should read {self.metavar}.")
        return pairs

    def from_flag(self, typed: Any) -> dict[str, str]:
        targets: dict[str, str] = {}
        for source, _, target in (pair.rpartition("=") for pair in typed):
            if targets.setdefault(source, target) != target and source:
                raise InputError(f"{self.flag}: {source!r} is mapped to both {targets[source]!r} and {target!r}.")
        return targets


class StringMap(_Pairs[Mapping[Any, str] | None, dict[str, str]]):
    def parse(self, given: Any) -> dict[str, str]:
        return {source: as_text(target) for source, target in self.pairs(given)}


class NumberMap(_Pairs[Mapping[str, float] | None, dict[str, float]]):
    def parse(self, given: Any) -> dict[str, float]:
        return {source: as_number(target) for source, target in self.pairs(given)}


class File(Option[AnyPath | None, Path | None]):
    def parse(self, given: Any) -> Path | None:
        return Path(text) if given is not None and (text := as_text(given)) else None


class Files(Option[AnyPath | Sequence[AnyPath] | None, list[Path]]):
    repeatable = True

    def parse(self, given: Any) -> list[Path]:
        return [Path(as_text(path)) for path in as_list(given)]


class NameOrFile(Option[AnyPath | None, str | None]):
    """The name of something that modaudit ships, unless there is such a file."""

    def parse(self, given: Any) -> str | None:
        return None if given is None else as_text(given)

    def files(self, value: Any) -> list[Path]:
        return [Path(value)] if value and Path(value).exists() else []
