"""A document as HTML: one page that needs no network, or a fragment with no script."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2
from markupsafe import Markup

from modaudit.core.errors import InputError
from modaudit.core.files import cache_folder, digest, plain, write_text
from modaudit.report.document import Block, Chart, Document, EstimateText, MarkedText, walk
from modaudit.report.writers.exports import exports

_ASSETS = Path(__file__).parents[1] / "assets"
_SCRIPTS = ("controls.js", "charts.js", "threshold.js", "tables.js", "report.js")
"""In the page they are one module, in this order."""


def write_page(document: Document) -> str:
    """The whole page, with its styles, scripts, charts' data and exports inside."""
    data = {
        "charts": [block.data for block in walk(document.blocks) if isinstance(block, Chart)],
        "exports": {table.name: exports(table) for table in document.tables()},
    }
    return _template("report.html").render(
        document=document,
        interactive=True,
        data=plain(data),
        version=version("modaudit"),
        library=Markup(vega_script() if data["charts"] else ""),
        script=Markup("\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in _SCRIPTS)),
        style=Markup((_ASSETS / "report.css").read_text(encoding="utf-8")),
    )


def write_fragment(blocks: Sequence[Block]) -> str:
    """The blocks alone, for a notebook."""
    return _template("notebook.html").render(blocks=blocks, interactive=False)


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.tests["estimate"] = lambda cell: isinstance(cell, EstimateText)
    environment.tests["marked"] = lambda cell: isinstance(cell, MarkedText)
    return environment.get_template(name)


def vega_script() -> str:
    """The charting library as one script. Bundling it takes seconds, so it is kept in the cache folder."""
    path = cache_folder() / "charts" / f"vl-convert-{version('vl-convert-python')}.txt"
    with suppress(OSError, ValueError):
        checksum, _, script = path.read_bytes().decode().partition("\n")
        if checksum == digest(script):
            return script
    import vl_convert

    script = vl_convert.javascript_bundle().replace("</script", "<\\/script")  # type: ignore[call-arg]
    with suppress(InputError):  # With no room for it, the next report bundles it again.
        write_text(path, f"{digest(script)}\n{script}")
    return script
