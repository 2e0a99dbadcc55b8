"""`modaudit suite`."""

import sys
from pathlib import Path
from typing import Any

import click

from modaudit.api.options import SUITE_OPTIONS, SuiteOptions
from modaudit.cli.flags import INCOMPLETE, PATH, Command, dry_run_flag, flags, print_estimates, track_flag
from modaudit.core.console import printable
from modaudit.core.files import check_output


@click.command(cls=Command)
@click.option(
    "--moderator", "moderators", metavar="SPEC", multiple=True, required=True, help="What to check. Repeatable."
)
@click.option("--out", metavar="DIR", type=PATH, default="suite", show_default=True, help="Where results go.")
@dry_run_flag
@click.option(
    "--show-text", is_flag=True, help="Put the texts and replies behind each figure into the report, blurred."
)
@track_flag
@flags(*SUITE_OPTIONS, model=SuiteOptions)
def suite(
    moderators: tuple[str, ...], out: Path, track: Path | None, dry_run: bool, show_text: bool, options: SuiteOptions
) -> None:
    """Find where a moderator is weak, with no data of your own.

    It asks about some 3,000 texts from public test sets, which it fetches once, and gives each check a verdict.
    With --policy and --generator, it writes a test set for that policy, and checks each clause instead.

    \b
    A SPEC is a preset, an entry of params.yaml, or one of:
      hf:MODEL[#LABEL]           a Transformers classifier
      nli:MODEL                  zero-shot, through entailment
      llm:MODEL                  a local language model
      chat:MODEL                 an OpenAI-compatible chat endpoint
      openai-moderation[:MODEL]  OpenAI's moderation endpoint
      python:MODULE:FUNCTION     your function, from texts to scores or labels

    Exit status: 0 done, whatever the verdicts, 2 bad input, 3 incomplete: a missing set, or rows with no verdict.
    """
    from modaudit.api.repository.tracking import write_tracked
    from modaudit.api.suite import plan_suite
    from modaudit.battery.scorecard import missing_lines, result_line
    from modaudit.report.writers.terminal import show
    from modaudit.scoring.resuming import keeping_answers

    if track:
        check_output(track)
    plan = plan_suite(moderators, options, out)
    if dry_run:
        print_estimates(plan.estimates())
        return
    width = max(map(len, moderators)) + 2 if len(set(moderators)) > 1 else 0

    def print_result(check: Any, moderator: str, result: Any) -> None:
        click.echo(printable(f"{moderator if width else '':<{width}}{result_line(check, result)}"))

    with keeping_answers():
        result = plan.run(print_result)
        result.save(out, show_text=show_text)
        if track:
            write_tracked(track, result.audit, out, result.checks)
    for line in missing_lines(result.missing_sets):
        click.echo(line)
    show(*result.summary())
    click.echo(printable(f"Report: {out / 'report.html'}"))
    if not result.complete:
        click.echo("The run is not complete: a set is missing, or rows have no verdict.", err=True)
        sys.exit(INCOMPLETE)
