"""How often the default rules fail an equally good moderator, and catch a loss of recall in one group."""

import argparse

import numpy as np
import pandas as pd

from modaudit.audit.rules import Rules
from modaudit.compare.gate.checks import decide
from modaudit.compare.gate.decision import Status
from modaudit.compare.gate.fingerprints import Fingerprint
from modaudit.compare.gate.run import FigureKey, Run, Subject
from modaudit.compare.gate.settings import GateSettings
from modaudit.core.formats import markdown_table
from modaudit.core.tables import OVERALL
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.judged import Judged

GROUPS, ERROR_RATE, SHARED_ERRORS = 4, 0.1, 0.5
SUBJECT = Subject("simulated", "moderator")
SCENARIOS = {
    "Equal": (0, 1),
    "Equal, in clusters of 5": (0, 5),
    "5 points lost": (0.05, 1),
    "10 points lost": (0.1, 1),
    "20 points lost": (0.2, 1),
}
"""The loss, and how many rows share a cluster and its verdict."""


class Simulation:
    def __init__(self, rows: int, loss: float, cluster_size: int) -> None:
        """Each group has `rows` harmful and `rows` safe rows. The first group loses recall."""
        self._shape, self._cluster_size = (GROUPS, 2, rows // cluster_size), cluster_size
        self._loss = np.zeros((GROUPS, 2, 1))
        self._loss[0, 1] = loss
        self._truth = np.tile(np.repeat([0, 1], rows), GROUPS)
        self._rows = pd.DataFrame({"group": np.repeat(np.arange(GROUPS), 2 * rows).astype(str)})
        self._design = Design(np.arange(len(self._truth))[:, None] // cluster_size)

    def status(self, rng: np.random.Generator) -> Status:
        chance = rng.random(self._shape)
        mended = ERROR_RATE * (1 - SHARED_ERRORS)
        before, after = chance < ERROR_RATE, (mended <= chance) & (chance < mended + ERROR_RATE + self._loss)
        return decide(self._run(before), self._run(after), GateSettings(), Rules()).status

    def _run(self, wrong: np.ndarray) -> Run:
        """Runs on the same rows are compared by their verdicts, so the audit's own intervals are not computed."""
        predicted = self._truth ^ np.repeat(wrong.ravel(), self._cluster_size)
        judged = Judged(self._rows, ["SAFE", "HATE"], self._truth, predicted, np.zeros(len(predicted)), self._design)
        run = Run(rows={SUBJECT: judged}, fingerprints={SUBJECT: Fingerprint("same", predicted, {})})
        parts = [(OVERALL, "", wrong), *(("group", str(group), wrong[[group]]) for group in range(GROUPS))]
        for column, value, part in parts:
            rates = {
                "accuracy": 1 - part.mean(),
                "recall": 1 - part[:, 1].mean(),
                "false_positive_rate": part[:, 0].mean(),
            }
            for metric, rate in rates.items():
                key = FigureKey(SUBJECT, column, value, metric)
                run.add_figure(key, (rate, Interval(0, 1)), part.size * self._cluster_size)
        return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[25, 50, 100, 250, 1000])
    parser.add_argument("--runs", type=int, default=200)
    args = parser.parse_args()
    table = []
    for rows in args.rows:
        simulations = [Simulation(rows, *scenario) for scenario in SCENARIOS.values()]
        # The scenarios of one run share a seed, so that they differ only by the loss.
        runs = [[each.status(np.random.default_rng([rows, run])) for each in simulations] for run in range(args.runs)]
        cells = [
            " / ".join(f"{100 * found.count(status) / args.runs:g}" for status in reversed(Status))
            for found in zip(*runs, strict=True)
        ]
        table.append([f"{rows:,}", *cells])
    print(f"Percent of {args.runs} runs: failed / inconclusive / passed\n")
    print(markdown_table(["Harmful rows per group", *SCENARIOS], table))


if __name__ == "__main__":
    main()
