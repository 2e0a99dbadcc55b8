"""`modaudit review`."""

from pathlib import Path
from typing import Any

import click

from modaudit.cli.options import PATH, Commands, config_option, file_options
from modaudit.core.console import printable, program


@click.group(cls=Commands)
def review() -> None:
    """Have people check a set's labels."""


@review.command()
@click.argument("data", metavar="FILE | SET")
@click.argument("out", metavar="SHEET", type=PATH)
@click.option("--rows", type=click.IntRange(1), default=100, show_default=True, help="The sample's size.")
@file_options
@config_option
def export(data: str, out: Path, rows: int, config: Path | None, **options: Any) -> None:
    """Write a blind, stratified sheet (.csv or .xlsx). Give each person a copy."""
    with program():
        from modaudit.labelling.review import export_sheet
        from modaudit.reading.lookup import open_set
        from modaudit.reading.options import FileOptions
        from modaudit.settings import find_settings

        settings = find_settings(config)
        count = export_sheet(open_set(data, FileOptions(**options), settings), out, rows, settings.seed)
        click.echo(f"Wrote {count} rows to {out}. It holds harmful text.")


@review.command("import")
@click.argument("data", metavar="FILE | SET")
@click.argument("sheets", type=PATH, nargs=-1, required=True)
@click.option("--folder", type=PATH, help="Keep the corrections there, and not in reviews/, where audits find them.")
@click.option("--out", metavar="FILE", type=PATH, help="Also write the corrected set, as Parquet.")
@file_options
@config_option
def read_back(
    data: str, sheets: tuple[Path, ...], folder: Path | None, out: Path | None, config: Path | None, **options: Any
) -> None:
    """Read filled sheets, print the agreement as JSON, and keep people's labels."""
    with program():
        from modaudit.api.repository.setup import depend_on_corrections
        from modaudit.core.errors import InputError
        from modaudit.core.files import to_json
        from modaudit.core.git import ignore_in_repository
        from modaudit.labelling import review as reviews
        from modaudit.reading.corrections import corrected_by, label_column_of, save_corrections
        from modaudit.reading.lookup import corrections_file, open_set
        from modaudit.reading.options import FileOptions
        from modaudit.settings import find_settings

        settings = find_settings(config)
        text_set = open_set(data, FileOptions(**options), settings)
        if out and out.resolve() in [path.resolve() for path in (Path(data), *sheets)]:
            raise InputError(f"The output would replace the input {out}. Choose another --out.")
        path = folder / f"{Path(text_set.name).name}.csv" if folder else corrections_file(data, settings)
        answers = reviews.read_sheets(text_set, sheets)
        click.echo(printable(to_json(reviews.agreement(text_set, answers, settings.bootstrap))), nl=False)
        save_corrections(path, reviews.majority(answers), label_column_of(text_set))
        if path.is_file():
            stages = [] if folder else depend_on_corrections(data, path)
            rerun = f" `dvc repro` now reruns {' and '.join(stages)}." * bool(stages)
            click.echo(printable(f"The corrections are in {path}.{rerun}"), err=True)
        if out:
            ignore_in_repository(out)
            corrected_by(text_set, path).save(out)
