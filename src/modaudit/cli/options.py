"""Flags that several commands share."""

import math
import os
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from modaudit.cli.file_flags import SHAPE_FLAGS, collect_joins
from modaudit.core.errors import InputError

Command = Callable[..., None]
PATH = click.Path(path_type=Path)


class _Share(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """NaN passes every test of a range."""
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number from 0 to 1.", param, ctx)
        return number


SHARE = _Share(0, 1)


class Commands(click.Group):
    """Warns of a flag of one value that was given twice, since click keeps the last without a word."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            values, _, given = command.make_parser(click.Context(command, resilient_parsing=True)).parse_args(
                list(rest)
            )
            collect_joins(ctx, values, given)
            for option, times in Counter(given).items():
                if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                    click.echo(f"warning: {option.opts[0]} was given {times} times. Only the last counts.", err=True)
        return name, command, rest


def label_pairs(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    parts = [pair.rpartition("=") for pair in pairs]
    for pair, (source, _, target) in zip(pairs, parts, strict=True):
        if not source.strip() or not target.strip():
            raise click.BadParameter(f"{pair!r} should read FROM=TO.")
    targets: dict[str, str] = {}
    for source, _, target in parts:
        if targets.setdefault(source, target) != target:
            raise click.BadParameter(f"{source!r} is mapped to both {targets[source]!r} and {target!r}.")
    return targets


def _together(*options: Any) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


file_options = _together(
    click.option("--text-column", metavar="C", help="The column of texts, if its name is not a usual one."),
    click.option("--label-column", metavar="C", help="The column of true labels, likewise."),
    click.option("--by", metavar="C", multiple=True, help="A column to slice by, or A+B for their pairs. Repeatable."),
    click.option("--cluster-column", metavar="C", help="Rows that share a value are resampled together. '': none."),
    click.option("--label-map", metavar="FROM=TO", multiple=True, callback=label_pairs, help="Read labels as classes."),
    click.option("--label-threshold", metavar="T", type=SHARE, help="Labels are shares of annotators: harmful from T."),
    click.option("--encoding", metavar="NAME", help="The file's encoding, if it is not UTF-8: cp1252, ...."),
    *SHAPE_FLAGS,
)
config_option = click.option("--config", metavar="FILE", type=PATH, help="Settings to use in place of ./params.yaml.")


def check_output(folder: Path, names: tuple[str, ...], data: object, options: Mapping[str, Any] | None = None) -> None:
    """Fail before any work is done if the outputs cannot go there, or would replace a file that `options` name."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a folder that you may write in.")
    outputs = [(folder / name).resolve() for name in names]
    for path in _input_paths(data, options or {}):
        if path.resolve() in outputs:
            raise InputError(f"The output would replace the input {path}. Choose another --out.")


def _input_paths(data: object, options: Mapping[str, Any]) -> list[Path]:
    """Every file that a command's flags may name for it to read."""
    single = (options.get(flag) for flag in ("fit_on", "identity_terms", "prompt", "config"))
    joined = (join.file for join in options.get("join", ()))
    return [Path(str(path)) for path in (data, *single, *joined, *options.get("labels", ())) if path]
