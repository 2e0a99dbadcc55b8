"""Check, with no data, that dvc.lock matches the code, the params and metrics/. Run it as `make lock-check`."""

import sys
from collections.abc import Iterator
from pathlib import Path

from dvc.dependency import ParamsDependency
from dvc.repo import Repo

NOT_IN_GIT = ("data", "models", "reports")


def stale(repo: Repo) -> Iterator[str]:
    """Yield each difference between dvc.lock and the files in git, as "STAGE: what"."""
    written = {out.def_path: out.hash_info for out in repo.index.outs}
    for stage in repo.index.stages:
        name = stage.addressing
        if not any(out.hash_info for out in stage.outs):
            yield f"{name}: it is not in dvc.lock"
            continue
        if stage.cmd_changed:
            yield f"{name}: its command has changed"
        for entry in (*stage.deps, *stage.outs):
            if isinstance(entry, ParamsDependency):
                yield from (f"{name}: the param {key} has changed" for key in entry.status().get(str(entry), {}))
            elif not entry.hash_info:
                yield f"{name}: {entry} is not in dvc.lock"
            elif entry.hash_info != written.get(entry.def_path, entry.hash_info):
                yield f"{name}: it ran on another {entry} than the one that dvc.lock records as made"
            elif Path(entry.def_path).parts[0] not in NOT_IN_GIT and entry.workspace_status():
                yield f"{name}: {entry} has changed"


if __name__ == "__main__":
    with Repo() as repository:
        differences = list(stale(repository))
    if differences:
        sys.exit("\n".join([*differences, "dvc.lock is out of date. Run `make repro`, and commit it with metrics/."]))
    print("dvc.lock matches the code, the params and metrics/.")
