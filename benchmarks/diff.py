"""How often `modaudit diff` finds a change where there is none, and how often it finds a loss in one group."""

import argparse
from unittest import mock

import numpy as np
import pandas as pd

from modaudit.audit.rules import Rules
from modaudit.compare.diff.changes import rate_changes
from modaudit.compare.matching import Matched
from modaudit.core.formats import markdown_table
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.judged import Judged

GROUPS, ROWS, ERROR_RATE = 20, 200, 0.1
SCENARIOS = {"Unchanged": (0, 1), "Unchanged, in clusters of 5": (0, 5), "20 points lost": (0.2, 1)}
"""The first group's loss of recall, and how many rows share a cluster and its verdict."""


def run_once(rng: np.random.Generator, loss: float, cluster_size: int) -> tuple[bool, bool]:
    """Each group has `ROWS` rows of each label. The two moderators share half of their errors."""
    truth, groups = np.tile(np.repeat([0, 1], ROWS), GROUPS), np.repeat(np.arange(GROUPS), 2 * ROWS)
    rows, design = pd.DataFrame({"group": groups.astype(str)}), Design(np.arange(len(truth))[:, None] // cluster_size)
    chance = np.repeat(rng.random(len(truth) // cluster_size), cluster_size)
    errors = ERROR_RATE + loss * (truth == 1) * (groups == 0)
    wrong = (chance < ERROR_RATE, (chance >= ERROR_RATE / 2) & (chance < ERROR_RATE / 2 + errors))
    old, new = (Judged(rows, ["SAFE", "HATE"], truth, truth ^ side, np.zeros(len(truth)), design) for side in wrong)
    changes = rate_changes({"": Matched(old, new, 0, 0, [])}, ["group"], Rules())
    found = {(change.value, change.figure) for change in changes if change.verdict in ("worse", "better")}
    real = {(value, figure) for value in ("", "0") for figure in ("accuracy", "recall")} if loss else set()
    return bool(found - real), ("0", "recall") in found & real


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs, rng, table = parser.parse_args().runs, np.random.default_rng(1), []
    # Verdicts follow from the p-values alone, and the intervals would take most of the time.
    with mock.patch("modaudit.stats.comparisons.change.change_interval", lambda *_: Interval(-1, 1)):
        for name, (loss, cluster_size) in SCENARIOS.items():
            false, caught = np.mean([run_once(rng, loss, cluster_size) for _ in range(runs)], axis=0)
            table.append([name, f"{false:.1%}", f"{caught:.1%}" if loss else "–"])
    print(markdown_table(["Moderator", "Runs with a false finding", "Runs that find the loss"], table))


if __name__ == "__main__":
    main()
