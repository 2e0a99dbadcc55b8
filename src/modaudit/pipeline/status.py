"""Read what the fetch stage found, and leave notes for its next run."""

from pathlib import Path

from modaudit.core.files import read_versioned, write_versioned
from modaudit.core.paths import MODELS, NOT_BUILT, RAW, RELEASED, STATUS


def released_predictions() -> Path | None:
    """Return the file of HateCheck's published predictions, if fetch found one."""
    return next(iter(sorted((RAW / RELEASED).glob("*"))), None)


def note_attempt(stage: str, output: Path, *, again: bool) -> None:
    """Record whether the attack or surrogate stage left calls to retry, so that the next `dvc repro` reruns it."""
    attempt = read_versioned(STATUS / "victims" / f"{stage}.json")["attempt"]
    write_versioned(output / "status.json", {"attempt": attempt, "again": again})


def may_train(name: str) -> bool:
    """Return whether to train this model. If it is unused, or its base is out of reach, models/NAME says so."""
    status = read_versioned(STATUS / "models" / f"{name}.json")
    if reason := status.get("unused") or status.get("missing"):
        write_versioned(MODELS / name / NOT_BUILT, {"reason": reason})
    return not reason
