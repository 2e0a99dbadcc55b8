"""`modaudit attack` and `modaudit harden`."""

import math
from pathlib import Path
from typing import Any

import click

from modaudit.api.options import Options
from modaudit.cli.flags import INCOMPLETE, PATH, READING, Command, flags
from modaudit.core.errors import InputError, Unavailable, suggest
from modaudit.core.files import check_output, write_json
from modaudit.core.git import ignore_in_repository
from modaudit.core.options import input_files

_OUTPUTS = ("attacks.parquet", "attacks.json")


class _Share(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """NaN passes every test of a range."""
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number from 0 to 1.", param, ctx)
        return number


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


@click.command(cls=Command)
@click.argument("data", metavar="FILE | SET")
@click.option("--moderator", "moderators", metavar="SPEC", multiple=True, required=True, help="What to attack.")
@click.option("--out", metavar="DIR", type=PATH, required=True, help="Where samples and figures go.")
@click.option("--attack", "attacks", metavar="NAME", multiple=True, help="Repeatable. By default, all.")
@click.option("--sample", metavar="N", type=click.IntRange(1), help="Harmful rows per attack.")
@click.option("--threshold", metavar="T", type=_Share(0, 1), help="The score from which the moderator flags.")
@click.option("--max-queries", metavar="N", type=click.IntRange(1), help="Per text.")
@click.option("--max-seconds", metavar="S", type=click.FloatRange(0, min_open=True), help="Per text.")
@flags(*READING)
def attack(
    data: str,
    moderators: tuple[str, ...],
    out: Path,
    attacks: tuple[str, ...],
    sample: int | None,
    threshold: float | None,
    max_queries: int | None,
    max_seconds: float | None,
    options: Options,
) -> None:
    """Measure how often small edits get a file's harmful rows past a moderator.

    Attacks: deepwordbug, textbugger, pwws, textfooler, paraphrase, look-alikes, digits, spacing, invisible.
    An endpoint is attacked only if its entry says `authorized: true`.
    """
    from modaudit.making.attacks.campaign import attack_all
    from modaudit.making.attacks.offline import require_extra
    from modaudit.making.attacks.settings import ATTACKS, AttackSettings
    from modaudit.making.attacks.victim import Victim, check_may_attack
    from modaudit.moderators import specs
    from modaudit.reading.lookup import open_set
    from modaudit.report.sections.robustness import attack_summary
    from modaudit.report.writers.terminal import show
    from modaudit.scoring.runner import Runner
    from modaudit.settings import find_settings

    require_extra()
    check_output(out, _OUTPUTS, [Path(data), *input_files(options)])
    for name in set(attacks) - set(ATTACKS):
        raise InputError(f"No attack is named {name!r}. {suggest(name, ATTACKS)}")
    settings = find_settings(options.config)
    counts: dict[Any, Any] = AttackSettings().texts | settings.attack.texts
    changes: dict[str, Any] = _given(max_queries=max_queries, max_seconds=max_seconds)
    changes["texts"] = {name: sample or counts[name] for name in attacks or settings.attack.texts}
    settings = settings.model_copy(update={"attack": settings.attack.model_copy(update=changes)})
    text_set = open_set(data, options, settings)
    with Runner() as runner:
        victims = []
        for name in moderators:
            entry = specs.resolve(name, settings.moderators)
            check_may_attack(name, entry, moderator := specs.build(entry))
            flags_from = settings.measure.thresholds.get(name) if threshold is None else threshold
            victims.append(Victim(name, moderator, text_set.classes, runner, flags_from))
        samples, results = attack_all(text_set, victims, {}, settings, runner)
        if samples.missing:
            raise Unavailable(samples.missing)
        samples.save(out / "attacks.parquet")
        ignore_in_repository(out / "attacks.parquet")
        write_json(out / "attacks.json", results.stored())
    show(*attack_summary(results.overall))
    click.echo(f"{out / 'attacks.parquet'} holds harmful text: keep it private.")
    if results.not_measured:
        raise SystemExit(INCOMPLETE)


@click.command(cls=Command)
@click.argument("data", metavar="FILE | SET")
@click.option("--out", metavar="DIR", type=PATH, required=True, help="A new folder for the model.")
@click.option("--base", metavar="MODEL", help="A hub model or a folder to start from.")
@click.option("--epochs", metavar="N", type=click.IntRange(1), help="Passes over the rows.")
@click.option("--rows", metavar="N", type=click.IntRange(2), help="Train on a sample of N rows. By default, all.")
@flags(*READING)
def harden(data: str, out: Path, base: str | None, epochs: int | None, rows: int | None, options: Options) -> None:
    """Train a moderator that tells objecting from endorsing, and withstands small edits.

    A tenth of the clusters is held out, for the figures in the model card.
    """
    from modaudit.core.formats import with_interval
    from modaudit.making.training import harden as hardening
    from modaudit.reading.lookup import open_set
    from modaudit.report.document import ReportTable
    from modaudit.report.writers.terminal import show
    from modaudit.settings import find_settings

    check_output(out)
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty, and may hold a model. Choose another --out.")
    settings = find_settings(options.config)
    changes = _given(base=base, epochs=epochs) | {"rows": rows}
    settings = settings.model_copy(update={"harden": settings.harden.model_copy(update=changes)})
    pool, held_out = hardening.training_split(open_set(data, options, settings), settings)
    figures = hardening.harden(pool, held_out, settings, out)
    cells = [[name, part["n"], with_interval(part, "accuracy")] for name, part in figures.items()]
    show(ReportTable(["Held-out rows", "Rows", "Accuracy"], cells), f"Model and card: {out}")
