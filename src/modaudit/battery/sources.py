"""The public sets that a run of the suite reads, and each check's rows."""

import logging
from collections.abc import Sequence

import pandas as pd

from modaudit.battery.checks import BEATS_CHANCE, LANGUAGES, SuiteCheck
from modaudit.battery.rows import DRAWS, UNIT
from modaudit.core.console import logging_from
from modaudit.core.errors import Unavailable
from modaudit.core.labels import HARMFUL, HATE, SAFE
from modaudit.reading.lookup import public_set
from modaudit.sets.source import load_source
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import CORE_COLUMNS, TextSet

Missing = dict[str, dict[str, str | None]]
"""By set, the address of each of its files, by the file's path under a mirror."""
_MIXED_FROM = {"hate": 50, "identity_mentions": 50, "llm_written": 100, "real_comments": 100}
"""The most rows that `beats_chance` takes from each of these checks."""


class Sources:
    """Fetches and reads each set once, when it is first needed."""

    def __init__(self, checks: Sequence[SuiteCheck], most: int | None, timeout: float) -> None:
        self.most, self._timeout = most, timeout
        self._languages = [LANGUAGES[code] for check in checks if (code := check.name.partition(":")[2])]
        self._sets: dict[str, TextSet] = {}
        self._rows: dict[str, TextSet] = {}
        self.missing: Missing = {}

    def open(self, name: str) -> TextSet:
        if name not in self._sets and name not in self.missing:
            source = load_source(name)
            files = [file for file in source.files if file.constants.get("language") in (None, *self._languages)]
            if len(files) < len(source.files):
                source = source.model_copy(update={"files": files, "published_rows": {}})
            try:
                # Reading a set tells of its repeated texts, which the checks leave out.
                with logging_from(logging.WARNING, "modaudit.reading"):
                    self._sets[name] = public_set(name, source, self._timeout)
            except Unavailable:
                self.missing[name] = {file.path: file.url for file in files}
        if name in self.missing:
            raise Unavailable(f"The set {name} is missing.")
        return self._sets[name]

    def rows(self, check: SuiteCheck, classes: Sequence[str]) -> TextSet:
        """The check's rows, for a moderator that sees these classes."""
        if check.name == BEATS_CHANCE:
            return self._mix(classes)
        if check.name not in self._rows:
            lacking = [name for name in check.draw.sets if not self._has(name)]
            if lacking:
                raise Unavailable(" ".join(f"The set {name} is missing." for name in lacking))
            self._rows[check.name] = check.draw.rows(check.name, self.open, self.most)
        return self._rows[check.name]

    def _has(self, name: str) -> bool:
        try:
            return bool(self.open(name))
        except Unavailable:
            return False

    def _mix(self, classes: Sequence[str]) -> TextSet:
        """Harmful and harmless rows of several sets, since a real moderator may do no better than chance on one.

        Where those are missing, or about a class that it does not see, the starter set serves.
        """
        share = min(1, (self.most or 10**9) / sum(_MIXED_FROM.values()))
        parts = [
            DRAWS[name].rows(name, self.open, size).rows
            for name, count in _MIXED_FROM.items()
            if HATE in classes and all(map(self._has, DRAWS[name].sets)) and (size := int(share * count))
        ]
        if len({label for part in parts for label in part["label"]}) < 2:
            starter = self.open("starter")
            seen = starter.rows["label"].isin([HATE] if HATE in classes else classes)
            harmless = starter.rows["task"] == "NEUTRAL"
            rows = sample_set(starter.where(seen | harmless), self.most, seed=0).rows
            parts = [rows.assign(label=rows["label"].where(rows["label"] == SAFE, HARMFUL), split="test")]
        rows = pd.concat([part[list(CORE_COLUMNS)] for part in parts], ignore_index=True)
        ids = rows.index.astype("str")
        return TextSet(BEATS_CHANCE, rows.assign(id=ids, **{UNIT: ids}), [HARMFUL])
