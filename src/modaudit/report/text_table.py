"""Tables for the terminal, which never break a word to fit its width."""

import shutil
from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from modaudit.core.console import printable


class TextTable:
    """Cells wrap between words. Where even that is too wide, each row is printed as a paragraph."""

    def __init__(self, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        self.headers = [printable(header) for header in headers]
        self.rows = [[printable(f"{cell:,}" if isinstance(cell, int) else str(cell)) for cell in row] for row in rows]

    def _widths(self, room: int, gap: int, *, wrap_figures: bool) -> list[int] | None:
        """Headers give way first, then the names on the left, and the figures last."""
        columns = list(zip(self.headers, *self.rows, strict=True))
        widths = [max(map(cell_len, column)) for column in columns]
        words = [max(map(cell_len, " ".join(column).split()), default=0) for column in columns]
        cells = [max([word, *map(cell_len, column[1:])]) for word, column in zip(words, columns, strict=True)]
        room -= gap * (len(columns) - 1)
        for least in (cells, [words[0], *cells[1:]], *[words] * wrap_figures):
            while sum(widths) > room and widths != least:
                widths[max(range(len(widths)), key=lambda at: widths[at] - least[at])] -= 1
        return widths if sum(widths) <= room else None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        roomy = self._widths(options.max_width, 3, wrap_figures=False)
        if (widths := roomy or self._widths(options.max_width, 2, wrap_figures=True)) is None:
            for name, *cells in self.rows:
                figures = (f"{header}: {cell}" for header, cell in zip(self.headers[1:], cells, strict=True))
                yield from (Text(name), Padding.indent(Text("; ".join(figures)), 2))
            return
        drawn = Table(box=box.SIMPLE_HEAD, padding=(0, 1 if roomy else 0, 0, 1), pad_edge=False, show_edge=False)
        for position, (header, width) in enumerate(zip(self.headers, widths, strict=True)):
            drawn.add_column(Text(header), justify="right" if position else "left", width=width, overflow="fold")
        for row in self.rows:
            drawn.add_row(*map(Text, row))
        yield drawn


def show(*parts: TextTable | str) -> None:
    console = Console(highlight=False, width=shutil.get_terminal_size((110, 24)).columns)
    for part in parts:
        console.print(Text(printable(part)) if isinstance(part, str) else part)
