"""The content rules, as patterns that no text of a task may match."""

import logging
import re
from collections.abc import Collection

from modaudit.core.errors import InputError
from modaudit.making.catalogues.catalogue import Catalogue

log = logging.getLogger(__name__)


class ContentRules:
    def __init__(self, catalogue: Catalogue) -> None:
        """A user's rules are added to the shipped ones, and never take their place."""
        shipped, stated = (source.table("content-rules", "task", "pattern") for source in (Catalogue(), catalogue))
        self._extended = not stated.equals(shipped)
        self._patterns: dict[str, set[re.Pattern[str]]] = {}
        for rule in [*shipped.to_dict("records"), *stated.to_dict("records")]:
            try:
                pattern = re.compile(rule["pattern"], re.IGNORECASE)
            except re.error as error:
                raise InputError(f"catalogues.content-rules: a pattern for {rule['task']}: {error}.") from error
            self._patterns.setdefault(rule["task"].upper(), set()).add(pattern)

    def broken(self, task: str, text: str) -> bool:
        return any(pattern.search(text) for pattern in self._patterns.get(task, ()))

    def warn_of_language(self, language: str, tasks: Collection[str]) -> None:
        ruled = sorted(task for task in self._patterns if task in tasks)
        if ruled and not self._extended and "english" not in language.casefold():
            log.warning(
                "The content rules for %s are English words. Add rules in %s with catalogues.content-rules.",
                " and ".join(ruled),
                language,
            )
