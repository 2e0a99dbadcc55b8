"""`modaudit gate`: find the runs to compare and the rules for each, and ask DVC whether the new run is stale."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from modaudit.api.repository.dvc_yaml import DVC_YAML, SETTINGS, SNAPSHOT, outputs_of, stages_in
from modaudit.api.repository.tracking import tracked_runs, workspace_stages
from modaudit.compare.gate.checks import decide
from modaudit.compare.gate.commits import from_commit, from_workspace, written_files
from modaudit.compare.gate.decision import Decision, GateFinding, Kind, Movement, Status
from modaudit.compare.gate.folders import from_folders
from modaudit.compare.gate.run import Run
from modaudit.core.errors import InputError
from modaudit.core.files import read_text, read_yaml
from modaudit.core.paths import PARAMS
from modaudit.settings import Settings, find_settings

_ABSENT = ("deleted", "not in cache")
"""DVC's words for an input that has not been pulled."""


def run_gate(
    earlier: str, later: Path | None, config: Path | None, accept_missing: Sequence[str], fail_on_inconclusive: bool
) -> tuple[Decision, bool]:
    """The decision on the workspace against a commit, or on one folder against another, and whether it may pass."""
    comparisons, findings = _comparisons(earlier, later, config)
    checked, unsettled = 0, False
    moved: list[Movement] = []
    for old, new, settings in comparisons:
        part = decide(old, new, settings.gate, settings.rules, settings.known_sets, accept_missing)
        findings, checked = findings + part.findings, checked + part.checked
        moved += part.moved
        must_settle = fail_on_inconclusive or settings.gate.fail_on_inconclusive
        unsettled |= must_settle and part.status is Status.INCONCLUSIVE
    decision = Decision(list(dict.fromkeys(findings)), checked, moved)
    return decision, not (decision.status is Status.FAILED or unsettled)


def _comparisons(
    earlier: str, later: Path | None, config: Path | None
) -> tuple[list[tuple[Run, Run, Settings]], list[GateFinding]]:
    """The runs to compare under each file of settings, and what is out of date in the workspace."""
    usual = SETTINGS if SETTINGS.is_file() else None
    if stages := {} if later else workspace_stages():
        files = {name: config or stage.config or usual for name, stage in stages.items()}
        each = {file: _find_settings(file) for file in files.values()}
        sides: dict[Path | None, tuple[Run, Run]] = {}
        min_rows = {name: each[file].measure.min_rows for name, file in files.items()}
        for name, runs in tracked_runs(earlier, stages, min_rows).items():
            for whole, part in zip(sides.setdefault(files[name], (Run(), Run())), runs, strict=True):
                whole.add(part)
        stale = staleness([stage.tracked / SNAPSHOT for stage in stages.values()])
        return [(*runs, each[file]) for file, runs in sides.items()], list(stale)
    settings = _find_settings(config or usual)
    if later:
        return [(*from_folders(Path(earlier), later, settings.measure.min_rows), settings)], []
    old, new = from_commit(earlier, settings.measure.min_rows), from_workspace(settings)
    return [(old, new, settings)], [] if new.faults else list(staleness(written_files()))


def _find_settings(config: Path | None) -> Settings:
    """The section `gate` counts even in a params.yaml whose other keys belong to another project."""
    params = read_yaml(PARAMS) if config is None and PARAMS.is_file() else None
    if isinstance(params, dict) and "gate" in params and "moderators" not in params:
        return Settings.parse({"gate": params["gate"]}, PARAMS)
    return find_settings(config)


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
