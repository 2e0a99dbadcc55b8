"""A run as one file with no texts, which a user's repository keeps in git for later runs to be held against."""

import json
from collections.abc import Sequence

from modaudit.compare.gate import fingerprints
from modaudit.compare.gate.run import Absence, Figure, Pair, Run
from modaudit.core.files import check_version, plain
from modaudit.stats.comparisons.change import Estimate
from modaudit.stats.intervals.bootstrap import Interval

FORMAT_VERSION = 1


def to_snapshot(run: Run, set_name: str) -> str:
    """A line for each figure, so that git's diff can be read."""
    figures = [
        [key.moderator, key.category, key.slice, key.value, key.metric, figure.rows, figure.comparable, figure.estimate]
        for key, figure in run.figures.items()
    ]
    sections: dict[str, Sequence[object]] = {
        "figures": figures,
        "decisions": [[pair.moderator, pair.category, fingerprints.pack(rows)] for pair, rows in run.rows.items()],
        "not_measured": sorted(str(absence.moderator) for absence in run.absences),
    }
    parts = [f'"format_version": {FORMAT_VERSION}', f'"set": {json.dumps(set_name)}']
    for name, entries in sections.items():
        parts.append(f'"{name}": [' + ",".join(f"\n {json.dumps(plain(entry))}" for entry in entries) + "\n]")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def from_snapshot(text: str, set_name: str, successor: str | None = None) -> Run:
    """The set takes the given name. If it holds one moderator, that one takes the name of its `successor`."""
    stored, run = json.loads(text), Run()
    check_version(stored["format_version"], FORMAT_VERSION, "It")
    if len({entry[0] for entry in stored["figures"]} | set(stored["not_measured"])) != 1:
        successor = None
    for moderator, category, column, value, metric, rows, comparable, stated in stored["figures"]:
        estimate = Estimate(float(stated[0]), Interval(*map(float, stated[1]))) if stated else None
        key = Pair(set_name, successor or moderator, category).key(column, value, metric)
        run.figures[key] = Figure(estimate, int(rows), comparable)
    for moderator, category, packed in stored["decisions"]:
        run.fingerprints[Pair(set_name, successor or moderator, category)] = fingerprints.unpack(packed)
    run.absences = {Absence(set_name, successor or moderator) for moderator in stored["not_measured"]}
    return run
