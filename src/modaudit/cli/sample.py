"""`modaudit sample`."""

from pathlib import Path
from typing import Any

import click

from modaudit.cli.options import PATH, config_option, file_options, label_pairs
from modaudit.core.console import printable, program


@click.command()
@click.argument("data", metavar="FILE")
@click.option("--moderator", metavar="SPEC", required=True, help="Whose verdicts to draw by, as in `evaluate`.")
@click.option("--budget", metavar="N", type=click.IntRange(10), required=True, help="The most rows to label.")
@click.option("--out", metavar="SHEET", type=PATH, help="A .csv or .xlsx. Without it, only the forecast is printed.")
@click.option("--labels", metavar="SHEET", type=PATH, multiple=True, help="An earlier round to add to. Repeatable.")
@file_options
@click.option("--verdict-map", metavar="FROM=TO", multiple=True, callback=label_pairs, help="Read verdicts as classes.")
@click.option("--context-column", metavar="C", help="The post that each text replies to. The sheet shows it.")
@click.option("--tag-identities", is_flag=True, help="Draw by the groups that texts name. Approximate.")
@click.option("--identity-terms", metavar="FILE", type=PATH, help="Tag with your own table of `group` and `terms`.")
@click.option("--threshold", metavar="T", type=float, help="Flag from this score, as in `evaluate`.")
@click.option("--filtered-is-flagged", is_flag=True, help="Count a content filter's block as a flag.")
@config_option
@click.option("--base-url", metavar="URL", help="The address of an OpenAI-compatible API.")
@click.option("--prompt", metavar="NAME|FILE", help="zero-shot, few-shot, stance-aware, or your own policy.")
@click.option("--max-calls", metavar="N", type=click.IntRange(0), help="Stop after N calls to an endpoint.")
@click.option("--dry-run", is_flag=True, help="Print calls, tokens and cost, and send nothing.")
def sample(
    data: str, moderator: str, budget: int, out: Path | None, labels: tuple[Path, ...], dry_run: bool, **options: Any
) -> None:
    """Pick the rows of a large file that are worth labelling, by group and score.

    Fill in the sheet's `label` column. `modaudit evaluate FILE --labels SHEET` then estimates for the whole file.
    """
    with program():
        from modaudit.api.options import Options
        from modaudit.api.sampling import Sampling
        from modaudit.labelling.sheet import check_new_sheet, write_sheet
        from modaudit.report.sample_view import forecast_lines
        from modaudit.report.text_table import show

        if out:
            check_new_sheet(out)
        sampling = Sampling(data, moderator, Options(**options), labels)
        if dry_run:
            click.echo(printable("\n".join(map(str, sampling.plan.estimates()))))
            return
        drawn, forecasts = sampling.draw(budget)
        if out:
            write_sheet(drawn.sheet, out)
        show(*forecast_lines(forecasts, sampling.plan.rules.bootstrap.confidence))
        if out:
            show(f"Wrote {len(drawn.sheet):,} rows to {out}. Fill in `label`, and keep `key`.")
