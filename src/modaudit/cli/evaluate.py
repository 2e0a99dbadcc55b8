"""`modaudit evaluate`."""

import sys
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from modaudit.cli.options import PATH, check_output, config_option, file_options, label_pairs
from modaudit.core.console import printable, program

ROWS_FAILED = 3
FIRST_LOOK_ROWS = 40
OPEN_SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
PRECISIONS = ["float32", "float16", "bfloat16", "int8"]


def _thresholds(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, float]:
    return {name: click.FLOAT(text, option, context) for name, text in label_pairs(context, option, pairs).items()}


def _has_no_arguments(context: click.Context) -> bool:
    return all(
        context.get_parameter_source(name) == ParameterSource.DEFAULT for name in context.params.keys() - {"out"}
    )


@click.command()
@click.argument("data", metavar="[FILE | SET]", default="starter")
@click.option("--moderator", "moderators", metavar="SPEC", multiple=True, help="What to audit. Repeatable.")
@click.option("--out", metavar="DIR", type=PATH, default="audit", show_default=True, help="Where results go.")
@file_options
@click.option("--verdict-map", metavar="FROM=TO", multiple=True, callback=label_pairs, help="Read verdicts as classes.")
@click.option("--category", metavar="C", multiple=True, help="The truth of one of several categories. Repeatable.")
@click.option("--labels", metavar="SHEET", type=PATH, multiple=True, help="Filled in, from `sample`. Repeatable.")
@click.option("--no-labels", is_flag=True, help="Read no labels: report flag rates and disagreement.")
@click.option("--context-column", metavar="C", help="The post that each text replies to.")
@click.option("--weight-column", metavar="C", help="How many posts each row stands for. '': all count alike.")
@click.option("--prevalence", metavar="P", type=OPEN_SHARE, help="Restate precision for this share of harmful posts.")
@click.option("--tag-identities", is_flag=True, help="Slice by the groups that texts name. Approximate.")
@click.option("--identity-terms", metavar="FILE", type=PATH, help="Tag with your own table of `group` and `terms`.")
@click.option("--discover", is_flag=True, help="Search all columns and traits of the texts for failing slices.")
@click.option("--adjust-for", metavar="C", multiple=True, help="Also give gaps at the same mix of C. Repeatable.")
@click.option(
    "--doubtful-labels", metavar="SHEET", type=PATH, help="Write the rows whose label is in doubt, to review."
)
@click.option(
    "--threshold", metavar="T", type=float, help="Flag from this score, in the units of --score-scale if given."
)
@click.option("--category-threshold", metavar="C=T", multiple=True, callback=_thresholds, help="For one category.")
@click.option("--fit-threshold", metavar="GOAL", help="Fit on held-out rows: f1, fpr=R, or a bound, as 'fpr<=0.01'.")
@click.option("--review-threshold", metavar="BOUND", help="Fit a second one for people to review, as 'recall>=0.9'.")
@click.option("--fit-on", metavar="FILE|SET", help="Fit on these rows, and hold none out.")
@click.option("--filtered-is-flagged", is_flag=True, help="Count a content filter's block as a flag.")
@click.option("--sample", metavar="N", type=click.IntRange(1), help="Use a stratified sample of N rows.")
@config_option
@click.option("--base-url", metavar="URL", help="The address of an OpenAI-compatible API.")
@click.option("--prompt", metavar="NAME|FILE", help="zero-shot, few-shot, stance-aware, or your own policy.")
@click.option(
    "--precision", type=click.Choice(PRECISIONS), help="Of local models. Lower is faster, and changes labels."
)
@click.option("--windows", is_flag=True, help="Score a text over a model's length in windows, and do not cut it.")
@click.option("--engine", type=click.Choice(["local", "ray"]), default="local", help="Where local models run.")
@click.option("--ray-address", metavar="HOST:PORT", help="The cluster. Default: RAY_ADDRESS, or one on this machine.")
@click.option("--ray-actors", metavar="N", type=click.IntRange(1), help="Default: one per GPU, or else per CPU.")
@click.option("--max-calls", metavar="N", type=click.IntRange(0), help="Stop after N calls to an endpoint.")
@click.option("--dry-run", is_flag=True, help="Print calls, tokens and cost, and send nothing.")
@click.option("--no-cache", is_flag=True, help="Neither read nor store verdicts.")
@click.option("--show-text", is_flag=True, help="Put the texts of errors into the report, blurred.")
@click.option("--track", metavar="DIR", type=PATH, help="Also write figures for git there, as `init`'s stage does.")
def evaluate(
    data: str,
    moderators: tuple[str, ...],
    out: Path,
    track: Path | None,
    dry_run: bool,
    show_text: bool,
    **options: Any,
) -> None:
    """Audit moderators on a file or a public set.

    With no arguments, it audits a zero-shot model on the starter set.

    \b
    A SPEC is a preset, an entry of params.yaml, or one of:
      column:NAME                scores or labels that the file holds
      column:{category}_score    the same, in a column for each category
      hf:MODEL[#LABEL]           a Transformers classifier
      nli:MODEL                  zero-shot, through entailment
      llm:MODEL                  a local language model
      chat:MODEL                 an OpenAI-compatible chat endpoint
      openai-moderation[:MODEL]  OpenAI's moderation endpoint
      python:MODULE:FUNCTION     your function, from texts to scores or labels

    Exit status: 0 done, 2 bad input, 3 incomplete: failed rows, over 5% unparsed replies or a moderator out of reach.
    """
    with program():
        from modaudit.api.evaluation import OUTPUTS, evaluation_of
        from modaudit.api.options import Options
        from modaudit.api.plan import Plan
        from modaudit.api.repository.tracking import write_tracked
        from modaudit.moderators.specs import DEFAULT_MODERATOR
        from modaudit.report.terminal import print_audit, print_first_look
        from modaudit.scoring.resuming import keeping_answers

        check_output(out, OUTPUTS, data, options)
        if track:
            check_output(track, (), data)
        plan = Plan(data, moderators or DEFAULT_MODERATOR, Options(**options))
        if dry_run:
            click.echo(printable("\n".join(map(str, plan.estimates()))))
            return
        with keeping_answers():
            if _has_no_arguments(click.get_current_context()):
                print_first_look(plan.on_sample(FIRST_LOOK_ROWS).run(), len(plan.tested.rows))
            audit = plan.run()
            del plan  # It holds every column of truth, and writing the outputs needs the room.
            evaluation = evaluation_of(audit)
            evaluation.save(out, show_text=show_text)
            if track:
                write_tracked(track, audit, out)
        print_audit(audit)
        if not audit.text_set.slices:
            click.echo("No column of groups was found. --by names one, and --tag-identities guesses from the texts.")
        click.echo(f"Report: {out / 'report.html'}")
        if not evaluation.complete:
            click.echo("The run is not complete: rows have no verdict, or a moderator was not measured.", err=True)
            sys.exit(ROWS_FAILED)
