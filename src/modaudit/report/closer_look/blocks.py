"""All the blocks of an audit."""

from collections.abc import Iterator

from modaudit.audit.results import Measured, Result
from modaudit.audit.run import Audit
from modaudit.report.closer_look.adjusted import adjusted_block
from modaudit.report.closer_look.block import Block
from modaudit.report.closer_look.discoveries import discovery_block
from modaudit.report.closer_look.doubts import doubts_block
from modaudit.report.text_table import TextTable
from modaudit.sets.textset import ANY

_MOST_LINES = 10


def blocks_of(audit: Audit, name: str, prefix: str = "", *, show_text: bool = False) -> Iterator[Block]:
    """The names of their tables start with `prefix`."""
    result, key = audit.results[name], f"{prefix}{list(audit.results).index(name) + 1}"
    if isinstance(result, Result) and result.discovered is not None and result.search:
        yield discovery_block(key, result.discovered, result.search, show_text=show_text)
    if isinstance(result, Measured) and result.adjusted:
        yield adjusted_block(key, result.adjusted, audit.rules.min_rows)
    if isinstance(result, Result) and result.doubtful:
        yield doubts_block(key, result, result.doubtful)


def closer_look_lines(audit: Audit, name: str) -> Iterator[TextTable | str]:
    """For the roll-up and for each category."""
    parts = {ANY: audit, **audit.categories} if audit.categories else {"": audit}
    for category, part in parts.items():
        for block in blocks_of(part, name):
            yield f"\n{block.title}" + f", in the category {category}" * bool(category)
            if rows := block.table.rows:
                yield TextTable(block.table.headers, rows[:_MOST_LINES])
            if len(rows) > _MOST_LINES:
                yield f"The report has {len(rows) - _MOST_LINES:,} more."
            yield from block.notes
