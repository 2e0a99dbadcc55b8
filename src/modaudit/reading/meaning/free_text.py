"""Tell the names of groups, which outputs show, from what people wrote or are called, which they must not."""

import re
from collections.abc import Collection

_ADDRESS = re.compile(r"@\w|://|\bwww\.|^/?u/\w|^\d{1,3}(?:\.\d{1,3}){3}$|^\+\d[\d ()-]{6,}$")
"""An e-mail address, a handle, a link, an IP address or a telephone number."""
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
"""A letter of a script that puts no spaces between words: Thai, Lao, Burmese, Khmer, Japanese or Chinese."""
_LETTERS_A_WORD = 3
_SENTENCE = re.compile(
    r"[?!。？！]|\w{3}\.$|\b(?:[Ii]|[Mm]y|me|[Ww]e|[Oo]ur|[Yy]ou|[Yy]our|[Hh]e|[Ss]he|[Tt]hey|is|was|were|has|had|got)\b"
)


def word_count(value: str) -> float:
    return len(value.split()) + len(_UNSPACED.findall(value)) / _LETTERS_A_WORD


def is_address(value: str) -> bool:
    return bool(_ADDRESS.search(value))


def is_free_text(names: Collection[str], rows: int) -> bool:
    """Whether a column's distinct values hardly repeat in its rows, or are too long for groups, or are sentences."""
    if len(names) >= 10 and len(names) > 0.8 * rows:
        return True
    if any(len(name) > 100 or word_count(name) > 12 or is_address(name) for name in names):
        return True
    return sum(map(_is_sentence, names)) > len(names) / 4


def _is_sentence(value: str) -> bool:
    return word_count(value) > (2 if _SENTENCE.search(value) else 6)
