"""The report's sections in their order, and the page, the record and the summary that are made of them.

To add a section, write its builder in `sections` and list it here. By default, every output then has it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from itertools import groupby

from modaudit.audit.run import Audit
from modaudit.report.document import (
    PAGE,
    RECORD,
    TERMINAL,
    Block,
    Document,
    Items,
    Output,
    ReportTable,
    Section,
    Text,
    Topic,
    section,
    select,
)
from modaudit.report.sections import (
    answers,
    categories,
    clauses,
    closer_look,
    comparisons,
    figures,
    groups,
    label_budget,
    limits,
    notes,
    overview,
    provenance,
    research,
    robustness,
    threshold,
    usage,
)
from modaudit.report.subject import Report, TargetView, with_plain_names
from modaudit.report.writers.html import write_fragment, write_page
from modaudit.report.writers.markdown import write_markdown
from modaudit.report.writers.terminal import show

TARGET_SECTIONS: list[Callable[[TargetView], Section]] = [
    clauses.by_clause,
    groups.groups,
    threshold.threshold,
    figures.side_by_side,
    notes.about_moderators,
    label_budget.whole_file,
    closer_look.closer_look,
    comparisons.disagreement,
    groups.stance,
    figures.no_verdict,
    comparisons.paired_accuracy,
    comparisons.paired_slices,
    figures.confusion,
    figures.changes,
    threshold.curves,
    usage.usage,
    provenance.inputs,
]
"""Those that each set has, and each of its categories."""


@section("The figures", titled=PAGE, name="sets")
def _each_target(report: Report) -> Iterator[Block]:
    for view in report.views:
        title = "Category: " * bool(view.target and report.only_set) + report.name_of(view)
        blocks = [build(view) for build in TARGET_SECTIONS]
        if len(report.views) == 1:
            yield from blocks
        else:
            is_open = view is report.views[0]
            yield Section(title, blocks, titled=PAGE, style="set", is_open=is_open, category=view.category)


SECTIONS: list[Callable[[Report], Section]] = [
    provenance.tested,
    overview.overview,
    answers.first_screen,
    categories.categories,
    _each_target,
    robustness.robustness,
    research.claims,
    research.papers,
    limits.not_measured,
    provenance.provenance,
]


def page_document(report: Report) -> Document:
    """The whole report, for `write_page`."""
    names, view = report.moderators, report.only_set
    sets = view.audit.name + " (model-labelled)" * view.model_labelled if view else f"{len(report.audits)} sets"
    whose = names[0] if len(names) == 1 else f"{len(names)} moderators"
    return Document("Moderation audit", _shown(report, PAGE), f"{whose} on {sets}")


def render_page(audit: Audit, *, show_text: bool = False) -> str:
    """The text of report.html."""
    return write_page(page_document(Report.of(with_plain_names(audit), show_text=show_text)))


def render_record(audit: Audit) -> str:
    """The text of record.md: one page for a reviewer, with the blocks filed by topic. It holds no texts."""
    blocks = _short_form(audit, RECORD)
    topics = [Section(topic.value, _as_bullets(_mapped(blocks, partial(_under, topic)))) for topic in Topic]
    written = f"Written by modaudit {version('modaudit')} on {datetime.now(UTC).date()} (UTC)."
    opening = Text(f"{written} report.html and metrics.json hold every figure.")
    return write_markdown(Document(f"Audit record: {audit.name}", [opening, *topics]))


def print_audit(audit: Audit) -> None:
    """Print the summary."""
    show(*summary(audit))


def notebook_html(audit: Audit) -> str:
    """The summary as HTML, with no script and none of the texts."""
    return write_fragment(summary(audit))


def _shown(report: Report, output: Output) -> list[Block]:
    return select((build(report) for build in SECTIONS), output)


def summary(audit: Audit) -> list[Block]:
    """The terminal's blocks: those about each moderator together, and then the rest."""
    blocks = _short_form(audit, TERMINAL)
    gathered = (_mapped(blocks, partial(_about, name)) for name in (*audit.results, ""))
    return [Section("", own) for own in gathered if own]


def _short_form(audit: Audit, output: Output) -> list[Block]:
    return list(_flattened(_shown(Report.of(audit), output), output, Block()))


def _flattened(blocks: Iterable[Block], output: Output, outer: Block) -> Iterator[Block]:
    """The blocks without the page's layout. Each takes over the moderator, category and topic of what it stood in."""
    for block in blocks:
        topic = outer.topic if block.topic is Topic.FOUND else block.topic
        category = block.category or outer.category
        block = replace(block, moderator=block.moderator or outer.moderator, category=category, topic=topic)
        if isinstance(block, Section) and block.title and output in block.titled:
            inner = list(_flattened(block.blocks, output, replace(block, category="")))
            yield Section(block.title + f", in the category {category}" * bool(category), inner)
        elif isinstance(block, Section | Items):
            yield from _flattened(block.blocks if isinstance(block, Section) else block.items, output, block)
        else:
            yield block


def _mapped(blocks: Iterable[Block], change: Callable[[Block], Iterable[Block]]) -> list[Block]:
    """What `change` makes of each block, in those of the sections that still hold any."""
    kept: list[Block] = []
    for block in blocks:
        if not isinstance(block, Section):
            kept += change(block)
        elif inner := _mapped(block.blocks, change):
            kept.append(replace(block, blocks=inner))
    return kept


def _about(moderator: str, block: Block) -> Iterator[Block]:
    """The part of the block that is about this moderator, cut to the terminal's length."""
    if isinstance(block, ReportTable) and block.by_moderator:
        rows, words = [row[1:] for row in block.rows if row[0] == moderator], block.text_columns - 1
        block = ReportTable(block.headers[1:], rows, "", words, most_on_terminal=block.most_on_terminal)
    elif block.moderator != moderator:
        return
    if not isinstance(block, ReportTable):
        yield block.labelled(block.category) if isinstance(block, Text) else block
    elif block.rows:
        yield replace(block, rows=block.rows[: block.most_on_terminal])
        if (rest := len(block.rows) - block.most_on_terminal) > 0:
            yield Text(f"The report has {rest:,} more.")


def _under(topic: Topic, block: Block) -> Iterator[Block]:
    """The block if it belongs to this topic of the record. A sentence then starts with whom it is about."""
    if block.topic is topic:
        subject = " on ".join(filter(None, (block.moderator, block.category)))
        yield block.labelled(subject) if isinstance(block, Text) else block


def _as_bullets(blocks: Iterable[Block]) -> list[Block]:
    """The blocks, with each run of sentences as a list."""
    merged: list[Block] = []
    for is_sentence, run in groupby(blocks, key=lambda block: isinstance(block, Text) and block.style != "lead"):
        alike = list(run)
        merged += [Items([block for block in alike if isinstance(block, Text)])] if is_sentence else alike
    return merged
