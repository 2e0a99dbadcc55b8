"""Find out what can be reached, and record it in status files that change only when the answer does."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from modaudit.catalog import RAW, source_of
from modaudit.download import fetch_source, mirrored
from modaudit.errors import InputError, Unavailable
from modaudit.files import digest, read_json, replacing, write_json
from modaudit.hub import locate
from modaudit.moderators import specs
from modaudit.moderators.base import Moderator
from modaudit.moderators.settings import ModeratorSettings
from modaudit.project import MODELS, NOT_BUILT, PREDICTIONS, RELEASED, STATUS, TRAINED
from modaudit.settings import Settings

log = logging.getLogger(__name__)

Status = dict[str, Any]
_DATA = STATUS.parent
_LOCAL = ("hf", "nli", "llm")
_CHANGES_NO_ANSWER = {"limits", "price", "sample", "sets"}


def record(kind: str, name: str, asked: Any, check: Callable[[], Status]) -> str | None:
    """Run `check` and write its status. Returns why the thing is missing, if it is.

    An outage does not change the status of what was reached before, so no later stage reruns for it.
    """
    path = STATUS / kind / f"{name}.json"
    request = digest(asked)[:16]
    earlier = read_json(path) if path.is_file() else {}
    try:
        status = {"request": request, **check()}
    except Unavailable as error:
        if kind != "sets" and earlier.get("request") == request and "missing" not in earlier:
            log.warning("%s is out of reach. What was measured with it is kept.", name)
            return None
        status = {"request": request, "missing": str(error)}
    if status != earlier:
        write_json(path, status)
    return status.get("missing")


def check_set(name: str, settings: Settings) -> str | None:
    source = source_of(name, settings.sets[name])

    def check() -> Status:
        fetch_source(source, RAW, settings.fetch.timeout)
        return {}

    return record("sets", name, source.model_dump(), check)


def check_model(name: str, model: str, revision: str | None = None) -> str | None:
    return record("models", name, [model, revision], lambda: {"revision": locate(model, revision).revision})


def check_helpers(stage: str, names: Iterable[str], asked: Any, settings: Settings) -> str | None:
    """The generators and judges of a stage, or other models that serve it and are not audited."""
    entries = [specs.resolve(name, settings.moderators) for name in names]

    def check() -> Status:
        local = [(target, e.revision) for e in entries for kind, target in [specs.split_spec(e)] if kind in _LOCAL]
        return {
            "revisions": [locate(*model).revision for model in local],
            "attempt": attempt(_DATA / stage / "status.json"),
        }

    return record("models", stage, [asked, [e.model_dump(exclude=_CHANGES_NO_ANSWER) for e in entries]], check)


def model_folder(entry: ModeratorSettings) -> Path | None:
    """The folder of a moderator that the pipeline itself builds."""
    folder = Path(specs.split_spec(entry)[1].partition("#")[0])
    return folder if folder.parent == MODELS and folder.name in TRAINED else None


def build_moderator(entry: ModeratorSettings) -> Moderator:
    if (folder := model_folder(entry)) and (folder / NOT_BUILT).is_file():
        raise Unavailable(read_json(folder / NOT_BUILT)["reason"])
    return specs.build(entry)


def check_moderator(name: str, settings: Settings) -> str | None:
    entry = specs.resolve(name, settings.moderators)

    def check() -> Status:
        identity = None if model_folder(entry) else digest(specs.build(entry).identity())[:16]
        return {"identity": identity, "attempt": attempt(PREDICTIONS / name / "status.json")}

    return record("moderators", name, entry.model_dump(exclude=_CHANGES_NO_ANSWER), check)


def record_victims(stage: str, names: Iterable[str], settings: Settings) -> None:
    """The attacked moderators' own statuses and thresholds, so that those of others rerun no attack."""
    own = {
        name: [read_json(STATUS / "moderators" / f"{name}.json"), settings.measure.thresholds.get(name)]
        for name in names
    }
    record("victims", stage, own, dict)


def attempt(last_run: Path) -> int:
    """Counts up while a stage's last run asks for another, which makes DVC run it again."""
    status = read_json(last_run) if last_run.is_file() else {}
    return status.get("attempt", 0) + status.get("again", False)


def released_predictions() -> Path | None:
    return next(iter(sorted((RAW / RELEASED).glob("*"))), None)


def check_released(name: str | None) -> str | None:
    """Copy a file of predictions per HateCheck case from the project or the mirror."""
    origin = name and (Path(name) if Path(name).is_file() else mirrored(name))
    kept = released_predictions()
    if kept and (not name or kept.name != Path(name).name):
        kept.unlink()
    if origin:
        try:
            content = origin.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {origin}: {error.strerror}.") from error
        with replacing(RAW / RELEASED / origin.name) as scratch:
            scratch.write_bytes(content)
    if name and not released_predictions():
        return f"{name} is neither in the project nor under MODAUDIT_MIRROR. See docs/papers.md."
    return None
