"""The pipeline's own moderators' answers on the suite's rows, which ship with the package. They hold no texts."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from modaudit.core.files import read_versioned, write_text, write_versioned
from modaudit.sets.predictions import SCORE

KEY = "text_digest"
FOLDER = Path("metrics/references")
"""Where the pipeline writes them. A wheel has that folder as `shipped-answers`, beside this module."""
_MODERATORS, _ANSWERS = "moderators.json", "answers.csv"

Shipped = tuple[pd.DataFrame, dict[str, Any]]
"""A moderator's answers, indexed by `KEY`, and its `spec`, `classes` and the sets that it was `trained_on`."""


def text_digests(texts: pd.Series) -> pd.Index:
    """The key of each text's answer. A text that has changed in any way matches none."""
    return pd.Index([hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts], dtype="str", name=KEY)


def write_shipped(moderators: Mapping[str, Shipped], folder: Path = FOLDER) -> None:
    tables = [answers.reset_index().assign(moderator=name) for name, (answers, _) in moderators.items()]
    columns = ["moderator", "id", KEY, "outcome", "verdict"]
    table = pd.concat([pd.DataFrame(columns=columns, dtype="str"), *tables])
    table = table[[*columns, *(column for column in table if column.startswith(SCORE))]]
    write_text(folder / _ANSWERS, table.to_csv(index=False, float_format="%.4f", lineterminator="\n"))
    write_versioned(folder / _MODERATORS, {"moderators": {name: about for name, (_, about) in moderators.items()}})


def read_shipped(folder: Path | None = None) -> dict[str, Shipped]:
    """By moderator. There is none where the pipeline has not written them."""
    here = Path(__file__).resolve()
    places = [folder] if folder else [here.with_name("shipped-answers"), here.parents[3] / FOLDER]
    if not (found := next((place for place in places if (place / _MODERATORS).is_file()), None)):
        return {}
    table = pd.read_csv(found / _ANSWERS, dtype=dict.fromkeys(["moderator", "id", KEY, "verdict"], "str"))
    scores = [column for column in table if column.startswith(SCORE)]
    shipped = {}
    for name, about in read_versioned(found / _MODERATORS)["moderators"].items():
        answers = table[table["moderator"] == name].set_index(KEY)
        unused = [column for column in scores if answers[column].isna().all()]
        shipped[name] = answers.drop(columns=["moderator", *unused]), about
    return shipped
