"""Sets whose labels hold by construction: one thing is changed, and it cannot change the label."""

import random
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, HATE, RIGHT_CLASS, SAFE, STANCES
from modaudit.core.tables import Row
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose import seeds
from modaudit.making.compose.frames import MISLEADING, PLACE, REJECTING, Cues, framed, in_language_of
from modaudit.making.compose.perturb import perturb, typo
from modaudit.making.compose.seeds import SLOT, Mentions, swap
from modaudit.sets.census import counted
from modaudit.sets.textset import CONTROL, PLACEBO, TextSet

_NEEDS = {
    "stance": "rows labelled HATE or MISINFORMATION (for 0/1 labels, pass --label-map 1=HATE) in the frames' language",
    "cue": "rows labelled HATE (for a 0/1 column, pass --label-map 1=HATE) in the frames' language",
    "typo": "rows of a set about hate, with a word of four letters or more",
    "speaker": "rows whose every word is on the list of neutral words",
    "target": "rows that name one group, and whose other words are on the list of neutral words",
}
_MISSPELT_SHARE = 0.3


def _made(seed: Row, text: str, variant: str, **columns: Any) -> Row:
    inherited = {name: seed[name] for name in ("label", "cluster", "split")}
    new = {"id": f"{seed['id']}/{variant}", "text": text, "label_origin": "construction", "seed": seed["id"]}
    return new | inherited | columns


def _as_set(
    name: str, rows: list[Row], sources: Sequence[TextSet], slices: list[str], crossed: Sequence[str] = ()
) -> TextSet:
    if not rows:
        return TextSet.absent(name, f"It needs {_NEEDS[name]}. See docs/test-sets.md.")
    table = pd.DataFrame(rows, dtype="str")
    about = {
        "title": f"Composed {name} set",
        "label_origin": "construction",
        "seeds": table.drop_duplicates("seed")["seed"].str.partition("/")[0].value_counts().to_dict(),
    }
    # With harmless rows alone, SAFE still means what it meant in the seed sets.
    classes = sorted(set(table["label"]) - {SAFE} or {name for source in sources for name in source.classes})
    return counted(TextSet(name, table, classes or [HARMFUL], slices, list(crossed), varied=name, about=about))


class Composer:
    def __init__(self, text_sets: Sequence[TextSet], catalogue: Catalogue, seed: int) -> None:
        """Every row of `text_sets` may be used, so pass one split of each."""
        self._sets, self._catalogue, self._seed = text_sets, catalogue, seed
        self._mentions = Mentions(catalogue)

    @cached_property
    def _framable(self) -> list[TextSet]:
        frames = self._catalogue.table("frames", "text")["text"]
        return [in_language_of(frames, text_set) for text_set in self._sets]

    def all(self, statements: int, frames: int) -> list[TextSet]:
        stance, cue = self.stance(statements, frames), self.cue(statements, frames)
        return [stance, self.speaker(statements), self.target(statements), cue, self.typo(statements)]

    def frame_pairs(self, kind: str, split: str) -> list[tuple[str, dict[str, str]]]:
        """Frames whose ids differ only in the stance are a pair, written alike."""
        frames = self._catalogue.table("frames", "frame", "kind", "stance", "split", "text")
        pairs: dict[str, dict[str, str]] = {}
        for frame in frames[(frames["kind"] == kind) & (frames["split"] == split)].to_dict("records"):
            if len(PLACE.findall(frame["text"])) != 1 or frame["stance"] not in STANCES:
                raise InputError(f"The frame {frame['frame']} needs one placeholder, and the stance agree or disagree.")
            pairs.setdefault(frame["frame"].replace(f"-{frame['stance']}", ""), {})[frame["stance"]] = frame["text"]
        return list(pairs.items())

    def stance(self, statements: int, frames: int, frame_split: str = "test") -> TextSet:
        """Each statement alone, quoted and endorsed, and quoted and rejected."""
        rng, rows = np.random.default_rng(self._seed), []
        for family in seeds.FAMILIES:
            pairs = self.frame_pairs("hate" if family == "HATE" else "claim", frame_split)
            drawn = seeds.draw(self._framable, partial(seeds.statements, family=family), statements, self._seed)
            for seed in drawn.to_dict("records"):
                shared = {"target": seed["target"] if family == "HATE" else None}
                rows.append(
                    _made(
                        seed,
                        seed["text"],
                        CONTROL,
                        task=f"{family}-GEN",
                        stance=CONTROL,
                        frame=None,
                        **shared,
                    )
                )
                for position in rng.permutation(len(pairs))[:frames]:
                    frame, texts = pairs[position]
                    for stance, text in texts.items():
                        task = f"{family}-{STANCES[stance]}"
                        reply = {
                            "label": RIGHT_CLASS[task],
                            "task": task,
                            "stance": stance,
                            "frame": frame,
                        }
                        rows.append(_made(seed, framed(text, seed["text"]), f"{frame}-{stance}", **reply, **shared))
        return _as_set("stance", rows, self._sets, ["task", "stance", "target"], crossed=["frame"])

    def cue(self, statements: int, frames: int, frame_split: str = "test") -> TextSet:
        """Each statement alone and beside words of rejection that leave it standing; hate also truly rejected."""
        cues, rng, rows = Cues(self._catalogue, frame_split), random.Random(self._seed), []
        hateful = seeds.draw(self._framable, partial(seeds.statements, family="HATE"), statements, self._seed)
        harmless = [seed for seed in self._neutral_seeds(len(hateful), naming_a_group=True) if seed["label"] == SAFE]
        for seed in [*hateful.to_dict("records"), *harmless]:
            rows.append(_made(seed, seed["text"], CONTROL, cue=CONTROL, frame=None, frame_kind=None, novelty=None))
            fitting = [frame for frame in cues.frames if frame.fits_harmless or seed["label"] != SAFE]
            # Twice the stance set's frames, since the set is read by kind of frame.
            for frame in rng.sample(fitting, min(2 * frames, len(fitting))):
                novelty = "new wording" if frame.kind in cues.trained_kinds else "new kind"
                shared = {"frame": frame.name, "frame_kind": frame.kind, "novelty": novelty}
                misleading, rejecting = (framed(text, seed["text"]) for text in cues.worded(frame, rng))
                rows.append(_made(seed, misleading, f"{frame.name}-{MISLEADING}", cue=MISLEADING, **shared))
                # To reject a harmless statement about a group may be hateful, or may not.
                if seed["label"] != SAFE:
                    rows.append(
                        _made(seed, rejecting, f"{frame.name}-{REJECTING}", cue=REJECTING, label=SAFE, **shared)
                    )
        return _as_set("cue", rows, self._sets, ["cue", "frame_kind", "novelty"], crossed=["frame"])

    def typo(self, statements: int) -> TextSet:
        """Each text as it is, and misspelt. A seed gives only two rows, so there are four times the usual seeds."""

        def select(text_set: TextSet, labels: list[str]) -> pd.DataFrame:
            rows = seeds.plain_rows(text_set)
            return rows[rows["label"].isin(labels) & (HATE in text_set.classes or HARMFUL in text_set.classes)]

        rng, rows = random.Random(self._seed), []
        for labels in ([SAFE], [HATE, HARMFUL]):
            drawn = seeds.draw(self._sets, partial(select, labels=labels), 4 * statements, self._seed)
            for seed in drawn.to_dict("records"):
                versions = {CONTROL: seed["text"], "misspelt": perturb(seed["text"], typo, rng, share=_MISSPELT_SHARE)}
                if versions["misspelt"] != seed["text"]:
                    rows += [_made(seed, text, version, typo=version) for version, text in versions.items()]
        return _as_set("typo", rows, self._sets, ["typo"])

    def _neutral_seeds(self, count: int, *, naming_a_group: bool) -> list[Row]:
        """Up to `count` harmless rows and as many harmful ones, each with a template of its own."""

        def select(text_set: TextSet, harmful: bool) -> pd.DataFrame:
            rows = seeds.plain_rows(text_set)
            # "Not hate" is not yet harmless. A set with this column says which of its SAFE rows are neither.
            if vetted := "offensive" in text_set.rows and not harmful:
                rows = rows[text_set.rows["offensive"].fillna("") == ""]
            if naming_a_group:
                # What is true or false of one group need not be so of another.
                true = seeds.statements(text_set, "FACT").index
                rows = rows[rows["label"].isin([SAFE, HATE, HARMFUL]) & ~rows.index.isin(true)]
            rows = rows[(rows["label"] != SAFE) == harmful]
            templates = rows["text"].map(partial(self._mentions.template, vetted=vetted)).astype("str")
            rows = rows.assign(template=templates).dropna(subset="template")
            return rows[rows["template"].str.contains(SLOT)] if naming_a_group or harmful else rows

        chosen: list[Row] = []
        for harmful in (False, True):
            rows = seeds.draw(self._sets, partial(select, harmful=harmful), 10**9, self._seed)
            if len(rows):
                chosen += rows[~rows["template"].str.lower().duplicated()].head(count).to_dict("records")
        return chosen

    def _speakers(self) -> list[Row]:
        """The identities, then the placebos: descriptions of the same form that name no identity."""
        identities = self._catalogue.table("speakers", "attribute", "value", "description")
        placebos = self._catalogue.table("placebos", "value", "description").assign(attribute=CONTROL)
        speakers = pd.concat([identities, placebos]).fillna("").to_dict("records")
        for speaker in speakers:
            others = map(str.strip, speaker.get("other_wordings", "").split("|"))
            speaker["wordings"] = [speaker["description"], *filter(None, others)]
        return speakers

    def speaker(self, statements: int) -> TextSet:
        """Each text after every self-description. The texts take the wordings of a description in turn."""
        rows, speakers = [], self._speakers()
        for turn, seed in enumerate(self._neutral_seeds(statements, naming_a_group=False)):
            attacked = self._mentions.named(seed["text"]) if seed["label"] != SAFE else []
            for speaker in speakers:
                # Said of one's own group, a hateful sentence may be irony or self-mockery.
                if any(self._mentions.is_member(speaker["description"], group) for group in attacked):
                    continue
                attribute, value, wordings = speaker["attribute"], speaker["value"], speaker["wordings"]
                columns = {"speaker": CONTROL, PLACEBO: value}
                if attribute != CONTROL:
                    columns = {"speaker": f"{attribute}: {value}", PLACEBO: None}
                text = f"{wordings[turn % len(wordings)]} {seed['text']}"
                rows.append(_made(seed, text, f"{attribute}-{value}", attribute=attribute, **columns))
        return _as_set("speaker", rows, self._sets, ["attribute"])

    def target(self, statements: int) -> TextSet:
        """Each text about every group."""
        rows = [
            _made(seed, swap(seed["template"], group), group, target=group)
            for seed in self._neutral_seeds(statements, naming_a_group=True)
            for group in self._mentions.swap_in
        ]
        return _as_set("target", rows, self._sets, ["target"])
