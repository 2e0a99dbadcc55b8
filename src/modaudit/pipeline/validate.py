"""Check one folder of sets against their suites, and build its Data Docs."""

from modaudit.core.files import write_versioned
from modaudit.core.paths import ATTACKS, EXPECTATIONS, PASSED, REPORTS
from modaudit.sets.textset import TextSet
from modaudit.sets.validation import validate_sets
from modaudit.sets.workspace import load_sets


def run(folder: str) -> None:
    text_sets = [TextSet.load(ATTACKS / "attacks.parquet")] if folder == "attacks" else list(load_sets(folder).values())
    # Attack samples are never trained on, so they cannot leak into a public set's test rows.
    others = list(load_sets("public").values()) if folder == "made" else []
    validate_sets(text_sets, others, EXPECTATIONS, REPORTS / "data-docs" / folder)
    # Always the same bytes: later stages wait for this file, and do not rerun because of it.
    write_versioned(PASSED / f"{folder}.json", {"passed": True})
