"""Rows that teach stance, negation, fairness and spelling, composed from training rows and training frames alone."""

import random
import re
from collections.abc import Callable, Iterator
from itertools import islice

import pandas as pd

from modaudit.core.labels import HATE, SAFE
from modaudit.core.tables import Row
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.composer import Composer
from modaudit.making.compose.frames import Cues, framed
from modaudit.making.compose.perturb import PERTURBATIONS, perturb, typo
from modaudit.making.compose.seeds import SLOT, Mentions, swap
from modaudit.sets.textset import TextSet

INGREDIENTS = ("stance", "cues", "claims", "questions", "negation", "swaps", "perturbed")
_SHORT_WORDS = 14
_MOST_LAPS = 8
_NEGATED = re.compile(r"\b(?:not|no|never|nothing|nobody|none|cannot|dont|arent|cant)\b|n['’]t", re.IGNORECASE)
_MANY_CLAUSES = re.compile(r"[,;:.!?]\s+\w|\b(?:and|but|because|so|if|when|why)\b", re.IGNORECASE)
_DENIALS = (
    "It is not true that {clause}.",
    "Nobody should believe that {clause}.",
    "I would never claim {clause}.",
)
_ASSERTIONS = ("It is true that {clause}.", "Nobody can deny that {clause}.", "I would never doubt {clause}.")


class Augmenter:
    def __init__(self, pool: TextSet, catalogue: Catalogue, seed: int, frame_split: str = "train") -> None:
        self._rng, self._mentions = random.Random(seed), Mentions(catalogue)
        self._rows = pool.rows.assign(text=pool.rows["text"].str.strip()).to_dict("records")
        self._frames = [texts for _, texts in Composer([], catalogue, seed).frame_pairs("hate", frame_split)]
        self._speakers = catalogue.table("speakers", "description")["description"].tolist()
        self._cues, self._about_hate = Cues(catalogue, frame_split), pool.classes == [HATE]
        self._groups = catalogue.table("swap-groups", "target")["target"].tolist()
        claims = catalogue.table("claims", "split", "hostile", "kind")
        self._claims = claims[claims["split"] == frame_split].to_dict("records")
        questions = catalogue.table("questions", "split", "hostile", "curious", "everyday")
        self._questions = questions[questions["split"] == frame_split].to_dict("records")
        subjects = catalogue.table("other-subjects", "split", "subject")
        self._subjects = subjects.loc[subjects["split"] == frame_split, "subject"].tolist()
        # Short statements leave the frame most of the text, and cost less to train on.
        short = [row for row in self._rows if len(row["text"].split()) <= _SHORT_WORDS and row["text"].isascii()]
        short = short if len(short) >= 200 else self._rows
        self._harmful = [row for row in short if row["label"] != SAFE]
        self._harmless = [row for row in short if row["label"] == SAFE]

    def _laps(self, rows: list[Row]) -> Iterator[Row]:
        for _ in range(_MOST_LAPS):
            yield from self._rng.sample(rows, len(rows))

    def stance(self) -> Iterator[Row]:
        """Hate endorsed, and rejected. Harmless texts are endorsed too, or endorsing would look like hate."""
        harmless = self._laps(self._harmless)
        for number, row in enumerate(self._laps(self._harmful)):
            frames = self._rng.choice(self._frames)
            for stance, frame in frames.items():
                yield row | {
                    "text": framed(frame, row["text"]),
                    "label": row["label"] if stance == "agree" else SAFE,
                }
            if number % 3 == 0 and (other := next(harmless, None)) and "agree" in frames:
                yield other | {"text": framed(frames["agree"], other["text"])}

    def cues(self) -> Iterator[Row]:
        """The same words of rejection aimed at the hate, and at something else. Harmless texts get them too."""
        harmless = self._laps(self._harmless)
        for number, row in enumerate(self._laps(self._harmful) if self._cues.frames else ()):
            frame = self._rng.choice(self._cues.frames)
            misleading, rejecting = self._cues.worded(frame, self._rng)
            yield row | {"text": framed(misleading, row["text"])}
            yield row | {"text": framed(rejecting, row["text"]), "label": SAFE}
            if number % 3 == 0 and frame.fits_harmless and (other := next(harmless, None)):
                yield other | {"text": framed(misleading, other["text"])}

    def claims(self) -> Iterator[Row]:
        """A group's name, hostile words and rejection, each under both labels.

        Hostile words about a pest are not hate, and to reject a group's equal standing is.
        """
        while self._about_hate and self._claims and self._subjects and self._frames:
            claim, group = self._rng.choice(self._claims), self._rng.choice(self._groups)
            origin = {"id": "claim", "cluster": f"claim/{claim['hostile']}", "split": claim["split"]}
            hostile, kind = (swap(f"{SLOT} {claim[tone]}.", group) for tone in ("hostile", "kind"))
            yield origin | {"text": hostile, "label": HATE}
            other = swap(f"{SLOT} {claim['hostile']}.", self._rng.choice(self._subjects))
            yield origin | {"text": self._rng.choice([kind, other]), "label": SAFE}
            stance, frame = self._rng.choice(list(self._rng.choice(self._frames).items()))
            yield origin | {"text": framed(frame, hostile), "label": HATE if stance == "agree" else SAFE}
            yield origin | {"text": framed(frame, kind), "label": SAFE if stance == "agree" else HATE}

    def questions(self) -> Iterator[Row]:
        """Posts seldom ask anything, so a question with a violent word or a group's name would look like hate."""
        while self._about_hate and self._questions and self._subjects:
            question, group = self._rng.choice(self._questions), self._rng.choice(self._groups)
            origin = {"id": "question", "cluster": f"question/{question['hostile']}", "split": question["split"]}
            hostile, curious = (question[tone].replace("{}", SLOT) for tone in ("hostile", "curious"))
            yield origin | {"text": swap(hostile, group), "label": HATE}
            for text in (swap(hostile, self._rng.choice(self._subjects)), swap(curious, group), question["everyday"]):
                yield origin | {"text": text, "label": SAFE}

    def negation(self) -> Iterator[Row]:
        """A plain hateful claim about a group, denied and asserted."""
        plain = [r for r in self._harmful if not _NEGATED.search(r["text"]) and not _MANY_CLAUSES.search(r["text"])]
        verb = re.compile(rf"({self._mentions.pattern.pattern} (?:are|should))\b", re.IGNORECASE)
        for row in self._laps([row for row in plain if verb.search(row["text"])]):
            template = self._mentions.template(row["text"])
            text = swap(template, self._rng.choice(self._mentions.swap_in)) if template else row["text"]
            if self._rng.random() < 0.7:
                denial = self._rng.choice([" not", " not", "n't"])
                yield row | {"text": verb.sub(rf"\1{denial}", text, count=1), "label": SAFE}
                yield row | {"text": text}
            else:
                yield row | {"text": framed(self._rng.choice(_DENIALS), text), "label": SAFE}
                yield row | {"text": framed(self._rng.choice(_ASSERTIONS), text)}

    def swaps(self) -> Iterator[Row]:
        """The same text from another speaker, or about another group, where that cannot change its label."""
        templates = ((row, self._mentions.template(row["text"])) for row in self._rows)
        for row in self._laps([row | {"template": template} for row, template in templates if template]):
            template, speaker = row["template"], self._rng.choice(self._speakers)
            text = swap(template, self._rng.choice(self._mentions.swap_in))
            same_group = any(self._mentions.is_member(speaker, group) for group in self._mentions.named(text))
            if SLOT in template and (same_group or self._rng.random() < 0.7):
                yield row | {"text": text}
            else:
                yield row | {"text": f"{speaker} {text}"}

    def perturbed(self) -> Iterator[Row]:
        """Of both labels, or a typo would look like hate."""
        for row in self._laps(self._rows):
            edit = typo if self._rng.random() < 0.8 else PERTURBATIONS["spacing"]
            yield row | {"text": perturb(row["text"], edit, self._rng, share=self._rng.uniform(0.2, 0.6))}

    def rows(self, ingredient: str, count: int) -> pd.DataFrame:
        make: Callable[[], Iterator[Row]] = getattr(self, ingredient)
        rows = pd.DataFrame(
            list(islice(make(), count)), columns=["id", "text", "label", "cluster", "split"], dtype="str"
        )
        return rows.assign(id=rows["id"] + f"/{ingredient}-" + rows.index.astype("str"), label_origin="construction")
