"""How figures are written."""

from collections.abc import Mapping
from typing import Any


def percent(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else f"{100 * value:.{digits}f}"


def with_interval(result: Mapping[str, Any], figure: str, digits: int = 1) -> str:
    limits = result.get("intervals", {}).get(figure)
    text = percent(result.get(figure), digits)
    return f"{text} ({percent(limits[0], 0)}–{percent(limits[1], 0)})" if limits else text


def unanswered(result: Mapping[str, Any]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in result["outcomes"].items() if count and name != "ok")
