"""One page for a reviewer: what was tested, what was found, and what was not measured. It holds no texts."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Literal

from modaudit.audit.derived.ranking import Ranking, rank
from modaudit.audit.results import Fitted, FlagResult, Latency, Measured, Result
from modaudit.audit.run import REVERSED, Audit
from modaudit.audit.sampled import SampleFacts
from modaudit.core.files import digest
from modaudit.core.formats import markdown_table, markdown_text
from modaudit.report import verdict
from modaudit.report.bound_notes import NOT_AT_FITTED, has_fitted
from modaudit.report.cells import TITLES, figure_text
from modaudit.report.closer_look.headlines import any_discovery, headlines
from modaudit.report.findings import evidence, sentence
from modaudit.report.fitted_digits import fitted_threshold_text
from modaudit.report.notes import is_weighted, moderator_notes, set_notes, threshold_text
from modaudit.report.record_limits import measured_parts, not_measured
from modaudit.report.usage_view import usage_lines
from modaudit.stats.results import Summary

_MOST_FINDINGS = 5
_RATES = ("accuracy", "recall", "false_positive_rate")
_HASHES = {"revision": "revision", "source": "source file", "fingerprint": "fingerprint"}


def render_record(audit: Audit) -> str:
    """As Markdown."""
    today = datetime.now(UTC).date()
    parts = [
        f"# Audit record: {markdown_text(audit.name)}",
        f"Written by modaudit {version('modaudit')} on {today} (UTC). report.html and metrics.json hold every figure.",
        "## What was tested",
        _listed([*_data(audit), *set_notes(audit.text_set), *_moderators(audit)]),
        "## What was found",
        f"Figures are in percent, with {100 * audit.rules.bootstrap.confidence:g}% intervals.",
        _figures(audit),
        _listed([*_best(audit), *_findings(audit)]),
        "## What was not measured",
        _listed([*[NOT_AT_FITTED] * has_fitted(audit), *not_measured(audit)]),
    ]
    return "\n\n".join(parts) + "\n"


def _listed(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {markdown_text(text)}" for text in dict.fromkeys(sentences))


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
    """The roll-up's own would not show that a category's labels or scores changed."""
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


def _figures(audit: Audit) -> str:
    labelled, rows = audit.text_set.labelled, []
    figures = _RATES if labelled else ("flag_rate",)
    for title, result, judged in measured_parts(audit):
        is_roll_up = isinstance(result, Result) and bool(result.categories)
        lines: list[tuple[str, Summary | FlagResult]] = [
            ("a flag in any category" if is_roll_up else threshold_text(result), result)
        ]
        if isinstance(result, Result) and isinstance(fitted := result.fitted, Fitted):
            lines.append((f"{fitted_threshold_text(fitted, judged)}, fitted for {fitted.goal}", fitted))
        if isinstance(result, Result) and result.fitted_by_category:
            lines.append(("each category's fitted threshold", result.fitted_by_category))
        for decided_by, part in lines:
            count = f"{part.n_answered:,}" if isinstance(part, FlagResult) else f"{part.n:,} ({part.n_harmful:,})"
            rows.append([title, decided_by, count, *(figure_text(part, figure) for figure in figures)])
    headers = ["Rows (harmful)", *(TITLES[rate] for rate in _RATES)] if labelled else ["Rows answered", "Flag rate"]
    return markdown_table(["Moderator", "Flags by", *headers], rows)


def _best(audit: Audit) -> Iterator[str]:
    if len(audit.judged) > 1 and isinstance(ranking := rank(audit), Ranking):
        told = [verdict.headline(ranking), verdict.margins(ranking), *verdict.caveats(ranking)]
        yield "On harm of any category: " * bool(audit.categories) + " ".join(filter(None, told))


def _findings(audit: Audit) -> Iterator[str]:
    parts = [(title, result) for title, result, _ in measured_parts(audit)]
    # Every moderator and category has its worst finding told before any has its second.
    found = [(place, title, finding) for title, result in parts for place, finding in enumerate(result.findings)]
    found.sort(key=lambda item: (item[0], -item[2].interval.low))
    for _, title, finding in found[:_MOST_FINDINGS]:
        yield f"{title} {sentence(finding)} ({evidence(finding, weighted=is_weighted(audit.text_set)).rstrip('.')})."
    if len(found) > _MOST_FINDINGS:
        yield f"The report has {len(found) - _MOST_FINDINGS:,} more findings."
    if found and audit.categories:
        yield "Each finding is corrected for the slices of its category, and not for the number of categories."
    if not found and not any(any_discovery(audit, name) for name in audit.judged):
        yield "No failure stood out from chance. That does not show that there is none: the rows may be too few."
    yield from (f"{name}: {line}" for name in audit.judged for line in headlines(audit, name))
    for title, result in parts:
        is_reversed = isinstance(result, Result) and result.looks_reversed
        notes = [*[REVERSED] * is_reversed, *moderator_notes(result)]
        yield from (f"{title}: {note}" for note in notes)
    for name, whole in audit.results.items():
        if isinstance(whole, Result | FlagResult) and isinstance(whole.latency, Latency):
            yield f"{name}: {' '.join(usage_lines(whole))}"
