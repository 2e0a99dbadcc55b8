"""Write the source files that each stage runs into its `deps` in dvc.yaml. Run it as `make deps`.

They are the modules that the stage's script imports, directly or not, and the data files beside those modules.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import grimp

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src"
IMPORTED_BY_NAME = {"modaudit.moderators.specs": "modaudit.moderators"}
"""A module that imports the modules of a package at run time, which the import graph cannot see."""
FOLDED_FROM = 0.6
"""A stage that uses this share of a folder's modules depends on the folder."""
_SCRIPT_AND_SOURCES = re.compile(r"^( +- )(stages/\w+\.py)\n(?: +- src/.*\n)*", re.MULTILINE)


@cache
def _import_graph() -> grimp.ImportGraph:
    graph = grimp.build_graph("modaudit", exclude_type_checking_imports=True, cache_dir=None)
    for importer, package in IMPORTED_BY_NAME.items():
        if importer not in graph.modules:
            raise LookupError(f"IMPORTED_BY_NAME names {importer}, which is no module.")
        for module in graph.find_descendants(package) - {importer}:
            graph.add_import(importer=importer, imported=module)
    return graph


def _imported_modules(script: Path) -> set[Path]:
    """Return the file of each module that the script imports, directly or not, at the top or in a function."""
    graph, names = _import_graph(), set()
    for node in ast.walk(ast.parse(script.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    direct = names & graph.modules
    paths = (SOURCE.joinpath(*name.split(".")) for name in direct.union(*map(graph.find_upstream_modules, direct)))
    return {path / "__init__.py" if (path / "__init__.py").is_file() else path.with_suffix(".py") for path in paths}


@cache
def _data_beside(module: Path) -> set[Path]:
    """Return the data files and folders in the module's own folder, if it uses `__file__` to find any."""
    if not re.search(r"(?<![\"'])\b__file__", module.read_text(encoding="utf-8")):
        return set()
    entries = (path for path in module.parent.iterdir() if not path.name.startswith((".", "__")))
    return {path for path in entries if path.suffix != ".py" and _holds_only_data(path)}


def _holds_only_data(path: Path) -> bool:
    """A package that was moved away may leave a folder of compiled modules behind."""
    endings = {file.suffix for file in [path, *path.rglob("*")] if file.is_file()} - {".pyc"}
    return bool(endings) and ".py" not in endings


def _folded(folder: Path, used: set[Path]) -> Iterator[Path]:
    """Yield paths under `folder` that cover the used ones, with a whole folder in place of most of its modules."""
    for path in sorted(folder.iterdir()):
        if path in used:
            yield path
        elif path.is_dir() and (modules := set(path.rglob("*.py")) - set(path.rglob("__init__.py"))):
            yield from [path] if len(modules & used) >= FOLDED_FROM * len(modules) else _folded(path, used)


def source_deps(script: str) -> list[str]:
    """Return the paths under src/ that a script in stages/ depends on."""
    modules = _imported_modules(ROOT / script)
    used = modules.union(*map(_data_beside, modules))
    return [path.relative_to(ROOT).as_posix() for path in _folded(SOURCE / "modaudit", used)]


def with_source_deps(pipeline: str) -> str:
    """Return the text of dvc.yaml with fresh `src/` lines after each dependency on a script. The rest is kept."""
    return _SCRIPT_AND_SOURCES.sub(
        lambda found: "".join(f"{found[1]}{path}\n" for path in [found[2], *source_deps(found[2])]), pipeline
    )


if __name__ == "__main__":
    file = ROOT / "dvc.yaml"
    file.write_text(with_source_deps(file.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
