"""From what the user gave as `moderators` to objects that can be asked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from modaudit.api.options import Options
from modaudit.core.errors import InputError
from modaudit.moderators import specs
from modaudit.moderators.base import Moderator
from modaudit.moderators.function import Function, PlainFunction
from modaudit.moderators.outputs.categories import for_categories, narrowed_to
from modaudit.moderators.outputs.maps import with_maps
from modaudit.moderators.settings import ModeratorSettings

Given = str | Moderator | Function
Moderators = Given | Sequence[str | Function] | Mapping[str, Given]


def by_name(moderators: object) -> dict[str, Given]:
    if isinstance(moderators, Mapping):
        pairs = list(moderators.items())
    else:
        listed = moderators if isinstance(moderators, Iterable) and not isinstance(moderators, str) else [moderators]
        pairs = [(getattr(given, "__name__", given), given) for given in listed]
    usable = (isinstance(name, str) and (isinstance(given, str) or callable(given)) for name, given in pairs)
    if not pairs or not all(usable):
        raise InputError(
            "`moderators` is a SPEC or a function, a list of them, or a mapping from names to SPECs, functions or "
            "Moderators."
        )
    named = dict(pairs)
    if twice := [name for name, given in pairs if named[name] != given]:
        raise InputError(f"Two moderators are named {twice[0]!r}. Give a mapping from names to moderators.")
    return named


def mapped(entry: ModeratorSettings, options: Options) -> ModeratorSettings:
    """With the maps that read its outputs. The map for the truth of categories reads none."""
    return with_maps(entry, replace(options, label_map={}) if options.category else options)


def function_entry(options: Options) -> ModeratorSettings:
    """A function's outputs are read as those of `python:MODULE:FUNCTION` are."""
    return mapped(ModeratorSettings(spec="python:(a function in memory)"), options)


def entry_to_build(entry: ModeratorSettings, options: Options) -> ModeratorSettings:
    return for_categories(entry, options.category, options.verdict_map)


def build(name: str, given: Given, entry: ModeratorSettings | None, options: Options) -> Moderator:
    """Only a `Moderator` object has no entry."""
    if isinstance(given, Moderator):
        moderator = given
    else:
        assert entry
        moderator = (
            specs.build(entry, options.category) if isinstance(given, str) else PlainFunction(name, given, entry)
        )
    moderator.uses_windows = options.windows or bool(entry and entry.windows)
    return narrowed_to(moderator, options.category, options.verdict_map)
