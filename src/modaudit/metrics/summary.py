"""Every figure of one collection of judged rows, with intervals."""

from typing import Any

import numpy as np

from modaudit.metrics import figures
from modaudit.metrics.bootstrap import Bootstrap, effective_clusters, interval
from modaudit.metrics.decisions import Judged
from modaudit.verdicts import Outcome

NO_VERDICT = "no verdict"
_SCORE_FIGURES = ("roc_auc", "pr_auc", "calibration_error", *figures.LOW_FALSE_POSITIVE_RATES)
_MOST_LEVELS = 400


def summarize(judged: Judged, bootstrap: Bootstrap) -> dict[str, Any]:
    size = len(judged.classes)
    cells = judged.truth * (size + 1) + judged.predicted
    confusion = bootstrap.count(judged.units, cells, size * (size + 1)).reshape(-1, size, size + 1)
    values = figures.label_figures(confusion) | _score_figures(judged, bootstrap)
    observed = confusion[:1]
    outcomes = judged.rows["outcome"].value_counts()
    summary = {
        "n": len(judged),
        "n_harmful": int(judged.harmful.sum()),
        "clusters": len(np.unique(judged.units[:, 0])),
        **{name: float(draws[0]) for name, draws in values.items()},
        "majority_accuracy": float(observed[0].sum(axis=1).max() / len(judged)),
        "intervals": _intervals(judged, values, bootstrap.alpha),
        "outcomes": {str(outcome): int(outcomes.get(outcome, 0)) for outcome in Outcome},
        "truncated": int(judged.rows["truncated"].sum()),
        "classes": _classes(judged, confusion, bootstrap.alpha),
        "confusion": {
            name: dict(zip([*judged.classes, NO_VERDICT], map(int, row), strict=True))
            for name, row in zip(judged.classes, observed[0], strict=True)
        },
    }
    answered = observed * (np.arange(size + 1) < size)
    summary["answered"] = {"n": int(answered.sum())} | {
        name: float(draws[0]) for name, draws in figures.label_figures(answered).items()
    }
    return summary


def _intervals(judged: Judged, values: dict[str, np.ndarray], alpha: float) -> dict[str, Any]:
    def basis(which: np.ndarray) -> tuple[float, float]:
        return effective_clusters(judged.units[which]), int(which.sum())

    every, harmful, safe = (
        basis(np.ones(len(judged), dtype=bool)),
        basis(judged.harmful),
        basis(~judged.harmful),
    )
    scarcer = min(clusters for clusters, rows in (harmful, safe) if rows), np.inf
    bases = {
        "accuracy": every,
        "precision": basis(judged.flagged),
        "recall": harmful,
        "false_negative_rate": harmful,
        "false_positive_rate": safe,
        "calibration_error": (every[0], np.inf),
    }
    intervals = {}
    for name, draws in values.items():
        clusters, rows = bases.get(name, scarcer)
        intervals[name] = interval(draws, clusters, alpha, rows=rows)
    return intervals


def _classes(judged: Judged, confusion: np.ndarray, alpha: float) -> dict[str, Any]:
    values = figures.class_figures(confusion)
    classes = {}
    for code, name in enumerate(judged.classes):
        true, said = judged.truth == code, judged.predicted == code
        bases = {"precision": said, "recall": true, "f1": true | said}
        classes[name] = {
            "n": int(true.sum()),
            **{figure: float(draws[0, code]) for figure, draws in values.items()},
            "intervals": {
                figure: interval(draws[:, code], effective_clusters(judged.units[bases[figure]]), alpha)
                for figure, draws in values.items()
            },
        }
    return classes


def _score_figures(judged: Judged, bootstrap: Bootstrap) -> dict[str, np.ndarray]:
    """On the rows that have a score. Estimates are exact; draws merge neighbouring scores to stay fast."""
    scored = np.isfinite(judged.score)
    if not scored.any():
        return {name: np.array([np.nan]) for name in _SCORE_FIGURES}
    score, harmful = judged.score[scored], judged.harmful[scored]
    levels, place = figures.score_levels(score)
    counts = np.bincount(place * 2 + harmful, minlength=2 * len(levels)).reshape(1, -1, 2)
    exact = figures.score_figures(counts[..., 0], counts[..., 1], levels)

    merged = _merge_levels(levels, counts[0])[place]
    means = np.bincount(merged, score) / np.bincount(merged)
    counts = bootstrap.count(judged.units[scored], merged * 2 + harmful, 2 * len(means))
    drawn = figures.score_figures(counts[:, 0::2], counts[:, 1::2], means)
    return {name: np.concatenate([exact[name], drawn[name][1:]]) for name in exact}


def _merge_levels(levels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A coarser level for each level: finest among the top safe rows, and never across a calibration bin."""
    if len(levels) <= _MOST_LEVELS:
        return np.arange(len(levels))
    shares = np.cumsum(counts, axis=0) / np.maximum(counts.sum(axis=0), 1)
    steps = np.floor(np.column_stack([np.sqrt(shares[:, 0]), shares[:, 1]]) * _MOST_LEVELS / 2).sum(axis=1)
    return np.unique(steps - figures.calibration_bin(levels), return_inverse=True)[1]
