"""What git keeps of an audit, and the two runs that the gate reads from it."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modaudit.api.repository.dvc_yaml import DVC_YAML, FIGURES, SNAPSHOT, AuditStage, audit_stages
from modaudit.audit.run import Audit
from modaudit.audit.storage.tracked import main_rates
from modaudit.compare.gate.commits import commit_of
from modaudit.compare.gate.folders import from_folder, from_snapshot, to_snapshot
from modaudit.compare.gate.run import Run
from modaudit.core.errors import InputError
from modaudit.core.files import digest, read_text, write_json, write_text
from modaudit.core.git import git
from modaudit.core.tables import NOT_MEASURED, Row, rounded
from modaudit.sets.textset import ANY

_LONGEST_NAME = 24


def write_tracked(folder: Path, audit: Audit, saved_in: Path, checks: Mapping[str, Any] | None = None) -> None:
    """`dvc metrics show` gives each file a line and each key a column, so the figures are in small files.

    With the `checks` of suite.json, each check has a file.
    """
    run = from_folder(saved_in, audit.name, audit.rules.min_rows) if audit.text_set.labelled else Run()
    write_text(folder / SNAPSHOT, to_snapshot(run, audit.name))
    parts = {ANY: audit, **audit.categories} if audit.categories else {"overall": audit}
    figures = {key: {name: main_rates(result) for name, result in part.results.items()} for key, part in parts.items()}
    if checks:
        figures = {
            check: {name: _main_figure(checks[name][check]) for name in checks} for check in next(iter(checks.values()))
        }
    for stem, by_moderator in zip(_file_names(list(figures)), figures.values(), strict=True):
        # A lone moderator goes unnamed, so that `dvc metrics diff` holds a new model against the one that it replaced.
        prefixes = [f"{name}." for name in _file_names(list(by_moderator))] if len(by_moderator) > 1 else [""]
        for prefix, row in zip(prefixes, by_moderator.values(), strict=True):
            write_json(folder / FIGURES / f"{prefix}{stem}.json", row)


def _main_figure(check: Mapping[str, Any]) -> Row:
    if "not_measured" in check:
        return {"verdict": NOT_MEASURED}
    return rounded({"estimate": check["estimate"]}) | {"verdict": check["verdict"]}


def _file_names(names: list[str]) -> list[str]:
    short = [re.sub(r"[^\w-]+", "-", name).lower()[-_LONGEST_NAME:].strip("-") for name in names]
    return [
        stem if stem and short.count(stem) == 1 else f"{stem}-{digest(name)[:6]}"
        for stem, name in zip(short, names, strict=True)
    ]


def workspace_stages() -> dict[str, AuditStage]:
    return audit_stages(read_text(DVC_YAML)) if DVC_YAML.is_file() else {}


def tracked_runs(
    revision: str, stages: Mapping[str, AuditStage], min_rows: Mapping[str, int]
) -> dict[str, tuple[Run, Run]]:
    """For each of the workspace's `stages`, the commit's audit and its own. The first also has those that are gone."""
    commit, runs = commit_of(revision), {name: (Run(), Run()) for name in stages}
    texts = {name: _snapshot_text(stage) for name, stage in stages.items()}
    sets: dict[str, str] = {}
    successors = {}
    for name, stage in stages.items():
        with (new := runs[name][1]).reading(stage.tracked / SNAPSHOT):
            # Two stages may audit one file, and are then told apart by their own names.
            file = json.loads(texts[name])["set"]
            sets[name] = name if file in sets.values() else file
            run = from_snapshot(texts[name], sets[name])
            if run.figures:
                _add_rows(run, stage, sets[name], min_rows[name])
            if (
                len(moderators := {key.subject.moderator for key in run.figures} | {a.moderator for a in run.absences})
                == 1
            ):
                successors[name] = moderators.pop()
            new.add(run)
    if all(new == Run() for _, new in runs.values()):
        raise InputError("The audit is of a file with no labels, so it has no figures that a gate could judge.")
    earlier = audit_stages(_committed(commit, DVC_YAML) or "")
    # A stage may have been renamed, and still write the same folder.
    today = {stage.tracked: name for name, stage in stages.items()}
    committed = {name: _committed(commit, stage.tracked / SNAPSHOT) for name, stage in earlier.items()}
    if not any(committed.values()):
        folders = " and ".join(f"{stage.tracked.as_posix()}/" for stage in stages.values())
        raise InputError(
            f"{revision} holds no audit to compare with. Run `dvc repro`, and commit {DVC_YAML} and {folders}."
        )
    for name, text in committed.items():
        now = today.get(earlier[name].tracked, name)
        with (old := runs.get(now, runs[next(iter(runs))])[0]).reading(earlier[name].tracked / SNAPSHOT):
            old.add(from_snapshot(text, sets.get(now, now), successors.get(now)) if text else Run())
    return {name: sides for name, sides in runs.items() if sides != (Run(), Run())}


def _snapshot_text(stage: AuditStage) -> str:
    if not (stage.tracked / SNAPSHOT).is_file():
        raise InputError(f"{stage.tracked / SNAPSHOT} does not exist. Run `dvc repro` first.")
    return read_text(stage.tracked / SNAPSHOT)


def _committed(commit: str, path: Path) -> str | None:
    place = f"./{path.as_posix()}"
    return git("show", f"{commit}:{place}") if git("--literal-pathspecs", "ls-tree", commit, place) else None


def _add_rows(run: Run, stage: AuditStage, set_name: str, min_rows: int) -> None:
    """Without them, as in a clone that has not pulled, the gate says that it could not compare row by row."""
    if not stage.out.is_dir():
        return
    saved = from_folder(stage.out, set_name, min_rows)
    run.faults |= saved.faults
    # A snapshot may lack the figures at a fitted threshold, which the folder gives.
    kept = {
        subject: found
        for subject, found in saved.fingerprints.items()
        if not subject.fitted or subject in run.fingerprints
    }
    if kept == run.fingerprints:
        run.figures, run.fingerprints, run.rows = saved.figures | run.figures, saved.fingerprints, saved.rows
    elif not saved.faults:
        run.faults[str(stage.out)] = f"is not the audit that {stage.tracked / SNAPSHOT} is of. Run dvc repro"
