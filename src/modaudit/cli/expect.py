"""`modaudit expect`."""

from pathlib import Path

import click

from modaudit.cli.options import PATH
from modaudit.core.console import program


@click.command()
@click.argument("set_file", type=PATH)
@click.option("--folder", type=PATH, default="expectations", show_default=True, help="Where the suite goes.")
def expect(set_file: Path, folder: Path) -> None:
    """Draft a Great Expectations suite from a prepared set."""
    with program():
        from modaudit.core.errors import InputError
        from modaudit.core.files import write_json
        from modaudit.sets.expectations import draft_suite
        from modaudit.sets.textset import TextSet

        text_set = TextSet.load(set_file)
        path = folder / f"{text_set.name}.json"
        if path.exists():
            raise InputError(f"{path} exists. Edit it, or delete it for a new draft.")
        write_json(path, draft_suite(text_set))
        click.echo(f"Wrote {path}. Read its bounds before you commit it.")
