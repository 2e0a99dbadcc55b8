"""What the fetch stage found, for the stages after it."""

from collections.abc import Sequence
from pathlib import Path

from modaudit.backends.settings import split_spec
from modaudit.core.errors import Unavailable
from modaudit.core.files import read_versioned, write_versioned
from modaudit.core.paths import (
    MODELS,
    NOT_BUILT,
    RAW,
    RELEASED,
    STATUS,
    TRAINED,
)
from modaudit.moderators import specs
from modaudit.moderators.base import Moderator
from modaudit.moderators.outputs.categories import for_categories
from modaudit.moderators.settings import ModeratorSettings


def model_folder(entry: ModeratorSettings) -> Path | None:
    """The folder of a moderator that the pipeline itself builds."""
    folder = Path(split_spec(entry)[1].partition("#")[0])
    return folder if folder.parent == MODELS and folder.name in TRAINED else None


def build_moderator(entry: ModeratorSettings, categories: Sequence[str] = ()) -> Moderator:
    if (folder := model_folder(entry)) and (folder / NOT_BUILT).is_file():
        raise Unavailable(read_versioned(folder / NOT_BUILT)["reason"])
    return specs.build(for_categories(entry, categories, {}), categories)


def released_predictions() -> Path | None:
    return next(iter(sorted((RAW / RELEASED).glob("*"))), None)


def note_attempt(stage: str, output: Path, *, again: bool) -> None:
    """For the next survey: whether the attack or surrogate stage left calls to retry."""
    attempt = read_versioned(STATUS / "victims" / f"{stage}.json")["attempt"]
    write_versioned(output / "status.json", {"attempt": attempt, "again": again})
