"""The files that decide what a moderator answers, so that DVC reruns the audit when one changes."""

import ast
import os
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError
from modaudit.moderators.settings import ModeratorSettings
from modaudit.moderators.specs import LOCAL

Exists = Callable[[Path], bool]
"""Whether a path is there, or will be once its stage has run."""


def model_files(entry: ModeratorSettings, exists: Exists) -> list[Path]:
    """Empty for a moderator that lives elsewhere, such as a hub model or an endpoint."""
    kind, target = split_spec(entry)
    if kind == "python":
        return _python_files(target.partition(":")[0], exists)
    folder = Path(target.partition("#")[0]).expanduser()
    return [folder] if kind in (*LOCAL, "tfidf") and exists(folder) else []


def _python_files(module: str, exists: Exists) -> list[Path]:
    """The module, the modules of this repository that it imports, and the files that they name."""
    if not all(part.isidentifier() for part in module.split(".")):
        raise InputError(f"python:{module} should name a module, as in python:package.module:function.")
    found = list(_sources(module))
    if not found and not _is_installed(module):
        raise InputError(f"There is no module {module!r}, in this folder or installed.")
    named: list[Path] = []
    for source in found:  # It grows meanwhile.
        try:
            tree = ast.parse(source.read_bytes())
        except (SyntaxError, ValueError) as error:
            raise InputError(f"{source} is not valid Python: {error}") from error
        for node in ast.walk(tree):
            for path in _imported(node, source):
                found += [] if path in found else [path]
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                named += _named_files(node.value, source, exists)
    return found + named


def _is_installed(module: str) -> bool:
    return find_spec(module.partition(".")[0]) is not None


def _sources(module: str, roots: Sequence[Path] = (Path(), Path("src"))) -> Iterator[Path]:
    """With the `__init__.py` of each package above it. Folders are not listed, since `__pycache__` changes."""
    parts = list(filter(None, module.split(".")))
    for path in (root.joinpath(*parts[:depth]) for root in roots for depth in range(1, len(parts) + 1)):
        yield from filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py")))


def _imported(node: ast.AST, source: Path) -> Iterator[Path]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield from _sources(alias.name)
    elif isinstance(node, ast.ImportFrom):
        for module in (f"{node.module or ''}.{alias.name}" for alias in node.names):
            yield from _sources(module, source.parents[node.level - 1 : node.level]) if node.level else _sources(module)


def _named_files(text: str, source: Path, exists: Exists) -> list[Path]:
    """Such as the weights in `joblib.load("model.pkl")`. Folders of code and hidden files are left out."""
    if not text.isprintable() or not 0 < len(text) < 200:
        return []
    paths = (Path(os.path.normpath(path)) for path in (Path(text), source.parent / text))
    inside = (path for path in paths if path.parts and not path.is_absolute() and not path.parts[0].startswith("."))
    return [path for path in inside if exists(path) and not _is_code(path)]


def _is_code(folder: Path) -> bool:
    return any(folder.glob("*.py")) and not (folder / "config.json").is_file()
