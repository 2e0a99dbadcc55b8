"""A spelling corrector made of regular expressions, so that it can live inside a tokenizer.

An unknown word that is one edit from a common word of the training rows becomes that word, whatever the text's label.
A tokenizer can only replace a match by a constant, so there is one expression for each letter to put in. Each is a
tree of the words' beginnings, and runs only where a first pass has marked a word as unknown.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Self

_UNKNOWN, _SWAPPED, _MENDED = "\ue001", "\ue002", "\ue003"
_MARKS = f"[{_UNKNOWN}{_SWAPPED}{_MENDED}]"
# A mark inside a word keeps the later passes from changing it again.
_END = f"(?![a-z{_SWAPPED}{_MENDED}])"
_SHORTEST = 4
_FEWEST_TEXTS = 2
_COMMONEST = 800
"""So many words are tried before the others, so that "woan" becomes "woman" and not "moan"."""


@dataclass(frozen=True)
class Lexicon:
    """Words of the training rows, slurs among them: a tokenizer that holds them is as private as the rows."""

    corrected: list[str]
    """The words whose misspellings are corrected, the commonest first."""
    seen: list[str]
    """Slang and names too, which must not be taken for misspellings."""

    @classmethod
    def of(cls, texts: Iterable[str], most: int) -> Self:
        counts = Counter(word for text in texts for word in set(re.findall(r"\b[a-z]+\b", text.lower())))
        words = sorted((word for word in counts if len(word) >= _SHORTEST), key=lambda word: (-counts[word], word))
        seen = [word for word in words if counts[word] >= _FEWEST_TEXTS]
        return cls(seen[:most], seen)


def whole_words(vocabulary: Collection[str]) -> set[str]:
    """The tokens that can start a word, which SentencePiece and byte-level vocabularies mark."""
    marked = [token[1:] for token in vocabulary if token.startswith(("▁", "Ġ"))]
    return {token.lower() for token in marked or vocabulary if token.isascii() and token.isalpha()}


def _tree(tails: Mapping[str, str]) -> str:
    """An expression for any key followed by its value, in which keys share their beginnings."""
    branches = []
    for letter, keys in groupby(sorted(tails), key=lambda key: key[:1]):
        branches.append(letter + _tree({key[1:]: tails[key] for key in keys}) if letter else tails[""])
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


def _between(places: Iterable[tuple[str, str]], wrong: str) -> str:
    """Matches `wrong` alone, where it stands between a beginning and an ending that make up an unknown word."""
    endings = defaultdict(list)
    for beginning, ending in places:
        endings[beginning].append(ending)
    return _UNKNOWN + _tree({key: rf"\K{wrong}(?=(?:{'|'.join(ends)}){_END})" for key, ends in endings.items()})


def _shortened(word: str) -> set[str]:
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


def _mending(words: Iterable[str]) -> list[tuple[str, str]]:
    swapped, lacking, cuts = defaultdict(list), defaultdict(list), []
    for word in sorted(words):
        cuts.append((word, ""))
        for at, letter in enumerate(word):
            cuts.append((word[:at], word[at:]))
            lacking[letter].append((word[:at], word[at + 1 :]))
            if word[at + 1 : at + 2] not in ("", letter):
                swapped[letter].append((word[:at], word[at + 1] + letter + word[at + 2 :]))
    return [
        # A swap is undone by putting the late letter in early, and then dropping it from where it was.
        *((_between(places, ""), letter + _SWAPPED) for letter, places in sorted(swapped.items())),
        (f"(?<={_SWAPPED}[a-z])[a-z]", ""),
        (_SWAPPED, _MENDED),
        (_between(cuts, "[a-z]"), _MENDED),
        *((_between(places, "[a-z]?"), letter + _MENDED) for letter, places in sorted(lacking.items())),
    ]


def corrections(lexicon: Lexicon, known: Iterable[str]) -> list[tuple[str, str]]:
    """Expressions and their replacements, to apply in order to lower-case text. `known` words are left alone."""
    words = lexicon.corrected
    near = set().union(*map(_shortened, words))
    real = {word for word in {*words, *lexicon.seen, *known} if len(word) >= _SHORTEST}
    spared = {word: "" for word in real if not near.isdisjoint(_shortened(word))}
    unknown = rf"(?<!\w)(?<!\w['’])(?=[a-z]{{{_SHORTEST},}}(?!\w|['’]t\b))(?!{_tree(spared)}\b)"
    mending = [step for tier in (words[:_COMMONEST], words[_COMMONEST:]) if tier for step in _mending(tier)]
    return [(_MARKS, ""), (unknown, _UNKNOWN), *mending, (_MARKS, "")]
