"""Give a function the signature of a dataclass of options, for type checkers, editors and `help()`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from modaudit.core.errors import InputError, suggest
from modaudit.core.options import Task, declared

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def takes(model: Callable[Parameters, Any]) -> Callable[[Callable[..., Returned]], Callable[Parameters, Returned]]:
    """A decorator for a function whose `**keywords` are the fields of `model`. Their help joins its docstring."""
    options = declared(model)
    parameters = {
        name: parameter.replace(annotation=options[name].keyword_type) if name in options else parameter
        for name, parameter in inspect.signature(model).parameters.items()
    }
    sections = [
        "\n".join([f"{task.value}:", *(f"    {name}: {one.help}" for name, one in options.items() if one.task is task)])
        for task in Task
    ]

    def decorate(function: Callable[..., Returned]) -> Callable[Parameters, Returned]:
        @functools.wraps(function)
        def checked(*args: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
            for name in keywords.keys() - parameters.keys():
                raise InputError(f"`{function.__name__}` has no option {name!r}. {suggest(name, parameters)}")
            return function(*args, **keywords)

        vars(checked)["__signature__"] = inspect.signature(function).replace(parameters=list(parameters.values()))
        checked.__doc__ = "\n\n".join([inspect.getdoc(function) or "", *sections])
        return checked

    return decorate
