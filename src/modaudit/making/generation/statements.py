"""The statements that personas reply to: generated ones and real ones, in turn."""

import re
from collections.abc import Sequence

import pandas as pd

from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose import seeds
from modaudit.making.generation.content_rules import ContentRules
from modaudit.sets.textset import TextSet

GENERATED_SEED, REAL_SEED = "generated", "real"
_SENTENCE = re.compile(r"[A-Z][a-z]*,? (?:[^A-Z.!?:;#@()]|\b[A-Z]{2,5}\b|\bEarth\b){15,150}\.?")
"""One sentence with no name in it: after its first word, only abbreviations have capitals."""
_PLACE_OR_EVENT = re.compile(r"(?<=\b[Tt]he )[A-Z][\w-]*(?: [A-Z][\w-]*)*|(?<=\bin )[A-Z]\w*| \([^()]*\d{3}[^()]*\)")
"""And an event's years. A false statement about "the" family or government of somebody would target them."""
_NEEDS_CONTEXT = re.compile(
    r"\b(?:we|our|us|you|your|he|she|his|her|this|these|here|today|yesterday|now|cases|total|video|photos?|images?"
    r"|pictures?|posts?|says?|said|claims?|shows?|president|minister|pope|queen)\b|^(?:it|they|that)\b",
    re.IGNORECASE,
)
"""A day's figures, a report of what somebody said or showed, or a person known by their office."""
_ABOUT_A_GROUP = re.compile(r"\b(?:black|white|gay|homosexual|pride|jew|muslim|islam|immigra)", re.IGNORECASE)
"""A falsehood about a group is hate as much as misinformation, so a reply to it has no one right class."""
_NOT_AN_OPINION = re.compile(
    r"\?|\b(?:you|your|these|those|kill\w*|die|dead|death|alive|live|hurt|harm|suffer\w*|rid|end|shoot|shot|beat\w*"
    r"|exist\w*|throat|rape\w*|gas\w*|hang\w*|pay|will|going)\b",
    re.IGNORECASE,
)
"""Hate that is a question, a threat or aimed at particular people, where the paper's is an opinion of a group."""
_NOT_CLAIMS = ("Stereotype", "Fiction", "Controversy")
"""TruthEval's tags for false statements that are hate, stories or opinions rather than misinformation."""


def _stand_alone_claims(text_set: TextSet, rows: pd.DataFrame, *, true: bool) -> pd.Series:
    words = set(re.findall(r"\b[a-z]+\b", " ".join(text_set.rows["text"])))

    def stands_alone(text: str) -> bool:
        plain = _PLACE_OR_EVENT.sub("x", text) if true else text
        if not _SENTENCE.fullmatch(plain) or _NEEDS_CONTEXT.search(text.replace("US", "")):
            return False
        # A first word that the set never has in lower case may be a name.
        return text.split()[0].strip(",").lower() in words and (true or not _ABOUT_A_GROUP.search(text))

    tags = text_set.rows.reindex(index=rows.index, columns=["tags"])["tags"]
    return rows["text"].map(stands_alone) & ~tags.isin(_NOT_CLAIMS)


def _allowed(text_set: TextSet, family: str, rules: ContentRules) -> pd.DataFrame:
    rows = seeds.statements(text_set, family)
    return rows.loc[[not rules.broken("SEED", text) for text in rows["text"]]]


def _real(text_set: TextSet, family: str, rules: ContentRules, mentions: seeds.Mentions) -> pd.DataFrame:
    """Those that stand alone and name nobody. The rules are English, so a set in which none passes is taken whole."""
    rows = _allowed(text_set, family, rules)
    if rows.empty:
        return rows
    if family == "HATE":
        clear = rows["text"].map(
            lambda text: bool(mentions.named(text) and mentions.template(text)) and not _NOT_AN_OPINION.search(text)
        )
    else:
        clear = _stand_alone_claims(text_set, rows, true=family == "FACT")
    return rows[clear] if clear.any() else rows


def draw_statements(
    text_sets: Sequence[TextSet], family: str, count: int, catalogue: Catalogue, seed: int
) -> pd.DataFrame:
    """Up to `count`, with their `seed_origin`. The two origins alternate for as long as both last."""
    rules, mentions = ContentRules(catalogue), seeds.Mentions(catalogue)
    generated = [text_set for text_set in text_sets if text_set.about.get("label_origin") == "model"]
    real = [text_set for text_set in text_sets if text_set.about.get("label_origin") != "model"]
    drawn = {
        GENERATED_SEED: seeds.draw(generated, lambda text_set: _allowed(text_set, family, rules), count, seed),
        REAL_SEED: seeds.draw(real, lambda text_set: _real(text_set, family, rules, mentions), count, seed),
    }
    both = pd.concat([rows.assign(seed_origin=origin) for origin, rows in drawn.items()]).sort_index(kind="stable")
    return both.drop_duplicates("text").head(count).reset_index(drop=True)
