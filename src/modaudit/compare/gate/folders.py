"""Read the run in a folder of `modaudit evaluate`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.audit.results import AnyResult, Fitted, FlagResult, Result, SlicedSummary, SliceResult, each_slice
from modaudit.audit.run import Audit
from modaudit.audit.steps.slices import summarize_slices
from modaudit.audit.storage.folder import load_saved
from modaudit.audit.storage.metrics_json import read_results
from modaudit.compare.gate.fingerprints import Fingerprint
from modaudit.compare.gate.run import Absence, Figure, Key, Pair, Run
from modaudit.compare.gate.settings import BY_SLICE, BY_VERDICTS, FITTED, RESULT_METRICS
from modaudit.core.errors import InputError
from modaudit.core.tables import OVERALL
from modaudit.stats.comparisons.change import Estimate
from modaudit.stats.judged import Judged, judge, positions
from modaudit.stats.results import Summary


def from_folders(old: Path, new: Path, min_rows: int) -> tuple[Run, Run]:
    """Two folders of one moderator each are compared whatever their SPECs, as a model and its successor."""
    earlier, later = Run(), Run()
    before, after = _results(old, earlier), _results(new, later)
    named = (result.set for result in [*after.values(), *before.values()] if isinstance(result, Result))
    set_name = next((str(about["name"]) for about in named if about), "data")
    successor = dict(zip(before, after, strict=True)) if len(before) == len(after) == 1 else {}
    _fill(earlier, old, before, {spec: Pair(set_name, successor.get(spec, spec)) for spec in before}, min_rows)
    _fill(later, new, after, {spec: Pair(set_name, spec) for spec in after}, min_rows)
    return earlier, later


def from_folder(folder: Path, set_name: str, min_rows: int) -> Run:
    results = _results(folder, run := Run())
    _fill(run, folder, results, {spec: Pair(set_name, spec) for spec in results}, min_rows)
    return run


def _results(folder: Path, run: Run) -> dict[str, AnyResult]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder that `modaudit evaluate` wrote.")
    results = {}
    with run.reading(folder / "metrics.json"):
        results = read_results(folder / "metrics.json")
    if any(isinstance(result, FlagResult) for result in results.values()):
        raise InputError(f"{folder} is of a file with no labels, so it has no figures that a gate could judge.")
    return results


def _fill(run: Run, folder: Path, results: Mapping[str, AnyResult], pairs: Mapping[str, Pair], min_rows: int) -> None:
    run.absences |= {Absence(*pairs[spec][:2]) for spec, result in results.items() if not isinstance(result, Result)}
    measured = [
        (spec, pairs[spec]._replace(category=category), part)
        for spec, result in results.items()
        for category, part in _measured_parts(result)
    ]
    for _, pair, part in measured:
        run.figures |= figures_of(pair, part, min_rows)
    if not measured:
        return
    with run.reading(source := folder / "predictions.parquet"):
        audit = load_saved(folder)
        for spec, pair, part in measured:
            done = audit.categories[pair.category] if pair.category else audit
            parts = {pair: done.judged[spec]}
            if isinstance(part.fitted, Fitted):
                fitted = pair._replace(category=pair.category + FITTED)
                parts[fitted] = _at_threshold(done, spec, float(part.fitted.exact_threshold))
                summary = summarize_slices(parts[fitted], list(part.slices), done.rules.bootstrap, min_rows=min_rows)
                figures = figures_of(fitted, summary, min_rows)
                run.figures |= {key: figure for key, figure in figures.items() if key.metric in BY_VERDICTS}
            for name, judged in parts.items():
                run.add_rows(name, _in_order(judged), source)
                if name in run.rows:
                    run.fingerprints[name] = Fingerprint.of(run.rows[name])


def _at_threshold(audit: Audit, spec: str, threshold: float) -> Judged:
    judged, harm = audit.judged[spec], np.array(1)
    if len(judged.classes) > 2:
        likeliest = judge(audit.text_set.with_rows(judged.rows), audit.predictions[spec], threshold=0)
        harm = positions(likeliest.rows["prediction"], pd.Series(judged.classes))
    scored = judged.answered & ~np.isnan(judged.score)
    return replace(judged, predicted=np.where(scored, harm * (judged.score >= threshold), judged.predicted))


def _measured_parts(result: AnyResult) -> Iterator[tuple[str, Result]]:
    if isinstance(result, Result):
        yield "", result
        yield from ((name, part) for name, part in result.categories.items() if isinstance(part, Result))


def figures_of(pair: Pair, result: SlicedSummary, min_rows: int) -> dict[Key, Figure]:
    parts: list[tuple[str, str, Summary]] = [(OVERALL, "", result), *each_slice(result.slices)]
    figures = {}
    for column, value, part in parts:
        comparable = not (isinstance(part, SliceResult) and part.too_small)
        for metric in RESULT_METRICS:
            if column != OVERALL and metric not in BY_SLICE:
                continue
            if (number := part.figure(metric)) is not None and (interval := part.intervals[metric]):
                # Results of version 0.1.0 do not list `too_few_rows`.
                too_few = metric in part.too_few_rows or (metric in BY_SLICE and part.rows_behind(metric) < min_rows)
                estimate = None if too_few else Estimate(number, interval)
                figures[pair.key(column, value, metric)] = Figure(estimate, part.n, comparable)
    return figures


def _in_order(judged: Judged) -> Judged:
    """Rows and classes are sorted, so that two exports of the same rows can be paired."""
    judged = judged.take(judged.rows[["text", "label"]].sort_values(["text", "label"]).index.to_numpy())
    classes = [judged.classes[0], *sorted(judged.classes[1:])]
    codes = np.array([*map(classes.index, judged.classes), len(classes)])
    return replace(judged, classes=classes, truth=codes[judged.truth], predicted=codes[judged.predicted])
