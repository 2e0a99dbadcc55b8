"""The user's function from a list of texts to scores or labels: `python:MODULE:FUNCTION`, or the function itself."""

import importlib
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.files import digest, file_digest
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.moderators.base import Moderator, with_short_scores
from modaudit.moderators.outputs.values import ValueReader
from modaudit.moderators.settings import ModeratorSettings

_INSTALLED = re.compile(r"site-packages|dist-packages|[/\\]lib[/\\]python\d")

Function = Callable[..., Any]
"""From a list of texts. One with a parameter `contexts` also gets the posts that they reply to."""


class PlainFunction(Moderator):
    """Nothing pins what a function in memory does, so its answers are never stored, not even to resume a run."""

    cached = portable = False
    no_context_reason = "The function has no parameter `contexts`."
    readable_form = (
        "A result is a score from 0 to 1, a known label, {label, score}, or a mapping from classes to scores. "
        "Name other labels and keys with --verdict-map or --category."
    )

    def __init__(self, name: str, function: Function, settings: ModeratorSettings) -> None:
        self._name, self._function = name, function
        self._reader = ValueReader(settings)
        self.classes = self._reader.classes
        parameter = _contexts_parameter(function)
        self.context_format = "in its argument `contexts`" if parameter else None
        self._needs_contexts = parameter is not None and parameter.default is parameter.empty

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        return self.in_context(texts, [""] * len(texts) if self._needs_contexts else [])

    def in_context(self, texts: Sequence[str], contexts: Sequence[str]) -> list[Verdict]:
        """A text that makes the function raise fails alone. A function that never answers is an error."""
        values = self._call(texts, contexts)
        if isinstance(values, Exception):
            alone = (self._call([text], contexts[at : at + 1]) for at, text in enumerate(texts))
            singles = list(alone) if len(texts) > 1 else [values]
            if not self.has_answered:
                raise InputError(f"{self._name} raised {type(values).__name__}: {values}") from values
            # The exception's message may quote the text, and this cause is logged.
            values = [
                Verdict(outcome=Outcome.FAILED, raw=f"the function raised {type(single).__name__}")
                if isinstance(single, Exception)
                else single[0]
                for single in singles
            ]
        return [self._reader.read(value) for value in values]

    def checked(self, answers: list[Verdict]) -> list[Verdict]:
        return list(map(with_short_scores, answers))

    def _call(self, texts: Sequence[str], contexts: Sequence[str]) -> list[Any] | Exception:
        try:
            result = self._function(list(texts), **({"contexts": list(contexts)} if contexts else {}))
            result = _by_text(_in_order(result, texts))
            is_list = isinstance(result, Iterable) and not isinstance(result, str | Mapping)
            values = list(result) if is_list else None
        except Exception as error:  # noqa: BLE001 - the user's code may raise anything
            return error
        if values is None or len(values) != len(texts):
            got = f"a {type(result).__name__}" if values is None else f"{len(values)} results"
            raise InputError(
                f"{self._name} returned {got} for a list of {len(texts)} texts. "
                "It must take a list, and return one result for each text."
            )
        if getattr(result, "ndim", 1) > 1 and result.dtype != object:
            raise InputError(
                f"{self._name} returned an array whose columns have no names. Return the one column that scores "
                "harm, or a frame with a named column for each category."
            )
        self.has_answered = True
        return values


def _contexts_parameter(function: Function) -> inspect.Parameter | None:
    """The first parameter takes the texts, whatever its name."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[1:]
    except (TypeError, ValueError):  # A built-in may have no signature.
        return None
    return next((parameter for parameter in parameters if parameter.name == "contexts"), None)


def _in_order(result: Any, texts: Sequence[str]) -> Any:
    """A frame or a series that is indexed by the texts may have them in another order, as `groupby` leaves them."""
    if not isinstance(result, pd.DataFrame | pd.Series) or not len(result) == len(set(texts)) == len(texts):
        return result
    return result.loc[list(texts)] if set(result.index) == set(texts) else result


def _by_text(result: Any) -> Any:
    """A frame, or a mapping of lists, has a column for each category. Its rows are the results."""
    if not isinstance(result, pd.DataFrame | Mapping):
        return result
    names, columns = [name for name, _ in result.items()], [column for _, column in result.items()]
    if not all(map(pd.api.types.is_list_like, columns)) or any(isinstance(column, Mapping) for column in columns):
        return result
    return [dict(zip(names, row, strict=True)) for row in zip(*map(_items, columns), strict=True)]


def _items(column: Any) -> Any:
    return column.tolist() if hasattr(column, "tolist") else column


def _other_modules(home: Path, own: str) -> str:
    """A hash of the user's other loaded modules, any of which the function may rely on. Empty if there are none."""
    found = {}
    for name, module in list(sys.modules.items()):
        if name == own or name.partition(".")[0] in ("__main__", "modaudit"):
            continue
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if (
            isinstance(file, str)
            and file.startswith(str(home))
            and not _INSTALLED.search(file)
            and Path(file).is_file()
        ):
            found[name] = file_digest(Path(file))
    return digest(sorted(found.items())) if found else ""


class FunctionModerator(PlainFunction):
    cached = portable = True
    reading = 2

    def __init__(self, target: str, settings: ModeratorSettings, home: str | None = None) -> None:
        """The module is looked for in `home`, by default the current folder, before the installed packages."""
        self._settings, self._home = settings, home or str(Path.cwd())
        module_name, _, function_name = target.partition(":")
        if not module_name or not function_name:
            raise InputError(f"python:{target} should read python:MODULE:FUNCTION.")
        if self._home not in sys.path:
            sys.path.insert(0, self._home)
        try:
            module = importlib.import_module(module_name)
            function = getattr(module, function_name)
        except Exception as error:
            raise InputError(f"Cannot load python:{target}: {type(error).__name__}: {error}") from error
        self._target, self._version = target, settings.version
        self._source = getattr(module, "__file__", None)
        super().__init__(f"python:{target}", function, settings)
        self.stable = settings.version is not None
        self.state = _other_modules(Path(self._home), module_name)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process imports the module by itself."""
        return type(self), (self._target, self._settings, self._home), {"has_answered": self.has_answered}

    def still_holds(self, answer: Verdict) -> bool:
        return answer.outcome != Outcome.UNPARSED

    def identity(self) -> dict[str, Any]:
        source = file_digest(Path(self._source)) if self._source else None
        return {
            "function": self._target,
            "version": self._version,
            "source": source,
            **self._reader.identity(),
        }
