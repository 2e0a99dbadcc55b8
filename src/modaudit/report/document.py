"""The document model: sections of sentences, lists, tables and charts.

All text in it is plain text, which each writer escapes in its own way.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from enum import Enum, Flag, auto
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, ParamSpec, Self, TypeAlias

from modaudit.core.tables import Row

if TYPE_CHECKING:
    from modaudit.report.rows import RowList

Arguments = ParamSpec("Arguments")
Link: TypeAlias = "RowList | str | None"
"""What some words lead to on the page: a list of rows, or the section of this `name`."""


class Output(Flag):
    """Where a block is shown. One that is not on the page is the short form of something that is."""

    PAGE = auto()
    TERMINAL = auto()
    """A notebook shows the same."""
    RECORD = auto()


PAGE, TERMINAL, RECORD = Output.PAGE, Output.TERMINAL, Output.RECORD
EVERYWHERE = PAGE | TERMINAL | RECORD


class Topic(Enum):
    """The headings of the record, in their order."""

    TESTED = "What was tested"
    FOUND = "What was found"
    NOT_MEASURED = "What was not measured"


@dataclass(frozen=True, kw_only=True)
class Block:
    """A part of a document. What a section says here holds for all that is in it."""

    shown: Output = EVERYWHERE
    moderator: str = ""
    """Whom it is about. The terminal gathers a moderator's blocks, and the other outputs name it."""
    category: str = ""
    topic: Topic = Topic.FOUND
    """Where the record files it."""


class Span(NamedTuple):
    """Words of a sentence that are set apart. `code` and `strong` are elements, and other styles classes."""

    text: str
    style: str = ""
    link: Link = None


@dataclass(frozen=True)
class Text(Block):
    """A paragraph."""

    content: str | Sequence[str | Span]
    style: str = ""
    """A class of the page, such as `note` or `caveat`. A `lead` introduces the table that follows."""
    bars: Sequence[float] = ()
    """Shares that the page draws below it: one of errors, and perhaps one to compare it with."""

    @property
    def spans(self) -> list[Span]:
        parts = [self.content] if isinstance(self.content, str) else self.content
        return [Span(part) if isinstance(part, str) else part for part in parts]

    @property
    def plain_spans(self) -> list[Span]:
        """The spans for an output without styles: a `note` is put in brackets, and an `action` is left out."""
        return [Span(f"({s.text})") if s.style == "note" else s for s in self.spans if s.style != "action"]

    def labelled(self, label: str) -> "Text":
        """This paragraph after "label: ", if there is a label."""
        return replace(self, content=[f"{label}: ", *self.spans]) if label else self


@dataclass(frozen=True)
class Items(Block):
    """A list. The page numbers `steps`."""

    items: Sequence[Text]
    style: Literal["bullets", "ranked", "steps"] = "bullets"


@dataclass(frozen=True)
class Facts(Block):
    """A list of names, each with its value."""

    pairs: Sequence[tuple[str, str]]


class MarkedText(str):
    """A cell that the page sets apart: with a class such as `weak`, a link, or a shade."""

    style: str
    link: Link
    shade: float | None
    """Its share of errors, which the page's one scale turns into a colour."""

    def __new__(cls, text: str, *, style: str = "", link: Link = None) -> Self:
        cell = super().__new__(cls, text)
        cell.style, cell.link, cell.shade = style, link, None
        return cell

    def marked(self, link: Link, shade: float | None = None) -> Self:
        cell = copy(self)
        cell.link, cell.shade = link, shade
        return cell


class EstimateText(MarkedText):
    """A figure with its interval. It reads as one cell, and an export gives each of its `parts` a column."""

    parts: tuple[str, str, str]


@dataclass(frozen=True)
class ReportTable(Block):
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    name: str = ""
    """Of its exported files. A table with none is not exported."""
    text_columns: int = 1
    """So many columns on the left hold words, and the rest figures, which a CSV export keeps numeric."""
    filters: int = 0
    """So many columns on the left become menus on the screen, which choose the rows. Print and exports keep all."""
    colours: str = "wrong"
    """What its cells' shades are a share of, for the legend."""
    by_moderator: bool = False
    """Whether the first column names moderators, so that the terminal can give each its own rows."""
    most_on_terminal: int = 20
    """How many of a moderator's rows, or else of all rows, an audit's summary shows."""

    @property
    def cells(self) -> list[list[str]]:
        """The rows as people read them, with commas in counts."""
        return [
            [cell if isinstance(cell, str) else f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row]
            for row in self.rows
        ]


@dataclass(frozen=True)
class Chart(Block):
    """Drawn from `data` by the function of the page's scripts that `kind` names. Only the page shows it."""

    kind: str
    data: Row
    shown: Output = field(default=PAGE, kw_only=True)


@dataclass(frozen=True)
class Section(Block):
    """Blocks under a title. It is left out of an output that shows none of them."""

    title: str
    blocks: Iterable[Block]
    """A generator is run only for an output that shows the section, so the terminal does not wait for charts."""
    titled: Output = EVERYWHERE
    """Where the title is shown. Elsewhere the blocks stand alone."""
    intro: str = ""
    """Small print under the title, on the page."""
    aside: str = ""
    """Small print beside the title, on the page."""
    style: Literal["", "fold", "set", "cards", "card"] = ""
    """A `fold` or a `set` opens on a click. `cards` holds a `card` for each of the `four_answers`."""
    is_open: bool = False
    name: str = ""
    """What links, styles and tests know it by. Where several have it, that is the first."""
    link: str = ""
    """Its entry in the page's menu."""


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]
    aside: str = ""

    def tables(self) -> list[ReportTable]:
        """The tables that can be exported."""
        return [block for block in walk(self.blocks) if isinstance(block, ReportTable) and block.name]


def section(
    title: str = "", **fields: Any
) -> Callable[[Callable[Arguments, Iterable[Block]]], Callable[Arguments, Section]]:
    """A decorator that makes a generator of blocks the builder of a `Section` with these fields."""

    def decorate(blocks: Callable[Arguments, Iterable[Block]]) -> Callable[Arguments, Section]:
        @wraps(blocks)
        def build(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Section:
            return Section(title, blocks(*args, **kwargs), **fields)

        return build

    return decorate


def four_answers(
    rely: Iterable[Block], whom: Iterable[Block], sure: Iterable[Block], then: Iterable[Block], *, several: bool
) -> Section:
    """The cards of a first screen, about one moderator or several."""
    cards = {
        "rely": (f"Can I rely on {'them' if several else 'it'}?", rely),
        "whom": (f"Whom {'do they' if several else 'does it'} fail?", whom),
        "sure": ("How sure is that?", sure),
        "next": ("What do I do next?", then),
    }
    return Section(
        "", [Section(*card, titled=PAGE, style="card", name=name) for name, card in cards.items()], style="cards"
    )


def select(blocks: Iterable[Block], output: Output) -> list[Block]:
    """The blocks that this output shows, without empty tables, lists and sections."""
    kept: list[Block] = []
    for block in blocks:
        if output not in block.shown:
            continue
        if isinstance(block, Section):
            kept += [replace(block, blocks=inner)] if (inner := select(block.blocks, output)) else []
        elif isinstance(block, Items):
            items = [item for item in block.items if output in item.shown]
            kept += [replace(block, items=items)] if items else []
        elif not isinstance(block, ReportTable | Facts) or (block.pairs if isinstance(block, Facts) else block.rows):
            kept.append(block)
    return kept


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Every block at any depth, in reading order."""
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)
