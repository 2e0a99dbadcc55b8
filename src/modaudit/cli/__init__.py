"""The command line. Commands import the library inside their bodies, to keep `--help` instant."""

import click

from modaudit.cli.evaluate import evaluate
from modaudit.cli.expect import expect
from modaudit.cli.make_sets import compose, generate
from modaudit.cli.paper_ref import paper_ref
from modaudit.cli.review import review


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="modaudit")
def main() -> None:
    """Measure whom a content moderator fails, and how sure that finding is."""


for command in (evaluate, compose, generate, review, expect, paper_ref):
    main.add_command(command)
