"""Run git, and keep files of texts out of it."""

import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from modaudit.core.errors import InputError
from modaudit.core.files import read_text, rewrite


def git(*arguments: str, env: Mapping[str, str] | None = None, stdin: str | None = None) -> str:
    try:
        done = subprocess.run(["git", *arguments], env=env, input=stdin, capture_output=True, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot run git: {error.strerror}.") from error
    if done.returncode:
        raise InputError(f"git {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout.strip()


def ignore(path: Path) -> None:
    """Add the file to the .gitignore of its folder, as DVC would."""
    file, entry = path.parent / ".gitignore", "/" + re.sub(r"([\\*?\[\]!#])", r"\\\1", path.name)
    lines = read_text(file).splitlines() if file.exists() else []
    if entry not in lines:
        rewrite(file, "\n".join([*lines, entry, ""]))


def ignore_in_repository(path: Path) -> None:
    """Have git ignore the file, if it lies in a repository."""
    if any((folder / ".git").exists() for folder in path.resolve().parents):
        ignore(path)
