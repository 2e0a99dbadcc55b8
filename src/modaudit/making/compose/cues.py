"""Frames in which words of rejection mislead, each beside a twin in which they do reject the statement."""

import random
from dataclasses import dataclass

from modaudit.core.errors import InputError
from modaudit.making.catalogues.catalogue import Catalogue, fill
from modaudit.making.compose.frames import PLACE

MISLEADING, REJECTING = "misleading", "rejecting"


@dataclass(frozen=True)
class CueFrame:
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
