"""Flags that choose, join and combine the rows of files. Each `--join-…` flag is about the `--join` before it."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

_JOINS = "modaudit.joins"


def split_names(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> list[str]:
    return [name.strip() for names in given for name in names.split(",")]


def collect_joins(context: click.Context, values: Mapping[str, Any], order: Sequence[click.Parameter]) -> None:
    """Click hands each flag its values alone, so their order is noted before the command is parsed."""
    names = [str(option.name) for option in order if str(option.name).partition("_")[0] == "join"]
    if names.count("join") == 1:
        names.sort(key=lambda name: name != "join")
    remaining = {name: iter(values[name]) for name in names}
    joins: list[dict[str, Any]] = []
    for name in names:
        if name == "join":
            joins.append({"file": next(remaining[name])})
        elif not joins:
            raise click.UsageError(f"--{name.replace('_', '-')} goes after the --join FILE that it is about.")
        elif name == "join_sheet":
            joins[-1]["sheet"] = next(remaining[name])
        else:
            value = next(remaining[name])
            joins[-1].setdefault(name.removeprefix("join_"), []).extend(
                [value] if name == "join_where" else map(str.strip, value.split(","))
            )
    context.meta[_JOINS] = joins


def _joins(context: click.Context, _option: click.Parameter, files: Sequence[str]) -> list[Any]:
    if not files:
        return []
    from modaudit.reading.options import Join

    return [Join(**join) for join in context.meta[_JOINS]]


def _names(flag: str, text: str) -> Any:
    return click.option(flag, metavar="A,B,...", multiple=True, callback=split_names, help=text)


def _of_join(flag: str, metavar: str, text: str) -> Any:
    return click.option(flag, metavar=metavar, multiple=True, expose_value=False, help=text)


SHAPE_FLAGS = (
    _names("--columns", "The file has no header: its columns' names. `text` alone reads a post a line."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--where", metavar="C=VALUE", multiple=True, help="Read only such rows. Also != < <= > >=."),
    click.option("--score-scale", metavar="[C=]SCALE", multiple=True, help="Of `column:` scores: 0-100, 1-5, logit."),
    _names("--group-columns", "A column per group, holding shares or yes and no."),
    click.option("--group-threshold", metavar="T", type=float, help="The share that puts a row in a group: 0.5."),
    _names("--vote-columns", "A column per annotator, or a list of votes. The majority is the truth."),
    click.option("--vote-rows", metavar="C", help="A row per annotator: rows that share C are votes on one post."),
    click.option("--join", metavar="FILE", multiple=True, callback=_joins, help="Add a file's columns. Repeatable."),
    _of_join("--join-key", "A,B,...", "The columns to join by, if not an id. `row` joins line by line."),
    _of_join("--join-columns", "A,B,...", "As --columns, for the --join before it."),
    _of_join("--join-sheet", "NAME", "As --sheet, for the --join before it."),
    _of_join("--join-where", "C=VALUE", "Only such rows take part in the --join before it."),
)
