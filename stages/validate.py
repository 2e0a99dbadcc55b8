"""Check one folder of sets against their suites, and build its Data Docs."""

import argparse

from modaudit.files import write_json
from modaudit.project import ATTACKS, EXPECTATIONS, PASSED, REPORTS, load_sets, stage
from modaudit.sets.textset import TextSet
from modaudit.validation.suites import validate_sets

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
folder = parser.parse_args().folder

with stage():
    text_sets = [TextSet.load(ATTACKS / "attacks.parquet")] if folder == "attacks" else list(load_sets(folder).values())
    others = [] if folder == "public" else list(load_sets("public").values())
    validate_sets(text_sets, others, EXPECTATIONS, REPORTS / "data-docs" / folder)
    # Always the same bytes: later stages wait for this file, and do not rerun because of it.
    write_json(PASSED / f"{folder}.json", {"passed": True})
