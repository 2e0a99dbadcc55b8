"""`modaudit compose` and `modaudit generate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from modaudit.api.options import GENERATE_OPTIONS, Options, SuiteOptions
from modaudit.cli.flags import INCOMPLETE, PATH, READING, Command, dry_run_flag, flags, print_estimates
from modaudit.core.console import printable
from modaudit.core.files import check_output
from modaudit.core.options import given_options, input_files

if TYPE_CHECKING:
    from modaudit.sets.textset import TextSet


def _tell(text_set: "TextSet", out: Path, *, saved: bool = True) -> None:
    if text_set.missing:
        click.echo(printable(f"{text_set.name}: no set. {text_set.missing}"))
    elif saved:
        click.echo(printable(f"{out / text_set.name}.parquet: {len(text_set.part('test').rows):,} rows"))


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
    from modaudit.api.generation import save_set
    from modaudit.making.catalogues.catalogue import Catalogue
    from modaudit.making.compose.composer import Composer
    from modaudit.making.compose.settings import VARIED
    from modaudit.reading.lookup import open_set
    from modaudit.settings import find_settings

    check_output(out, tuple(f"{name}.parquet" for name in VARIED), [Path(data), *input_files(options)])
    settings = find_settings(options.config)
    seeds = open_set(data, options, settings).part("test")
    text_sets = Composer([seeds], Catalogue(settings.catalogues), settings.seed).all(statements, frames)
    saved = [save_set(text_set, out) for text_set in text_sets]
    for text_set in text_sets:
        _tell(text_set, out)
    if not all(saved):
        raise SystemExit(INCOMPLETE)


@click.command(cls=Command)
@click.option("--out", metavar="DIR", type=PATH, help="Where the sets and their funnels go.")
@click.option("--size", type=click.Choice(["quick", "default", "full"]), help="In place of the settings' size.")
@dry_run_flag
@flags(*GENERATE_OPTIONS, model=SuiteOptions)
def generate(out: Path | None, size: str | None, dry_run: bool, options: SuiteOptions) -> None:
    """Generate test sets with a language model: one for --policy, or else the papers' three, as the settings say.

    Exit status: 0 done, 1 the set failed its validation, 2 bad input, 3 calls failed or a set got no usable text.
    """
    if not out and not dry_run:
        raise click.UsageError("Give --out, or --dry-run.")
    if options.policy:
        _from_policy(None if dry_run else out, size, options)
    elif stray := [option.flag for option in given_options(options) if option.name != "config"]:
        raise click.UsageError(f"{stray[0]} needs --policy. The papers' sets follow `generate` in the settings.")
    else:
        _from_settings(None if dry_run else out, size, options)


def _from_policy(out: Path | None, size: str | None, options: SuiteOptions) -> None:
    from modaudit.api.generation import ROWS_PER_CLAUSE, PolicyGeneration, by_step
    from modaudit.sets.textset import TextSet

    generation = PolicyGeneration(
        replace(options, rows=options.rows or ROWS_PER_CLAUSE[size or "default"]), out or Path()
    )
    click.echo(printable(generation.policy.describe()))
    if not out:
        print_estimates(by_step(generation.estimates()), is_bound=True)
        return
    _tell(TextSet.load(path := generation.run()), out)
    click.echo(printable(f"Its labels are a model's. To check some: modaudit review export {path} sheet.csv"))


def _from_settings(out: Path | None, size: str | None, options: Options) -> None:
    from modaudit.api.generation import UNFINISHED, by_step, save_built
    from modaudit.making.generation.build import Builder, warn_of_shared_judges
    from modaudit.making.generation.dry_run import estimates
    from modaudit.reading.lookup import open_set
    from modaudit.scoring.runner import Runner
    from modaudit.settings import find_settings

    settings = find_settings(options.config, size)
    warn_of_shared_judges(settings)
    empty = []
    with Runner() as runner:
        if not out:
            print_estimates(by_step(estimates(settings, runner)), is_bound=True)
            return
        check_output(out)
        names = [name for name in settings.generate.persona.seeds if name != "diversity"]
        text_sets = {name: open_set(name, Options(), settings) for name in names}
        for name, build in Builder(settings, runner).steps(text_sets).items():
            built = build()
            text_sets[name] = built.text_set
            _tell(built.text_set, out, saved=save_built(built, out, unfinished=runner.unfinished))
            if built.text_set.missing and built.funnel:
                empty.append(name)
    if runner.unfinished or empty:
        click.echo(UNFINISHED if runner.unfinished else f"No text was usable for: {', '.join(empty)}.", err=True)
        raise SystemExit(INCOMPLETE)
