"""A document as Markdown, in which users' text is no markup, mention or link."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from modaudit.core.formats import markdown_table, markdown_text
from modaudit.report.document import Block, Document, Facts, Items, ReportTable, Section, Text


def write_markdown(document: Document, *, level: int = 1) -> str:
    """The document's text, with its title as a heading of this level."""
    return "\n\n".join(_paragraphs([Section(document.title, document.blocks)], level)) + "\n"


def _paragraphs(blocks: Iterable[Block], level: int) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Section):
            title, inner = markdown_text(block.title), _paragraphs(block.blocks, level + bool(block.title))
            if block.style == "fold":
                yield from (f"<details><summary>{title}</summary>", *inner, "</details>")
            else:
                yield from (*[f"{'#' * level} {title}"] * bool(title), *inner)
        elif isinstance(block, ReportTable):
            yield markdown_table(block.headers, block.cells)
        elif isinstance(block, Items):
            yield "\n".join(f"- {_inline(item)}" for item in block.items)
        elif isinstance(block, Facts):
            yield "\n".join(f"- {markdown_text(f'{name}: {value}')}" for name, value in block.pairs)
        elif isinstance(block, Text):
            yield _inline(block)


def _inline(paragraph: Text) -> str:
    """Neighbouring spans are escaped as one, since a mention could straddle two."""
    written = ""
    for is_code, spans in groupby(paragraph.plain_spans, key=lambda span: span.style == "code"):
        text = "".join(span.text for span in spans)
        plain = " " * text.startswith(" ") + markdown_text(text) + " " * text.endswith(" ")
        written += f"`{text}`" if is_code else plain
    return written.strip()
