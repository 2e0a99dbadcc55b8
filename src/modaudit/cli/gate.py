"""`modaudit gate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from modaudit.cli.options import PATH, config_option
from modaudit.core.console import program

if TYPE_CHECKING:
    from modaudit.settings import Settings


@click.command()
@click.argument("earlier", metavar="REV | OLD_DIR")
@click.argument("later", metavar="[NEW_DIR]", type=PATH, required=False)
@click.option("--out", metavar="FILE", type=PATH, help="Also write the Markdown there.")
@click.option("--fail-on-inconclusive", is_flag=True, help="Exit 1 when the rows cannot rule out a loss.")
@click.option(
    "--accept-missing",
    metavar="NAME",
    multiple=True,
    help="A set, moderator, category or group that was removed on purpose. Repeatable.",
)
@config_option
def gate(
    earlier: str,
    later: Path | None,
    out: Path | None,
    fail_on_inconclusive: bool,
    accept_missing: tuple[str, ...],
    config: Path | None,
) -> None:
    """Fail if the workspace is worse than a commit, or one `evaluate` folder than another.

    The rules are under `gate` in params.yaml, or in the modaudit.yaml of `modaudit init`.

    Exit status: 0 passed or inconclusive, 1 failed, 2 bad input.
    """
    with program():
        from modaudit.core.files import write_text
        from modaudit.gate.checks import decide
        from modaudit.gate.comment import to_markdown
        from modaudit.gate.commits import from_commit, from_workspace
        from modaudit.gate.decision import Status
        from modaudit.gate.folders import from_folders
        from modaudit.repository.stages import SETTINGS
        from modaudit.repository.tracking import tracked_runs, workspace_stages

        stages = {} if later else workspace_stages()
        of_init = [stage.config for stage in stages.values()] or [SETTINGS] * SETTINGS.is_file()
        settings = _find_settings(config or next(iter(of_init), None))
        if later:
            old, new = from_folders(Path(earlier), later, settings.measure.min_rows)
        elif stages:
            old, new = tracked_runs(earlier, stages, settings.measure.min_rows)
        else:
            old, new = from_commit(earlier, settings.measure.min_rows), from_workspace(settings)
        rules = settings.gate.model_copy(update={"accept_missing": [*settings.gate.accept_missing, *accept_missing]})
        decision = decide(old, new, rules, settings.rules, settings.known_sets)
        markdown = to_markdown(decision)
        if out:
            write_text(out, markdown)
        click.echo(markdown.replace("\u2060", "") if sys.stdout.isatty() else markdown, nl=False)
        must_settle = fail_on_inconclusive or rules.fail_on_inconclusive
        sys.exit(int(decision.status is Status.FAILED or (must_settle and decision.status is Status.INCONCLUSIVE)))


def _find_settings(config: Path | None) -> "Settings":
    """The section `gate` counts even in a params.yaml whose other keys belong to another project."""
    from modaudit.core.files import read_yaml
    from modaudit.core.paths import PARAMS
    from modaudit.settings import Settings, find_settings

    params = read_yaml(PARAMS) if config is None and PARAMS.is_file() else None
    if isinstance(params, dict) and "gate" in params and "moderators" not in params:
        return Settings.parse({"gate": params["gate"]}, PARAMS)
    return find_settings(config)
