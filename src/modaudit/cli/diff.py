"""`modaudit diff`."""

from pathlib import Path

import click

from modaudit.cli.options import PATH, check_output
from modaudit.core.console import printable, program
from modaudit.core.errors import InputError

_OUTPUTS = ("flipped.csv", "changes.csv", "diff.json")


@click.command()
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@click.option("--out", metavar="DIR", type=PATH, default="audit-diff", show_default=True, help="Where results go.")
@click.option(
    "--pair", "pairs", metavar="OLD_NAME NEW_NAME", nargs=2, multiple=True, help="Moderators to compare. Repeatable."
)
def diff(old: Path, new: Path, out: Path, pairs: tuple[tuple[str, str], ...]) -> None:
    """Show which rows a new model mended and broke.

    OLD and NEW are folders of `modaudit evaluate`. To fail a build on a loss, use `modaudit gate`.
    """
    with program():
        from modaudit.audit.storage.folder import load_saved
        from modaudit.compare.diff.changes import FORMAT_VERSION
        from modaudit.compare.diff.compare import compare
        from modaudit.compare.diff.flipped import write_flipped
        from modaudit.core.files import replacing, write_text, write_versioned
        from modaudit.core.git import ignore
        from modaudit.core.tables import to_csv
        from modaudit.report.diff_view import change_rows, print_diff

        if out.suffix.lower() == ".csv":
            raise InputError(f"--out names a folder, which gets {', '.join(_OUTPUTS)}.")
        check_output(out, _OUTPUTS, "")
        found, rows = compare(load_saved(old), load_saved(new), pairs)
        flipped, changes, stored = (out / name for name in _OUTPUTS)
        ignore(flipped)  # It holds texts.
        with replacing(flipped) as scratch:
            write_flipped(scratch, rows)
        write_text(changes, to_csv(change_rows(found)))
        write_versioned(stored, found.stored(), FORMAT_VERSION)
        print_diff(found)
        click.echo(printable(f"Flipped verdicts, with their texts: {flipped} ({len(rows):,}). Every slice: {changes}"))
