"""gate.json: a run as one file with no texts, which a user's repository keeps in git as the gate's baseline."""

import json
from collections.abc import Sequence

from modaudit.audit.figures import AT_FITTED
from modaudit.compare.gate import fingerprints
from modaudit.compare.gate.run import Absence, FigureKey, Run, Subject, stated
from modaudit.core.files import check_version, plain
from modaudit.sets.textset import ANY
from modaudit.stats.intervals.bootstrap import Interval

FORMAT_VERSION = 1
_FITTED = f" {AT_FITTED}"
"""Ends the stored category of the verdicts at a fitted threshold."""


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
    parts = [f'"format_version": {FORMAT_VERSION}', f'"set": {json.dumps(set_name)}']
    for name, entries in sections.items():
        parts.append(f'"{name}": [' + ",".join(f"\n {json.dumps(plain(entry))}" for entry in entries) + "\n]")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def from_snapshot(text: str, set_name: str, successor: str | None = None) -> Run:
    """Return the run in gate.json, under `set_name`. If it has one moderator, that one is renamed to `successor`."""
    stored, run = json.loads(text), Run()
    check_version(stored["format_version"], FORMAT_VERSION, "It")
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
