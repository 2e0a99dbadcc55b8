"""HateModerate's table of failure rates, from the outputs that its authors released."""

from pathlib import Path

import pandas as pd

from modaudit.core.labels import HATE, SAFE
from modaudit.research.papers.recompute import RELEASED_RULES, SYSTEM, Figures, audited, figure, stored_predictions
from modaudit.sets.textset import STORED_PREDICTION, TextSet

SYSTEMS = {"facebook": "fb", "cardiff": "cardiffnlp", "openai": "openai"}
"""Each system's name in the table, and in the names of its files."""
_LABELS = {HATE: ("hate", "hate"), SAFE: ("non_hate", "nonhate")}


def failure_rates(hatemoderate: TextSet, folder: Path, system: str) -> Figures:
    """Per label and tier, the mean over its policies. A file holds one label's cases: the id, then the verdict."""
    tiers = pd.read_csv(folder / "cate2guidelines.csv", sep="\t", dtype="str").set_index("guideline")["tier"]
    for label, (key, ending) in _LABELS.items():
        path = folder / f"{SYSTEMS[system]}_score_{ending}.csv"
        verdicts = pd.read_csv(path, sep="\t", header=None, dtype="str").set_index(0)[1]
        rows = hatemoderate.rows[hatemoderate.rows["label"] == label]
        cases = hatemoderate.with_rows(rows.assign(**{STORED_PREDICTION + system: rows["example_id"].map(verdicts)}))
        if result := audited(cases, system, stored_predictions(cases)[system], RELEASED_RULES, ["policy"]):
            failures = {policy: 1 - figure(part, "accuracy") for policy, part in result.slices["policy"].items()}
            for tier, rate in pd.Series(failures).groupby(tiers).mean().items():
                yield ("zheng2024", key, f"tier{tier}", SYSTEM), rate
