"""Ask DVC whether the stored audits are of the data, code and settings that the workspace has now."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from modaudit.api.repository.dvc_yaml import DVC_YAML, outputs_of, stages_in
from modaudit.compare.gate.decision import GateFinding, Kind
from modaudit.core.errors import InputError
from modaudit.core.files import read_text

_ABSENT = ("deleted", "not in cache")
"""DVC's words for an input that has not been pulled."""


def staleness(outputs: Sequence[Path]) -> Iterator[GateFinding]:
    """About the stages that write these files, and those before them."""
    if not Path("dvc.lock").is_file():
        yield GateFinding(
            Kind.UNCHECKED, "the new run", "may be stale: there is no dvc.lock to say what it was made from"
        )
        return
    stages = stages_in(read_text(DVC_YAML))
    names = [
        name for name in stages if any(file.is_relative_to(out) for out in outputs_of(stages[name]) for file in outputs)
    ]
    absent: set[str] = set()
    for stage, changes in _status(names).items():
        inputs = {
            path: state
            for change in changes
            if isinstance(change, dict)
            for path, state in change.get("changed deps", {}).items()
        }
        changed = [path for path, state in inputs.items() if state not in _ABSENT]
        if changed := changed + ["its command"] * ("changed command" in changes):
            what = f"is stale: {', '.join(changed)} changed since it ran. Run dvc repro"
            yield GateFinding(Kind.FAILURE, f"the stage {stage}", what, 3)
        absent |= {path for path, state in inputs.items() if state in _ABSENT}
    if absent:
        what = f"may be stale, since these inputs are not pulled: {', '.join(sorted(absent))}"
        yield GateFinding(Kind.UNCHECKED, "the new run", what, 3)


def _status(stages: Sequence[str]) -> dict[str, list[Any]]:
    folders = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    if not (dvc := shutil.which("dvc", path=folders)):
        raise InputError("The gate asks DVC whether the audit is up to date, and cannot find `dvc`. Install it.")
    command = [dvc, "status", "--json", "--with-deps", "--no-updates", "--", *stages]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise InputError(f"The gate cannot tell whether the audit is up to date. dvc status: {done.stderr.strip()}")
    status: dict[str, list[Any]] = json.loads(done.stdout)
    return status
