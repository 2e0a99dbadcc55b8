"""`modaudit sample` and `modaudit review`: sheets for people to label."""

from pathlib import Path

import click

from modaudit.api.options import Options
from modaudit.cli.flags import PATH, READING, Command, dry_run_flag, flags, print_estimates
from modaudit.core.console import printable
from modaudit.core.files import check_output, to_json
from modaudit.core.options import input_files


@click.command(cls=Command)
@click.argument("data", metavar="FILE")
@click.option("--moderator", metavar="SPEC", required=True, help="Whose verdicts to draw by, as in `evaluate`.")
@click.option("--budget", metavar="N", type=click.IntRange(10), required=True, help="The most rows to label.")
@click.option("--out", metavar="SHEET", type=PATH, help="A .csv or .xlsx. Without it, only the forecast is printed.")
@click.option(
    "--labels", "sheets", metavar="SHEET", type=PATH, multiple=True, help="An earlier round to add to. Repeatable."
)
@dry_run_flag
@flags(
    *READING,
    *("context_column", "tag_identities", "identity_terms", "threshold"),
    *("verdict_map", "base_url", "policy", "prompt", "filtered_is_flagged", "max_calls"),
)
def sample(
    data: str, moderator: str, budget: int, out: Path | None, sheets: tuple[Path, ...], dry_run: bool, options: Options
) -> None:
    """Pick the rows of a large file that are worth labelling, by group and score.

    Fill in the sheet's `label` column. `modaudit evaluate FILE --labels SHEET` then estimates for the whole file.
    """
    from modaudit.api.sampling import SamplingPlan
    from modaudit.labelling.sheet import check_new_sheet, write_sheet
    from modaudit.report.sections.label_budget import forecast
    from modaudit.report.writers.terminal import show

    if out:
        check_new_sheet(out)
    sampling = SamplingPlan(data, moderator, options, sheets)
    if dry_run:
        print_estimates(sampling.plan.estimates())
        return
    drawn, forecasts = sampling.draw(budget)
    show(forecast(forecasts, sampling.plan.rules.bootstrap.confidence))
    if out:
        write_sheet(drawn.sheet, out)


@click.group()
def review() -> None:
    """Have people check a set's labels."""


@review.command(cls=Command)
@click.argument("data", metavar="FILE | SET")
@click.argument("out", metavar="SHEET", type=PATH)
@click.option("--rows", type=click.IntRange(1), default=100, show_default=True, help="The sample's size.")
@flags(*READING)
def export(data: str, out: Path, rows: int, options: Options) -> None:
    """Write a blind, stratified sheet (.csv or .xlsx). Give each person a copy."""
    from modaudit.labelling.review import export_sheet
    from modaudit.reading.lookup import open_set
    from modaudit.settings import find_settings

    settings = find_settings(options.config)
    export_sheet(open_set(data, options, settings), out, rows, settings.seed)


@review.command("import", cls=Command)
@click.argument("data", metavar="FILE | SET")
@click.argument("sheets", type=PATH, nargs=-1, required=True)
@click.option("--folder", type=PATH, help="Keep the corrections there, and not in reviews/, where audits find them.")
@click.option("--out", metavar="FILE", type=PATH, help="Also write the corrected set, as Parquet.")
@flags(*READING)
def read_back(data: str, sheets: tuple[Path, ...], folder: Path | None, out: Path | None, options: Options) -> None:
    """Read filled sheets, print the agreement as JSON, and keep people's labels."""
    from modaudit.api.repository.init import depend_on_corrections
    from modaudit.core.git import ignore_in_repository
    from modaudit.labelling import review as reviews
    from modaudit.reading.corrections import corrected_by, label_column_of, save_corrections
    from modaudit.reading.lookup import corrections_file, open_set
    from modaudit.settings import find_settings

    settings = find_settings(options.config)
    text_set = open_set(data, options, settings)
    if out:
        check_output(out.parent, [out.name], [Path(data), *sheets, *input_files(options)])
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
