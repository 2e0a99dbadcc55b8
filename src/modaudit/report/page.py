from typing import Any


def render_report(results: Any) -> str:
    return "<!doctype html>"
