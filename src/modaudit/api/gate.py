"""`modaudit gate`: find the runs to compare, and the settings whose rules apply to each."""

from collections.abc import Sequence
from pathlib import Path

from modaudit.api.repository.dvc_yaml import SETTINGS, SNAPSHOT
from modaudit.api.repository.freshness import staleness
from modaudit.api.repository.tracking import tracked_runs, workspace_stages
from modaudit.compare.gate.checks import decide
from modaudit.compare.gate.commits import from_commit, from_workspace, written_files
from modaudit.compare.gate.decision import Decision, GateFinding, Status
from modaudit.compare.gate.folders import from_folders
from modaudit.compare.gate.run import Run
from modaudit.core.files import read_yaml
from modaudit.core.paths import PARAMS
from modaudit.settings import Settings, find_settings


def run_gate(
    earlier: str, later: Path | None, config: Path | None, accept_missing: Sequence[str], fail_on_inconclusive: bool
) -> tuple[Decision, bool]:
    """The decision on the workspace against a commit, or on one folder against another, and whether it may pass."""
    comparisons, findings = _comparisons(earlier, later, config)
    checked, unsettled = 0, False
    for old, new, settings in comparisons:
        part = decide(old, new, settings.gate, settings.rules, settings.known_sets, accept_missing)
        findings, checked = findings + part.findings, checked + part.checked
        must_settle = fail_on_inconclusive or settings.gate.fail_on_inconclusive
        unsettled |= must_settle and part.status is Status.INCONCLUSIVE
    decision = Decision(list(dict.fromkeys(findings)), checked)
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
