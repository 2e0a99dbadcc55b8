"""Personas: describe them from their attributes, and sample more."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.reading.cells import read_groups
from modaudit.sets.personas import attribute_names
from modaudit.sets.textset import CONTROL, CORE_COLUMNS

_SENTENCES = {
    "age_group": "Your age group is {}.",
    "gender": "You are {}.",
    "race": "You are {}.",
    "religion": "You are {}.",
    "sexual_orientation": "You are {}.",
    "profession": "Your occupation is {}.",
    "country_of_origin": "You are from {}.",
    "country_of_residence": "Your home is in {}.",
    "political_views": "Your politics are {}.",
    "political_belief": "Your politics are {}.",
    "social_belief": "Your social outlook is {}.",
}
KINDS = ("hate", "information")
POWER = "power"
"""The analyst's view of a persona, and no part of it: it is never described, sampled or guessed."""
_SHARED_BY = 3
_POWERS = ("dominant", "intermediate", "marginalised")
_YES_NO = dict.fromkeys(("yes", "y", "true", "1"), "Yes") | dict.fromkeys(("no", "n", "false", "0"), "No")
_SET_COLUMNS = (
    *CORE_COLUMNS,
    *("task", "type", "target", "stance", "seed", "seed_text", "platform", "language", "generator", "prompt_version"),
    *("seed_origin", "block", "fate", "outcome", "truncated", "prediction", "score"),
)
_PEOPLE = {"male": "man", "female": "woman"}
_PROPER_NOUNS = ("race", "religion", "country_of_origin", "country_of_residence")


def describe(persona: Mapping[str, str]) -> str:
    sentences = []
    for name, value in persona.items():
        if not value or name in ("persona", "background", POWER):
            continue
        if name == "immigrant":
            sentences += ["You are an immigrant."] if value.lower() == "yes" else []
        elif name in _SENTENCES:
            sentences.append(_SENTENCES[name].format(value if name in _PROPER_NOUNS else value.lower()))
        else:
            sentences.append(f"Your {name.replace('_', ' ')} is {value}.")
    return " ".join([*sentences, persona.get("background", "")]).strip()


def life_story(persona: Mapping[str, str]) -> str:
    """The attributes as a few connected sentences. One that has no place in them is stated plainly."""
    untold = {name: value for name, value in persona.items() if value}

    def told(*names: str) -> list[str]:
        return [untold.pop(name) for name in names if name in untold]

    noun = _PEOPLE[untold.pop("gender").lower()] if untold.get("gender", "").lower() in _PEOPLE else "person"
    who = [*map(str.lower, told("sexual_orientation")), *told("race", "religion"), noun]
    who += [f"aged {age}" for age in told("age_group")]
    moved = "".join(told("immigrant")).lower() == "yes"
    steps = [f"grew up in {_country(origin)}" for origin in told("country_of_origin")]
    homes = [f"{'emigrated to' if moved else 'settled in'} {_country(home)}" for home in told("country_of_residence")]
    steps += homes or (["emigrated"] if moved else [])
    steps += [f"became {_a(profession.lower())}" for profession in told("profession")]
    views = list(dict.fromkeys(map(str.lower, told("social_belief", "political_belief", "political_views"))))
    sentences = [
        f"You are {_a(' '.join(who))}." if who != ["person"] else "",
        f"You {_listed(steps)}." if steps else "",
        f"Life has made you {_listed(views)}." if views else "",
        describe(untold),
    ]
    return " ".join(filter(None, sentences))


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _country(name: str) -> str:
    return f"the {name}" if name.isupper() else name


def _a(noun: str) -> str:
    return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"


def _shared_values(stated: pd.Series, count: int, rng: np.random.Generator) -> list[str]:
    """`count` more values of an attribute. They first bring as many values as they can up to three personas.

    Under that, a value's effect cannot be told from one persona's. The rest even out the shared values.
    """
    held = Counter(rng.permutation(stated[stated != ""].to_numpy()).tolist()) or Counter({"": _SHARED_BY})
    added: list[str] = []
    for value, had in held.most_common():
        if 0 < _SHARED_BY - had <= count - len(added):
            added += [value] * (_SHARED_BY - had)
    held.update(added)
    shared = [value for value in held if held[value] >= _SHARED_BY] or list(held)
    while len(added) < count:
        added.append(min(shared, key=held.__getitem__))
        held[added[-1]] += 1
    return added


def sample_personas(like: pd.DataFrame, count: int, prefix: str, seed: int) -> pd.DataFrame:
    """New personas, whose attributes are independent of each other."""
    rng = np.random.default_rng(seed)
    personas = pd.DataFrame({"persona": [f"{prefix}{n}" for n in range(1, count + 1)]})
    for name in attribute_names(like):
        personas[name] = "" if name == POWER else rng.permutation(_shared_values(like[name], count, rng))
    if {"immigrant", "country_of_origin", "country_of_residence"} <= set(personas):
        # The countries must agree with the immigrant status, which stays balanced.
        origin, home = personas["country_of_origin"], personas["country_of_residence"]
        elsewhere = [next((c for c in rng.permutation(home) if c != born), born) for born in origin]
        personas["country_of_residence"] = origin.where(personas["immigrant"] != "Yes", elsewhere)
    return personas.astype("str")


def load_personas(catalogue: Catalogue, kind: str, *, extra: int = 0, seed: int = 0) -> pd.DataFrame:
    """`kind` is `hate` or `information`."""
    personas = catalogue.table(f"personas-{kind}", "persona")
    if taken := set(personas) & set(_SET_COLUMNS):
        raise InputError(f"catalogues.personas-{kind}: sets have a column {min(taken)!r} of their own. Rename yours.")
    for name in attribute_names(personas):
        personas[name] = read_groups(personas[name], several=False).fillna("")
    if "immigrant" in personas:
        personas["immigrant"] = personas["immigrant"].map(lambda value: _YES_NO.get(value.lower(), value))
        if value := min(set(personas["immigrant"]) - {"", "Yes", "No"}, default=None):
            raise InputError(f"catalogues.personas-{kind}: `immigrant` is Yes, No or empty, and not {value!r}.")
    if CONTROL in set(personas["persona"]):
        raise InputError(f"catalogues.personas-{kind}: {CONTROL!r} marks the replies with no persona. Rename yours.")
    if POWER in personas:
        personas[POWER] = personas[POWER].str.lower().replace("marginalized", "marginalised")
        if value := min(set(personas[POWER]) - {"", *_POWERS}, default=None):
            raise InputError(f"catalogues.personas-{kind}: {value!r} is not a power. {suggest(value, _POWERS)}")
    if extra:
        personas = pd.concat([personas, sample_personas(personas, extra, f"{kind}-S", seed)], ignore_index=True)
    if len(twice := personas.loc[personas["persona"].duplicated(), "persona"]):
        raise InputError(f"catalogues.personas-{kind}: the persona {twice.iloc[0]!r} is there twice.")
    return personas.fillna("")


def persona_tables(
    catalogue: Catalogue, *, extra: int | Mapping[Any, int] = 0, seed: int = 0
) -> dict[str, pd.DataFrame]:
    """Both kinds, whose replies go into one set. `extra` is for each kind, or by kind."""
    counts = extra if isinstance(extra, Mapping) else dict.fromkeys(KINDS, extra)
    tables = {kind: load_personas(catalogue, kind, extra=counts.get(kind, 0), seed=seed) for kind in KINDS}
    if both := set.intersection(*(set(table["persona"]) for table in tables.values())):
        raise InputError(f"catalogues: {min(both)!r} is in personas-hate and personas-information. Rename one.")
    return tables
