"""From what the user gave as `moderators` to objects that can be asked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from modaudit.api.options import Options
from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.paths import PARAMS
from modaudit.moderators import specs
from modaudit.moderators.base import Moderator
from modaudit.moderators.column import columns_read
from modaudit.moderators.function import Function, PlainFunction
from modaudit.moderators.outputs.categories import for_categories, narrowed_to
from modaudit.moderators.outputs.maps import with_maps
from modaudit.moderators.settings import ModeratorSettings

Given = str | Moderator | Function
Entries = Mapping[str, ModeratorSettings]
Moderators = Given | Sequence[str | Function] | Mapping[str, Given]


def by_name(moderators: object) -> dict[str, Given]:
    """A SPEC is its own name, and a function has its `__name__`."""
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


def entries_of(named: Mapping[str, Given], options: Options, known: Entries) -> dict[str, ModeratorSettings]:
    """The settings of each SPEC and function, with what the flags change. A `Moderator` object has none.

    `known` are the entries of params.yaml. A function's outputs are read as those of `python:MODULE:FUNCTION` are.
    """
    if options.policy and options.prompt:
        raise InputError("--policy does not go with --prompt. A policy brings its own question.")
    function = ModeratorSettings(spec="python:(a function in memory)")
    entries = {
        name: _entry(given, options, known) if isinstance(given, str) else function
        for name, given in named.items()
        if not isinstance(given, Moderator)
    }
    own = {name: entry.policy for name, entry in entries.items()}
    specs.announce_policies(dict.fromkeys(named, options.policy) if options.policy else own, entries)
    return entries


def _entry(spec: str, options: Options, known: Entries) -> ModeratorSettings:
    entry = specs.at_address(spec, known, options.base_url)
    if not options.config:
        specs.announce_entry(spec, known, PARAMS)
    changes: dict[str, Any] = {"windows": entry.windows or options.windows}
    if options.prompt:
        changes |= {"prompt": options.prompt, "policy": None}
    if options.policy and entry.takes_policy:
        changes |= {"prompt": None, "policy": options.policy}
    if options.max_calls is not None:
        changes["limits"] = entry.limits.model_copy(update={"max_calls": options.max_calls})
    if options.precision and split_spec(entry)[0] in specs.LOCAL:
        changes["precision"] = options.precision
    return entry.model_copy(update=changes)


def stored_columns(entries: Entries, categories: Sequence[str]) -> list[str]:
    """The file's columns that the `column:` moderators read."""
    targets = [target for kind, target in map(split_spec, entries.values()) if kind == "column"]
    return [column for target in targets for column in columns_read(target, categories)]


def with_output_maps(entries: Entries, options: Options) -> dict[str, ModeratorSettings]:
    """Each with the maps that read its outputs. With categories, --label-map is about the truth alone."""
    maps = replace(options, label_map={}) if options.category else options
    return {name: with_maps(entry, maps) for name, entry in entries.items()}


def build_all(
    named: Mapping[str, Given], entries: dict[str, ModeratorSettings], options: Options
) -> dict[str, Moderator | Unavailable]:
    """Each moderator, or why it cannot be had. `entries` is left with the settings that each was built from."""
    built: dict[str, Moderator | Unavailable] = {}
    for name, given in named.items():
        try:
            if isinstance(given, Moderator):
                moderator, windows = given, False
            else:
                entry = entries[name] = for_categories(entries[name], options.category, options.verdict_map)
                windows = entry.windows
                moderator = (
                    specs.build(entry, options.category)
                    if isinstance(given, str)
                    else PlainFunction(name, given, entry)
                )
            moderator.uses_windows = options.windows or windows
            built[name] = narrowed_to(moderator, options.category, options.verdict_map)
        except Unavailable as error:
            built[name] = error
    return built
