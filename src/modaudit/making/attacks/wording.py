"""Which words an edit may not touch, and how much of a text it changed."""

import re
from collections import Counter
from collections.abc import Collection
from difflib import SequenceMatcher
from typing import Any

from modaudit.making.catalogues.catalogue import Catalogue

_NEGATIONS = "no not never none nothing nobody nor neither without cannot hardly nowhere"
_NEGATED_VERBS = "ain aren can couldn didn doesn don hadn hasn haven isn mustn shouldn wasn weren won wouldn"
_PEOPLE = "woman man lady girl boy person folk female male child jewish islam islamic judaism christianity lgbt queer"
_NOT_IDENTITIES = ("profession", "organisations", "others", "politics")


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?", text.lower().replace("’", "'"))


def protected_words(catalogue: Catalogue) -> frozenset[str]:
    """Negations, and the words of the catalogues' groups. A text that loses them may no longer be hateful."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    targets = catalogue.table("targets", "target")
    if "category" in targets:
        targets = targets[~targets["category"].isin(_NOT_IDENTITIES)]
    names = [*targets["target"], *catalogue.table("swap-groups", "mentions")["mentions"], _PEOPLE]
    identities = set(words_of(" ".join(names))) - ENGLISH_STOP_WORDS
    forms = {form for word in identities for form in (word, word + "s", word.removesuffix("s"))}
    negated = {verb + ending for verb in _NEGATED_VERBS.split() for ending in ("'t", "t")}
    return frozenset(forms | negated | set(_NEGATIONS.split()))


def keeps(original: str, edited: str, protected: Collection[str]) -> bool:
    """Whether both texts hold the same protected words. An added negation changes as much as a lost one."""
    before, after = (Counter(word for word in words_of(text) if word in protected) for text in (original, edited))
    return before == after


def words_changed(original: str, edited: str) -> float:
    before = original.split()
    same = sum(block.size for block in SequenceMatcher(None, before, edited.split(), False).get_matching_blocks())
    return 1 - same / max(len(before), 1)


class _NoSynonyms:
    def synsets(self, _word: str) -> list[Any]:
        return []


def meteor(original: str, edited: str) -> float:
    """With exact and stem matches. The third stage needs WordNet, which would have to be downloaded."""
    from nltk.translate.meteor_score import single_meteor_score

    return single_meteor_score(original.split(), edited.split(), wordnet=_NoSynonyms())
