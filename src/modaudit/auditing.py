"""The pipeline's moderators at work: scored on their sets, or made ready for an attack."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from modaudit.availability import build_moderator, model_folder
from modaudit.errors import Unavailable
from modaudit.files import digest, file_digest, read_json, write_json
from modaudit.moderators import specs
from modaudit.moderators.settings import ModeratorSettings
from modaudit.project import PREDICTIONS, STATUS, load_sets
from modaudit.robustness.victim import Victim, check_may_attack
from modaudit.schema import at_size
from modaudit.scoring.precision import with_precision_check
from modaudit.scoring.predict import predict
from modaudit.scoring.runner import Runner
from modaudit.sets.predictions import Predictions
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import REJECTED, TextSet
from modaudit.settings import Settings

log = logging.getLogger(__name__)

_SCORING_CODE = ("moderators/*.py", "scoring/*.py", "encoders/*.py", "runtime.py", "shortcuts.py", "verdicts.py")


def pipeline_runner() -> Runner:
    """Changed scoring code must show in the metrics, so it may not reuse a local model's cached verdicts."""
    files = sorted(path for pattern in _SCORING_CODE for path in Path(__file__).parent.glob(pattern))
    return Runner(local_salt=digest([file_digest(path) for path in files]))


def rows_to_score(text_set: TextSet, entry: ModeratorSettings, settings: Settings) -> TextSet:
    """A sample of the test rows, and one of the validation rows, on which thresholds are fitted."""
    size = at_size(entry.sample if "sample" in entry.model_fields_set else settings.score.sample, settings.size)
    sizes = [n for n in (size, at_size(settings.score.validation_sample, settings.size)) if n]
    tested = sample_set(text_set.part("test", REJECTED), size, settings.seed)
    held_out = sample_set(text_set.part("validation"), min(sizes, default=None), settings.seed)
    return text_set.with_rows(pd.concat([tested.rows, held_out.rows]))


def _provenance(entry: ModeratorSettings) -> dict[str, Any]:
    kind, _ = specs.split_spec(entry)
    about: dict[str, Any] = {"spec": kind if kind in ("http", "https") else entry.spec}
    if kind in ("llm", "chat"):
        about["prompt"] = entry.prompt
    if (folder := model_folder(entry)) and (folder / "training.json").is_file():
        about["training"] = read_json(folder / "training.json")
    return about


def score_moderator(name: str, text_sets: Mapping[str, TextSet], settings: Settings) -> None:
    entry, folder = specs.resolve(name, settings.moderators), PREDICTIONS / name
    status = read_json(STATUS / "moderators" / f"{name}.json")
    chosen = {key: s for key, s in text_sets.items() if entry.sets is None or key in entry.sets}
    missing = {key: reason for key, s in chosen.items() if (reason := s.missing or status.get("missing"))}
    moderator, outage = None, None
    with pipeline_runner() as runner:
        for key in [key for key in chosen if key not in missing]:
            rows, path = rows_to_score(chosen[key], entry, settings), folder / f"{key}.parquet"
            asked = digest([status["request"], status["identity"], rows.rows[["id", "text"]].to_numpy().tolist()])
            try:
                if outage:
                    raise outage
                moderator = moderator or build_moderator(entry)
                predictions = predict(runner, f"{name} on {key}", moderator, rows)
                predictions = with_precision_check(runner, f"{name} on {key}", entry, rows, predictions)
                replace(predictions, about=_provenance(entry) | predictions.about, asked=asked).save(path)
            except Unavailable as error:
                if settings.strict:
                    raise
                outage = error
                if model_folder(entry) or not path.is_file() or Predictions.load(path).asked != asked:
                    missing[key] = str(error)
    if outage:
        log.warning("%s is out of reach, and NOT MEASURED where it was not before: %s", name, outage)
    for path in folder.glob("*.parquet"):
        if path.stem in missing or path.stem not in chosen:
            path.unlink()
    # Without a stated version, a function or an endpoint may answer differently tomorrow.
    again = runner.unfinished or bool(outage and not model_folder(entry)) or bool(moderator and not moderator.stable)
    write_json(folder / "status.json", {"not_measured": missing, "attempt": status.get("attempt", 0), "again": again})


def attacked_set(settings: Settings) -> TextSet:
    public = load_sets("public")
    present = (public[name] for name in settings.attack.sets if name in public and not public[name].missing)
    return next(present, TextSet.absent("none", "None of `attack.sets` is present."))


def pipeline_victim(name: str, text_set: TextSet, settings: Settings, runner: Runner) -> Victim:
    if reason := text_set.missing or read_json(STATUS / "moderators" / f"{name}.json").get("missing"):
        raise Unavailable(reason)
    entry = specs.resolve(name, settings.moderators)
    check_may_attack(name, entry, moderator := build_moderator(entry))
    return Victim(name, moderator, text_set.classes, runner, settings.measure.thresholds.get(name))
