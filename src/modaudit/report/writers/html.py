"""A document as HTML: one page that needs no network, or a fragment with no script."""

import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2
from markupsafe import Markup

from modaudit.core.files import plain
from modaudit.report.document import Block, Chart, Document, EstimateText, MarkedText, Section, walk
from modaudit.report.glossary import terms_in
from modaudit.report.rows import RowList, rows_for_page
from modaudit.report.writers.exports import exports

_ASSETS = Path(__file__).parents[1] / "assets"
_SCRIPTS = ("controls.js", "curves.js", "threshold.js", "tables.js", "rows.js", "terms.js", "report.js")
"""In the page they are one module, in this order."""
_PAGE_BYTES, _LEAST_FOR_ROWS, _MOST_FOR_ROWS = 8_000_000, 1_000_000, 5_000_000


class _Links:
    """Numbers the lists of rows as the page comes to them."""

    def __init__(self) -> None:
        self._numbers: dict[RowList, int] = {}
        self._in_sentence: dict[RowList, bool] = {}

    def number(self, rows: RowList, *, in_sentence: bool = False) -> int:
        self._in_sentence[rows] = in_sentence or self._in_sentence.get(rows, False)
        return self._numbers.setdefault(rows, len(self._numbers))

    def data(self, *rest_of_page: str) -> Markup:
        room = _PAGE_BYTES - sum(len(part.encode()) for part in rest_of_page)
        return rows_for_page(self._in_sentence, min(max(room, _LEAST_FOR_ROWS), _MOST_FOR_ROWS))


def write_page(document: Document) -> str:
    """The whole page, with its styles, scripts, charts' data, rows and exports inside."""
    blocks = list(walk(document.blocks))
    anchors: dict[str, Section] = {}
    for block in blocks:
        if isinstance(block, Section) and block.name:
            anchors.setdefault(block.name, block)
    links, charts = _Links(), plain([block.data for block in blocks if isinstance(block, Chart)])
    return _template("report.html").render(
        document=document,
        interactive=True,
        anchors=anchors,
        links=links,
        terms_in=terms_in,
        chart_data=_packed(json.dumps(charts, separators=(",", ":"), default=links.number)),
        export_data=_packed(json.dumps({table.name: exports(table) for table in document.tables()})),
        version=version("modaudit"),
        script=Markup("\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in _SCRIPTS)),
        style=Markup((_ASSETS / "report.css").read_text(encoding="utf-8")),
    )


def _packed(data: str) -> Markup:
    """Charts and exports would take most of a large page, so they are compressed."""
    return Markup(json.dumps(b64encode(zlib.compress(data.encode())).decode()))


def write_fragment(blocks: Sequence[Block]) -> str:
    """The blocks alone, for a notebook."""
    return _template("notebook.html").render(blocks=blocks, interactive=False, anchors={})


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.tests["estimate"] = lambda cell: isinstance(cell, EstimateText)
    environment.tests["marked"] = lambda cell: isinstance(cell, MarkedText)
    return environment.get_template(name)
