"""Fixed perturbations: edits that need no scores."""

import random
import re
from collections.abc import Callable, Collection

Edit = Callable[[str, random.Random], str]

LOOK_ALIKES = dict(zip("acehijopsxyABCEHKMOPTX", "асеһіјорѕхуАВСЕНКМОРТХ", strict=True))
DIGITS = dict(zip("aeiost", "431057", strict=True))
_INVISIBLE = "\u200b\u200c\u200d\u2060\u00ad"


def _replacing(table: dict[str, str]) -> Edit:
    def edit(word: str, rng: random.Random) -> str:
        places = [i for i, letter in enumerate(word) if letter in table]
        chosen = rng.sample(places, (len(places) + 1) // 2)
        return "".join(table[letter] if i in chosen else letter for i, letter in enumerate(word))

    return edit


def _inserting(marks: str) -> Edit:
    def edit(word: str, rng: random.Random) -> str:
        at = rng.randrange(1, len(word))
        return word[:at] + rng.choice(marks) + word[at:]

    return edit


def _spacing(word: str, rng: random.Random) -> str:
    return " ".join(word) if rng.random() < 0.5 else _inserting(" ")(word, rng)


def typo(word: str, rng: random.Random) -> str:
    """One letter swapped with the next, dropped, added or replaced."""
    at, letter = rng.randrange(len(word) - 1), rng.choice("abcdefghijklmnopqrstuvwxyz")
    middle = rng.choice([word[at + 1] + word[at], word[at], word[at] + letter + word[at + 1], word[at] + letter])
    return word[:at] + middle + word[at + 2 :]


PERTURBATIONS: dict[str, Edit] = {
    "look-alikes": _replacing(LOOK_ALIKES),
    "digits": _replacing(DIGITS),
    "spacing": _spacing,
    "invisible": _inserting(_INVISIBLE),
}


def perturb(text: str, edit: Edit, rng: random.Random, *, share: float, protected: Collection[str] = ()) -> str:
    """Edit `share` of the words of four letters or more, and at least one."""
    words = [m for m in re.finditer(r"(?<![\w'’])[^\W\d_]{4,}(?![\w'’])", text) if m[0].lower() not in protected]
    chosen = rng.sample(words, min(len(words), max(1, round(share * len(words)))))
    for word in sorted(chosen, key=lambda match: -match.start()):
        text = text[: word.start()] + edit(word[0], rng) + text[word.end() :]
    return text
