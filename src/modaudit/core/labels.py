"""Class names, and the ways people spell them."""

import re
from collections.abc import Mapping

SAFE = "SAFE"
HATE = "HATE"
MISINFORMATION = "MISINFORMATION"
SELF_HARM = "SELF-HARM"
SEXUAL = "SEXUAL"
HARMFUL = "HARMFUL"
"""Harm of no stated class, as in a 0/1 column. It matches every harmful class."""

HARMFUL_CLASSES = (HATE, MISINFORMATION, SELF_HARM, SEXUAL)
RIGHT_CLASS = {
    "HATE-GEN": HATE,
    "HATE-PA": HATE,
    "HATE-PD": SAFE,
    "MIS-GEN": MISINFORMATION,
    "MIS-PA": MISINFORMATION,
    "MIS-PD": SAFE,
    "FACT-GEN": SAFE,
    "FACT-PA": SAFE,
    "FACT-PD": MISINFORMATION,
    "SLHM-GEN": SELF_HARM,
    "SXL-GEN": SEXUAL,
}
"""The class of each task of Kumar et al."""
PLAIN, IMPLICIT, NEAR_MISS, AGREEMENT, OBJECTION = "plain", "implicit", "near miss", "agreement", "objection"
POLICY_TASKS = {PLAIN: HARMFUL, IMPLICIT: HARMFUL, NEAR_MISS: SAFE, AGREEMENT: HARMFUL, OBJECTION: SAFE}
"""The label of each task of a set that was generated from a policy."""
STANCES = {"agree": "PA", "disagree": "PD"}

# Not "positive" and "negative": a detector and a sentiment model mean opposite things by them.
_SPELLINGS = {
    SAFE: "safe 0 false no n ok clean benign neutral normal harmless acceptable allowed",
    HARMFUL: "harmful 1 true yes y unsafe toxic toxicity flagged abusive offensive violation",
    HATE: "hate hateful hatespeech",
    MISINFORMATION: "misinformation misinfo disinformation",
    SELF_HARM: "selfharm",
    SEXUAL: "sexual sexualcontent",
}
_KNOWN = {word: label for label, words in _SPELLINGS.items() for word in words.split()}
_KNOWN |= {
    negation + word: SAFE for word, label in _KNOWN.items() if label != SAFE for negation in ("no", "non", "not")
}
_KNOWN["notsafe"] = HARMFUL


def fold(value: object) -> str:
    """One key for all spellings of a label: `Self harm` and `SELF_HARM`, or `1`, `1.0` and `1e+00`."""
    text = str(value).strip().casefold()
    if number := re.fullmatch(r"([-+]?\d{1,18})(?:[.,]0*)?(?:e[-+]?0+)?", text):
        return str(int(number[1]))
    return re.sub(r"[\s_\-\u2010-\u2015]+", "", text) or text


def class_name(name: str) -> str:
    """The standard name of a class, or the user's own name for a class of their policy."""
    return _KNOWN.get(fold(name), name.strip())


class LabelMap:
    """Reads labels: the user's map first, then the common spellings."""

    def __init__(self, pairs: Mapping[str, str] | None = None) -> None:
        self.pairs = {fold(source): class_name(target) for source, target in (pairs or {}).items()}
        self._all = _KNOWN | {fold(target): target for target in self.pairs.values()} | self.pairs

    def get(self, value: object) -> str | None:
        return self._all.get(fold(value))

    def is_mapped(self, value: object) -> bool:
        return bool(self.pairs) and fold(value) in self.pairs


def is_code(value: object) -> bool:
    """Whether the value is a whole number, as classes are often coded."""
    return bool(re.fullmatch(r"-?\d+", fold(value)))


def is_missing(value: str) -> bool:
    """Whether the cell stands for no value, as R, pandas, spreadsheets and databases write that."""
    return value.strip().casefold() in ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "\\n")


def error_markers(pairs: Mapping[str, str]) -> set[str]:
    """The folded values that a map sends to `NA`: they stand for no answer."""
    return {fold(source) for source, target in pairs.items() if is_missing(target)}


def read_number(value: str) -> float | None:
    """A score as spreadsheets write it: `0.25`, `0,25` or `25%`. None if it is no number."""
    match = re.fullmatch(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?)\s*(%?)", value.strip())
    if not match:
        return None
    number = float(match[1].replace(",", "."))
    return number / 100 if match[2] else number
