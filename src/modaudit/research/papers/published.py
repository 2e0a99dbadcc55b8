"""The published figures in papers/*.yaml, and the git ref `paper` that holds them for `dvc metrics diff`."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modaudit.core.files import read_yaml, to_json
from modaudit.core.git import git

Key = tuple[str, ...]
SYSTEM = "*"
"""Stands in a key where the system's name goes."""
REF = "refs/paper"
# Fixed, so that the same tree gives the same commit, and so that no git identity is needed.
_SIGNATURE = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (
        ("NAME", "modaudit"),
        ("EMAIL", "modaudit@localhost"),
        ("DATE", "2000-01-01T00:00:00Z"),
    )
}


@dataclass(frozen=True)
class Paper:
    title: str
    source: str
    figures: dict[Key, float]
    """Rates from 0 to 1, under keys that begin with the paper's name."""
    decimals: int = 3
    """To how many places it prints a rate, at the least."""


def leaves(tree: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Yield each value of a nested mapping with the path of keys to it."""
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from leaves(value, (*above, str(name)))
        else:
            yield (*above, str(name)), value


def nested(flat: Mapping[Key, Any]) -> dict[str, Any]:
    """Return the nested mapping whose `leaves` these are."""
    tree: dict[str, Any] = {}
    for key, value in flat.items():
        branch = tree
        for name in key[:-1]:
            branch = branch.setdefault(name, {})
        branch[key[-1]] = value
    return tree


def load_papers(folder: Path) -> dict[str, Paper]:
    """Return the papers in the folder, by the stem of each file's name."""
    papers = {}
    for path in sorted(folder.glob("*.yaml")):
        content = read_yaml(path)
        decimals = content.pop("decimals", Paper.decimals)
        scale = 100 if "percent" in content.get("unit", "") else 1
        numbers = ((key, value) for key, value in leaves(content, (path.stem,)) if isinstance(value, int | float))
        figures = {key: round(value / scale, 6) for key, value in numbers}
        title, source = content.get("title", path.stem), content.get("source", "not stated")
        papers[path.stem] = Paper(title, source, figures, decimals)
    return papers


def all_figures(papers: Mapping[str, Paper]) -> dict[Key, float]:
    return {key: value for paper in papers.values() for key, value in paper.figures.items()}


def build_paper_ref(papers: Path, metrics_file: Path) -> None:
    """Point the ref at HEAD's tree with the published figures in place of ours. No branch, index or file changes."""
    published = to_json(nested(all_figures(load_papers(papers))))
    with tempfile.TemporaryDirectory() as scratch:
        env = os.environ | _SIGNATURE | {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        git("read-tree", "HEAD", env=env)
        blob = git("hash-object", "-w", "--stdin", env=env, stdin=published)
        path = git("rev-parse", "--show-prefix") + metrics_file.as_posix()
        git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", env=env)
        commit = git("commit-tree", "--no-gpg-sign", git("write-tree", env=env), "-m", "Published figures", env=env)
        git("update-ref", REF, commit, env=env)
