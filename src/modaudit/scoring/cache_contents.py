"""List and purge what the cache folder holds. This is `modaudit cache`."""

from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from modaudit.core.errors import InputError, suggest
from modaudit.core.files import cache_folder
from modaudit.scoring.cache import FILE_NAME, AnswerCache, Owner
from modaudit.sets.source import load_source, shipped_sources


@dataclass(frozen=True)
class CachePart:
    title: str
    paths: list[Path]

    @property
    def size(self) -> int:
        size = 0
        for path in self.paths:
            with suppress(OSError):  # It need not exist.
                size += path.stat().st_size
        return size


def parts() -> list[CachePart]:
    """Only files that modaudit names itself, since MODAUDIT_CACHE may be a folder that holds other things."""
    folder = cache_folder()
    files = [file.path for name in shipped_sources() for file in load_source(name).files]
    downloads = [folder / "raw" / (path + ending) for path in files for ending in ("", ".sha256")]
    return [
        CachePart("Answers", [folder / (FILE_NAME + ending) for ending in ("", "-wal", "-shm")]),
        CachePart("Downloaded sets", downloads),
        CachePart("Checks of models on ONNX Runtime", list(folder.glob("encoders/check-*.json"))),
        CachePart("Language models in int8", list(folder.glob("decoders/int8-*"))),
    ]


def owners(names: tuple[str, ...] = (), *, before: float | None = None) -> list[Owner]:
    """All, or those of these names or keys, that were first stored before a time."""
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
    return name in (owner.name, owner.key[:8]) or owner.name.startswith(f"{name} on ")


def purge(chosen: list[Owner]) -> None:
    with closing(AnswerCache(cache_folder() / FILE_NAME)) as cache:
        cache.forget(owner.id for owner in chosen)
        cache.compact()


def purge_everything() -> None:
    """It needs no readable database, so it also clears a damaged one."""
    for path in (path for part in parts() for path in part.paths):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"Cannot remove {path}: {error.strerror}.") from error
