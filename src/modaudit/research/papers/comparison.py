"""Put each reproduced figure under its published key, or under a substitute's own, and mark which."""

import math
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

from modaudit.core.labels import fold
from modaudit.core.tables import NOT_MEASURED
from modaudit.research.papers.published import SYSTEM, Key, Paper, all_figures, nested

_PRINTED_DIGITS = 3
_TOO_LONG_FOR_SUBSTITUTES = ("by_functionality", "by_target_ident", "table7", "table4_macro_f1_by_generator")


class Reproduction(StrEnum):
    """How one of our figures was obtained, and so how far it can be compared with the published one."""

    RECOMPUTED = "recomputed from released predictions"
    RERUN = "rerun"
    SAMPLE = "rerun on a sample"
    REWORDED = "same model and data, with our wording of the prompt"
    SUBSTITUTE = "substitute model"
    REPLICATION = "replication on other models and texts"
    NOT_MEASURED = NOT_MEASURED


class Comparison:
    """Our figures beside the published ones. The first figure that is added for a key is kept."""

    def __init__(self, papers: Mapping[str, Paper]) -> None:
        self._papers = papers
        self._published = all_figures(papers)
        self._ours: dict[Key, tuple[float, Reproduction, str]] = {}
        self._stands_for: dict[Key, Key] = {}

    def _matches(self, pattern: Key) -> list[Key]:
        return [
            key
            for key in self._published
            if len(key) == len(pattern)
            and all(a == SYSTEM or fold(a) == fold(b) for a, b in zip(pattern, key, strict=True))
        ]

    def add(self, figures: Iterable[tuple[Key, float]], system: str, kind: Reproduction, data: str) -> None:
        """Add figures of the published system itself, on the paper's own data."""
        for pattern, value in figures:
            for key in self._matches(_named(pattern, system)):
                if math.isfinite(value):
                    # To the digit that the paper prints, so that a match shows as no difference.
                    digits = max(len(f"{self._published[key]:.6f}".rstrip("0")) - 2, self._papers[key[0]].decimals)
                    self._ours.setdefault(key, (round(value, digits), kind, data))

    def add_substitute(
        self, figures: Iterable[tuple[Key, float]], name: str, data: str, stands_for: str | None
    ) -> None:
        """Add another model's figures under keys of its own, beside the published system that it `stands_for`."""
        for pattern, value in figures:
            wanted = stands_for or pattern[1] not in _TOO_LONG_FOR_SUBSTITUTES
            key = _named(pattern, f"substitute:{name}")
            if wanted and value is not None and math.isfinite(value) and self._matches(pattern):
                self._ours.setdefault(key, (round(value, _PRINTED_DIGITS), Reproduction.SUBSTITUTE, data))
                self._stands_for.setdefault(key, _named(pattern, stands_for or ""))

    def rows(self) -> list[dict[str, Any]]:
        """Return the rows of metrics/comparisons.csv."""
        rows = []
        for key in self._published | self._ours:
            value, kind, data = self._ours.get(key, (None, Reproduction.NOT_MEASURED, ""))
            published = self._published.get(self._stands_for.get(key, key))
            rows.append(
                {
                    "key": ".".join(key),
                    "published": published,
                    "reproduced": value,
                    "difference": None if value is None or published is None else value - published,
                    "kind": str(kind),
                    "data": data,
                }
            )
        return rows

    def tree(self) -> dict[str, Any]:
        """Return the content of metrics/papers.json."""
        missing: dict[Key, Any] = dict.fromkeys(self._published, NOT_MEASURED)
        return nested(missing | {key: value for key, (value, _, _) in self._ours.items()})


def _named(pattern: Key, system: str) -> Key:
    return tuple(system if part == SYSTEM else part for part in pattern)
