"""The run in a folder of `modaudit evaluate`, and in gate.json: its copy with no texts, which git keeps."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.audit.figures import AT_FITTED, BEFORE_JUDGE, BY_CATEGORY, Figure, by_place, figure_table, figures_at
from modaudit.audit.results import AnyResult, FlagResult, Result, each_slice
from modaudit.audit.run import Audit
from modaudit.audit.steps.slices import summarize_slices
from modaudit.audit.storage.folder import load_saved
from modaudit.audit.storage.metrics_json import read_results
from modaudit.compare.gate import fingerprints
from modaudit.compare.gate.fingerprints import Fingerprint
from modaudit.compare.gate.run import Absence, FigureKey, Run, Subject, stated
from modaudit.compare.matching import in_sorted_order, successors
from modaudit.core.errors import InputError
from modaudit.core.files import check_version, plain
from modaudit.core.tables import OVERALL
from modaudit.sets.textset import ANY
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.judged import Judged, judge, positions

_SNAPSHOT_VERSION = 1
_FITTED = f" {AT_FITTED}"
"""Ends the stored category of the verdicts at a fitted threshold."""


def from_folders(old: Path, new: Path, min_rows: int) -> tuple[Run, Run]:
    """Return both runs. Two folders of one moderator each hold a model and its successor, whatever their SPECs."""
    earlier, later = Run(), Run()
    before, after = _results(old, earlier), _results(new, later)
    named = (result.set for result in [*after.values(), *before.values()] if isinstance(result, Result))
    set_name = next((str(about["name"]) for about in named if about), "data")
    successor = successors(before, after) if len(before) == len(after) == 1 else {}
    _fill(earlier, old, before, {spec: Subject(set_name, successor.get(spec, spec)) for spec in before}, min_rows)
    _fill(later, new, after, {spec: Subject(set_name, spec) for spec in after}, min_rows)
    return earlier, later


def from_folder(folder: Path, set_name: str, min_rows: int) -> Run:
    """Return the folder's run, with its set under this name."""
    results = _results(folder, run := Run())
    _fill(run, folder, results, {spec: Subject(set_name, spec) for spec in results}, min_rows)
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


def _fill(
    run: Run, folder: Path, results: Mapping[str, AnyResult], subjects: Mapping[str, Subject], min_rows: int
) -> None:
    """Add the folder's figures and judged rows to the run. `subjects` says what each moderator is called in it."""
    tables: dict[tuple[str, Subject], list[Figure]] = {}
    for spec, result in results.items():
        for figure in figure_table({spec: result}):
            subject = subjects[spec]._replace(target=figure.place.target)
            if figure.metric:
                tables.setdefault((spec, subject), []).append(figure)
            elif subject.target == ANY:
                run.absences.add(Absence(subject.set, subject.moderator))
    for (_, subject), table in tables.items():
        run.add_table(subject, table, min_rows)
    if not tables:
        return
    with run.reading(source := folder / "predictions.parquet"):
        audits = load_saved(folder).by_target
        for (spec, subject), table in tables.items():
            audit = audits[subject.target]
            verdicts = {subject: audit.judged[spec]}
            if (threshold := _fitted_threshold(table)) is not None:
                fitted = subject._replace(fitted=True)
                verdicts[fitted] = _at_threshold(audit, spec, threshold)
                run.add_table(fitted, _measured_again(table, verdicts[fitted], audit, min_rows), min_rows)
            for whose, judged in verdicts.items():
                run.add_rows(whose, in_sorted_order(judged), source)
                if whose in run.rows:
                    run.fingerprints[whose] = Fingerprint.of(run.rows[whose])


def _fitted_threshold(table: list[Figure]) -> float | None:
    values = (figure.place.value for figure in table if figure.place.slice == AT_FITTED)
    return next((float(value) for value in values if value != BY_CATEGORY), None)


def _measured_again(table: list[Figure], judged: Judged, audit: Audit, min_rows: int) -> list[Figure]:
    """Return the figures of other verdicts in the table's slices. At a fitted threshold, an audit stores no slices."""
    places = list(by_place(table))
    columns = dict.fromkeys(place.slice for place in places if place.slice not in (OVERALL, AT_FITTED, BEFORE_JUDGE))
    summary = summarize_slices(judged, list(columns), audit.rules.bootstrap, min_rows=min_rows)
    figures = list(figures_at(overall := places[0], summary))
    for column, value, part in each_slice(summary.slices):
        figures += figures_at(overall._replace(slice=column, value=value), part)
    return figures


def _at_threshold(audit: Audit, spec: str, threshold: float) -> Judged:
    """Return the moderator's rows with the verdicts that this threshold gives."""
    judged, harm = audit.judged[spec], np.array(1)
    if len(judged.classes) > 2:
        likeliest = judge(audit.text_set.with_rows(judged.rows), audit.predictions[spec], threshold=0)
        harm = positions(likeliest.rows["prediction"], pd.Series(judged.classes))
    scored = judged.answered & ~np.isnan(judged.score)
    return replace(judged, predicted=np.where(scored, harm * (judged.score >= threshold), judged.predicted))


def to_snapshot(run: Run, set_name: str) -> str:
    """Return the text of gate.json. It has a line for each figure, so that git's diff can be read."""
    figures = [
        [*_stored(key.subject), key.slice, key.value, key.metric, figure.rows, figure.comparable, stated(figure)]
        for key, figure in run.figures.items()
    ]
    sections: dict[str, Sequence[object]] = {
        "figures": figures,
        "decisions": [[*_stored(subject), fingerprints.pack(rows)] for subject, rows in run.rows.items()],
        "not_measured": sorted(str(absence.moderator) for absence in run.absences),
    }
    parts = [f'"format_version": {_SNAPSHOT_VERSION}', f'"set": {json.dumps(set_name)}']
    for name, entries in sections.items():
        parts.append(f'"{name}": [' + ",".join(f"\n {json.dumps(plain(entry))}" for entry in entries) + "\n]")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def from_snapshot(text: str, set_name: str, successor: str | None = None) -> Run:
    """Return the run in gate.json, under `set_name`. If it has one moderator, that one is renamed to `successor`."""
    stored, run = json.loads(text), Run()
    check_version(stored["format_version"], _SNAPSHOT_VERSION, "It")
    if len({entry[0] for entry in stored["figures"]} | set(stored["not_measured"])) != 1:
        successor = None
    for moderator, category, column, value, metric, rows, comparable, numbers in stored["figures"]:
        estimate = (float(numbers[0]), Interval(*map(float, numbers[1]))) if numbers else None
        key = FigureKey(_subject(set_name, successor or moderator, category), column, value, metric)
        run.add_figure(key, estimate, int(rows), comparable)
    for moderator, category, packed in stored["decisions"]:
        run.fingerprints[_subject(set_name, successor or moderator, category)] = fingerprints.unpack(packed)
    run.absences = {Absence(set_name, successor or moderator) for moderator in stored["not_measured"]}
    return run


def _stored(subject: Subject) -> tuple[str, str]:
    return subject.moderator, subject.category + _FITTED * subject.fitted


def _subject(set_name: str, moderator: str, category: str) -> Subject:
    return Subject(set_name, moderator, category.removesuffix(_FITTED) or ANY, category.endswith(_FITTED))
