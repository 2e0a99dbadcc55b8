"""The sets and predictions that the pipeline has stored."""

from modaudit.core.files import read_versioned
from modaudit.core.paths import PREDICTIONS, SETS
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet


def load_sets(group: str = "*") -> dict[str, TextSet]:
    """The stored sets of a group, such as `public` or `made`, by name."""
    return {path.stem: TextSet.load(path) for path in sorted(SETS.glob(f"{group}/*.parquet"))}


def load_predictions(text_set: TextSet, moderators: list[str]) -> dict[str, Predictions | str]:
    """For each moderator that is audited on the set, its predictions or why there are none."""
    found: dict[str, Predictions | str] = {}
    for name in moderators:
        path = PREDICTIONS / name / f"{text_set.name}.parquet"
        if path.is_file():
            # It has no rows if it sees none of the set's classes. Then the set is not for it, and nothing is missing.
            if len((predictions := Predictions.load(path)).rows):
                found[name] = predictions
        elif reason := read_versioned(PREDICTIONS / name / "status.json")["not_measured"].get(text_set.name):
            found[name] = reason
    return found
