"""Score a moderator on the sets. No threshold is applied here."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from modaudit.audit.predict import predict
from modaudit.audit.settings import AuditParams
from modaudit.backends.settings import split_spec
from modaudit.core.errors import Unavailable
from modaudit.core.files import digest, read_json, read_versioned, write_versioned
from modaudit.core.paths import PREDICTIONS, STATUS
from modaudit.moderators import specs
from modaudit.moderators.outputs.categories import narrowed_to
from modaudit.moderators.settings import ModeratorSettings
from modaudit.pipeline.moderators import build_moderator, model_folder, pipeline_runner
from modaudit.sets.predictions import Predictions
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import CONTEXT, REJECTED, TextSet
from modaudit.sets.workspace import load_sets

log = logging.getLogger(__name__)

_ASKED = ["id", "text", CONTEXT]


def sets_to_score(text_sets: Mapping[str, TextSet], entry: ModeratorSettings) -> dict[str, TextSet]:
    """The labelled sets that the entry asks for, missing ones included."""
    asked = (key for key in text_sets if entry.enabled and (entry.sets is None or key in entry.sets))
    return {key: text_sets[key] for key in asked if text_sets[key].labelled}


def rows_to_score(text_set: TextSet, entry: ModeratorSettings, settings: AuditParams) -> TextSet:
    """A sample of the test rows, and one of the validation rows, on which thresholds are fitted.

    The rows that a judge rejected come too, if the sample has room for all of them.
    """
    size = entry.sample if "sample" in entry.model_fields_set else settings.score.sample
    size = entry.sets[text_set.name] if isinstance(entry.sets, dict) else size
    size = min(filter(None, (size, settings.score.sample_by_set.get(text_set.name))), default=None)
    tested = text_set.part("test", REJECTED)
    if size and size < len(tested.rows):
        tested = sample_set(text_set.part("test"), size, settings.seed)
    sizes = [n for n in (size, settings.score.validation_sample) if n]
    held_out = sample_set(text_set.part("validation"), min(sizes, default=None), settings.seed)
    return text_set.with_rows(pd.concat([tested.rows, held_out.rows]))


def _provenance(entry: ModeratorSettings) -> dict[str, Any]:
    kind, _ = split_spec(entry)
    about: dict[str, Any] = {"spec": kind if kind in ("http", "https") else entry.spec}
    if kind in ("llm", "chat") and not entry.follows_policy:
        about["prompt"] = entry.prompt
    if (folder := model_folder(entry)) and (folder / "training.json").is_file():
        about["training"] = read_json(folder / "training.json")
    return about


def run(settings: AuditParams, name: str) -> None:
    entry, folder = specs.resolve(name, settings.moderators), PREDICTIONS / name
    specs.announce_policies({name: entry.policy}, {name: entry})
    status = read_versioned(STATUS / "moderators" / f"{name}.json")
    chosen = sets_to_score(load_sets(), entry)
    missing = {key: reason for key, s in chosen.items() if (reason := s.missing or status.get("missing"))}
    trained, moderator, built_for, outage = model_folder(entry), None, None, None
    with pipeline_runner() as runner:
        for key in [key for key in chosen if key not in missing]:
            rows, path = rows_to_score(chosen[key], entry, settings), folder / f"{key}.parquet"
            asked = digest(
                [status["request"], status["identity"], rows.rows.filter(_ASKED).to_numpy().tolist(), *rows.categories]
            )
            try:
                if outage:
                    raise outage
                if not moderator or built_for != rows.categories:
                    moderator, built_for = build_moderator(entry, rows.categories), rows.categories
                try:
                    asked_of = narrowed_to(moderator, rows.categories, {})
                except Unavailable as unmatched:
                    missing[key] = str(unmatched)
                    continue
                predictions = predict(runner, f"{name} on {key}", asked_of, rows, entry=entry)
                replace(predictions, about=_provenance(entry) | predictions.about, asked=asked).save(path)
            except Unavailable as error:
                if settings.strict:
                    raise
                outage = error
                if trained or not path.is_file() or Predictions.load(path).asked != asked:
                    missing[key] = str(error)
    if outage:
        log.warning("%s is out of reach, and NOT MEASURED where it was not before: %s", name, outage)
    for path in folder.glob("*.parquet"):
        if path.stem in missing or path.stem not in chosen:
            path.unlink()
    # Without a stated version, a function or an endpoint may answer differently tomorrow.
    again = runner.unfinished or bool(outage and not trained) or bool(moderator and not moderator.stable)
    # DVC watches models/NAME alone, so it would not notice that a model under another name was trained anew.
    again |= bool(trained and trained.name != name)
    write_versioned(
        folder / "status.json", {"not_measured": missing, "attempt": status.get("attempt", 0), "again": again}
    )
