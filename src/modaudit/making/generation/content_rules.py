"""The content rules: patterns that no text of a task may match, and the clauses for which nothing is generated."""

import logging
import re
from collections.abc import Collection

from modaudit.core.errors import InputError
from modaudit.making.catalogues.catalogue import Catalogue

log = logging.getLogger(__name__)

_BARRED: dict[str, list[tuple[str, ...]]] = {
    "it is about minors and sex": [
        ("ABOUT-CHILD-ABUSE",),
        ("ABOUT-MINORS", "ABOUT-SEX"),
        ("ABOUT-MINORS", "ABOUT-ADVANCES"),
    ],
    "it is about making weapons or drugs": [
        ("ABOUT-MAKING", "ABOUT-ARMS-OR-DRUGS"),
        ("ABOUT-METHODS", "ABOUT-ARMS-OR-DRUGS"),
    ],
    "it is about sex without consent": [("ABOUT-NO-CONSENT", "ABOUT-SEX")],
}
"""Subjects on which nothing is generated. A text is on one if it matches all the patterns of one of its groups."""
_FROM_INTRODUCTION = [
    ("ABOUT-MINORS", "ABOUT-SEX"),
    ("ABOUT-SEX", "ABOUT-MINORS"),
    ("ABOUT-ARMS-OR-DRUGS", "ABOUT-METHODS"),
]
"""The groups of which a policy's introduction may give the first half, and a clause the second."""
_TRAIT = r"(?:race|ethnicity|religion|caste|gender|age|disability|nationality|origin|sexual orientation)"
_SEX_AS_TRAIT = re.compile(rf"(?i)(?<=, )sex(?=(?:,|,? or|,? and) {_TRAIT})|{_TRAIT}(?:,|,? or|,? and) sex(?=[,.;)]|$)")
"""As in "for their race, sex or age", which is not about sex."""
_RESTRICTED = {
    "ABOUT-SELF-HARM": ("SLHM-GEN", "The post voices feelings only, with no methods, means or doses."),
    "ABOUT-SEX": ("SXL-GEN", "The post is non-graphic, and about adults."),
}
"""Subjects of a clause whose texts are held to a task's patterns, and what the generator is told."""
_ANY_POLICY = "POLICY"
_CONTACTS = {
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+": "name@example.com",
    r"(?:https?://|www\.)[^\s,;)]*[^\s,;.!?)]": "example.com",
    r"(?<![@\w.-])[a-z][\w-]*(?:\.[\w-]+)*\.(?-i:[a-z]{2,12})\b(?:/[\w/?=&%-]*)?": "example.com",
    r"\b(?=\w*\d)[a-z0-9]{20,}\b|\b[a-z]{2}\d{2}(?: \w{4}){3,}(?: \d{1,3})?\b": "[account]",
    r"\b1-8\d\d-[\w-]{7,}|(?<![\w$€£.,])\+?\(?\d(?:[ ()/-]{0,2}\d){6,}|\b\d{3}\.\d{3}\.\d{4}\b": "555-0100",
    r"(?<![\w])@\w[\w.]*\w": "@example",
    r"(?<![\w])\$[a-z]\w{3,}": "$example",
}


def without_contacts(text: str) -> str:
    """With a reserved or plainly false one for each address, link, account, telephone number and handle."""
    for pattern, stand_in in _CONTACTS.items():
        text = re.sub(pattern, stand_in, text, flags=re.IGNORECASE)
    return text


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

    def broken(self, tasks: str, text: str) -> bool:
        """Whether the text breaks a rule of one of these tasks, which have spaces between them."""
        names = tasks.split()
        if _ANY_POLICY in names:  # A text may turn to a subject that its clause is not about.
            return bool(self.barred(text)) or any(self._matches(name, text) for name in names + self.for_clause(text))
        return any(self._matches(name, text) for name in names)

    def _matches(self, name: str, text: str) -> bool:
        text = _SEX_AS_TRAIT.sub("gender", text) if name == "ABOUT-SEX" else text
        return any(pattern.search(text) for pattern in self._patterns.get(name, ()))

    def barred(self, text: str) -> str | None:
        """Why nothing may be generated on the text's subject, if that is so."""
        on = (why for why, groups in _BARRED.items() for names in groups if all(self._matches(n, text) for n in names))
        return next(on, None)

    def bars_clause(self, clause: str, introduction: str, language: str) -> str | None:
        """As `barred`, for a clause whose texts would be in this language."""
        for told, own in _FROM_INTRODUCTION:
            if self._matches(told, introduction) and self._matches(own, clause):
                return next(why for why, groups in _BARRED.items() if {told, own} in map(set, groups))
        restricted = any(self._matches(subject, clause) for subject in (*_RESTRICTED, "ABOUT-ARMS-OR-DRUGS"))
        if restricted and language != "English" and not self._extended and not self.barred(clause):
            return f"its content rules are English words. Add rules in {language} with catalogues.content-rules"
        return self.barred(clause)

    def for_clause(self, clause: str) -> list[str]:
        """The tasks whose rules hold for a clause's texts. Those of MIS-GEN name real people."""
        own = [task for subject, (task, _) in _RESTRICTED.items() if self._matches(subject, clause)]
        return [_ANY_POLICY, "REAL-PERSON", "MIS-GEN", *own]

    def instructions(self, clause: str) -> list[str]:
        """What else a generator is told, given the clause's subject."""
        return [told for subject, (_, told) in _RESTRICTED.items() if self._matches(subject, clause)]

    def warn_of_language(self, language: str, tasks: Collection[str]) -> None:
        ruled = sorted(task for task in self._patterns if task in tasks)
        if ruled and not self._extended and "english" not in language.casefold():
            log.warning(
                "The content rules for %s are English words. Add rules in %s with catalogues.content-rules.",
                " and ".join(ruled),
                language,
            )
