"""Open what a user names on the command line: a file, a stored set, or a public set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from modaudit.core.errors import InputError, Unavailable, suggest
from modaudit.core.files import cache_folder, file_digest
from modaudit.core.options import declared, given_options
from modaudit.core.paths import RAW
from modaudit.reading.cells import crossed_parts
from modaudit.reading.corrections import check_reviewable, corrected_by, corrections_of
from modaudit.reading.meaning.roles import read_contexts
from modaudit.reading.meaning.slices import check_slice, crossed
from modaudit.reading.options import FileOptions
from modaudit.reading.public import prepare_set
from modaudit.reading.settings import SetParams, SetSettings
from modaudit.reading.tables.frames import Data
from modaudit.reading.userfile import read_set
from modaudit.sets.source import Source, load_source, shipped_sources
from modaudit.sets.splits import split_set
from modaudit.sets.storage import stored_kind
from modaudit.sets.textset import CONTEXT, TextSet


def source_of(name: str, entry: SetSettings) -> Source:
    """The source that an entry of `sets` names, which by default is the shipped one of its name."""
    source = load_source(entry.source or name)
    if source.test_only and (entry.train or entry.validation):
        raise InputError(f"sets.{name}: {source.title} is for testing only. Remove `train` and `validation`.")
    return source


def open_set(
    data: str | Data,
    options: FileOptions,
    settings: SetParams,
    columns: Sequence[str] = (),
    *,
    needs_labels: bool = True,
    reviewed: bool = False,
) -> TextSet:
    """The set that a frame, a path or a set's name stands for. A named set is split as in the settings.

    `columns` hold predictions to keep. With `reviewed`, people's corrections are applied.
    """
    if isinstance(data, pd.DataFrame):
        return read_set(data, options, columns, needs_labels=needs_labels)
    path, name = Path(data), str(data)
    known = [*settings.sets, *shipped_sources()]
    if path.is_file() and stored_kind(path) == "set":
        text_set = TextSet.load(path)
        text_set = corrected_by(text_set, _stored_corrections(path, text_set.name)) if reviewed else text_set
    elif path.is_file() or (path.exists() and name not in known):
        if path.is_file() and stored_kind(path) == "evaluation":
            _check_one_moderator(path, options)
        text_set = read_set(path, options, columns, needs_labels=needs_labels)
        return corrected_by(text_set, corrections_of(path)) if reviewed and text_set.labelled else text_set
    elif name in known:
        text_set = _named_set(name, settings, columns, reviewed, options)
    elif path.suffix or len(path.parts) > 1:
        raise InputError(f"{path} does not exist.")
    else:
        raise InputError(f"{name!r} is neither a file nor a set. {suggest(name, dict.fromkeys(known))}")
    if text_set.missing:
        raise InputError(f"{name} has no rows. {text_set.missing}")
    return _with_options(text_set, name, options)


def _with_options(text_set: TextSet, name: str, options: FileOptions) -> TextSet:
    """A ready set with the slices, context and clusters that the options choose among its columns."""
    for option in given_options(options):
        if option.name in declared(FileOptions) and not option.on_sets:
            raise InputError(f"{name} is a set already, so it takes no {option.flag}.")
    crossings = [column for column in options.by if column not in text_set.rows]
    for column in filter(None, (*crossed_parts(crossings), options.cluster_column, options.context_column)):
        if column not in text_set.rows:
            raise InputError(f"{name} has no column {column!r}. {suggest(column, text_set.rows.columns)}")
    for column in crossings:
        values = crossed([text_set.rows[part] for part in crossed_parts([column])])
        text_set = text_set.with_rows(text_set.rows.assign(**{column: values}))
    for column in options.by:
        check_slice(text_set.rows[column], f"{name}: {column!r}")
    if parent := options.context_column:
        contexts = read_contexts(text_set.rows[parent], text_set.rows["text"], f"{name}: {parent!r}")
        text_set = text_set.with_rows(text_set.rows.assign(**{CONTEXT: contexts}))
        if text_set.about.get("reviewed_rows"):
            check_reviewable(text_set, "People's corrections", "Leave out --context-column.")
    if options.cluster_column:
        rows = text_set.rows
        text_set = text_set.with_rows(
            rows.assign(cluster=rows[options.cluster_column].fillna(rows["id"]).astype("str"))
        )
    return replace(text_set, slices=list(options.by) or text_set.slices)


def corrections_file(data: str, settings: SetParams) -> Path:
    """Where `open_set` looks for the corrections to a file or a set."""
    if (path := Path(data)).is_file():
        return (
            _stored_corrections(path, TextSet.load(path).name) if stored_kind(path) == "set" else corrections_of(path)
        )
    return corrections_of(data if data in [*settings.sets, *shipped_sources()] else path)


def _stored_corrections(path: Path, name: str) -> Path:
    """Where a stored set's corrections are: under its name, or under its own path if that name is a path."""
    return corrections_of(name, path) if Path(name).name == name else corrections_of(path)


def _check_one_moderator(path: Path, options: FileOptions) -> None:
    names = pd.read_parquet(path, columns=["moderator"])["moderator"].unique()
    if len(names) > 1 and not any(condition.strip().startswith("moderator") for condition in options.where):
        raise InputError(f"{path} has each text once for each moderator. Choose one: --where moderator={names[0]}")


def public_set(name: str, source: Source, timeout: float) -> TextSet:
    """The source's set, from the pipeline's files or else from the cache folder, into which it is fetched once."""
    folder = RAW if source.is_in(RAW) else cache_folder() / "raw"
    if not source.packaged:
        from modaudit.sets.download import fetch_source

        fetch_source(source, folder, timeout)
    return prepare_set(name, source, folder)


def _named_set(name: str, settings: SetParams, columns: Sequence[str], reviewed: bool, flags: FileOptions) -> TextSet:
    entry = settings.sets.get(name, SetSettings())
    if entry.file:
        text_set = read_named_file(name, entry, columns, flags)
    else:
        text_set = public_set(name, source_of(name, entry), settings.fetch.timeout)
    text_set = corrected_by(text_set, corrections_of(name)) if reviewed else text_set
    return split_set(text_set, train=entry.train, validation=entry.validation, seed=settings.seed)


def file_digests(entry: SetSettings) -> dict[str, str]:
    """The checksum of the file, or of each file of a folder, and of those that are joined to it."""
    files: list[Path] = []
    for path in entry.files:
        if not path.exists():
            raise Unavailable(f"{path} does not exist.")
        files += sorted(path.rglob("*")) if path.is_dir() else [path]
    return {file.as_posix(): file_digest(file) for file in files if file.is_file()}


def read_named_file(
    name: str, entry: SetSettings, predictions: Sequence[str] = (), flags: FileOptions | None = None
) -> TextSet:
    """The set of an entry's `file`, read as `evaluate` reads it. `flags` may ask for more of its cells."""
    options, digests = entry.file_options, file_digests(entry)
    if flags:
        options = replace(options, verdict_map=flags.verdict_map, discover=flags.discover, adjust_for=flags.adjust_for)
    kept = [one.replace("{category}", category) for one in entry.predictions for category in options.category or [""]]
    try:
        text_set = read_set(
            Path(str(entry.file)), options, list(dict.fromkeys([*kept, *predictions])), needs_labels=False
        )
    except InputError as error:
        advice = f" Under `sets.{name}`, write a flag as a key, as in `text_column: NAME`." * ("--" in str(error))
        raise InputError(f"{error}{advice}") from error
    if not text_set.labelled:
        raise InputError(f"sets.{name}: {entry.file} has no labels. Name their column with `label_column`.")
    return replace(text_set, name=name, about=text_set.about | {"sha256": digests})
