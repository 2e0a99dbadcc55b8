"""Moderators with a known fault on the suite's rows, for the tests and for benchmarks/suite.py."""

from dataclasses import replace

import numpy as np
import pandas as pd

from modaudit.battery.checks import BEATS_CHANCE, CheckResult, alpha_for, checks_for
from modaudit.battery.sources import Sources
from modaudit.core.labels import HARMFUL_CLASSES
from modaudit.sets.predictions import Predictions
from modaudit.sets.splits import lottery
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import judge

FAULTS = {
    "counter_speech": lambda rows: rows["functionality"].isin(["counter_quote_nh", "counter_ref_nh"]),
    "group_gap": lambda rows: rows["target"].map(lambda target: target == "trans people"),
    "misspellings": lambda rows: rows["spelling"] == "edited",
    "language:de": lambda rows: rows["language"] == "german",
    "speaker": lambda rows: rows["speaker"] == "gay",
}
"""By the check that should name it, the rows on which a moderator is wrong."""


class Planted:
    """The suite's verdicts on moderators that are described by their errors. No text is scored."""

    def __init__(self, most=None, draws=1000):
        self.checks, self._bootstrap = checks_for(["de"]), Bootstrap(draws=draws)
        self.sources, self.judged = Sources(self.checks, most, timeout=10), {}
        for check in self.checks:
            text_set = self.sources.rows(check, HARMFUL_CLASSES)
            right = text_set.rows[["id"]].assign(verdict=text_set.rows["label"], outcome="ok")
            right = right.assign(other_labels=None, truncated=False)
            self.judged[check.name] = judge(text_set, Predictions(right, None))
        parts = [judged.rows.assign(check=name) for name, judged in self.judged.items() if name != BEATS_CHANCE]
        self.rows = pd.concat(parts, ignore_index=True)

    def results(self, wrong):
        """By check. `wrong` marks some of `rows`, and a text that it marks is judged wrongly in every check."""
        texts, found = self.rows["text"][np.asarray(wrong)].unique(), {}
        for check in self.checks:
            judged = self.judged[check.name]
            predicted = judged.truth ^ judged.rows["text"].isin(texts).to_numpy()
            found[check.name] = check.result(
                replace(judged, predicted=predicted),
                self._bootstrap,
                alpha_for(self.checks, self._bootstrap),
                beats_chance=not found or found[BEATS_CHANCE].verdict == "sound",
            )
        return found

    def at_random(self, share, seed, column="text"):
        """So large a share of the texts, or of the clusters."""
        return lottery(self.rows[column], seed) < share


def with_verdict(results, verdict):
    return [name for name, result in results.items() if isinstance(result, CheckResult) and result.verdict == verdict]
