"""Change the user's own files, and as little of them as possible."""

import re
from pathlib import Path

from modaudit.core.files import read_text, write_text


def ignore(path: Path) -> None:
    """Where and as DVC would write it."""
    file, entry = path.parent / ".gitignore", "/" + re.sub(r"([\\*?\[\]!#])", r"\\\1", path.name)
    lines = read_text(file).splitlines() if file.exists() else []
    if entry not in lines:
        rewrite(file, "\n".join([*lines, entry, ""]))


def rewrite(path: Path, text: str) -> None:
    """With the line ends that the file has."""
    write_text(path, text.replace("\n", "\r\n") if path.exists() and b"\r\n" in path.read_bytes() else text)
