"""Match the moderators and the rows of two audits, so that `diff` and the gate can compare them in pairs."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modaudit.core.labels import HARMFUL, SAFE
from modaudit.sets.textset import CONTEXT
from modaudit.stats.judged import Judged


@dataclass(frozen=True)
class Matched:
    """`old` and `new` hold the same texts in the same order, with the same classes and design."""

    old: Judged
    new: Judged
    only_old: int
    only_new: int
    notes: list[str]

    @property
    def relabelled(self) -> np.ndarray:
        return self.old.truth != self.new.truth

    def rows_with(self, column: str) -> pd.DataFrame | None:
        """Return the rows of the side that has this column. The new side comes first."""
        return next((side.rows for side in (self.new, self.old) if column in side.rows), None)


def successors(old: Collection[str], new: Collection[str]) -> dict[str, str]:
    """Return each old moderator's name in the new audit: the same, or else the only name left on each side."""
    gone, added = [name for name in old if name not in new], [name for name in new if name not in old]
    return {name: name for name in new if name in old} | ({gone[0]: added[0]} if len(gone) == len(added) == 1 else {})


def in_sorted_order(judged: Judged) -> Judged:
    """Return the rows and classes sorted, so that two exports of the same rows can be paired without their texts."""
    judged = judged.take(judged.rows[["text", "label"]].sort_values(["text", "label"]).index.to_numpy())
    return _with_class_order(judged, [judged.classes[0], *sorted(judged.classes[1:])])


def match(old: Judged, new: Judged) -> Matched:
    """Return the rows that both audits hold, matched by their texts."""
    notes, sizes = [], (len(old), len(new))
    if set(old.classes) == set(new.classes):
        old = _with_class_order(old, new.classes)
    else:
        named = " and ".join(", ".join(side.classes[1:]) for side in (old, new))
        notes.append(f"The audits judged different classes ({named}), so only harmful and harmless are told apart.")
        old, new = (_recoded(side, [SAFE, HARMFUL], [0, *[1] * (len(side.classes) - 1)]) for side in (old, new))
    partner = _partners(old, new)
    old, new = old.take(partner[partner >= 0]), new.take(np.flatnonzero(partner >= 0))
    if len(new):
        weights = [side.design.each / side.design.each.sum() for side in (old, new)]
        if not np.allclose(weights[0], weights[1], atol=0):
            notes.append("The audits weigh their rows differently. The new one's weights count for both.")
        if new.design.weights is not None:
            notes.append("Rates are weighted. The counts of rows, mended and broken, are not.")
        # Rows that either audit knows to belong together are not independent.
        coarser = min(new.design, old.design, key=lambda design: replace(design, weights=None).effective_clusters)
        design = replace(new.design, codes=coarser.codes)
        old, new = replace(old, design=design), replace(new, design=design)
    return Matched(old, new, sizes[0] - len(old), sizes[1] - len(new), notes)


def _with_class_order(judged: Judged, classes: list[str]) -> Judged:
    return _recoded(judged, classes, [classes.index(name) for name in judged.classes])


def _recoded(judged: Judged, classes: list[str], codes: list[int]) -> Judged:
    lookup = np.array([*codes, len(classes)])
    return replace(judged, classes=classes, truth=lookup[judged.truth], predicted=lookup[judged.predicted])


def _partners(old: Judged, new: Judged) -> np.ndarray:
    """Return for each new row the position of the old row with its text, or -1.

    An id alone is not trusted, since it may be a row's number, or its text may have been edited. Among copies of a
    text, those with the same id go together first, then those with the same context or label, in their order.
    """
    sides = (old.rows, new.rows)
    telling = ["id"] * all(map(_has_real_ids, sides)) + [CONTEXT] * all(CONTEXT in rows for rows in sides)
    keys = pd.DataFrame({name: _codes(*(rows[name] for rows in sides)) for name in ("text", *telling)})
    keys["truth"] = np.concatenate([old.truth, new.truth])
    partner = np.full(len(new), -1)
    for extra in (*([name] for name in telling if name == "id"), ["truth"], []):
        on = ["text", *(name for name in telling if name == CONTEXT), *extra]
        is_old = keys.index < len(old)
        first, second = (
            part.assign(copy=part.groupby(on).cumcount())[[*on, "copy"]].reset_index()
            for part in (keys[is_old], keys[~is_old])
        )
        pairs = first.merge(second, on=[*on, "copy"], suffixes=("_old", "_new"))
        partner[pairs["index_new"] - len(old)] = pairs["index_old"]
        keys = keys.drop(index=np.concatenate([pairs["index_old"], pairs["index_new"]]))
    return partner


def _has_real_ids(rows: pd.DataFrame) -> bool:
    return "row" not in rows or not (rows["id"] == rows["row"].astype("str")).all()


def _codes(old: pd.Series, new: pd.Series) -> np.ndarray:
    return pd.factorize(pd.concat([old, new], ignore_index=True))[0]
