"""Collect a set's rows, round after round, each with its final fate."""

from collections.abc import Callable

import pandas as pd

from modaudit.making.generation import refine
from modaudit.making.generation.rules import ContentRules


class Refinery:
    def __init__(self, rules: ContentRules, similarity: float, judged: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        self._rules, self._similarity, self._judged = rules, similarity, judged
        self._written: list[pd.DataFrame] = []
        self._parts: list[pd.DataFrame] = []

    def add(self, candidates: pd.DataFrame) -> None:
        """New rows may duplicate earlier ones, whose fates do not change. A judge sees each row once."""
        self._written.append(candidates)
        written = pd.concat(self._written, ignore_index=True).astype("str")
        self._parts.append(self._judged(refine.screen(written, self._rules, self._similarity).tail(len(candidates))))

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat(self._parts)

    def kept_ids(self) -> set[str]:
        return {name for part in self._parts for name in part.loc[part["fate"] == refine.KEPT, "id"]}
