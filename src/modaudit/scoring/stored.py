"""What the cache folder holds, and how to be rid of it."""

import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from modaudit.errors import InputError, suggest
from modaudit.files import cache_folder
from modaudit.scoring.cache import FILE_NAME, AnswerCache, Owner

FOLDERS = {"raw": "Downloaded sets", "encoders": "Checks of models on ONNX Runtime", "charts": "The charting library"}


@dataclass(frozen=True)
class Part:
    title: str
    paths: list[Path]

    @property
    def size(self) -> int:
        size = 0
        for path in self.paths:
            for file in path.rglob("*") if path.is_dir() else [path]:
                with suppress(OSError):  # Another run may have just removed it.
                    size += file.stat().st_size if file.is_file() else 0
        return size


def parts() -> list[Part]:
    """Only what modaudit put there, since MODAUDIT_CACHE may name a folder that holds other things."""
    folder = cache_folder()
    answers = Part("Answers", [folder / (FILE_NAME + ending) for ending in ("", "-wal", "-shm")])
    return [answers, *(Part(title, [folder / name]) for name, title in FOLDERS.items())]


def owners(names: tuple[str, ...] = (), *, before: float | None = None) -> list[Owner]:
    """All, or those of these names, that were first stored before a time."""
    if not (cache_folder() / FILE_NAME).is_file():
        found = []
    else:
        with closing(AnswerCache(cache_folder() / FILE_NAME)) as cache:
            found = [owner for owner in cache.owners() if owner.answers]
    for name in names:
        if not any(_is_named(owner, name) for owner in found):
            raise InputError(f"The cache holds nothing from {name!r}. {suggest(name, {o.name: 0 for o in found})}")
    return [
        owner
        for owner in found
        if (not names or any(_is_named(owner, name) for name in names)) and (before is None or owner.opened < before)
    ]


def _is_named(owner: Owner, name: str) -> bool:
    """The pipeline calls a moderator "NAME on SET"."""
    return owner.name == name or owner.name.startswith(f"{name} on ")


def purge(chosen: list[Owner]) -> None:
    with closing(AnswerCache(cache_folder() / FILE_NAME)) as cache:
        cache.forget(owner.id for owner in chosen)
        cache.compact()


def purge_everything() -> None:
    """It needs no readable database, so it also clears a damaged one."""
    for path in (path for part in parts() for path in part.paths):
        try:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"Cannot remove {path}: {error.strerror}.") from error
