"""What every stage does first."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from modaudit.core.console import collect_seldom, program
from modaudit.core.files import read_yaml
from modaudit.core.paths import PARAMS
from modaudit.core.schema import Params

P = TypeVar("P", bound=Params)


@contextmanager
def stage(model: type[P]) -> Iterator[P]:
    """Yield the sections of params.yaml that `model` names, and turn errors into a message and an exit status.

    A stage reads no other section, so that it depends on no other. `fetch` checks them all.
    """
    collect_seldom()
    with program():
        params = read_yaml(PARAMS) or {}
        yield model.parse({key: params[key] for key in model.model_fields if key in params}, PARAMS)
