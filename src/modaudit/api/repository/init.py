"""`modaudit init`: add the audit stage and the gate's rules. Nothing is written until all is checked."""

import logging
import os
import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from modaudit.api.repository.dvc_yaml import (
    DVC_YAML,
    FIGURES,
    SETTINGS,
    SNAPSHOT,
    AuditStage,
    audit_stages,
    outputs_of,
    stages_in,
    with_dependency,
    with_stage,
)
from modaudit.api.repository.model_files import model_files
from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError
from modaudit.core.files import absolute, read_text, rewrite, write_text
from modaudit.core.git import git, ignore
from modaudit.core.paths import METRICS
from modaudit.moderators import specs
from modaudit.reading.lookup import corrections_file
from modaudit.settings import Settings

log = logging.getLogger(__name__)

_USUAL_FOLDERS = (Path("audit"), Path("moderation-audit"))
_SUITE_FOLDERS = (Path("suite"), Path("moderation-suite"))
_SHIPPED_SETTINGS = Path(__file__).with_name(SETTINGS.name)


@dataclass(frozen=True, kw_only=True)
class StageRequest:
    arguments: Sequence[str]
    """For the command, as they were typed."""
    data: str | None
    """What `modaudit evaluate` audits. Without it, the command is `modaudit suite`."""
    moderators: Sequence[str]
    tables: Sequence[Path]
    """The other files of rows that the arguments name."""
    other_inputs: Sequence[Path]
    out: Path | None
    config: Path | None


def add_stage(request: StageRequest, audit_files: Collection[str]) -> tuple[str, AuditStage, list[Path]]:
    """The stage's name, it, and what it depends on. `audit_files` are the names that an earlier audit may have left."""
    git("rev-parse", "--git-dir")
    if (METRICS / "decisions.json").exists() and (METRICS / "slices").exists():
        raise InputError(
            "This is modaudit's pipeline, which has a gate already. Add your file to `sets` in params.yaml."
        )
    text = read_text(DVC_YAML) if DVC_YAML.exists() else ""
    name, stage = _choose_stage(request, text, audit_files)
    made = [path for other, found in stages_in(text).items() if other != name for path in outputs_of(found)]
    tables, dependencies = _inputs(request, stage, made)
    definition = stage.definition("evaluate" if request.data else "suite", _portable(request.arguments), dependencies)

    if stage.config == SETTINGS and not SETTINGS.exists():
        write_text(SETTINGS, read_text(_SHIPPED_SETTINGS))
    # DVC ignores an output only once its stage has ended well, and a stage that fails may leave texts too.
    ignore(stage.out)
    for table in tables:
        if not _is_within(table, made):
            _keep_out_of_git(table)
    if (changed := with_stage(text, name, definition)) != text:
        rewrite(DVC_YAML, changed)
    return name, stage, dependencies


def depend_on_corrections(data: str, corrections: Path) -> list[str]:
    """Make the audit stages that read `data` rerun when its corrections change. Gives their names."""
    names, target = [], absolute(Path(data))
    for folder in dict.fromkeys([*target.parents, Path.cwd()]):
        if not (file := folder / DVC_YAML).is_file():
            continue
        for name in audit_stages(text := read_text(file)):
            home = folder / (stage := stages_in(text)[name]).get("wdir", "")
            words = {word.rpartition("=")[2] for word in shlex.split(str(stage["cmd"]))}
            if data in words or any(absolute(home / word) == target for word in words):
                entry = Path(os.path.relpath(corrections, home)).as_posix()
                rewrite(file, text := with_dependency(text, name, entry))
                names.append(name)
    return names


def _relative(path: Path) -> Path:
    whole = path.parent.resolve() / path.name  # DVC may have made the file itself a link into its cache.
    return whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else path


def _portable(arguments: Sequence[str]) -> list[str]:
    """The stage must also run in a clone at another place."""
    for address in (match[0] for argument in arguments for match in re.finditer(r"https?://\S+", argument)):
        if "@" in (parts := urlsplit(address)).netloc:
            raise InputError(f"The address of {parts.hostname} holds a login, which would go into git with {DVC_YAML}.")
    return [re.sub(rf"(^|[:=]){re.escape(str(Path.cwd()) + os.sep)}", r"\1", argument) for argument in arguments]


def _is_within(path: Path, folders: Collection[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def _overlaps(path: Path, others: Collection[Path]) -> bool:
    return _is_within(path, others) or any(other.is_relative_to(path) for other in others)


def _choose_stage(request: StageRequest, text: str, audit_files: Collection[str]) -> tuple[str, AuditStage]:
    """DVC deletes a stage's outputs before it runs, so they must hold nothing of the user's."""
    ours, stages = audit_stages(text), stages_in(text)
    folders = [_relative(request.out)] if request.out else _USUAL_FOLDERS if request.data else _SUITE_FOLDERS
    config = _relative(request.config) if request.config else None
    for name, stage in ours.items():
        if stage.out in folders:
            return name, stage._replace(config=config or stage.config or SETTINGS)
    made = [path for stage in stages.values() for path in outputs_of(stage)]
    for out in folders:
        if out.is_absolute() or out.name in ("", "..") or ".." in out.parts:
            raise InputError(f"--out must be a folder inside this one, not {request.out}.")
        name, tracked = re.sub(r"[^\w-]+", "-", out.name), out.with_name(f"{out.name}-metrics")
        overlaps = _overlaps(out, made) or _overlaps(tracked, made)
        in_use = (
            _holds_more(out, (*audit_files, ".gitignore"))
            or _holds_more(tracked, (SNAPSHOT, FIGURES))
            or _is_in_git(out)
        )
        if not (name in stages or overlaps or in_use or Path(f"{out}.dvc").exists()):
            return name, AuditStage(out, tracked, config or SETTINGS)
    raise InputError(f"The name {out.as_posix()!r} is taken, by a stage or by files of yours. Choose another --out.")


def _holds_more(folder: Path, names: Collection[str]) -> bool:
    return folder.is_file() or any(path.name not in names for path in folder.glob("*"))


def _inputs(request: StageRequest, stage: AuditStage, made: Collection[Path]) -> tuple[list[Path], list[Path]]:
    """The files that hold texts, and all that the stage depends on."""

    def exists(path: Path) -> bool:
        path = _relative(path)
        return path.exists() or Path(f"{path}.dvc").exists() or _is_within(path, made)

    assert stage.config
    settings = Settings.load(_SHIPPED_SETTINGS if stage.config == SETTINGS and not SETTINGS.exists() else stage.config)
    tables = list(request.tables)
    if request.data and (Path(request.data).is_file() or request.data not in settings.known_sets):
        tables.insert(0, Path(request.data))
    elif request.data and (entry := settings.sets.get(request.data)) and entry.file:
        tables = entry.files + tables
    for path in (*tables, *request.other_inputs):
        if not exists(path):
            raise InputError(f"{path} does not exist, and no stage of {DVC_YAML} makes it.")
        if _is_within(_relative(path), [stage.out, stage.tracked]):
            raise InputError(f"{path} lies in the stage's own output. Choose another --out.")
    models: list[Path] = []
    for spec in request.moderators:
        moderator = specs.resolve(spec, settings.moderators)
        models += (files := model_files(moderator, exists))
        models += filter(Path.is_file, map(Path, filter(None, [moderator.prompt, moderator.policy])))
        if not files and split_spec(moderator)[0] != "column":
            log.warning("DVC cannot see %s change. To audit it again, run `dvc repro --force --single-item`.", spec)
    # A module may name any file, and the stage cannot depend on what it writes itself.
    written = [stage.out, stage.tracked, DVC_YAML, Path("dvc.lock")]
    corrections = (corrections_file(str(data), settings) for data in (request.data, *request.tables) if data)
    reviewed = filter(Path.is_file, corrections)
    paths = map(_relative, [*tables, *reviewed, *models, *request.other_inputs, stage.config])
    return list(map(_relative, tables)), [path for path in dict.fromkeys(paths) if not _overlaps(path, written)]


def _is_in_git(path: Path) -> bool:
    return bool(git("--literal-pathspecs", "ls-files", "--", str(path)))


def _keep_out_of_git(table: Path) -> None:
    if not table.absolute().resolve().is_relative_to(Path(git("rev-parse", "--show-toplevel")).resolve()):
        return
    if _is_in_git(table):
        log.warning("%s is in git already, with its texts. `git rm --cached` and `dvc add` move it to DVC.", table)
    elif git("--literal-pathspecs", "ls-files", "--others", "--exclude-standard", "--", str(table)):
        ignore(table)
        log.info("%s holds texts, so git now ignores it. To share it, run `dvc add` on it.", table)
