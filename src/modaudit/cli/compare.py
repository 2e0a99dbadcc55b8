"""`modaudit gate` and `modaudit diff`."""

import sys
from pathlib import Path

import click

from modaudit.api.options import Options
from modaudit.cli.flags import PATH, Command, flags
from modaudit.core.console import printable
from modaudit.core.errors import InputError
from modaudit.core.files import check_output, read_json, replacing, write_text, write_versioned

_DIFF_FILES = ("flipped.csv", "changes.csv", "diff.json", "report.html")


@click.command(cls=Command)
@click.argument("earlier", metavar="REV | OLD_DIR")
@click.argument("later", metavar="[NEW_DIR]", type=PATH, required=False)
@click.option("--out", metavar="FILE", type=PATH, help="Also write the Markdown there.")
@click.option("--fail-on-inconclusive", is_flag=True, help="Also exit 1 when a loss is merely not ruled out.")
@click.option(
    "--accept-missing",
    metavar="NAME",
    multiple=True,
    help="A set, moderator, category or group that was removed on purpose. Repeatable.",
)
@flags("config")
def gate(
    earlier: str,
    later: Path | None,
    out: Path | None,
    fail_on_inconclusive: bool,
    accept_missing: tuple[str, ...],
    options: Options,
) -> None:
    """Fail if the workspace is worse than a commit, or one folder of `evaluate` or `suite` than another.

    The rules are under `gate` in params.yaml, or in the settings of each stage of `modaudit init`.

    Exit status: 0 passed or inconclusive, 1 failed, 2 bad input. A loss past a limit can fail without proof.
    """
    from modaudit.api.gate import run_gate
    from modaudit.report.comment import to_markdown

    decision, passed = run_gate(earlier, later, options.config, accept_missing, fail_on_inconclusive)
    markdown = to_markdown(decision)
    if out:
        write_text(out, markdown)
    click.echo(markdown, nl=False)
    sys.exit(0 if passed else 1)


@click.command(cls=Command)
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@click.option("--out", metavar="DIR", type=PATH, default="audit-diff", show_default=True, help="Where results go.")
@click.option(
    "--pair", "pairs", metavar="OLD_NAME NEW_NAME", nargs=2, multiple=True, help="Moderators to compare. Repeatable."
)
@click.option("--show-text", is_flag=True, help="Put the texts of flipped verdicts into the report, blurred.")
def diff(old: Path, new: Path, out: Path, pairs: tuple[tuple[str, str], ...], show_text: bool) -> None:
    """Show which rows a new model mended and broke.

    OLD and NEW are folders of `modaudit evaluate` or `suite`. To fail a build on a loss, use `modaudit gate`.
    """
    from modaudit.api.evaluation import SUITE_FILE
    from modaudit.audit.storage.folder import load_saved
    from modaudit.battery.run import SET_NAME
    from modaudit.battery.scorecard import changed_verdicts
    from modaudit.compare.diff.changes import FORMAT_VERSION
    from modaudit.compare.diff.compare import compare, match_audits, write_flipped
    from modaudit.core.git import ignore
    from modaudit.core.tables import to_csv
    from modaudit.report.diff import change_rows, diff_document, print_diff
    from modaudit.report.document import Section
    from modaudit.report.writers.html import write_page
    from modaudit.report.writers.terminal import show

    if out.suffix.lower() == ".csv":
        raise InputError(f"--out names a folder, which gets {', '.join(_DIFF_FILES)}.")
    check_output(out, _DIFF_FILES)
    audits = load_saved(old), load_saved(new)
    matches = match_audits(*audits, pairs)
    found, rows = compare(*audits, matches)
    flipped, changes, stored, page = (out / name for name in _DIFF_FILES)
    for file in [flipped, *[page] * show_text]:  # They hold texts.
        ignore(file)
    with replacing(flipped) as scratch:
        write_flipped(scratch, rows)
    write_text(changes, to_csv(change_rows(found)))
    write_versioned(stored, found.stored(), FORMAT_VERSION)
    checks = []
    if all(
        audit.name == SET_NAME and (at / SUITE_FILE).is_file() for audit, at in zip(audits, (old, new), strict=True)
    ):
        before, after = read_json(old / SUITE_FILE), read_json(new / SUITE_FILE)
        for pair in found.moderators:
            checks.append(Section(f"{pair.new}: the checks", [changed_verdicts(before[pair.old], after[pair.new])]))
    write_text(page, write_page(diff_document(found, *audits, matches, show_text=show_text, more=checks)))
    show(*checks)
    print_diff(found)
    click.echo(printable(f"Flipped verdicts, with their texts: {flipped} ({len(rows):,}). Every slice: {changes}"))
    click.echo(printable(f"Report: {page}"))
