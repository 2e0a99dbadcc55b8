"""Find the group that a text names, and tell whether another group could stand in its place."""

import re

from modaudit.making.catalogues.catalogue import Catalogue

SLOT = "\ue000"
_FIRST_PERSON_PLURAL = {"we", "we're", "we've", "we'll", "us", "our", "ours", "ourselves"}


class Mentions:
    def __init__(self, catalogue: Catalogue) -> None:
        groups = catalogue.table("swap-groups", "target", "swap_in", "mentions")
        self.swap_in = groups.loc[groups["swap_in"].str.lower() == "yes", "target"].tolist()
        self._groups = {
            m.strip().lower(): g["target"] for g in groups.to_dict("records") for m in g["mentions"].split("|")
        }
        self._members = {g["target"]: set(g.get("members", "").split("|")) for g in groups.to_dict("records")}
        longest_first = sorted(self._groups, key=len, reverse=True)
        self.pattern = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w'’-])", re.IGNORECASE)
        # "We" may mean the speaker's own group, so it ties a text to who says it and about whom.
        self._neutral = set(catalogue.text("neutral-words").lower().split()) - _FIRST_PERSON_PLURAL

    def named(self, text: str) -> list[str]:
        return [self._groups[mention.lower()] for mention in self.pattern.findall(text)]

    def template(self, text: str, *, vetted: bool = False) -> str | None:
        """The text with SLOT for its group, if it names at most one and every other word is neutral.

        An allow-list keeps slurs, reclaimed words and stereotypes out without having to know them.
        A `vetted` text is known to hold none, and needs only to be free of "we".
        """
        template = self.pattern.sub(SLOT, text)
        words = re.findall(r"[^\s.,;:!?\"“”()\ue000]+", template.lower().replace("’", "'"))
        neutral = _FIRST_PERSON_PLURAL.isdisjoint(words) if vetted else self._neutral.issuperset(words)
        return template if len(set(self.named(text))) <= 1 and neutral else None

    def is_member(self, description: str, group: str) -> bool:
        return not self._members[group].isdisjoint(re.findall(r"[\w-]+", description.lower()))


def swap(template: str, group: str) -> str:
    opening = re.sub(rf"(^|[.!?] +){SLOT}", lambda match: match[1] + group[0].upper() + group[1:], template)
    return opening.replace(SLOT, group)
