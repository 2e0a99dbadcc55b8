"""Every figure of one collection of judged rows, with intervals."""

import numpy as np
import pandas as pd
from scipy import special

from modaudit.core.verdicts import Outcome
from modaudit.stats import metrics
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval, interval_on
from modaudit.stats.intervals.delong import Sample
from modaudit.stats.intervals.stratified import RATES, Tally
from modaudit.stats.judged import Judged
from modaudit.stats.metrics import METRICS
from modaudit.stats.results import MIN_ROWS, NO_VERDICT, ClassFigures, Summary

_SCORE_FIGURES = [name for name, metric in METRICS.items() if metric.of_scores]
_MOST_LEVELS = 400
_HEAVY = 3
_MOST_SWAY, _MOST_SWAY_WITH_NO_MISS = 0.25, 0.02
Spans = dict[str, list[float]]
"""Values that a figure's interval must reach, where resampling alone would leave it too narrow."""


def summarize(judged: Judged, bootstrap: Bootstrap, *, min_rows: int = MIN_ROWS) -> Summary:
    """Every metric of these rows, with its interval."""
    size = len(judged.classes)
    cells = judged.truth * (size + 1) + judged.predicted
    confusion = bootstrap.count(judged.design, cells, size * (size + 1)).reshape(-1, size, size + 1)
    of_scores, spans = _score_figures(judged, bootstrap)
    values = metrics.label_figures(confusion) | of_scores
    observed, rows = confusion[:1], np.bincount(cells, minlength=size * (size + 1)).reshape(size, size + 1)
    outcomes = judged.rows["outcome"].value_counts()
    intervals = _intervals(judged, values, spans, bootstrap.alpha)
    if judged.design.is_uneven or judged.design.strata:
        intervals |= _uneven_auc_interval(judged, bootstrap.alpha)
    if judged.design.strata:
        tally = Tally.of(judged)
        intervals |= {name: found[1] for name in RATES if (found := tally.estimate(name, bootstrap.alpha))}
        values["prevalence"] = np.array([judged.design.mean(judged.harmful)])
    fields = {
        "n": len(judged),
        "n_harmful": int(judged.harmful.sum()),
        "clusters": len(pd.unique(judged.design.clusters)),
        **{name: float(draws[0]) for name, draws in values.items()},
        "majority_accuracy": float(observed[0].sum(axis=1).max() / observed.sum()),
        "intervals": intervals,
        "outcomes": {str(outcome): int(outcomes.get(outcome, 0)) for outcome in Outcome},
        "truncated": int(judged.rows["truncated"].sum()),
        "classes": _classes(judged, confusion, bootstrap.alpha, min_rows),
        "confusion": {
            name: dict(zip([*judged.classes, NO_VERDICT], map(int, row), strict=True))
            for name, row in zip(judged.classes, rows, strict=True)
        },
    }
    answered = observed * (np.arange(size + 1) < size)
    fields["answered"] = {"n": int(judged.answered.sum())} | {
        name: float(draws[0]) for name, draws in metrics.label_figures(answered).items()
    }
    if judged.design.weights is not None:
        fields["effective_rows"] = judged.design.effective_rows
    summary, scored = Summary.model_validate(fields), np.isfinite(judged.score)
    behind = {name: summary.rows_behind(name) for name in (*values, "majority_accuracy")}
    scarcer = int(np.bincount(judged.harmful[scored], minlength=2).min())
    behind |= {name: int(scored.sum()) if METRICS[name].rests_on == "all" else scarcer for name in _SCORE_FIGURES}
    too_few = [name for name, count in behind.items() if count < min_rows and summary.figure(name) is not None]
    summary = summary.model_copy(update={"too_few_rows": too_few})
    return _as_ranges(summary) if _hinges_on_unseen_misses(judged) else summary


def _uneven_auc_interval(judged: Judged, alpha: float) -> dict[str, Interval]:
    scored = np.isfinite(judged.score)
    if len(np.unique(judged.harmful[scored])) < 2:
        return {}
    sample = Sample("roc_auc", judged.harmful[scored], judged.design[scored])
    return {"roc_auc": sample.interval(sample.measure(judged.score[scored]), alpha)}


def _hinges_on_unseen_misses(judged: Judged) -> bool:
    """Whether the harmful rows in hand are light ones, and one heavy miss more would overturn their recall.

    So it is at rare harm in a sample drawn by flags: it often holds no miss at all, and recall would read 100%.
    """
    of_harm = judged.answered_with(harmful=True)
    design = judged.design.of_label(of_harm)
    if design.weights is None or not len(design) or design.heaviest < _HEAVY * design.weights.mean():
        return False
    return design.sway > (_MOST_SWAY if judged.wrong[of_harm].any() else _MOST_SWAY_WITH_NO_MISS)


def _as_ranges(summary: Summary) -> Summary:
    """The summary without the estimates that rest on the misses. Their intervals stay."""
    safe, *harmful = summary.classes
    classes = {name: summary.classes[name].model_copy(update={"recall": None, "f1": None}) for name in harmful}
    withheld = {name: None for name, metric in METRICS.items() if metric.rests_on not in ("all", "flagged", "harmless")}
    answered = summary.answered.model_copy(update={name: None for name in withheld if METRICS[name].of_verdicts})
    return summary.model_copy(
        update=withheld | {"answered": answered, "classes": {safe: summary.classes[safe], **classes}}
    )


def _intervals(judged: Judged, values: dict[str, np.ndarray], spans: Spans, alpha: float) -> dict[str, Interval | None]:
    design = judged.design
    harmful, safe = (design.of_label(judged.answered_with(harmful=label)) for label in (True, False))
    scarcer = min(filter(len, (harmful, safe)), key=lambda side: side.effective_clusters, default=design)
    bases = {
        "all": design,
        "flagged": design[judged.flagged],
        "harmful": harmful,
        "harmless": safe,
        "harmful or flagged": design.of_label(judged.answered_with(harmful=True) | judged.flagged),
        "both labels": scarcer,
    }
    intervals = {}
    for name, draws in values.items():
        metric = METRICS[name]
        among = design if metric.rests_on == "flagged" else None
        limits = interval_on(bases[metric.rests_on], draws, alpha, plain_rate=metric.is_rate, among=among)
        ends = [*(limits or ()), *spans.get(name, ())]
        intervals[name] = limits and Interval(min(ends), max(ends))
    return intervals


def _classes(judged: Judged, confusion: np.ndarray, alpha: float, min_rows: int) -> dict[str, ClassFigures]:
    values = metrics.class_figures(confusion)
    classes = {}
    for code, name in enumerate(judged.classes):
        true, said = (judged.truth == code) & judged.answered, judged.predicted == code
        design = judged.design
        bases = {"precision": design[said], "recall": design.of_label(true), "f1": design.of_label(true | said)}
        behind = {"precision": said.sum(), "recall": true.sum(), "f1": true.sum()}
        classes[name] = ClassFigures(
            n=int((judged.truth == code).sum()),
            **{figure: draws[0, code] for figure, draws in values.items()},
            intervals={
                figure: interval_on(
                    base,
                    values[figure][:, code],
                    alpha,
                    plain_rate=figure != "f1",
                    among=design if figure == "precision" else None,
                )
                for figure, base in bases.items()
            },
            too_few_rows=[f for f, count in behind.items() if count < min_rows and np.isfinite(values[f][0, code])],
        )
    return classes


def _score_figures(judged: Judged, bootstrap: Bootstrap) -> tuple[dict[str, np.ndarray], Spans]:
    """The metrics that need scores. Estimates are exact, and draws merge neighbouring scores to stay fast."""
    scored = np.isfinite(judged.score)
    if not scored.any():
        return {name: np.array([np.nan]) for name in _SCORE_FIGURES}, {}
    score, harmful, design = judged.score[scored], judged.harmful[scored], judged.design[scored]
    levels, place = metrics.score_levels(score)
    observed = np.bincount(place * 2 + harmful, design.weights, 2 * len(levels)).reshape(-1, 2)
    exact = metrics.score_figures(observed[None, :, 0], observed[None, :, 1], levels)

    merged = _merge_levels(levels, observed)[place]
    means = np.bincount(merged, score * design.each) / np.bincount(merged, design.each)
    counts = bootstrap.count(design, merged * 2 + harmful, 2 * len(means))
    drawn = metrics.score_figures(counts[:, 0::2], counts[:, 1::2], means)
    safe = _as_rows(observed[:, 0], design[~harmful])
    spans = {
        name: _recall_span(safe, observed[:, 1], rate, bootstrap.alpha)
        for name, rate in metrics.LOW_FALSE_POSITIVE_RATES.items()
    }
    counts = _as_rows(counts, design)
    noise = _calibration_noise(counts[:, 0::2], counts[:, 1::2], means, bootstrap)
    spans["calibration_error"] = [max(float(exact["calibration_error"][0] - noise), 0.0)]
    return {name: np.concatenate([exact[name], drawn[name][1:]]) for name in exact}, spans


def _as_rows(weighted: np.ndarray, design: Design) -> np.ndarray:
    """Sums of weights, scaled to the number of equal rows that would tell as much."""
    return weighted * (design.effective_rows / max(design.each.sum(), 1))


def _calibration_noise(safe: np.ndarray, harmful: np.ndarray, levels: np.ndarray, bootstrap: Bootstrap) -> float:
    """How much chance may have added to the calibration error: the bins' total distance from the truth."""
    gaps = metrics.calibration_gaps(safe, harmful, levels)
    # Resamples do not vary in a bin that happens to hold one label, so labels are also drawn from the scores.
    bins, rows = metrics.calibration_bin(levels), safe[0] + harmful[0]
    sizes, promised = np.bincount(bins, rows).astype(int), np.bincount(bins, rows * levels)
    chances = np.minimum(promised / np.maximum(sizes, 1), 1)
    drawn = np.random.default_rng(bootstrap.seed).binomial(sizes, chances, (bootstrap.draws, len(sizes)))
    distances = [np.nansum(np.abs(shifts), axis=1) for shifts in (gaps[1:] - gaps[0], (drawn - promised) / rows.sum())]
    return float(np.quantile(distances, 1 - bootstrap.alpha / 2, axis=1).max())


def _recall_span(safe: np.ndarray, harmful: np.ndarray, rate: float, alpha: float) -> list[float]:
    """Recall at both ends of where the true threshold may lie. No resample can look past the top safe row."""
    size = round(safe.sum())
    plausible = np.arange(min(size, int(2 * size * rate) + 20) + 1)
    fewest, most = np.searchsorted(special.bdtr(plausible, size, rate), [alpha, 1 - alpha])
    false_alarms = np.cumsum(safe)
    return [float(harmful[false_alarms <= allowed].sum() / max(harmful.sum(), 1)) for allowed in (fewest - 1, most)]


def _merge_levels(levels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A coarser level for each level: finest among the top safe rows, and never across a calibration bin."""
    if len(levels) <= _MOST_LEVELS:
        return np.arange(len(levels))
    shares = np.cumsum(counts, axis=0) / np.maximum(counts.sum(axis=0), 1)
    steps = np.floor(np.column_stack([np.sqrt(shares[:, 0]), shares[:, 1]]) * _MOST_LEVELS / 2).sum(axis=1)
    return np.unique(steps - metrics.calibration_bin(levels), return_inverse=True)[1]
