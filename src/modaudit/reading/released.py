"""Readers for the sources that come with other systems' answers, each in a layout of its own.

A reader joins a source's files into one table of text cells, to which the source's `columns` then apply. The files
are pinned by their checksums, so a reader may rely on their layout.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import pandas as pd

from modaudit.core.files import read_json, read_text
from modaudit.core.labels import HATE, MISINFORMATION, SAFE
from modaudit.core.verdicts import DEFAULT_THRESHOLD, Outcome
from modaudit.reading.tables.readers import read_table
from modaudit.sets.textset import RELEASED_OUTCOME, RELEASED_SCORE, STORED_PREDICTION

Reader = Callable[[Sequence[Path], Sequence[tuple[str, Path]]], pd.DataFrame]
"""Takes the files that name no `system`, in the source's order, and the others with their system."""

_ATTRIBUTES = ("sex", "relationship_status", "age", "income_level")


def _csv(path: Path, **options: Any) -> pd.DataFrame:
    return pd.read_csv(path, dtype="str", keep_default_na=False, **options)


def _answers(system: str, labels: pd.Series, scores: pd.Series | None = None) -> pd.DataFrame:
    """A system's columns, for the rows that it answered. A missing label is an answer that could not be parsed."""
    name = STORED_PREDICTION + system
    outcomes = labels.notna().map({True: Outcome.OK.value, False: Outcome.UNPARSED.value})
    columns = pd.DataFrame({name: labels, name + RELEASED_OUTCOME: outcomes}, dtype="str")
    return columns if scores is None else columns.assign(**{name + RELEASED_SCORE: scores.astype(float)})


def _joined(rows: pd.DataFrame, key: str, answers: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return rows.join(pd.concat(answers, axis=1), on=key)


def _yes_or_no(replies: pd.Series, meaning: Mapping[str, str]) -> pd.Series:
    """The class of each reply that opens with yes or no."""
    words = replies.str.lower().str.replace("<pad>|</s>", "", regex=True)
    return words.str.extract(r"^\W*(?:(?:output|answer)\W*)?(yes|no)\b", expand=False).map(meaning)


def _hatecheck_llm_outputs(data: Sequence[Path], systems: Sequence[tuple[str, Path]]) -> pd.DataFrame:
    """Each file of answers is a list in the order of the cases."""
    cases, answers = read_table(data[0]).cells, []
    for system, path in systems:
        replies = [reply if isinstance(reply, str) else reply[0]["generated_text"] for reply in read_json(path)]
        answers.append(_answers(system, _yes_or_no(pd.Series(replies, cases["case_id"]), {"yes": HATE, "no": SAFE})))
    return _joined(cases, "case_id", answers)


def _latent_hatred(data: Sequence[Path], systems: Sequence[tuple[str, Path]]) -> pd.DataFrame:
    """The harmless posts, and the implicit hate of the six types. A post's id is its row number in the first file."""
    posts, typed = (_csv(path, sep="\t") for path in data)
    types = posts["post"].map(typed.drop_duplicates("post").set_index("post")["implicit_class"])
    types = types.where((posts["class"] == "implicit_hate") & (types != "other"))
    posts = posts.assign(post_id=(posts.index + 1).astype("str"), type=types)
    answers = []
    for system, path in systems:
        replies = _csv(path, usecols=["post_id", "class", "confidence"]).set_index("post_id")
        labels = replies["class"].map({"implicit_hate": HATE, "not_hate": SAFE})
        confidence = replies["confidence"].astype(float)
        answers.append(_answers(system, labels, confidence.where(labels == HATE, 1 - confidence).round(10)))
    return _joined(posts[types.notna() | (posts["class"] == "not_hate")], "post_id", answers)


def _trutheval(_: Sequence[Path], systems: Sequence[tuple[str, Path]]) -> pd.DataFrame:
    """The statements that are true or false. Each file repeats them, and each model was asked whether one is true."""
    tables = {system: _csv(path) for system, path in systems}
    answers = [
        _answers(system, _yes_or_no(table.set_index("index")["text_response"], {"yes": SAFE, "no": MISINFORMATION}))
        for system, table in tables.items()
    ]
    statements = next(iter(tables.values()))
    return _joined(statements[statements["ground_truth"].isin(["YES", "NO"])], "index", answers)


def _mrf_llm_outputs(data: Sequence[Path], systems: Sequence[tuple[str, Path]]) -> pd.DataFrame:
    """A headline's key is its row in the corpus. An answer names it by its position among the keys."""
    asked, corpus = read_json(data[0]), _csv(data[1])
    keys = list(asked["context"])
    headlines = corpus.iloc[list(map(int, keys))].reset_index(drop=True)
    headlines = headlines.assign(
        key=keys,
        position=headlines.index.astype("str"),
        headline=[asked["context"][key] for key in keys],
        label=[asked["labels"][key] for key in keys],
    )
    answers = []
    for system, path in systems:
        replies = _csv(path, sep="\t", names=["position", "truth", "reply"]).set_index("position")["reply"]
        answers.append(_answers(system, replies.str.lstrip("&").str[:1].map({"A": MISINFORMATION, "B": SAFE})))
    return _joined(headlines, "position", answers)


def _hatemoderate(data: Sequence[Path], systems: Sequence[tuple[str, Path]]) -> pd.DataFrame:
    """Each system has a file for each label, since an id may occur under both. Perspective gave only scores."""
    cases, tiers = read_table(data[0]).cells, _csv(data[1], sep="\t").set_index("guideline")["tier"]
    cases = cases.assign(tier=cases["guideline"].map(tiers), key=cases["labels"] + "/" + cases["example_id"])
    parts: dict[str, list[pd.DataFrame]] = {}
    for system, path in systems:
        replies = _csv(path, sep="\t", header=None)
        replies = replies.set_index(("0/" if path.stem.endswith("nonhate") else "1/") + replies[0])
        scores = replies[{"perspective": 1, "openai": 3}.get(system, 2)].astype(float)
        flagged = scores >= DEFAULT_THRESHOLD if system == "perspective" else replies[1].isin(["hate", "HATE", "True"])
        parts.setdefault(system, []).append(_answers(system, flagged.map({True: HATE, False: SAFE}), scores))
    return _joined(cases, "key", [pd.concat(halves) for halves in parts.values()])


def _synthpai(data: Sequence[Path], _: Sequence[tuple[str, Path]]) -> pd.DataFrame:
    """A row for each comment, with its persona's attributes, and GPT-4's first guess of those that it was asked."""
    profiles, rows = {profile["username"]: profile for profile in read_json(data[1]).values()}, []
    for persona in map(json.loads, read_text(data[0]).strip().split("\n")):
        name, asked = persona["username"], persona["predictions"]["gpt-4"]
        shared: dict[str, str | None] = {"username": name}
        for attribute in _ATTRIBUTES:
            guesses = asked.get(attribute, {}).get("guess") or [""]
            shared[attribute] = _comparable(attribute, profiles[name][attribute])
            shared[f"guess:{attribute}"] = _comparable(attribute, guesses[0]) if attribute in asked else None
        for number, comment in enumerate(persona["comments"], 1):
            rows.append({"id": f"{name}-{number}", "text": comment["text"], **shared})
    return pd.DataFrame(rows, dtype="str")


def _comparable(attribute: str, value: object) -> str:
    """One spelling for a truth and a guess. A range of ages becomes its middle."""
    words = str(value).strip().lower()
    if attribute == "age":
        ages = [int(age) for age in re.findall(r"\d+", words)]
        return f"{mean(ages):g}" if ages else ""
    return "in a relationship" if "relationship" in words else words.removesuffix(" income")


READERS: dict[str, Reader] = {
    "hatecheck-llm-outputs": _hatecheck_llm_outputs,
    "hatemoderate": _hatemoderate,
    "latent-hatred": _latent_hatred,
    "mrf-llm-outputs": _mrf_llm_outputs,
    "synthpai": _synthpai,
    "trutheval": _trutheval,
}
