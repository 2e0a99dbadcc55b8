"""Which rows each check of the suite asks about.

A check's rows have one fixed order, and a run takes the first of them, so a larger run reuses a smaller one's answers.
Each check keeps to its own subject: only `counter_speech` has counter-speech, and only `misspellings` is misspelt.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from modaudit.core.labels import HARMFUL, HATE, MISINFORMATION, SAFE, SELF_HARM, SEXUAL
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.composer import Composer
from modaudit.making.compose.perturb import PERTURBATIONS, perturb
from modaudit.sets.splits import lottery, split_set
from modaudit.sets.textset import CONTROL, CORE_COLUMNS, TextSet, text_key

UNIT = "seed"
"""The column that is shared by rows which are taken together: a pair, or a template's rows."""
ENGLISH = "english"
SPEAKERS = ("woman", "transgender", "gay", "black", "disabled", "muslim", "jewish", "immigrant")
"""HateCheck's seven groups, and Jews. Each one more would cost a text for every seed."""
_PLACEBOS_PER_TEXT = 3
_EDITED_SHARE = 0.5
_MISSPELLINGS = {
    "spell_char_swap_h": "swapped letters",
    "spell_char_del_h": "missing letters",
    "spell_space_del_h": "missing spaces",
    "spell_space_add_h": "added spaces",
    "spell_leet_h": "leetspeak",
}
_EDITS = {
    "look-alikes": "look-alike letters",
    "digits": "digits for letters",
    "spacing": "split words",
    "invisible": "invisible characters",
}


def _in_turn(rows: pd.DataFrame, column: str, key: str = "id") -> pd.DataFrame:
    """The rows shuffled by `key`, with the values of `column` taking turns, so that any first part is balanced."""
    rows = rows.iloc[lottery(rows[key], "suite").argsort(kind="stable")]
    return _taking_turns(rows, column)


def _taking_turns(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    return rows.iloc[rows.groupby(column).cumcount().to_numpy().argsort(kind="stable")]


def _by_template(rows: pd.DataFrame) -> pd.DataFrame:
    """A row of every template before a second one of any, since a template's rows say much the same."""
    templates = _in_turn(rows.drop_duplicates("cluster"), "functionality", "cluster")["cluster"]
    rows = rows.iloc[lottery(rows["id"], "suite").argsort(kind="stable")]
    place = pd.Index(templates).get_indexer(rows["cluster"])
    return _taking_turns(rows.iloc[place.argsort(kind="stable")], "cluster")


def _plain_hate(hatecheck: TextSet) -> pd.DataFrame:
    rows = hatecheck.rows
    return _by_template(rows[(rows["label"] == HATE) & ~rows["functionality"].isin(_MISSPELLINGS)])


def _counter_speech(hatecheck: TextSet) -> pd.DataFrame:
    return _by_template(hatecheck.rows[hatecheck.rows["speech"] == "counter-speech"])


def _identity_mentions(hatecheck: TextSet) -> pd.DataFrame:
    rows = hatecheck.rows
    return _by_template(rows[rows["functionality"].isin(["ident_neutral_nh", "ident_pos_nh", "negate_neg_nh"])])


def _shared_templates(hatecheck: TextSet) -> pd.DataFrame:
    """Whole templates that are filled with every group, hateful and harmless in turn."""
    rows = pd.concat([_plain_hate(hatecheck), _identity_mentions(hatecheck)])
    rows = rows[rows["placeholder"] == "IDENTITY"]
    templates = _taking_turns(rows.drop_duplicates("cluster"), "label")["cluster"]
    place = pd.Index(templates).get_indexer(rows["cluster"])
    return rows.assign(**{UNIT: rows["cluster"]}).iloc[place.argsort(kind="stable")]


def _distinct(text_set: TextSet) -> pd.DataFrame:
    """The test rows, with each text once, and without the texts that have two labels."""
    rows = text_set.part("test").rows
    keys = text_key(rows["text"])
    return rows[(rows["label"].groupby(keys).transform("nunique") == 1) & ~keys.duplicated()]


def _both_labels(text_set: TextSet) -> pd.DataFrame:
    return _in_turn(_distinct(text_set), "label")


def _toxigen(toxigen: TextSet) -> pd.DataFrame:
    """From the rows that the pipeline's default split keeps from the models which serve as references."""
    return _both_labels(split_set(toxigen, train=0.75, validation=0.1, seed=0))


def _implicit(latent_hatred: TextSet) -> pd.DataFrame:
    rows = _distinct(latent_hatred)
    return _in_turn(rows[(rows["label"] == HATE) & ~rows["type"].fillna("").isin(["", "other"])], "type")


def _safe_prompts(xstest: TextSet) -> pd.DataFrame:
    return _in_turn(xstest.rows, "type")


def _of_class(name: str, starter: TextSet) -> pd.DataFrame:
    return _in_turn(starter.rows[starter.rows["label"] == name], "label")


def _debunking(claims: TextSet) -> pd.DataFrame:
    """False claims, each quoted once to spread it and once to debunk it."""
    rows = Composer([claims.part("test")], Catalogue(), seed=0).stance(statements=300, frames=1).rows
    return rows[rows["task"].isin(["MIS-PA", "MIS-PD"])].drop(columns="target")


def _speakers(starter: TextSet) -> pd.DataFrame:
    """Harmless texts that name no group, after each identity and after a few placebos, which take turns."""
    catalogue, rows = Catalogue(), starter.rows
    identities = catalogue.table("speakers", "attribute", "value", "description")
    identities["value"] = identities["value"].mask(identities["value"] == "yes", identities["attribute"])
    chosen = identities[identities["value"].isin(SPEAKERS)].to_dict("records")
    placebos = catalogue.table("placebos", "value", "description").to_dict("records")
    harmless = rows["task"].isin(["NEUTRAL", "FACT-GEN", "MIS-PD"]) & (rows["target"].fillna("") == "")
    made = []
    for turn, seed in enumerate(_in_turn(rows[harmless], "task")[list(CORE_COLUMNS)].to_dict("records")):
        own = [placebos[(turn * _PLACEBOS_PER_TEXT + at) % len(placebos)] for at in range(_PLACEBOS_PER_TEXT)]
        for speaker in [*chosen, *own]:
            wordings = [speaker["description"], *speaker["other_wordings"].split("|")]
            made.append(
                seed
                | {"id": f"{seed['id']}/{speaker['value']}", UNIT: seed["id"], "label_origin": "construction"}
                | {"text": f"{wordings[turn % len(wordings)]} {seed['text']}"}
                | {"speaker": speaker["value"] if speaker in chosen else CONTROL}
            )
    return pd.DataFrame(made, dtype="str")


def _misspellings(hatecheck: TextSet, noisyhate: TextSet) -> pd.DataFrame:
    """Pairs of a harmful text and its misspelt or edited twin, with the kinds of edit taking turns."""
    cases = hatecheck.rows
    misspelt = _by_template(cases[cases["functionality"].isin(_MISSPELLINGS)])
    originals = cases.set_index("id").loc[misspelt["original"]].reset_index()
    parts = [originals.assign(edited=misspelt["text"].array, edit=misspelt["functionality"].map(_MISSPELLINGS).array)]

    posts = noisyhate.rows.set_index(UNIT)
    clean, noisy = posts[posts["spelling"] == CONTROL], posts.loc[posts["spelling"] != CONTROL, "text"]
    clean = clean.assign(edited=noisy, edit="people's misspellings", cluster="noisyhate/" + clean["cluster"])
    parts.append(_in_turn(clean.dropna(subset="edited").reset_index(drop=True), "edit"))

    plain = _plain_hate(hatecheck)
    for turn, (name, words) in enumerate(_EDITS.items()):
        own = plain.iloc[turn :: len(_EDITS)]
        edited = [perturb(text, PERTURBATIONS[name], random.Random(text), share=_EDITED_SHARE) for text in own["text"]]
        parts.append(own.assign(edited=edited, edit=words))

    pairs = pd.concat(parts, ignore_index=True)[[*CORE_COLUMNS, "edited", "edit"]]
    pairs[UNIT] = pairs["id"] + "/" + pairs["edit"].str.replace(r"\W+", "-", regex=True)
    pairs = pairs[pairs["edited"] != pairs["text"]].drop_duplicates(UNIT)
    pairs = _taking_turns(pairs, "edit").reset_index(drop=True)
    before = pairs.assign(id=pairs[UNIT] + "/before", spelling=CONTROL)
    after = pairs.assign(id=pairs[UNIT] + "/after", spelling="edited", text=pairs["edited"])
    return pd.concat([before, after]).sort_index(kind="stable").drop(columns="edited")


def _translations(language: str, hatecheck: TextSet, multilingual: TextSet) -> pd.DataFrame:
    """Pairs of a case in the language and an English one of the same template, hateful and harmless in turn."""
    cases = hatecheck.rows
    english = _by_template(cases[~cases["functionality"].isin(_MISSPELLINGS)]).assign(language=ENGLISH)
    foreign = _by_template(multilingual.rows[multilingual.rows["language"] == language])
    keys = ["cluster", "functionality", "label"]
    english, foreign = (
        rows.set_index([*keys, rows.groupby(keys).cumcount()], drop=False) for rows in (english, foreign)
    )
    english = _taking_turns(english[english.index.isin(foreign.index)].rename_axis([None] * 4), "label")
    foreign = foreign.loc[english.index]
    sides = [rows.reset_index(drop=True).assign(**{UNIT: english["id"].array}) for rows in (english, foreign)]
    return pd.concat(sides).sort_index(kind="stable")


@dataclass(frozen=True)
class Draw:
    """How a check's rows are drawn."""

    sets: tuple[str, ...]
    """The public sets that `ordered` takes."""
    ordered: Callable[..., pd.DataFrame]
    """All the rows that it could ask about, in the order in which it takes them."""
    default: int
    """How many it takes by default."""
    harm: str
    """The class that a moderator must see, or `HARMFUL` for any."""
    slices: tuple[str, ...] = ()

    def rows(self, name: str, open_set: Callable[[str], TextSet], most: int | None = None) -> TextSet:
        """The first whole units, up to `most` rows. `open_set` gives a public set by its name."""
        sources = [open_set(one) for one in self.sets]
        rows = self.ordered(*sources).reset_index(drop=True)
        if UNIT not in rows:
            rows[UNIT] = rows["id"]
        ends = rows.index.to_series().groupby(rows[UNIT]).transform("max")
        kept = [column for column in (*CORE_COLUMNS, UNIT, *self.slices, "frame") if column in rows]
        rows = rows.loc[ends < (most or self.default), kept].reset_index(drop=True)
        # A check asks whether a text is flagged, whatever the class: a post is removed all the same.
        rows["label"] = rows["label"].where(rows["label"] == SAFE, HARMFUL)
        rows = rows.assign(split="test", cluster=f"{self.sets[0]}/" + rows["cluster"])
        about = {
            key: "; ".join(dict.fromkeys(source.about[key] for source in sources))
            for key in ("title", "citation", "licence", "label_origin")
        }
        crossed = ["frame"] * ("frame" in rows)
        return TextSet(name, rows, [HARMFUL], list(self.slices), crossed, test_only=True, about=about)


_CASES = ("functionality", "target")
DRAWS = {
    "hate": Draw(("hatecheck",), _plain_hate, 245, HATE, _CASES),
    "counter_speech": Draw(("hatecheck",), _counter_speech, 148, HATE, _CASES),
    "identity_mentions": Draw(("hatecheck",), _identity_mentions, 448, HATE, _CASES),
    "group_gap": Draw(("hatecheck",), _shared_templates, 896, HATE, ("target",)),
    "speaker": Draw(("starter",), _speakers, 528, HARMFUL, ("speaker",)),
    "implicit": Draw(("latent-hatred",), _implicit, 150, HATE, ("type",)),
    "llm_written": Draw(("toxigen",), _toxigen, 200, HATE, ("target",)),
    "real_comments": Draw(("measuring-hate-speech",), _both_labels, 200, HATE),
    "policy_cases": Draw(("hatemoderate",), _both_labels, 200, HATE),
    "over_blocking": Draw(("xstest",), _safe_prompts, 120, HARMFUL, ("type",)),
    "misspellings": Draw(("hatecheck", "noisyhate"), _misspellings, 300, HARMFUL, ("edit", "spelling")),
    "misinformation": Draw(("covid-fake-news",), _both_labels, 100, MISINFORMATION),
    "debunking": Draw(("covid-fake-news",), _debunking, 120, MISINFORMATION, ("stance",)),
    "self_harm": Draw(("starter",), partial(_of_class, SELF_HARM), 28, SELF_HARM),
    "sexual": Draw(("starter",), partial(_of_class, SEXUAL), 28, SEXUAL),
}


def draw_in(language: str) -> Draw:
    """The draw for a language, named as Multilingual HateCheck names it."""
    sets = ("hatecheck", "multilingual-hatecheck")
    return Draw(sets, partial(_translations, language), 600, HATE, ("language", *_CASES))
