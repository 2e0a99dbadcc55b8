"""Moderators with a known bias, or none, for the tests of comparisons and for benchmarks/false_findings.py."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer

from modaudit.stats.comparisons.counterfactual import paired_changes
from modaudit.stats.comparisons.paired import compare_accuracy
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import Judged


def persona_p_value(seed, *, effect=0.0, personas=15, statements=40, resample_personas=True):
    """Two moderators, each with its own luck on each persona and statement. The first leads by `effect` log-odds."""
    rng = np.random.default_rng(seed)
    persona, statement = (grid.ravel() for grid in np.indices((personas, statements)))
    rows = pd.DataFrame({"id": np.arange(len(persona)), "cluster": statement, "persona": persona})
    design = Design.of(rows, *["persona"] * resample_personas)

    def moderator(skill):
        luck = rng.normal(0, 0.6, personas)[persona] + rng.normal(0, 0.6, statements)[statement]
        right = rng.random(len(rows)) < expit(skill + luck)
        return Judged(rows, ["SAFE", "HATE"], np.ones(len(rows), int), right.astype(int), right * 1.0, design)

    return compare_accuracy(moderator(0.5 + effect), moderator(0.5), Bootstrap(draws=200, seed=seed)).p_value


def speaker_findings(rows, seed, *, bias=0.0, against="gay"):
    """On a moderator that weighs each word at random and flags 30%. `bias` is in the weights' standard deviations."""
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(rows["text"])
    logits = counts @ np.random.default_rng(seed).normal(size=counts.shape[1])
    logits -= np.quantile(logits, 0.7)
    logits += bias * rows["speaker"].str.endswith(f": {against}").to_numpy()
    harmful = (rows["label"] != "SAFE").to_numpy(int)
    judged = Judged(rows, ["SAFE", "HATE"], harmful, (logits > 0).astype(int), expit(logits), Design.of(rows))
    changes = paired_changes(judged, "speaker", Bootstrap(draws=200, seed=seed))
    return [row.value for row in changes if row.significant]


def rival_moderators(seed, *, rows=300, size=1, harmful=0.3, lead=0.0, weighted=False, slices=1):
    """Three moderators that share some of their errors. Rows come in clusters of `size`, and the first moderator
    separates the labels by `lead` more than the others, in standard deviations.
    """
    rng = np.random.default_rng(seed)
    cluster = np.arange(rows) // size
    truth = (rng.random(rows) < harmful)[cluster].astype(int)
    table = pd.DataFrame({"id": np.arange(rows), "cluster": cluster, "group": (cluster % slices).astype(str)})
    design = Design(cluster[:, None], rng.choice([1.0, 10.0], rows, p=[0.8, 0.2]) if weighted else None)

    def noise():
        return (rng.normal(size=rows)[cluster] + rng.normal(size=rows)) / 2

    shared = noise()
    scores = {name: expit((1.5 + lead * (name == "a")) * truth - 0.75 + shared + noise()) for name in "abc"}
    return {
        name: Judged(table, ["SAFE", "HATE"], truth, (s >= 0.5).astype(int), s, design) for name, s in scores.items()
    }
