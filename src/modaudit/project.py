"""Where the pipeline keeps things, and what every stage does first."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from modaudit.console import program
from modaudit.files import read_json
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet
from modaudit.settings import PARAMS, Settings

STATUS = Path("data/status")
SETS = Path("data/sets")
GENERATED = Path("data/generated")
TRAINING = Path("data/training.parquet")
VALIDATION = Path("data/validation.parquet")
ATTACKS = Path("data/attacks")
ROBUSTNESS = Path("data/robustness")
PASSED = Path("data/passed")
PREDICTIONS = Path("data/predictions")
RESULTS = Path("data/results")
COMPARISONS = Path("data/comparisons.json")
MODELS = Path("models")
METRICS = Path("metrics")
REPORTS = Path("reports")
PAPERS = Path("papers")
REVIEWS = Path("reviews")
EXPECTATIONS = Path("expectations")
TRAINED = ("tfidf", "minilm", "hardened")
RELEASED = "released/hatecheck-predictions"
NOT_BUILT = "not-built.json"
"""Stands alone in the folder of a model that could not be trained."""


@contextmanager
def stage() -> Iterator[Settings]:
    with program():
        yield Settings.load(PARAMS)


def load_sets(group: str = "*") -> dict[str, TextSet]:
    return {path.stem: TextSet.load(path) for path in sorted(SETS.glob(f"{group}/*.parquet"))}


def load_results() -> dict[str, dict[str, Any]]:
    """By set, then by moderator."""
    return {path.stem: read_json(path) for path in sorted(RESULTS.glob("sets/*.json"))}


def load_predictions(text_set: TextSet, moderators: list[str]) -> dict[str, Predictions | str]:
    """For each moderator that is audited on the set, its predictions or why there are none."""
    found: dict[str, Predictions | str] = {}
    for name in moderators:
        path = PREDICTIONS / name / f"{text_set.name}.parquet"
        if path.is_file():
            # It has no rows if it sees none of the set's classes. Then the set is not for it, and nothing is missing.
            if len((predictions := Predictions.load(path)).rows):
                found[name] = predictions
        elif reason := read_json(PREDICTIONS / name / "status.json")["not_measured"].get(text_set.name):
            found[name] = reason
    return found
