"""Checks of `--discover`, `--adjust-for` and `--doubtful-labels`, made before any text is scored."""

from pathlib import Path

from modaudit.api.options import Options
from modaudit.core.errors import InputError
from modaudit.labelling.sheet import check_new_sheet
from modaudit.reading.meaning.other_columns import columns_to_adjust_for
from modaudit.sets.textset import TextSet

_FLAGS = ("discover", "adjust_for", "doubtful_labels")


def check_closer_look_flags(options: Options) -> None:
    """Before the file is read."""
    if options.labels and (asked := [flag for flag in _FLAGS if getattr(options, flag)]):
        raise InputError(
            f"--{asked[0].replace('_', '-')} does not go with labels from `modaudit sample`, which are drawn to "
            "estimate the groups of --by. Use it on a file that has its own labels."
        )
    if options.doubtful_labels:
        if options.category:
            raise InputError("A review sheet has one label a row, so --doubtful-labels does not go with --category.")
        if options.context_column:
            raise InputError("A review sheet shows each text alone, so --doubtful-labels takes no --context-column.")
        check_new_sheet(Path(options.doubtful_labels))


def check_closer_look(options: Options, tested: TextSet) -> None:
    if not tested.labelled and (options.discover or options.doubtful_labels):
        raise InputError(f"{tested.name} has no labels, which --discover and --doubtful-labels need.")
    if options.adjust_for:
        columns = columns_to_adjust_for(tested, options.adjust_for)
        if not any(set(columns) - {name} for name in tested.slices):
            raise InputError(f"{tested.name} has no other groups whose gaps to adjust. Name their column with --by.")
