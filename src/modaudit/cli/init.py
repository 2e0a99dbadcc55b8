"""`modaudit init`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from modaudit.cli.evaluate import evaluate
from modaudit.cli.file_flags import collect_joins
from modaudit.cli.options import PATH
from modaudit.core.console import printable, program

_HOLD_NO_POSTS = ("prompt", "identity_terms")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="FILE --moderator SPEC [FLAGS OF EVALUATE]", nargs=-1, type=click.UNPROCESSED)
@click.option("--out", metavar="DIR", type=PATH, help="Where results go. It names the stage. Default: audit.")
@click.option("--config", metavar="FILE", type=PATH, help="Settings to use in place of a new modaudit.yaml.")
@click.option(
    "--depends-on", metavar="PATH", type=PATH, multiple=True, help="Also rerun when this changes. Repeatable."
)
def init(arguments: tuple[str, ...], out: Path | None, config: Path | None, depends_on: tuple[Path, ...]) -> None:
    """Add an audit stage and a gate to your own DVC repository.

    It takes the flags of `modaudit evaluate`, and leaves params.yaml alone. Run it again to change the stage.
    """
    context = click.get_current_context()
    values, _, order = evaluate.make_parser(click.Context(evaluate, resilient_parsing=True)).parse_args(list(arguments))
    collect_joins(context, values, order)
    parsed = evaluate.make_context("evaluate", list(arguments), parent=context.parent)
    given = dict(parsed.params)
    if parsed.get_parameter_source("data") is click.core.ParameterSource.DEFAULT or not given["moderators"]:
        raise click.UsageError("Name a file and a moderator, as in: modaudit init posts.csv --moderator column:score")
    if given["dry_run"] or given["track"]:
        raise click.UsageError("`init` takes neither --dry-run nor --track.")
    if given["doubtful_labels"]:
        raise click.UsageError("--doubtful-labels writes texts outside the stage's output. Give it to `evaluate`.")
    with program():
        from modaudit.api.evaluation import OUTPUTS
        from modaudit.api.repository.setup import Request, add_stage

        files = list(_named_files(values))
        request = Request(
            arguments=arguments,
            data=given["data"],
            moderators=given["moderators"],
            tables=[path for name, path in files if name not in _HOLD_NO_POSTS],
            other_inputs=[*(path for name, path in files if name in _HOLD_NO_POSTS), *depends_on],
            out=out,
            config=config,
        )
        name, stage, dependencies = add_stage(request, OUTPUTS)
        has_dvc = any((folder / ".dvc").is_dir() for folder in (Path.cwd(), *Path.cwd().parents))
        lines = [
            f"The stage {name!r} is in dvc.yaml. It reruns when one of these changes:",
            *(f"  {path.as_posix()}" for path in dependencies),
            f"The gate's rules are under `gate` in {stage.config}.",
            f"Next: run {'' if has_dvc else '`dvc init` and '}`dvc repro`, and commit.",
            "After a change, run `dvc repro` and `modaudit gate HEAD`.",
        ]
        click.echo(printable("\n".join(lines)))


def _named_files(values: Mapping[str, Any]) -> Iterator[tuple[str, Path]]:
    """Each flag's name, with the file that it names. Some flags take either a file or a name of ours."""
    for option in evaluate.params:
        name = str(option.name)
        if isinstance(option, click.Option) and isinstance(value := values.get(name), str | list):
            for path in value if isinstance(value, list) else [value]:
                if (
                    isinstance(option.type, click.Path)
                    or option.metavar == "FILE"
                    or ("FILE" in (option.metavar or "") and Path(path).is_file())
                ):
                    yield name, Path(path)
