"""Bring a source's files into a folder, from the mirror or from their addresses."""

import logging
import os
import shutil
from pathlib import Path
from typing import Any

from modaudit.core.errors import InputError, Unavailable
from modaudit.core.files import file_digest, read_text, write_text
from modaudit.sets.source import Source, SourceFile

log = logging.getLogger(__name__)


def mirrored(path: str) -> Path | None:
    """The file's copy under MODAUDIT_MIRROR, if it has one."""
    mirror = os.environ.get("MODAUDIT_MIRROR")
    return found if mirror and (found := Path(mirror) / path).is_file() else None


def fetch_source(source: Source, folder: Path, timeout: float) -> None:
    for file in () if source.packaged else source.files:
        fetch_file(file, folder, timeout)


def fetch_file(file: SourceFile, folder: Path, timeout: float) -> None:
    """Put the file under `folder`, or check the one that is there. With no checksum known, the first is recorded."""
    target = folder / file.path
    record = target.with_name(target.name + ".sha256")
    expected = file.sha256 or (read_text(record).strip() if record.is_file() else None)
    fix = "Replace or delete the file." if file.sha256 else f"If the change is meant, delete {record}."
    if not target.is_file():
        _retrieve(file, target, expected, timeout, fix)
    elif expected and (actual := file_digest(target)) != expected:
        # pooch would overwrite it, and it may be the user's only copy.
        raise InputError(f"Wrong checksum for {target}: expected {expected}, got {actual}. {fix}")
    if not expected:
        write_text(record, file_digest(target) + "\n")


def _retrieve(file: SourceFile, target: Path, expected: str | None, timeout: float, fix: str) -> None:
    supply = f"Put the file at {target}, or at {file.path} under MODAUDIT_MIRROR."
    unavailable = Unavailable(f"Cannot download {file.url}. {supply}" if file.url else supply)
    copy = mirrored(file.path)
    if not copy and (not file.url or os.environ.get("MODAUDIT_OFFLINE", "") not in ("", "0")):
        raise unavailable

    import pooch
    from requests import RequestException

    pooch.get_logger().setLevel(logging.WARNING)
    origin = str(copy or file.url)
    downloader = _copy if copy else pooch.HTTPDownloader(timeout=timeout, hooks={"response": _refuse_pages})
    try:
        pooch.retrieve(origin, expected, target.name, target.parent, downloader=downloader)
    except RequestException as error:
        log.debug("%s: %s", origin, error)
        raise unavailable from error
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror or error}.") from error
    except ValueError as error:
        raise InputError(f"Wrong checksum for {origin}: expected {expected}. {fix}") from error
    if not copy and not target.stat().st_size:
        target.unlink()
        raise unavailable


def _copy(origin: str, target: str, _pooch: object) -> None:
    shutil.copyfile(origin, target)


def _refuse_pages(response: Any, **_: object) -> None:
    """Refuse a web page, such as a sign-in page or a proxy's notice, which would be recorded as the data."""
    from requests import RequestException

    if not response.is_redirect and response.headers.get("content-type", "").startswith("text/html"):
        raise RequestException("The reply is a web page.")
