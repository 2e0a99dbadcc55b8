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
from modaudit.compare.gate.run import ATTACKS, Absence, Figure, Key, Pair, PaperFigure, Run
from modaudit.compare.gate.settings import BY_VERDICTS, FITTED, RESULT_METRICS
from modaudit.core.errors import InputError
from modaudit.core.files import check_version, read_text
from modaudit.core.git import git
from modaudit.core.paths import METRICS
from modaudit.core.tables import NOT_MEASURED, OVERALL, TOO_FEW_ROWS, original_text
from modaudit.research.papers.comparison import Reproduction
from modaudit.sets.textset import ANY
from modaudit.sets.workspace import load_predictions, load_sets
from modaudit.stats.comparisons.change import Estimate
from modaudit.stats.intervals.bootstrap import Interval

_FOLDER_VERSION = 1
"""The newest layout of metrics/ that is read here. provenance.json states it for the whole folder."""
Cells = dict[str, str]


def commit_of(revision: str) -> str:
    """A clone in CI often has the base branch only as the remote's."""
    for name in (revision, f"origin/{revision}"):
        with suppress(InputError):
            return git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    raise InputError(
        f"{revision!r} is not a git revision here. "
        "In a shallow clone, fetch it first. To compare two folders, give both."
    )


def from_commit(revision: str, min_rows: int) -> Run:
    commit, folder = commit_of(revision), f"./{METRICS.as_posix()}/"
    present = [path.rpartition("/")[2] for path in git("ls-tree", "--name-only", commit, folder).splitlines()]
    return _from_metrics(lambda name: git("show", f"{commit}:{folder}{name}"), present, min_rows)


def written_files() -> list[Path]:
    """Those of metrics/ whose stages make all that the gate reads."""
    return [path for name in ("decisions.json", "attacks.csv", "comparisons.csv") if (path := METRICS / name).exists()]


def from_workspace(settings: AuditParams) -> Run:
    present = [path.name for path in METRICS.glob("*")]
    run = _from_metrics(lambda name: read_text(METRICS / name), present, settings.measure.min_rows)
    for name, text_set in load_sets().items():
        try:
            predictions = load_predictions(text_set, [pair.moderator for pair in run.fingerprints if pair.set == name])
        except InputError:
            continue  # Not pulled. The comment says which figures were compared without their rows.
        rows = {
            Pair(name, moderator, "" if target == ANY else target): judged
            for target, part in split_by_target(text_set, predictions, settings.rules).items()
            for moderator, judged in part.judged().items()
        }
        for pair, judged in rows.items():
            if not (stored := run.fingerprints.get(pair)):
                continue
            if fingerprints.Fingerprint.of(judged).data != stored.data:
                continue
            # Settings that do not audit the moderator do not hold its threshold either.
            if pair.moderator in settings.audit and not np.array_equal(judged.predicted, stored.decisions):
                run.faults[str(METRICS)] = f"is stale: data/ and the settings give other verdicts for {pair}"
            run.add_rows(pair, replace(judged, predicted=stored.decisions), METRICS / "decisions.json")
    return run


def _from_metrics(read: Callable[[str], str], present: Collection[str], min_rows: int) -> Run:
    """A run need not have attacks or papers. It is a loss if only the earlier run has them."""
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
        for category, by_set in {"": stored["sets"], **stored.get("categories", {})}.items():
            for name, entries in by_set.items():
                for moderator, packed in entries.items():
                    run.fingerprints[Pair(name, moderator, category)] = fingerprints.unpack(packed)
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


def _estimate(value: str, low: str, high: str) -> Estimate:
    if not all(0 <= float(cell) <= 1 for cell in (value, low, high)):
        raise InputError(f"{value} ({low} to {high}) is not a figure between 0 and 1.")
    return Estimate(float(value), Interval(float(low), float(high)))


def _add_slices(run: Run, name: str, rows: list[Cells], min_rows: int) -> None:
    for row in rows:
        category = row.get("category", "")
        if row["note"] == NOT_MEASURED:
            run.absences |= set() if category else {Absence(name, row["moderator"])}
        elif row["slice"] != BEFORE_JUDGE and (row["slice"], row["value"]) != (AT_FITTED, BY_CATEGORY):
            fitted = row["slice"] == AT_FITTED
            pair = Pair(name, row["moderator"], category + FITTED * fitted)
            group = (OVERALL, "") if fitted else (row["slice"], row["value"])
            for metric in BY_VERDICTS if fitted else RESULT_METRICS:
                value, low, high = (row.get(metric + end, "") for end in ("", "_low", "_high"))
                if value == TOO_FEW_ROWS or (value and low):
                    too_few = value == TOO_FEW_ROWS or int(row["n"]) < min_rows
                    figure = Figure(None if too_few else _estimate(value, low, high), int(row["n"]), not row["note"])
                    run.figures[pair.key(*group, metric)] = figure


def _add_attacks(run: Run, rows: list[Cells]) -> None:
    """Each attack's restricted rate."""
    for row in rows:
        if row.get("note") == NOT_MEASURED:
            run.absences.add(Absence(ATTACKS, row["moderator"], row["attack"] or None))
        elif (row["slice"], row["variant"]) == (OVERALL, "restricted") and row["success_rate"]:
            key, rate = Key(ATTACKS, row["moderator"], "attack", row["attack"], "success_rate"), row["success_rate"]
            estimate = None if rate == TOO_FEW_ROWS else _estimate(rate, row["low"], row["high"])
            run.figures[key], run.attacked_texts[key] = Figure(estimate, int(row["attacked"])), row["data"]


def _add_papers(run: Run, rows: list[Cells]) -> None:
    for row in rows:
        if row["kind"] != Reproduction.SUBSTITUTE:
            reproduced = None if row["kind"] == Reproduction.NOT_MEASURED else float(row["reproduced"])
            run.papers[row["key"]] = PaperFigure(float(row["published"]), reproduced)
