"""The options that say how to read a user's file. `modaudit.api.options` adds the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from modaudit.core.errors import InputError, suggest
from modaudit.core.options import (
    AnyPath,
    Equations,
    Fraction,
    Names,
    Option,
    String,
    StringMap,
    Strings,
    Switch,
    Task,
    as_list,
    as_text,
    declared,
)


@dataclass
class Join:
    """A file whose columns are added to the rows. The others are its --join-key, --join-columns and so on."""

    file: str
    key: Names = Names()
    columns: Names = Names()
    sheet: String = String()
    where: Equations = Equations()


_GivenJoin = AnyPath | Mapping[str, Any] | Join


class Joins(Option[_GivenJoin | Sequence[_GivenJoin] | None, list[Join]]):
    """Each is a path, or a mapping with the keys of a `Join`."""

    repeatable = True

    def parse(self, given: Any) -> list[Join]:
        return [one if isinstance(one, Join) else self._join(one) for one in as_list(given)]

    def files(self, value: Any) -> list[Path]:
        return [Path(join.file) for join in value]

    def _join(self, given: Any) -> Join:
        keys, own = dict(given) if isinstance(given, Mapping) else {"file": given}, declared(Join)
        if "file" not in keys:
            raise ValueError("each entry needs a `file`.")
        file = as_text(keys.pop("file"))
        for key in keys.keys() - own.keys():
            raise ValueError(f"unknown key {key!r}. {suggest(str(key), (field.name for field in fields(Join)))}")
        return Join(file, **{key: own[key].parse(value) for key, value in keys.items()})


@dataclass(kw_only=True)
class FileLayout:
    """What a file holds, and where. Each is a flag, a keyword, and a key of a set's entry in params.yaml."""

    text_column: String = String(Task.COLUMNS, "C", "The column of texts, if its name is not a usual one.")
    label_column: String = String(Task.COLUMNS, "C", "The column of true labels, likewise.")
    by: Strings = Strings(Task.COLUMNS, "C", "A column to slice by, or A+B for their pairs.", on_sets=True)
    cluster_column: String = String(
        Task.COLUMNS, "C", "Rows that share a value are resampled together. '': none.", on_sets=True
    )
    label_map: StringMap = StringMap(Task.COLUMNS, "FROM=TO", "Read a label as a class.", on_sets=True)
    label_threshold: Fraction = Fraction(Task.COLUMNS, "T", "Labels are shares of annotators: harmful from T.")

    encoding: String = String(
        Task.SHAPE, "NAME", "The file's encoding, if it is not UTF-8, such as cp1252.", on_sets=True
    )
    columns: Names = Names(Task.SHAPE, "A,B,...", "Name the columns of a file with no header. `text`: a post a line.")
    sheet: String = String(Task.SHAPE, "NAME", "The sheet of a workbook.")
    where: Equations = Equations(Task.SHAPE, "C=VALUE", "Read only such rows. Also != < <= > >=.")
    score_scale: Equations = Equations(Task.SHAPE, "[C=]SCALE", "The scale of `column:` scores: 0-100, 1-5, logit.")
    group_columns: Names = Names(Task.SHAPE, "A,B,...", "A column per group, holding shares or yes and no.")
    group_threshold: Fraction = Fraction(Task.SHAPE, "T", "The share that puts a row in a group. Default: 0.5.")
    vote_columns: Names = Names(Task.SHAPE, "A,B,...", "A column per annotator, or a list of votes. The majority wins.")
    vote_rows: String = String(Task.SHAPE, "C", "A row per annotator: rows that share C are votes on one post.")

    join: Joins = Joins(Task.JOIN, "FILE", "Add a file's columns. The flags below go after it.", reads="posts")
    join_key: Names = Names(Task.JOIN, "A,B,...", "The columns to join by, if not an id. `row` joins line by line.")
    join_columns: Names = Names(Task.JOIN, "A,B,...", "As --columns, for the joined file.")
    join_sheet: String = String(Task.JOIN, "NAME", "As --sheet, for the joined file.")
    join_where: Equations = Equations(Task.JOIN, "C=VALUE", "Only such rows take part in the join.")

    category: Strings = Strings(Task.CATEGORIES, "C", "The column of truth of one of several categories.")

    context_column: String = String(Task.TRAFFIC, "C", "The post that each text replies to.", on_sets=True)
    weight_column: String = String(Task.TRAFFIC, "C", "How many posts each row stands for. '': all count alike.")

    def __post_init__(self) -> None:
        """Move `join_key` and the like into each `Join` that has none of its own, where readers look for them."""
        for key in declared(Join):
            if shared := getattr(self, name := f"join_{key}"):
                if not self.join:
                    raise InputError(f"`{name}` needs `join`.")
                self.join = [replace(join, **{key: getattr(join, key) or shared}) for join in self.join]
                setattr(self, name, None)


@dataclass(kw_only=True)
class FileOptions(FileLayout):
    """A layout, and the options of one run that change which cells are read."""

    no_labels: Switch = Switch(Task.TRAFFIC, help="Read no labels: report flag rates and disagreement.")
    verdict_map: StringMap = StringMap(Task.MODERATOR, "FROM=TO", "Read a verdict as a class.", on_sets=True)
    discover: Switch = Switch(
        Task.CLOSER_LOOK, help="Search all columns and traits of the texts for failing slices.", on_sets=True
    )
    adjust_for: Strings = Strings(Task.CLOSER_LOOK, "C", "Also give gaps at the same mix of C.", on_sets=True)
