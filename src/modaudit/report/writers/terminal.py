"""Blocks on the terminal. No word is broken to fit its width, and no user's text can steer it."""

import shutil
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text as RichText

from modaudit.core.console import printable
from modaudit.report.document import Block, Facts, Items, ReportTable, Section, Text


def show(*blocks: Block | str) -> None:
    """Print the blocks. A string is a paragraph."""
    console = Console(highlight=False, width=shutil.get_terminal_size((110, 24)).columns)
    for line in _lines((Text(block, "lead") if isinstance(block, str) else block for block in blocks), console.width):
        console.print(RichText(printable(line)) if isinstance(line, str) else line)


def _lines(blocks: Iterable[Block], width: int) -> Iterator[RenderableType]:
    """A blank line comes before each section, and before a table that nothing introduces."""
    introduced = True
    for block in blocks:
        if isinstance(block, Section):
            yield from ("", *filter(None, [block.title]), *_lines(block.blocks, width))
        elif isinstance(block, ReportTable):
            yield from (*[""] * (not introduced), *_table(block, width))
        elif isinstance(block, Items):
            yield from _lines(block.items, width)
        elif isinstance(block, Facts):
            yield from (f"{name}: {value}" for name, value in block.pairs)
        elif isinstance(block, Text):
            yield "".join(span.text for span in block.plain_spans)
        introduced = isinstance(block, Text) and block.style == "lead"


def _table(table: ReportTable, width: int) -> Iterator[RenderableType]:
    """Cells wrap between words. Where even that is too wide, each row is printed as a paragraph."""
    headers, *rows = ([printable(cell) for cell in row] for row in (table.headers, *table.cells))
    columns = list(zip(headers, *rows, strict=True))
    roomy = _widths(columns, width, 3, table.text_columns)
    if (widths := roomy or _widths(columns, width, 2, table.text_columns, len(columns))) is None:
        for name, *cells in rows:
            figures = (f"{header}: {cell}" for header, cell in zip(headers[1:], cells, strict=True))
            yield from (RichText(name), Padding.indent(RichText("; ".join(figures)), 2))
        return
    drawn = Table(box=box.SIMPLE_HEAD, padding=(0, 1 if roomy else 0, 0, 1), pad_edge=False, show_edge=False)
    for at, (header, size) in enumerate(zip(headers, widths, strict=True)):
        drawn.add_column(
            RichText(header), justify="left" if at < table.text_columns else "right", width=size, overflow="fold"
        )
    for row in rows:
        drawn.add_row(*map(RichText, row))
    yield drawn


def _widths(columns: Sequence[Sequence[str]], room: int, gap: int, *wrapped: int) -> list[int] | None:
    """Widths that fit the room, or None. Headers wrap first, and then the first `wrapped` columns, count by count."""
    widths = [max(map(cell_len, column)) for column in columns]
    words = [max(map(cell_len, " ".join(column).split()), default=0) for column in columns]
    cells = [max([word, *map(cell_len, column[1:])]) for word, column in zip(words, columns, strict=True)]
    room -= gap * (len(columns) - 1)
    for least in (words[:count] + cells[count:] for count in (0, *wrapped)):
        while sum(widths) > room and widths != least:
            widths[max(range(len(widths)), key=lambda at: widths[at] - least[at])] -= 1
    return widths if sum(widths) <= room else None
