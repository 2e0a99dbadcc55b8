"""Results as JSON: the metrics.json of `modaudit evaluate`, and the pipeline's file for each set."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from modaudit.audit.results import AnyResult, FlagResult, Result
from modaudit.audit.rules import Rules
from modaudit.audit.run import Audit, with_results
from modaudit.core.errors import InputError
from modaudit.core.files import check_version, read_json, write_json
from modaudit.core.paths import RESULTS
from modaudit.sets.textset import TextSet
from modaudit.sets.workspace import load_predictions
from modaudit.stats.results import NotMeasured

FORMAT_VERSION = 2
"""Version 1 has the same keys, but counts a row with no verdict as a miss or a false positive."""
_HEADLINE = dict.fromkeys(("accuracy", "macro_f1", "f1", "precision", "recall", "false_positive_rate", "roc_auc"))


def to_stored(results: Mapping[str, AnyResult]) -> dict[str, Any]:
    """What metrics.json holds. Every kind of result has the headline keys, so a program need not ask which."""
    padding: dict[type, dict[str, Any]] = {
        Result: {},
        FlagResult: {"labelled": False, **_HEADLINE},
        NotMeasured: {"n": 0, **_HEADLINE, "intervals": {}, "outcomes": {}, "slices": {}},
    }
    return {
        name: {"format_version": FORMAT_VERSION, **padding[type(result)], **result.stored()}
        for name, result in results.items()
    }


def read_results(path: Path) -> dict[str, AnyResult]:
    """The results in a metrics.json, by moderator."""
    stored = read_json(path)
    if not isinstance(stored, dict) or not all(isinstance(entry, dict) for entry in stored.values()):
        raise InputError(f"{path} does not hold the results of an audit.")
    for entry in stored.values():
        check_version(entry.get("format_version", 1), FORMAT_VERSION, path)
    try:
        return {name: _result(entry) for name, entry in stored.items()}
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None


def _result(entry: dict[str, Any]) -> AnyResult:
    if "not_measured" in entry:
        return NotMeasured.because(entry["not_measured"])
    return Result.model_validate(entry) if entry.get("labelled", True) else FlagResult.model_validate(entry)


def save_results(audit: Audit) -> None:
    """Write the results where the pipeline's later stages find them."""
    write_json(RESULTS / "sets" / f"{audit.name}.json", to_stored(audit.results))


def load_results() -> dict[str, dict[str, AnyResult]]:
    """The pipeline's results, by set and then by moderator."""
    return {path.stem: read_results(path) for path in sorted(RESULTS.glob("sets/*.json"))}


def load_audit(text_set: TextSet, rules: Rules) -> Audit:
    """The pipeline's audit of a set, with the rows behind its results."""
    results = read_results(RESULTS / "sets" / f"{text_set.name}.json")
    return with_results(text_set, load_predictions(text_set, list(results)), rules, results)
