"""How figures are written."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import Any

from modaudit.core.tables import TOO_FEW_ROWS

_MOST_CHARACTERS = 1000
_LINKED_WORD = re.compile(
    r"(?<![^\s|`<>])([^\s|`<>]*?(?:@\w|#\d|://|www\.|\bgh-\d|(?<!\w):[\w+-]+:)[^\s|`<>]*)", re.IGNORECASE
)


def percent(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else f"{100 * value:.{digits}f}"


def decimals(limits: Sequence[float]) -> int:
    """As many as a percentage needs for the ends of this interval to differ."""
    return sum(limits[1] - limits[0] < width for width in (0.02, 0.002))


def rate_text(rate: float | None, limits: Sequence[float] | None) -> str:
    if not limits:
        return percent(rate)
    digits = decimals(limits)
    if rate is None:
        return f"{percent(limits[0], digits)} to {percent(limits[1], digits)}"
    return f"{percent(rate, max(digits, 1))} ({percent(limits[0], digits)}–{percent(limits[1], digits)})"


def with_interval(result: Mapping[str, Any], figure: str) -> str:
    if figure in result.get("too_few_rows", ()):
        return TOO_FEW_ROWS
    return rate_text(result.get(figure), result.get("intervals", {}).get(figure))


def excerpt(text: str) -> str:
    return text[:_MOST_CHARACTERS] + ("…" if len(text) > _MOST_CHARACTERS else "")


def markdown_text(value: object) -> str:
    """As plain text in a table or a sentence: no markup, no line break, no mention and no link.

    No escape keeps GitHub from linking a mention, an issue or an address, so such a word is set as code.
    """
    parts = _LINKED_WORD.split(" ".join(str(value).split()))
    return "".join(f"`{part}`" if at % 2 else _escaped(part) for at, part in enumerate(parts))


def _escaped(text: str) -> str:
    return re.sub(r"([\\*_\[\]|~#$!])", r"\\\1", html.escape(text, quote=False)).replace("`", "&#96;")


def markdown_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [map(markdown_text, headers), ["---"] * len(headers), *(map(markdown_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
