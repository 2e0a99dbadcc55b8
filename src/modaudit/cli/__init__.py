"""The command line. Commands import the library inside their bodies, to keep `--help` instant."""

import io
import sys
from typing import Any

import click

from modaudit.cli.cache import cache
from modaudit.cli.compare import diff, gate
from modaudit.cli.evaluate import evaluate
from modaudit.cli.labelling import review, sample
from modaudit.cli.make_sets import compose, generate
from modaudit.cli.repository import expect, init, paper_ref, pull_open
from modaudit.cli.robustness import attack, harden
from modaudit.cli.suite import suite
from modaudit.core.console import collect_seldom, program


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Every command shows the library's messages, and turns its errors into an exit status."""
        with program():
            return super().invoke(ctx)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="modaudit")
def main() -> None:
    """Measure whom a content moderator fails, and how sure that finding is."""


for command in (
    suite,
    evaluate,
    sample,
    diff,
    gate,
    init,
    compose,
    generate,
    review,
    attack,
    harden,
    cache,
    expect,
    paper_ref,
    pull_open,
):
    main.add_command(command)


def run() -> None:
    """The program."""
    collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal may lack a letter of a group's name.
    main()
