"""Turn the declared options into flags, and the flags that were typed back into `Options`."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from modaudit.api.options import Options, SuiteOptions
from modaudit.core.console import printable
from modaudit.core.options import Choice, File, Files, Names, Option, Switch, Task, declared
from modaudit.reading.options import Join

if TYPE_CHECKING:
    from modaudit.scoring.calls import CostEstimate

Callback = Callable[..., None]
PATH = click.Path(path_type=Path)
INCOMPLETE = 3
"""The exit status of a run that wrote its results, but could not do all that was asked."""
READING = ("config", Task.COLUMNS, Task.SHAPE, Task.JOIN)
"""For every command that reads a file."""
_OPTIONS = declared(SuiteOptions)
_OF_A_JOIN = {f"join_{key}": key for key in declared(Join)}

track_flag = click.option(
    "--track", metavar="DIR", type=PATH, help="Also write figures for git there, as `init`'s stage does."
)
dry_run_flag = click.option("--dry-run", is_flag=True, help="Print calls, tokens and cost, and send nothing.")


def print_estimates(estimates: Iterable["CostEstimate | str"], *, is_bound: bool = False) -> None:
    """What --dry-run prints. A total follows if several make calls, or to say that the counts are an upper bound."""
    click.echo(printable("\n".join(map(str, lines := list(estimates)))))
    remote = [one for one in lines if not isinstance(one, str) and one.host]
    if is_bound or len(remote) > 1:
        costs = [one.cost for one in remote if one.cost is not None]
        cost = f", for about ${sum(costs):,.4f}" if remote and len(costs) == len(remote) else ""
        click.echo(f"In all, at most {sum(one.calls for one in remote):,} calls to endpoints{cost}.")


def flags(*chosen: Task | str, model: type[Options] = Options) -> Callable[[Callback], Callback]:
    """Give a command the options of these tasks and of these names. It gets them together, as `options`."""
    names = [name for name, option in declared(model).items() if name in chosen or option.task in chosen]
    assert all(isinstance(one, Task) or one in names for one in chosen)

    def decorate(command: Callback) -> Callback:
        @functools.wraps(command)
        def with_options(**values: Any) -> None:
            options = take_options(values, names, model)
            command(options=options, **values)

        for name in reversed(names):
            click.option(_OPTIONS[name].flag, cls=_Flag, **_click_settings(_OPTIONS[name]))(with_options)
        return with_options

    return decorate


def take_options(values: dict[str, Any], names: Iterable[str], model: type[Options] = Options) -> Options:
    """The options of these names, which are taken out of the values that click parsed."""
    return model(**{name: _OPTIONS[name].from_flag(values.pop(name)) for name in names if name in values})


def _click_settings(option: Option[Any, Any]) -> dict[str, Any]:
    """The option checks its own value, so click is told only what `--help` and a shell's completion need."""
    if isinstance(option, Switch):
        return {"help": option.help, "is_flag": True}
    if isinstance(option, Choice):
        return {"help": option.help, "type": click.Choice(option.choices), "default": option.default}
    return {
        "help": option.help + " Repeatable." * (option.repeatable and not isinstance(option, Names)),
        "metavar": option.metavar,
        "type": PATH if isinstance(option, File | Files) else str,
        "multiple": option.repeatable or option.name in _OF_A_JOIN,
        "expose_value": option.name not in _OF_A_JOIN,
    }


class _Flag(click.Option):
    """The flag of a declared option."""


class Command(click.Command):
    """A command whose help is grouped by task, and that heeds the order of its flags, which click does not pass on."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        values, _, order = self.make_parser(click.Context(self, resilient_parsing=True)).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        for flag, times in Counter(order).items():
            if times > 1 and isinstance(flag, click.Option) and not (flag.multiple or flag.is_flag):
                click.echo(f"warning: {flag.opts[0]} was given {times} times. Only the last counts.", err=True)
        if "join" in ctx.params:
            ctx.params["join"] = _joins(values, [str(flag.name) for flag in order])
        return rest

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        lines: dict[Task, list[tuple[str, str]]] = {task: [] for task in Task}
        for flag in self.get_params(ctx):
            if isinstance(flag, click.Option) and (line := flag.get_help_record(ctx)):
                lines[_OPTIONS[str(flag.name)].task if isinstance(flag, _Flag) else Task.GENERAL].append(line)
        for task in filter(lines.get, Task):
            with formatter.section(task.value):
                formatter.write_dl(lines[task])


def _joins(values: Mapping[str, Any], order: Sequence[str]) -> list[dict[str, Any]]:
    """Each `--join-…` flag is about the `--join` before it, or about the only one."""
    names = [name for name in order if name == "join" or name in _OF_A_JOIN]
    if names.count("join") == 1:
        names.sort(key=lambda name: name != "join")
    remaining = {name: iter(values[name]) for name in names}
    joins: list[dict[str, Any]] = []
    for name in names:
        option, text = _OPTIONS[name], next(remaining[name])
        if name == "join":
            joins.append({"file": text})
        elif not joins:
            raise click.UsageError(f"{option.flag} goes after the --join FILE that it is about.")
        elif option.repeatable:
            joins[-1].setdefault(_OF_A_JOIN[name], []).extend(option.from_flag([text]))
        else:
            joins[-1][_OF_A_JOIN[name]] = text
    return joins
