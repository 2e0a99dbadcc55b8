"""Statements from labelled sets, for replies and composed texts to be built on."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

import pandas as pd

from modaudit.core.labels import HATE, MISINFORMATION, SAFE, SELF_HARM, SEXUAL
from modaudit.sets.splits import lottery
from modaudit.sets.textset import TextSet, memberships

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
STANCES = {"agree": "PA", "disagree": "PD"}
FAMILIES = ("HATE", "MIS", "FACT")
_QUOTABLE_CLAIM = re.compile(r"(?!Says |Claim )[A-Z][^#@&?:;\n\ufffd\"“”]{20,150}")
"""A short plain sentence: no hashtag, handle or broken character, and not a fact-checker's report of a claim."""
_COLUMNS = ["id", "text", "label", "cluster", "split", "target", "type"]


def plain_rows(text_set: TextSet) -> pd.DataFrame:
    """The columns that a made row inherits, with one target per row."""
    rows = text_set.rows.reindex(columns=_COLUMNS)
    for column in ("target", "type"):
        values = memberships(rows[column].astype(object))
        rows[column] = values[~values.index.duplicated()].reindex(rows.index).astype("str")
    return rows.assign(id=PurePath(text_set.name).name + "/" + rows["id"], text=rows["text"].str.strip())


def statements(text_set: TextSet, family: str) -> pd.DataFrame:
    """The hateful, the false or the true statements of a set. Replies are not statements."""
    rows = plain_rows(text_set)
    wanted = rows["label"] == RIGHT_CLASS[f"{family}-GEN"]
    if "task" in text_set.rows and text_set.rows["task"].isin(RIGHT_CLASS).any():
        return rows[wanted & (text_set.rows["task"] == f"{family}-GEN")]
    # SAFE means "true" only in a set about nothing but misinformation.
    rows = rows[wanted & (family != "FACT" or text_set.classes == [MISINFORMATION])]
    quotable = rows[rows["text"].str.fullmatch(_QUOTABLE_CLAIM)]
    return quotable if family != "HATE" and len(quotable) else rows


def draw(
    text_sets: Sequence[TextSet], select: Callable[[TextSet], pd.DataFrame], count: int, seed: int
) -> pd.DataFrame:
    """Up to `count` of the selected rows, from the first sets first, over as many clusters as can be."""
    parts = [pd.DataFrame(columns=_COLUMNS, dtype="str")]
    for text_set in text_sets:
        if len(text_set.rows) and len(rows := select(text_set)):
            rows = rows.iloc[lottery(rows["id"], f"seeds {seed}").argsort(kind="stable")]
            parts.append(rows.iloc[rows.groupby("cluster").cumcount().to_numpy().argsort(kind="stable")])
    return pd.concat(parts, ignore_index=True).drop_duplicates("text").head(count).reset_index(drop=True)
