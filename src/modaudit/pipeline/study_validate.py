"""Check the study's generated sets against their suites, and build their Data Docs."""

from modaudit.core.files import write_json
from modaudit.core.paths import EXPECTATIONS, STUDY, STUDY_GENERATED
from modaudit.sets.textset import TextSet
from modaudit.sets.validation import validate_sets


def run() -> None:
    text_sets = [TextSet.load(path) for path in sorted(STUDY_GENERATED.glob("*.parquet"))]
    validate_sets(text_sets, [], EXPECTATIONS, STUDY / "data-docs")
    write_json(STUDY / "passed.json", {"passed": True})
