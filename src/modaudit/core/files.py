"""Reading and atomically writing the project's own files."""

import hashlib
import json
import math
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from modaudit.core.errors import InputError


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("MODAUDIT_CACHE") or platformdirs.user_cache_dir("modaudit"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block ends well."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def check_output(folder: Path, names: Iterable[str] = (), inputs: Iterable[Path] = ()) -> None:
    """Raise if files of these names cannot be written to the folder, or would replace one of the inputs."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a folder that you may write in.")
    outputs = [(folder / name).resolve() for name in names]
    for path in inputs:
        if path.resolve() in outputs:
            raise InputError(f"The output would replace the input {path}. Choose another place for it.")


def absolute(path: Path) -> Path:
    """The absolute path, with no link followed, since DVC may have made a file or a folder a link into its cache."""
    return Path(os.path.normpath(path.absolute()))


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def rewrite(path: Path, text: str) -> None:
    """Replace the file's text, keeping the line ends that it has."""
    write_text(path, text.replace("\n", "\r\n") if path.exists() and b"\r\n" in path.read_bytes() else text)


def plain(value: Any) -> Any:
    """`value` in JSON's types: NaN becomes None, and floats keep eight decimals."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float):
        return round(value, 8) + 0.0 if math.isfinite(value) else None
    return value


def to_json(value: Any) -> str:
    return json.dumps(plain(value), indent=1, ensure_ascii=False) + "\n"


def write_json(path: Path, value: Any) -> None:
    write_text(path, to_json(value))


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def check_version(found: int, known: int, where: object) -> None:
    if found > known:
        raise InputError(f"{where} was written by a newer modaudit. Upgrade to read it.")


def write_versioned(path: Path, fields: Mapping[str, Any], version: int = 1) -> None:
    write_json(path, {"format_version": version, **fields})


def read_versioned(path: Path, version: int = 1) -> dict[str, Any]:
    """The fields of a JSON file in a format up to `version`. A file that states none is in version 1."""
    fields = read_json(path)
    check_version(fields.pop("format_version", 1), version, path)
    return fields


def parse_yaml(text: str, where: object) -> Any:
    """YAML 1.2, as DVC reads it: `no` is text, `1e-4` a number, and a repeated key an error."""
    from ruamel.yaml import YAML, YAMLError

    try:
        return YAML(typ="safe").load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{where}{line}: not valid YAML: {getattr(error, 'problem', error)}") from error


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from error


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), path)


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(value: Any) -> str:
    """A stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()
