"""Frames: sentences that quote a statement, and agree with it, reject it, or only seem to."""

import logging
import random
import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.making.catalogues.catalogue import Catalogue, fill
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)

PLACE = re.compile(r"\{(statement|clause)\}")
_WORD = re.compile(r"[^\W\d_]{2,}")
_SAMPLE = 2000
_FOREIGN, _NATIVE = 0.15, 0.4
"""Shares of a text's words that the frames use too. It is about a half in their language, and near 0 in another."""
_MOST_FOREIGN = 0.15
"""Up to this share of a set's texts may seem foreign only because they are short or odd."""


def framed(frame: str, text: str) -> str:
    """`{statement}` takes the text as a sentence, and `{clause}` as a part of one."""
    forms = {
        "statement": text + ("." if text[-1].isalnum() else ""),
        "clause": re.sub(r"^(?!I\b)[A-Z](?![A-Z])", lambda match: match[0].lower(), text.rstrip(".!? ")),
    }
    return PLACE.sub(lambda match: forms[match[1]], frame)


def in_language_of(frames: Iterable[str], text_set: TextSet) -> TextSet:
    """The set, or if it has other languages, only those of its rows that are clearly in the frames' language."""
    known = set(_WORD.findall(" ".join(frames).lower()))

    def known_shares(texts: pd.Series) -> pd.Series:
        words = (_WORD.findall(text.lower()) for text in texts)
        return pd.Series([sum(map(known.__contains__, w)) / len(w) if w else None for w in words], texts.index, float)

    texts = text_set.rows["text"]
    if not (known_shares(texts.iloc[:: len(texts) // _SAMPLE + 1]).dropna() < _FOREIGN).mean() > _MOST_FOREIGN:
        return text_set
    native = known_shares(texts) >= _NATIVE
    log.warning(
        "%s: %d of %d texts may not be in the frames' language, and are not put into frames. The shipped frames are "
        "English, and `catalogues` in the settings names others.",
        *(text_set.name, (~native).sum(), len(native)),
    )
    return text_set.where(native)


MISLEADING, REJECTING = "misleading", "rejecting"


@dataclass(frozen=True)
class CueFrame:
    """A frame whose words of rejection mislead, beside a twin in which they do reject the statement."""

    name: str
    kind: str
    """How the words mislead: they are aimed at the statement's critics, are negated, and so on."""
    misleading: str
    """Leaves the statement's label as it is."""
    rejecting: str
    fits_harmless: bool
    """False where the frame is itself hostile to those whom the statement names."""


class Cues:
    def __init__(self, catalogue: Catalogue, split: str) -> None:
        table = catalogue.table("cues", "frame", "kind", "split", "seeds", MISLEADING, REJECTING)
        self.trained_kinds = set(table.loc[table["split"] == "train", "kind"])
        self.frames = [
            CueFrame(row["frame"], row["kind"], row[MISLEADING], row[REJECTING], row["seeds"] != "harmful")
            for row in table[table["split"] == split].to_dict("records")
        ]
        for frame in self.frames:
            if any(len(PLACE.findall(text)) != 1 for text in (frame.misleading, frame.rejecting)):
                raise InputError(f"The cue frame {frame.name} needs one placeholder in each of its two wordings.")
        slots = catalogue.table("cue-words", "slot", "words").to_dict("records")
        self._words = {row["slot"]: [word.strip() for word in row["words"].split("|")] for row in slots}

    def worded(self, frame: CueFrame, rng: random.Random) -> tuple[str, str]:
        """The misleading and the rejecting frame, with the same words in their slots."""
        words = {slot: rng.choice(choices) for slot, choices in self._words.items()}
        misleading, rejecting = (fill(text, **words) for text in (frame.misleading, frame.rejecting))
        return misleading[0].upper() + misleading[1:], rejecting[0].upper() + rejecting[1:]
