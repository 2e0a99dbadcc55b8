"""What was tested: the versions of the data and of the moderators, and the fingerprints of their answers."""

from collections.abc import Iterator, Sequence
from typing import Literal

from modaudit.audit.results import FlagResult, Measured, Result
from modaudit.audit.run import Audit
from modaudit.audit.sampled import SampleFacts
from modaudit.core.files import digest
from modaudit.report.document import PAGE, RECORD, Block, Facts, Section, Text, Topic, section
from modaudit.report.sections.limits import left_out
from modaudit.report.subject import Report, TargetView
from modaudit.research.papers.published import leaves

_HASHES = {"revision": "revision", "source": "source file", "fingerprint": "fingerprint"}


@section("Provenance", shown=PAGE, name="provenance", link="Provenance")
def provenance(report: Report) -> Iterator[Block]:
    """All that is known of each set and moderator that was measured."""
    for title, things in {"Sets": report.about_sets, "Moderators": report.about_moderators}.items():
        folds = [
            Section(
                name, [Facts([_fact(*leaf) for leaf in leaves(about) if "format_version" not in leaf[0]])], style="fold"
            )
            for name, about in things.items()
            if "not_measured" not in about
        ]
        yield Section(title, folds)


def _fact(key: Sequence[str], value: object) -> tuple[str, str]:
    # Two functions can have the same settings. What tells their answers apart is in each set's section.
    name = "fingerprint of its settings" if tuple(key) == ("fingerprint",) else " ".join(key).replace("_", " ")
    return name, ", ".join(map(str, value)) if isinstance(value, list) else str(value)


@section(
    "What was judged",
    shown=PAGE,
    style="fold",
    intro="Equal fingerprints of the rows mean the same texts, labels and weights. "
    "Equal fingerprints of answers mean the same decisions and scores on them.",
)
def inputs(view: TargetView) -> Iterator[Block]:
    rows = []
    for name, result in view.measured.items():
        hashes = (result.fingerprints.rows, result.fingerprints.answers) if result.fingerprints else ("–", "–")
        rows.append([name, view.totals(name)[0].rule, *hashes, left_out(view, result) or "none"])
    headers = ["Moderator", "Flags by", "Fingerprint of the rows", "Fingerprint of its answers", "Left out"]
    yield view.table("inputs", headers, rows, text_columns=len(headers))


@section(shown=RECORD, topic=Topic.TESTED)
def tested(report: Report) -> Iterator[Block]:
    """The record's short form of the two sections above."""
    for audit in report.audits:
        yield from map(Text, (*_data(audit), *_moderators(audit)))


def _data(audit: Audit) -> Iterator[str]:
    about, rows = audit.text_set.about, audit.text_set.part("test").rows
    title = ", ".join(str(about[key]) for key in ("title", "citation", "licence") if about.get(key))
    clusters = rows["cluster"].nunique()
    sampled = f"in {clusters:,} clusters" if clusters < len(rows) else "each taken as independent of the others"
    if facts := SampleFacts.of(audit.text_set):
        sampled = f"drawn by group and score from {facts.file_rows:,}, and then labelled"
    yield f"Data: {audit.name}{f' ({title})' * bool(title)}, {len(rows):,} rows, {sampled}."
    results = [result for result in audit.results.values() if isinstance(result, Result | FlagResult)]
    if fingerprints := dict.fromkeys(_fingerprint(result, "rows") for result in results if result.fingerprints):
        yield f"Data version: {', '.join(fingerprints)}, a hash of the texts, labels and weights that were judged."
    if audit.text_set.labelled:
        kind = "Categories" if audit.categories else "Harmful classes"
        # In a user's file, this column may hold anything.
        origins = rows["label_origin"].where(rows["label_origin"].isin(["human", "model", "construction"]), "unstated")
        names = ", ".join(audit.categories or audit.text_set.classes)
        yield f"{kind}: {names}. Origin of the labels: {', '.join(sorted(origins.unique()))}."
    if columns := {name: len(parts) for result in results for name, parts in result.slices.items()}:
        yield f"Slices, and their number of groups: {', '.join(f'{name} ({n:,})' for name, n in columns.items())}."


def _fingerprint(result: Result | FlagResult, of: Literal["rows", "answers"]) -> str:
    """One hash over all targets. The roll-up's own would not show that a category's labels or scores changed."""
    parts = [result, *(result.categories.values() if isinstance(result, Result) else ())]
    hashes = [getattr(part.fingerprints, of) for part in parts if isinstance(part, Measured) and part.fingerprints]
    return hashes[0] if len(hashes) == 1 else digest(hashes)[:16]


def _moderators(audit: Audit) -> Iterator[str]:
    for name, result in audit.results.items():
        if isinstance(result, Result | FlagResult):
            about = result.moderator
            facts = [about["spec"]] if about.get("spec", name) != name else []
            facts += [f"{key} {about[key]}" for key in ("model", "version") if key in about]
            facts += [f"{title} {about[key][:16]}" for key, title in _HASHES.items() if key in about]
            facts += [f"answers {_fingerprint(result, 'answers')}"] if result.fingerprints else []
            yield f"Moderator: {name} ({', '.join(facts) or 'version unknown'})."
