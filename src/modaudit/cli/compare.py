"""`modaudit gate` and `modaudit diff`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from modaudit.api.options import Options
from modaudit.cli.flags import PATH, Command, flags
from modaudit.core.console import printable
from modaudit.core.errors import InputError
from modaudit.core.files import check_output, read_yaml, replacing, write_text, write_versioned

if TYPE_CHECKING:
    from modaudit.compare.gate.decision import GateFinding
    from modaudit.compare.gate.run import Run
    from modaudit.settings import Settings


@click.command(cls=Command)
@click.argument("earlier", metavar="REV | OLD_DIR")
@click.argument("later", metavar="[NEW_DIR]", type=PATH, required=False)
@click.option("--out", metavar="FILE", type=PATH, help="Also write the Markdown there.")
@click.option("--fail-on-inconclusive", is_flag=True, help="Also exit 1 when a loss is merely not ruled out.")
@click.option(
    "--accept-missing",
    metavar="NAME",
    multiple=True,
    help="A set, moderator, category or group that was removed on purpose. Repeatable.",
)
@flags("config")
def gate(
    earlier: str,
    later: Path | None,
    out: Path | None,
    fail_on_inconclusive: bool,
    accept_missing: tuple[str, ...],
    options: Options,
) -> None:
    """Fail if the workspace is worse than a commit, or one `evaluate` folder than another.

    The rules are under `gate` in params.yaml, or in the settings of each stage of `modaudit init`.

    Exit status: 0 passed or inconclusive, 1 failed, 2 bad input. A loss past a limit can fail without proof.
    """
    from modaudit.compare.gate.checks import decide
    from modaudit.compare.gate.decision import Decision, Status
    from modaudit.report.comment import to_markdown

    comparisons, findings = _comparisons(earlier, later, options.config)
    checked, unsettled = 0, False
    for old, new, settings in comparisons:
        part = decide(old, new, settings.gate, settings.rules, settings.known_sets, accept_missing)
        findings, checked = findings + part.findings, checked + part.checked
        must_settle = fail_on_inconclusive or settings.gate.fail_on_inconclusive
        unsettled |= must_settle and part.status is Status.INCONCLUSIVE
    decision = Decision(list(dict.fromkeys(findings)), checked)
    markdown = to_markdown(decision)
    if out:
        write_text(out, markdown)
    click.echo(markdown, nl=False)
    sys.exit(int(decision.status is Status.FAILED or unsettled))


def _comparisons(
    earlier: str, later: Path | None, config: Path | None
) -> tuple[list[tuple["Run", "Run", "Settings"]], list["GateFinding"]]:
    """The runs to compare under each file of settings, and what is out of date in the workspace."""
    from modaudit.api.repository.dvc_yaml import SETTINGS, SNAPSHOT
    from modaudit.api.repository.freshness import staleness
    from modaudit.api.repository.tracking import tracked_runs, workspace_stages
    from modaudit.compare.gate.commits import from_commit, from_workspace, written_files
    from modaudit.compare.gate.folders import from_folders
    from modaudit.compare.gate.run import Run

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


def _find_settings(config: Path | None) -> "Settings":
    """The section `gate` counts even in a params.yaml whose other keys belong to another project."""
    from modaudit.core.paths import PARAMS
    from modaudit.settings import Settings, find_settings

    params = read_yaml(PARAMS) if config is None and PARAMS.is_file() else None
    if isinstance(params, dict) and "gate" in params and "moderators" not in params:
        return Settings.parse({"gate": params["gate"]}, PARAMS)
    return find_settings(config)


_OUTPUTS = ("flipped.csv", "changes.csv", "diff.json")


@click.command(cls=Command)
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@click.option("--out", metavar="DIR", type=PATH, default="audit-diff", show_default=True, help="Where results go.")
@click.option(
    "--pair", "pairs", metavar="OLD_NAME NEW_NAME", nargs=2, multiple=True, help="Moderators to compare. Repeatable."
)
def diff(old: Path, new: Path, out: Path, pairs: tuple[tuple[str, str], ...]) -> None:
    """Show which rows a new model mended and broke.

    OLD and NEW are folders of `modaudit evaluate`. To fail a build on a loss, use `modaudit gate`.
    """
    from modaudit.audit.storage.folder import load_saved
    from modaudit.compare.diff.changes import FORMAT_VERSION
    from modaudit.compare.diff.compare import compare
    from modaudit.compare.diff.flipped import write_flipped
    from modaudit.core.git import ignore
    from modaudit.core.tables import to_csv
    from modaudit.report.diff_view import change_rows, print_diff

    if out.suffix.lower() == ".csv":
        raise InputError(f"--out names a folder, which gets {', '.join(_OUTPUTS)}.")
    check_output(out, _OUTPUTS)
    found, rows = compare(load_saved(old), load_saved(new), pairs)
    flipped, changes, stored = (out / name for name in _OUTPUTS)
    ignore(flipped)  # It holds texts.
    with replacing(flipped) as scratch:
        write_flipped(scratch, rows)
    write_text(changes, to_csv(change_rows(found)))
    write_versioned(stored, found.stored(), FORMAT_VERSION)
    print_diff(found)
    click.echo(printable(f"Flipped verdicts, with their texts: {flipped} ({len(rows):,}). Every slice: {changes}"))
