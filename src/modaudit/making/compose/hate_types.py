"""Equally many posts of each type of implicit hate. A proportional sample would be two thirds harmless posts."""

from collections.abc import Mapping
from dataclasses import replace

from modaudit.making.compose.settings import HATE_TYPES
from modaudit.sets.census import counted
from modaudit.sets.splits import lottery
from modaudit.sets.textset import TextSet

_SOURCE = "latent-hatred"


def hate_types(public: Mapping[str, TextSet], per_type: int | None, seed: int) -> TextSet:
    """Up to `per_type` posts of each type and as many harmless ones. A smaller set is the start of a larger one."""
    source = public.get(_SOURCE)
    if source is None or source.missing:
        return TextSet.absent(HATE_TYPES, f"It needs the set {_SOURCE}.")
    rows = source.without_stored_predictions().rows
    rows = rows.iloc[lottery(rows["id"], f"{HATE_TYPES} {seed}").argsort(kind="stable")]
    turns = rows.groupby("type", dropna=False).cumcount().sort_values(kind="stable")
    rows = rows.loc[turns.index if per_type is None else turns.index[turns < per_type]]
    about = {key: source.about[key] for key in ("citation", "licence", "label_origin")}
    return counted(replace(source.with_rows(rows), name=HATE_TYPES, about={"title": "Latent Hatred, by type", **about}))
