"""The command line. Commands import the library inside their bodies, to keep `--help` instant."""

import io
import sys

import click

from modaudit.cli.cache import cache
from modaudit.cli.diff import diff
from modaudit.cli.evaluate import evaluate
from modaudit.cli.expect import expect
from modaudit.cli.gate import gate
from modaudit.cli.init import init
from modaudit.cli.make_sets import compose, generate
from modaudit.cli.options import Commands
from modaudit.cli.paper_ref import paper_ref
from modaudit.cli.pull_open import pull_open
from modaudit.cli.review import review
from modaudit.cli.robustness import attack, harden
from modaudit.cli.sample import sample
from modaudit.core.console import collect_seldom


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="modaudit")
def main() -> None:
    """Measure whom a content moderator fails, and how sure that finding is."""


for command in (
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
