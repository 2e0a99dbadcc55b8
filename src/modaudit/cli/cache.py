"""`modaudit cache`."""

import time
from typing import TYPE_CHECKING

import click

from modaudit.cli.flags import Command
from modaudit.core.files import cache_folder

if TYPE_CHECKING:
    from modaudit.report.document import ReportTable
    from modaudit.scoring.cache import Owner


@click.group(invoke_without_command=True)
@click.pass_context
def cache(context: click.Context) -> None:
    """Show what the cache holds, or purge it."""
    if context.invoked_subcommand is None:
        context.invoke(show)


@cache.command()
def show() -> None:
    """Show what the cache holds. This is the default."""
    from modaudit.report.document import ReportTable
    from modaudit.report.writers import terminal
    from modaudit.scoring import cache_contents

    sizes = [[part.title, f"{part.size / 1e6:,.1f}"] for part in cache_contents.parts()]
    terminal.show(str(cache_folder()), ReportTable(["", "MB"], sizes), "")
    owners = cache_contents.owners()
    terminal.show(_table(owners) if owners else "No answers are stored.")


@cache.command(cls=Command)
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--older-than", metavar="DAYS", type=click.FloatRange(0), help="Only models first stored before then.")
@click.option("--all", "everything", is_flag=True, help="Every answer, downloaded set and check.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def purge(names: tuple[str, ...], older_than: float | None, everything: bool, yes: bool) -> None:
    """Remove the answers of the models with these names or keys. A paid service will charge for them again."""
    if everything == bool(names or older_than is not None):
        raise click.UsageError("Say what to purge: NAMEs or --older-than, or else --all.")
    from modaudit.report.writers import terminal
    from modaudit.scoring import cache_contents

    before = sum(part.size for part in cache_contents.parts())
    if everything:
        _confirm(yes, f"Remove all {before / 1e6:,.1f} MB that modaudit keeps in {cache_folder()}?")
        cache_contents.purge_everything()
    elif chosen := cache_contents.owners(
        names, before=None if older_than is None else time.time() - older_than * 86400
    ):
        terminal.show(_table(chosen))
        _confirm(yes, f"Remove these {sum(owner.answers for owner in chosen):,} answers?")
        cache_contents.purge(chosen)
    click.echo(f"Freed {max(before - sum(part.size for part in cache_contents.parts()), 0) / 1e6:,.1f} MB.")


def _table(owners: "list[Owner]") -> "ReportTable":
    from modaudit.report.document import ReportTable

    rows = [
        [
            o.name,
            o.key[:8],
            f"{o.answers:,}",
            time.strftime("%Y-%m-%d", time.localtime(o.opened)),
            "always" if o.stable else "to resume",
        ]
        for o in owners
    ]
    return ReportTable(["Name", "Key", "Answers", "First stored", "Reused"], rows)


def _confirm(yes: bool, question: str) -> None:
    if not yes:
        click.confirm(question, abort=True)
