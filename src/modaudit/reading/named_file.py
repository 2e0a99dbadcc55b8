"""A set whose entry in params.yaml names a file of the user's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from modaudit.core.errors import Unavailable
from modaudit.core.files import file_digest
from modaudit.reading.meaning.userfile import read_set
from modaudit.reading.options import FileOptions
from modaudit.sets.settings import FileSettings
from modaudit.sets.textset import TextSet


def file_digests(entry: FileSettings) -> dict[str, str]:
    """The checksum of the file, or of each file of a folder, and of those that are joined to it."""
    files: list[Path] = []
    for path in map(Path, (str(entry.file), *(join.file for join in entry.join))):
        if not path.exists():
            raise Unavailable(f"{path} does not exist.")
        files += sorted(path.rglob("*")) if path.is_dir() else [path]
    return {file.as_posix(): file_digest(file) for file in files if file.is_file()}


def read_named_file(
    name: str, path: Path, entry: FileSettings, predictions: Sequence[str] = (), flags: FileOptions | None = None
) -> TextSet:
    """The entry says how to read the file. `flags` may ask for more of its columns."""
    digests = file_digests(entry)
    options = FileOptions(
        **{key: getattr(entry, key) for key in set(FileSettings.model_fields) - {"file", "predictions"}}
    )
    if flags:
        options = replace(options, discover=flags.discover, adjust_for=flags.adjust_for)
    kept = [name.replace("{category}", category) for name in entry.predictions for category in entry.category or [""]]
    text_set = read_set(path, options, list(dict.fromkeys([*kept, *predictions])))
    return replace(text_set, name=name, about=text_set.about | {"sha256": digests})
