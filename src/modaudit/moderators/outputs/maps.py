"""Which of --label-map and --verdict-map reads a moderator's outputs, and whether that was beyond doubt."""

import logging
from collections.abc import Iterable, Mapping

from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError
from modaudit.core.labels import SAFE, LabelMap, class_name, error_markers, fold, is_code, is_missing
from modaudit.core.verdicts import Outcome
from modaudit.moderators.base import OTHER
from modaudit.moderators.following import policy_of
from modaudit.moderators.settings import ModeratorSettings
from modaudit.reading.options import FileOptions
from modaudit.reading.tables.table import list_names
from modaudit.sets.predictions import SCORE, Predictions
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)

_SHARING_LABEL_MAP = ("column", "python")
_TAKING_VERDICT_MAP = (*_SHARING_LABEL_MAP, "http", "https", "hf")


def with_maps(entry: ModeratorSettings, options: FileOptions) -> ModeratorSettings:
    """Beside a verdict map, the truth's map no longer turns a word such as 0 into its opposite in the outputs."""
    kind = split_spec(entry)[0]
    shared = dict(options.label_map) if kind in _SHARING_LABEL_MAP else {}
    if options.vote_columns or options.vote_rows:  # A pair such as unsure=NA says what is no vote.
        shared = {source: target for source, target in shared.items() if not is_missing(target)}
    if options.verdict_map:
        shared = {source: target for source, target in shared.items() if not _reverses(source, target)}
    verdicts = options.verdict_map if kind in _TAKING_VERDICT_MAP or entry.follows_policy else {}
    if kind in ("hf", "chat", "llm"):  # A model leaves no marker of errors.
        verdicts = {source: target for source, target in verdicts.items() if not is_missing(target)}
    return entry.model_copy(update={"label_map": {**shared, **entry.label_map, **verdicts}})


def check_verdict_classes(options: FileOptions, text_set: TextSet, entries: Iterable[ModeratorSettings]) -> None:
    """Whatever is not SAFE is a flag, so a slip in the map would pass for a moderator that flags too much."""
    classes = [OTHER, *text_set.classes, *(name for entry in entries for name in entry.classes or ())]
    known = LabelMap({name: name for name in classes})
    if strange := [name for name in options.verdict_map.values() if not (known.get(name) or is_missing(name))]:
        raise InputError(
            f"--verdict-map names {list_names(strange)}, which is no class of the truth. Map a flag to HARMFUL or to "
            "one of those classes, no flag to SAFE, and a marker of errors to NA."
        )


def check_maps(
    options: FileOptions,
    text_set: TextSet,
    entries: Mapping[str, ModeratorSettings],
    predictions: Mapping[str, Predictions | str],
) -> None:
    """Stop where the truth's map may have reversed a moderator's outputs, and warn of pairs that matched nothing."""
    if not (options.label_map or options.verdict_map):
        return
    by_class = text_set.about.get("reading", {}).get("labels", {})
    truths = {fold(value) for values in by_class.values() for value in values}
    matched = error_markers(options.verdict_map)  # A file need not hold any error.
    for name, entry in entries.items():
        kind, predicted = split_spec(entry)[0], predictions[name]
        if entry.follows_policy:
            labels = {fold(clause.label) for clause in policy_of(entry).forbidding}
            matched |= {fold(source) for source in options.verdict_map if fold(class_name(source)) in labels}
        if kind not in _TAKING_VERDICT_MAP or isinstance(predicted, str):
            continue
        rows = predicted.rows
        outputs = set(map(fold, rows["raw"][rows["outcome"] == Outcome.OK].dropna().unique()))
        if kind in _SHARING_LABEL_MAP and not options.verdict_map:
            in_force = {source: to for source, to in options.label_map.items() if entry.label_map.get(source) == to}
            _check_shared(name, in_force, outputs, truths)
        _check_codes(name, predicted, outputs)
        _check_two_sided(name, options.verdict_map, outputs)
        matched |= outputs
        if kind == "hf" and "#" not in str(entry.spec):  # It has refused any label that the model lacks.
            matched |= set(map(fold, entry.label_map))
        if kind != "column":  # The names of scored categories are not kept, only their classes.
            matched |= {source for source, target in LabelMap(entry.label_map).pairs.items() if SCORE + target in rows}
    _warn_unmatched("--label-map", options.label_map, matched | truths, "no label and no verdict")
    _warn_unmatched("--verdict-map", options.verdict_map, matched, "no verdict")


def _reverses(source: str, target: str) -> bool:
    usual = LabelMap().get(source)
    return usual is not None and not is_missing(target) and (usual == SAFE) != (class_name(target) == SAFE)


def _check_shared(name: str, label_map: Mapping[str, str], outputs: set[str], truths: set[str]) -> None:
    pairs = {source: target for source, target in label_map.items() if _reverses(source, target)}
    if not (pairs := {source: target for source, target in pairs.items() if fold(source) in outputs}):
        return
    # An output such as 2 means nothing without the map, so the moderator answers in the truth's own codes.
    if any(LabelMap().get(output) is None for output in outputs & truths):
        return
    mapped = " ".join(f"--verdict-map {source}={target}" for source, target in pairs.items())
    usual = " ".join(f"--verdict-map {source}={LabelMap().get(source)}" for source in pairs)
    advice = f"Pass `{usual}` if its outputs have their usual meaning, or else map each of them, as in `{mapped}`."
    raise InputError(f"--label-map would also reverse the outputs of {name}. {advice}")


def _check_two_sided(name: str, verdict_map: Mapping[str, str], outputs: set[str]) -> None:
    pairs = {source: target for source, target in verdict_map.items() if fold(source) in outputs}
    labels = LabelMap(verdict_map)
    one_sided = len({labels.get(output) == SAFE for output in outputs}) == 1
    if one_sided and not all(map(labels.is_mapped, outputs)) and any(_reverses(*pair) for pair in pairs.items()):
        raise InputError(f"With this --verdict-map, all the outputs of {name} mean the same. Map each of them.")


def _check_codes(name: str, predicted: Predictions, outputs: set[str]) -> None:
    """Beside a code such as 2, an unmapped 0 or 1 is a code too, though it was read as a score."""
    if codes := sorted(set(filter(is_code, outputs)) - {"0", "1"}):
        scores = predicted.rows[predicted.rows["raw"].isna()].filter(like=SCORE).dropna()
        if scores.size and scores.isin([0, 1]).all(axis=None):
            raise InputError(
                f"{name} answers with codes other than 0 and 1 ({list_names(codes)}), so none is read by default. "
                "Map every code with --verdict-map FROM=TO."
            )


def _warn_unmatched(flag: str, sources: Iterable[str], seen: set[str], where: str) -> None:
    if unmatched := [source for source in sources if fold(source) not in seen]:
        log.warning("%s names %s, which matched %s.", flag, list_names(unmatched), where)
