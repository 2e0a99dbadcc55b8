"""`modaudit evaluate`."""

import sys
from pathlib import Path

import click
from click.core import ParameterSource

from modaudit.api.options import Options
from modaudit.cli.flags import INCOMPLETE, PATH, Command, dry_run_flag, flags, print_estimates, track_flag
from modaudit.core.files import check_output
from modaudit.core.options import Task, input_files

FIRST_LOOK_ROWS = 40


def _has_no_arguments(context: click.Context) -> bool:
    return all(
        context.get_parameter_source(name) == ParameterSource.DEFAULT for name in context.params.keys() - {"out"}
    )


@click.command(cls=Command)
@click.argument("data", metavar="[FILE | SET]", default="starter")
@click.option("--moderator", "moderators", metavar="SPEC", multiple=True, help="What to audit. Repeatable.")
@click.option("--out", metavar="DIR", type=PATH, default="audit", show_default=True, help="Where results go.")
@dry_run_flag
@click.option(
    "--show-text", is_flag=True, help="Put the texts and replies behind each figure into the report, blurred."
)
@track_flag
@flags(*Task)
def evaluate(
    data: str,
    moderators: tuple[str, ...],
    out: Path,
    track: Path | None,
    dry_run: bool,
    show_text: bool,
    options: Options,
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
    from modaudit.api.evaluation import OUTPUTS, evaluation_of
    from modaudit.api.plan import Plan
    from modaudit.api.repository.tracking import write_tracked
    from modaudit.moderators.specs import DEFAULT_MODERATOR
    from modaudit.report.outputs import print_audit
    from modaudit.report.sections.overview import first_look
    from modaudit.report.writers.terminal import show
    from modaudit.scoring.resuming import keeping_answers

    check_output(out, OUTPUTS, [Path(data), *input_files(options)])
    if track:
        check_output(track)
    plan = Plan(data, moderators or DEFAULT_MODERATOR, options)
    if dry_run:
        print_estimates(plan.estimates())
        return
    with keeping_answers():
        if _has_no_arguments(click.get_current_context()):
            show(*first_look(plan.on_sample(FIRST_LOOK_ROWS).run(), len(plan.tested.rows)))
        audit, inputs = plan.run(), plan.inputs
        del plan  # It holds every column of truth, and writing the outputs needs the room.
        evaluation = evaluation_of(audit, inputs)
        evaluation.save(out, show_text=show_text)
        if track:
            write_tracked(track, audit, out)
    print_audit(audit)
    if not audit.text_set.slices:
        click.echo("No column of groups was found. --by names one, and --tag-identities guesses from the texts.")
    click.echo(f"Report: {out / 'report.html'}")
    if not evaluation.complete:
        click.echo("The run is not complete: rows have no verdict, or a moderator was not measured.", err=True)
        sys.exit(INCOMPLETE)
