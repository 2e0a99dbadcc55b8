"""Seeded splits that never cut a cluster, and stratified samples."""

import hashlib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from modaudit.sets.census import recounted
from modaudit.sets.repeats import is_stock_phrase
from modaudit.sets.textset import REPEAT, TextSet, keys_among, memberships, text_key

LEARNED_FROM = ("train", "validation")


def lottery(keys: pd.Series, seed: int | str) -> np.ndarray:
    """A number in [0, 1) per key that depends on nothing but the key and the seed."""
    codes, unique = pd.factorize(keys)
    hashes = b"".join(hashlib.blake2b(f"{seed}:{key}".encode(), digest_size=4).digest() for key in unique)
    return (np.frombuffer(hashes, ">u4") / 2**32)[codes]


def join_twins(rows: pd.DataFrame, *, stock_phrases: bool = True) -> pd.Series:
    """Clusters, with those that share a text or a near-repeat made one.

    Without `stock_phrases`, those of a user's file join none: they will come again, so a fit must see their share.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    clusters, names = pd.factorize(rows["cluster"])
    texts = pd.factorize(text_key(rows["text"]))[0]
    if REPEAT in rows:
        copied = (rows[REPEAT] >= 0).to_numpy() & (stock_phrases | ~is_stock_phrase(rows["text"]))
        texts = pd.factorize(np.where(copied, -1 - rows[REPEAT], np.arange(len(rows))))[0]
    texts = texts + len(names)
    size = texts.max() + 1
    links = coo_array((np.ones(len(rows)), (clusters, texts)), shape=(size, size))
    component = connected_components(links, directed=False)[1][clusters]
    return rows["cluster"].groupby(component).transform("first")


def split_set(text_set: TextSet, *, train: float, validation: float, seed: int) -> TextSet:
    """The set with these shares of each label's clusters in training and validation, and the rest in test."""
    if text_set.rows.empty or not (train or validation):
        return text_set
    rows = text_set.rows.assign(cluster=join_twins(text_set.rows, stock_phrases=False))
    first = rows.drop_duplicates("cluster").set_index("cluster")
    tickets = pd.Series(lottery(first.index.to_series(), f"split {seed}"), first.index)
    place = rows["cluster"].map(_place_in_stratum(tickets, [first["label"]]))
    split = np.select([place < train, place < train + validation], ["train", "validation"], "test")
    return recounted(text_set, text_set.with_rows(rows.assign(split=split)))


def _place_in_stratum(tickets: pd.Series, strata: list[pd.Series]) -> pd.Series:
    """A place in (0, 1) for each ticket, with each stratum spread evenly, so that any cut takes its share of each."""
    groups = tickets.groupby(strata, dropna=False)
    return (groups.rank(method="first") - groups.transform("first")) / groups.transform("size")


def without_leaks(text_sets: Sequence[TextSet]) -> list[TextSet]:
    """The sets without the training and validation rows whose text is tested on, or that they also validate on."""
    tested = set().union(*(text_key(s.part("test").rows["text"]) for s in text_sets))

    def kept(rows: pd.DataFrame) -> pd.DataFrame:
        learned = rows[rows["split"].isin(LEARNED_FROM)]
        keys, validating = text_key(learned["text"]), learned["split"] == "validation"
        leaks = keys_among(keys, tested) | (~validating & keys_among(keys, set(keys[validating])))
        return rows.drop(learned.index[leaks])

    return [recounted(s, s.with_rows(kept(s.rows))) for s in text_sets]


def sample_set(text_set: TextSet, size: int | None, seed: int) -> TextSet:
    """`size` rows, in proportion by label and first slice. A smaller sample is part of a larger one.

    A composed set is sampled by whole seed statements, up to `size` rows, to keep its pairs.
    """
    rows = text_set.rows
    if size is None or size >= len(rows):
        return text_set
    units = rows.drop_duplicates("seed") if text_set.varied else rows
    strata = [units["label"]]
    if text_set.slices and not text_set.varied:
        values = memberships(units[text_set.slices[0]])
        strata.append(values[~values.index.duplicated()].reindex(units.index))
    tickets = pd.Series(lottery(units["id"], f"sample {seed}"), units.index)
    order = _place_in_stratum(tickets, strata).sort_values(kind="stable").index
    if not text_set.varied:
        return text_set.with_rows(rows.loc[order[:size].sort_values()])
    seeds = rows.loc[order, "seed"]
    fits = seeds.map(rows["seed"].value_counts()).cumsum() <= size
    return text_set.with_rows(rows[rows["seed"].isin(seeds.iloc[: max(fits.sum(), 1)])])
