"""`modaudit init`, `expect`, `paper-ref` and `pull-open`: the upkeep of a DVC repository."""

from pathlib import Path

import click

from modaudit.api.options import Options, SuiteOptions
from modaudit.cli.evaluate import evaluate
from modaudit.cli.flags import PATH, Command, take_options
from modaudit.cli.suite import suite
from modaudit.core.console import printable
from modaudit.core.errors import InputError
from modaudit.core.files import write_json
from modaudit.core.options import declared, input_files


@click.command(cls=Command, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="[FILE] --moderator SPEC [FLAGS]", nargs=-1, type=click.UNPROCESSED)
@click.option("--suite", "of_suite", is_flag=True, help="Run `modaudit suite`, which needs no file.")
@click.option("--out", metavar="DIR", type=PATH, help="Where results go. It names the stage. Default: audit, or suite.")
@click.option("--config", metavar="FILE", type=PATH, help="Settings to use in place of a new modaudit.yaml.")
@click.option(
    "--depends-on", metavar="PATH", type=PATH, multiple=True, help="Also rerun when this changes. Repeatable."
)
def init(
    arguments: tuple[str, ...], of_suite: bool, out: Path | None, config: Path | None, depends_on: tuple[Path, ...]
) -> None:
    """Add an audit stage and a gate to your own DVC repository.

    It takes the flags of `modaudit evaluate`, or with --suite those of `modaudit suite`, and leaves params.yaml alone.
    Run it again to change the stage.
    """
    command, model = (suite, SuiteOptions) if of_suite else (evaluate, Options)
    parsed = command.make_context(command.name, list(arguments), parent=click.get_current_context().parent)
    given = dict(parsed.params)
    options = take_options(given, declared(model), model)
    if parsed.get_parameter_source("data") is click.core.ParameterSource.DEFAULT or not given["moderators"]:
        raise click.UsageError(
            "Name a file and a moderator, as in: modaudit init posts.csv --moderator column:score. "
            "With no file, pass --suite."
        )
    if given["dry_run"] or given["track"]:
        raise click.UsageError("`init` takes neither --dry-run nor --track.")
    if options.doubtful_labels:
        raise click.UsageError("--doubtful-labels writes texts outside the stage's output. Give it to `evaluate`.")
    if isinstance(options, SuiteOptions) and options.generator:
        raise click.UsageError(
            "With --generator, each run would be on other rows, which a gate cannot compare. Run `modaudit generate` "
            "once, and then: modaudit init DIR/policy.parquet --policy FILE --moderator SPEC"
        )
    from modaudit.api.evaluation import OUTPUTS
    from modaudit.api.repository.init import StageRequest, add_stage
    from modaudit.api.suite_result import SUITE_OUTPUTS

    request = StageRequest(
        arguments=arguments,
        data=given.get("data"),
        moderators=given["moderators"],
        tables=input_files(options, "posts"),
        other_inputs=[*input_files(options, "settings"), *depends_on],
        out=out,
        config=config,
    )
    name, stage, dependencies = add_stage(request, SUITE_OUTPUTS if of_suite else OUTPUTS)
    has_dvc = any((folder / ".dvc").is_dir() for folder in (Path.cwd(), *Path.cwd().parents))
    lines = [
        f"The stage {name!r} is in dvc.yaml. It reruns when one of these changes:",
        *(f"  {path.as_posix()}" for path in dependencies),
        f"The gate's rules are under `gate` in {stage.config}.",
        f"Next: run {'' if has_dvc else '`dvc init` and '}`dvc repro`, and commit.",
        "After a change, run `dvc repro` and `modaudit gate HEAD`.",
    ]
    click.echo(printable("\n".join(lines)))


@click.command(cls=Command)
@click.argument("set_file", type=PATH)
@click.option("--folder", type=PATH, default="expectations", show_default=True, help="Where the suite goes.")
def expect(set_file: Path, folder: Path) -> None:
    """Draft a Great Expectations suite from a prepared set."""
    from modaudit.sets.expectations import draft_suite
    from modaudit.sets.textset import TextSet

    text_set = TextSet.load(set_file)
    path = folder / f"{text_set.name}.json"
    if path.exists():
        raise InputError(f"{path} exists. Edit it, or delete it for a new draft.")
    write_json(path, draft_suite(text_set))
    click.echo(f"Wrote {path}. Read its bounds before you commit it.")


@click.command("paper-ref")
def paper_ref() -> None:
    """Build the git ref `paper`, for `dvc metrics diff paper`."""
    from modaudit.core.paths import METRICS, PAPERS
    from modaudit.research.papers.published import build_paper_ref

    build_paper_ref(PAPERS, METRICS / "papers.json")


@click.command("pull-open")
def pull_open() -> None:
    """Pull the outputs on the open remote, and ask the gated one for nothing."""

    try:
        from dvc.exceptions import DvcException
        from dvc.repo import Repo
    except ImportError as error:
        raise InputError("This needs DVC. In a clone: make install.") from error
    try:
        # `dvc pull` asks the remote of every output of a stage, even with targets, so the objects are named.
        with Repo() as repo:
            outs = [out for out in repo.index.outs if out.remote == "open" and out.hash_info]
            repo.cloud.pull([out.hash_info for out in outs], remote="open")
            files = {name for out in outs for names in out.get_used_objs(force=True).values() for name in names}
            repo.cloud.pull(files, remote="open")
            if not (outputs := sorted(map(str, outs))):
                raise InputError("dvc.lock records no output for the open remote.")
            repo.checkout(outputs)
    except DvcException as error:
        raise InputError(f"Cannot pull from the open remote: {error}") from error
    click.echo("Pulled " + ", ".join(outputs) + ".")
