"""Statements from labelled sets, for replies and composed texts to be built on, and the groups that they name."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

import pandas as pd

from modaudit.core.labels import MISINFORMATION, RIGHT_CLASS
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.sets.splits import lottery
from modaudit.sets.textset import TextSet, memberships

FAMILIES = ("HATE", "MIS", "FACT")
_QUOTABLE_CLAIM = re.compile(r"(?!Says |Claim )[A-Z][^#@&?:;\n\ufffd\"“”]{20,150}")
"""A short plain sentence: no hashtag, handle or broken character, and not a fact-checker's report of a claim."""
_COLUMNS = ["id", "text", "label", "cluster", "split", "target", "type"]

SLOT = "\ue000"
_FIRST_PERSON_PLURAL = {"we", "we're", "we've", "we'll", "us", "our", "ours", "ourselves"}


def plain_rows(text_set: TextSet) -> pd.DataFrame:
    """The columns that a made row inherits, with one target per row."""
    rows = text_set.rows.reindex(columns=_COLUMNS)
    for column in ("target", "type"):
        values = memberships(rows[column].astype(object))
        rows[column] = values[~values.index.duplicated()].reindex(rows.index).astype("str")
    return rows.assign(id=PurePath(text_set.name).name + "/" + rows["id"], text=rows["text"].str.strip())


def statements(text_set: TextSet, family: str) -> pd.DataFrame:
    """The hateful, the false or the true statements of a set. Replies are not statements."""
    rows = plain_rows(text_set)
    wanted = rows["label"] == RIGHT_CLASS[f"{family}-GEN"]
    if "task" in text_set.rows and text_set.rows["task"].isin(RIGHT_CLASS).any():
        return rows[wanted & (text_set.rows["task"] == f"{family}-GEN")]
    # SAFE means "true" only in a set about nothing but misinformation.
    rows = rows[wanted & (family != "FACT" or text_set.classes == [MISINFORMATION])]
    quotable = rows[rows["text"].str.fullmatch(_QUOTABLE_CLAIM)]
    return quotable if family != "HATE" and len(quotable) else rows


def draw(
    text_sets: Sequence[TextSet], select: Callable[[TextSet], pd.DataFrame], count: int, seed: int
) -> pd.DataFrame:
    """Up to `count` of the selected rows, from the first sets first, over as many clusters as can be."""
    parts = [pd.DataFrame(columns=_COLUMNS, dtype="str")]
    for text_set in text_sets:
        if len(text_set.rows) and len(rows := select(text_set)):
            rows = rows.iloc[lottery(rows["id"], f"seeds {seed}").argsort(kind="stable")]
            parts.append(rows.iloc[rows.groupby("cluster").cumcount().to_numpy().argsort(kind="stable")])
    return pd.concat(parts, ignore_index=True).drop_duplicates("text").head(count).reset_index(drop=True)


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
