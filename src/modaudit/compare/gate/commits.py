"""Read the pipeline's run from the folder metrics/, in a commit or in the workspace."""

import csv
import io
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from modaudit.audit.figures import AT_FITTED, BEFORE_JUDGE, BY_CATEGORY
from modaudit.audit.settings import AuditParams
from modaudit.audit.targets import split_by_target
from modaudit.compare.gate import fingerprints
from modaudit.compare.gate.run import ATTACKS, SUCCESS_RATE, Absence, FigureKey, PaperFigure, Run, Subject
from modaudit.core.errors import InputError
from modaudit.core.files import check_version, read_text
from modaudit.core.git import git
from modaudit.core.paths import METRICS
from modaudit.core.tables import NOT_MEASURED, OVERALL, TOO_FEW_ROWS, original_text
from modaudit.research.papers.comparison import Reproduction
from modaudit.sets.textset import ANY
from modaudit.sets.workspace import load_predictions, load_sets
from modaudit.stats.intervals.bootstrap import Interval

_FOLDER_VERSION = 1
"""The newest layout of metrics/ that is read here. provenance.json states it for the whole folder."""
Cells = dict[str, str]


def commit_of(revision: str) -> str:
    """Return the hash of a revision. A clone in CI often has the base branch only as origin's, so that is tried too."""
    for name in (revision, f"origin/{revision}"):
        with suppress(InputError):
            return git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    raise InputError(
        f"{revision!r} is not a git revision here. "
        "In a shallow clone, fetch it first. To compare two folders, give both."
    )


def from_commit(revision: str, min_rows: int) -> Run:
    """Return the run whose metrics/ the revision holds."""
    commit, folder = commit_of(revision), f"./{METRICS.as_posix()}/"
    present = [path.rpartition("/")[2] for path in git("ls-tree", "--name-only", commit, folder).splitlines()]
    return _from_metrics(lambda name: git("show", f"{commit}:{folder}{name}"), present, min_rows)


def written_files() -> list[Path]:
    """Return a file of metrics/ for each stage whose output the gate reads."""
    return [path for name in ("decisions.json", "attacks.csv", "comparisons.csv") if (path := METRICS / name).exists()]


def from_workspace(settings: AuditParams) -> Run:
    """Return the run in the workspace's metrics/, with its judged rows where data/ has them."""
    present = [path.name for path in METRICS.glob("*")]
    run = _from_metrics(lambda name: read_text(METRICS / name), present, settings.measure.min_rows)
    for name, text_set in load_sets().items():
        try:
            predictions = load_predictions(
                text_set, [subject.moderator for subject in run.fingerprints if subject.set == name]
            )
        except InputError:
            continue  # Not pulled. The comment says which figures were compared without their rows.
        rows = {
            Subject(name, moderator, target): judged
            for target, part in split_by_target(text_set, predictions, settings.rules).items()
            for moderator, judged in part.judged().items()
        }
        for subject, judged in rows.items():
            if not (stored := run.fingerprints.get(subject)):
                continue
            if fingerprints.Fingerprint.of(judged).data != stored.data:
                continue
            # Settings that do not audit the moderator do not hold its threshold either.
            if subject.moderator in settings.audit and not np.array_equal(judged.predicted, stored.decisions):
                run.faults[str(METRICS)] = f"is stale: data/ and the settings give other verdicts for {subject}"
            run.add_rows(subject, replace(judged, predicted=stored.decisions), METRICS / "decisions.json")
    return run


def _from_metrics(read: Callable[[str], str], present: Collection[str], min_rows: int) -> Run:
    """Return the run in these files. Those of attacks and papers may be absent."""
    run, sets = Run(from_pipeline=True), {}
    with run.reading(METRICS / "provenance.json"):
        sets = dict(_versioned(read("provenance.json"), _FOLDER_VERSION)["sets"])
    with run.reading(METRICS / "summary.json"):
        json.loads(read("summary.json"))
    for name, about in sets.items():
        with run.reading(METRICS / f"slices/{name}.csv"):
            if "not_measured" in about:
                run.absences.add(Absence(name))
            else:
                _add_slices(run, name, _table(read(f"slices/{name}.csv")), min_rows)
    with run.reading(METRICS / "decisions.json"):
        stored = _versioned(read("decisions.json"), fingerprints.FORMAT_VERSION)
        for target, by_set in {ANY: stored["sets"], **stored.get("categories", {})}.items():
            for name, entries in by_set.items():
                for moderator, packed in entries.items():
                    run.fingerprints[Subject(name, moderator, target)] = fingerprints.unpack(packed)
    for name, add in (("attacks.csv", _add_attacks), ("comparisons.csv", _add_papers)):
        if name in present:
            with run.reading(METRICS / name):
                add(run, _table(read(name)))
    return run


def _versioned(text: str, newest: int) -> Any:
    stored = json.loads(text)
    check_version(stored.get("format_version", 1), newest, "It")
    return stored


def _table(text: str) -> list[Cells]:
    return [{name: original_text(cell) for name, cell in row.items()} for row in csv.DictReader(io.StringIO(text))]


def _estimate(value: str, low: str, high: str) -> tuple[float, Interval]:
    if not all(0 <= float(cell) <= 1 for cell in (value, low, high)):
        raise InputError(f"{value} ({low} to {high}) is not a figure between 0 and 1.")
    return float(value), Interval(float(low), float(high))


def _add_slices(run: Run, name: str, rows: list[Cells], min_rows: int) -> None:
    for row in rows:
        category = row.get("category", "")
        if row["note"] == NOT_MEASURED:
            run.absences |= set() if category else {Absence(name, row["moderator"])}
        elif row["slice"] != BEFORE_JUDGE and (row["slice"], row["value"]) != (AT_FITTED, BY_CATEGORY):
            fitted = row["slice"] == AT_FITTED
            subject = Subject(name, row["moderator"], category or ANY, fitted)
            column, group = (OVERALL, "") if fitted else (row["slice"], row["value"])
            for metric in subject.metrics(column):
                value, low, high = (row.get(metric + end, "") for end in ("", "_low", "_high"))
                if value == TOO_FEW_ROWS or (value and low):
                    too_few = value == TOO_FEW_ROWS or int(row["n"]) < min_rows
                    estimate = None if too_few else _estimate(value, low, high)
                    run.add_figure(FigureKey(subject, column, group, metric), estimate, int(row["n"]), not row["note"])


def _add_attacks(run: Run, rows: list[Cells]) -> None:
    """Add each attack's success rate in the variant that keeps identity words."""
    for row in rows:
        if row.get("note") == NOT_MEASURED:
            run.absences.add(Absence(ATTACKS, row["moderator"], row["attack"] or None))
        elif (row["slice"], row["variant"]) == (OVERALL, "restricted") and row[SUCCESS_RATE]:
            key, rate = (
                FigureKey(Subject(ATTACKS, row["moderator"]), "attack", row["attack"], SUCCESS_RATE),
                row[SUCCESS_RATE],
            )
            estimate = None if rate == TOO_FEW_ROWS else _estimate(rate, row["low"], row["high"])
            run.add_figure(key, estimate, int(row["attacked"]))
            run.attacked_texts[key] = row["data"]


def _add_papers(run: Run, rows: list[Cells]) -> None:
    for row in rows:
        if row["kind"] != Reproduction.SUBSTITUTE:
            reproduced = None if row["kind"] == Reproduction.NOT_MEASURED else float(row["reproduced"])
            run.papers[row["key"]] = PaperFigure(float(row["published"]), reproduced)
