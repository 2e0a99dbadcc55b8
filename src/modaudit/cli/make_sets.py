"""`modaudit compose` and `modaudit generate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from modaudit.api.options import Options
from modaudit.cli.flags import INCOMPLETE, PATH, READING, Command, dry_run_flag, flags
from modaudit.core.console import printable
from modaudit.core.files import check_output, write_text
from modaudit.core.options import input_files

if TYPE_CHECKING:
    from modaudit.sets.textset import TextSet


def _save(text_set: "TextSet", out: Path, *, unfinished: bool = False) -> bool:
    """False if an earlier run's set stays, since this run has no rows, or fewer because calls failed."""
    from modaudit.sets.storage import stored_kind
    from modaudit.sets.textset import TextSet

    path, rows = out / f"{text_set.name}.parquet", 0 if text_set.missing else len(text_set.part("test").rows)
    if text_set.missing:
        click.echo(printable(f"{text_set.name}: no set. {text_set.missing}"))
    if (text_set.missing or unfinished) and path.is_file() and stored_kind(path) == "set":
        earlier = TextSet.load(path)
        if not earlier.missing and (kept := len(earlier.part("test").rows)) > rows:
            click.echo(printable(f"{path} is from an earlier run. It stays, with its {kept:,} rows."), err=True)
            return False
    if not text_set.missing:
        text_set.save(path)
        click.echo(f"{path}: {rows:,} rows")
    return True


@click.command(cls=Command)
@click.argument("data", metavar="FILE | SET")
@click.option("--out", metavar="DIR", type=PATH, required=True, help="Where the sets go.")
@click.option("--statements", metavar="N", type=click.IntRange(1), default=100, show_default=True, help="Per label.")
@click.option(
    "--frames", metavar="N", type=click.IntRange(1), default=2, show_default=True, help="Pairs per statement."
)
@flags(*READING)
def compose(data: str, out: Path, statements: int, frames: int, options: Options) -> None:
    """Make stance, speaker, target, cue and typo sets from labelled rows.

    Exit status: 0 done, 2 bad input, 3 a set could not be made and an earlier one of its name stays.
    """
    from modaudit.making.catalogues.catalogue import Catalogue
    from modaudit.making.compose.composer import Composer
    from modaudit.making.compose.settings import VARIED
    from modaudit.reading.lookup import open_set
    from modaudit.settings import find_settings

    check_output(out, tuple(f"{name}.parquet" for name in VARIED), [Path(data), *input_files(options)])
    settings = find_settings(options.config)
    seeds = open_set(data, options, settings).part("test")
    text_sets = Composer([seeds], Catalogue(settings.catalogues), settings.seed).all(statements, frames)
    saved = [_save(text_set, out) for text_set in text_sets]
    if not all(saved):
        raise SystemExit(INCOMPLETE)


@click.command(cls=Command)
@click.option("--out", metavar="DIR", type=PATH, help="Where the sets and their funnels go.")
@click.option("--size", type=click.Choice(["quick", "default", "full"]), help="In place of the settings' size.")
@dry_run_flag
@flags("config")
def generate(out: Path | None, size: str | None, dry_run: bool, options: Options) -> None:
    """Generate test sets with a language model, as the settings say.

    Exit status: 0 done, 2 bad input, 3 calls failed or a set got no usable text.
    """
    if not out and not dry_run:
        raise click.UsageError("Give --out, or --dry-run.")
    from modaudit.core.tables import to_csv
    from modaudit.making.generation.build import Builder, warn_of_shared_judges
    from modaudit.making.generation.dry_run import estimates
    from modaudit.reading.lookup import open_set
    from modaudit.scoring.runner import Runner
    from modaudit.settings import find_settings

    settings = find_settings(options.config, size)
    warn_of_shared_judges(settings)
    empty = []
    with Runner() as runner:
        if dry_run or not out:
            steps = list(estimates(settings, runner))
            click.echo(printable("".join(f"{step}: {estimate}\n" for step, estimate in steps)), nl=False)
            click.echo(f"In all, at most {sum(estimate.calls for _, estimate in steps):,} calls to endpoints.")
            return
        check_output(out)
        names = [name for name in settings.generate.persona.seeds if name != "diversity"]
        text_sets = {name: open_set(name, Options(), settings) for name in names}
        for name, build in Builder(settings, runner).steps(text_sets).items():
            built = build()
            text_sets[name] = built.text_set
            if _save(built.text_set, out, unfinished=runner.unfinished):
                write_text(out / f"{name}-funnel.csv", to_csv(built.funnel))
            if built.text_set.missing and built.funnel:
                empty.append(name)
    if runner.unfinished or empty:
        cause = "Some calls failed or were not made. Run again to resume."
        click.echo(cause if runner.unfinished else f"No text was usable for: {', '.join(empty)}.", err=True)
        raise SystemExit(INCOMPLETE)
