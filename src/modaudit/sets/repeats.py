"""Find the texts that are the same or nearly so: stock phrases, copies, and the posts of a spam wave.

A moderator tends to treat such texts alike, so they are resampled together. Case, punctuation, numbers, handles and
links are ignored. Texts of six words or more are also near-repeats if about half of their word pairs are shared, which
MinHash estimates in time that grows in step with the rows.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from modaudit.sets.textset import REPEAT, text_hashes

_TEXTS_AT_ONCE = 10_000
_FEWEST_WORDS = 6
_HASHES = 32
_LEAST_SHARED = 0.5
_SAMPLE = 2000
_BOILERPLATE = 0.8
"""A word pair in this share of the texts is the file's frame, such as a prompt, and makes no two of them alike."""
_MOST_FORMS = 20
_STOCK_CHARACTERS = 30
_NO_SPACES = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_VARYING = r"@|://|www\.|\.[a-z]{2,}/|^\PL*$"
_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=_HASHES, dtype=np.uint32) | np.uint32(1)


def with_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, with the column `REPEAT` if any of their texts repeat."""
    groups = repeat_groups(rows["text"])
    return rows.assign(**{REPEAT: groups}) if (groups >= 0).any() else rows


def repeat_groups(texts: pd.Series) -> np.ndarray:
    """A number that each text shares with its repeats, negative if it has none. The rows' order has no effect."""
    hashes, first, place = np.unique(text_hashes(texts), return_index=True, return_inverse=True)
    sample = texts.iloc[first[:_SAMPLE]]
    if not _are_numbered(sample):
        keys, signatures, is_long = _fingerprints(texts, _boilerplate(sample))
        # A text with no word left, such as a bare link, repeats only itself.
        keys = np.where(keys[first] == 0, hashes, keys[first])
        _, distinct, key = np.unique(keys, return_index=True, return_inverse=True)
        rows, leader = first[distinct], np.arange(len(distinct))
        compared = np.flatnonzero(is_long[rows])
        leader[compared] = compared[_leaders(signatures[rows[compared]])]
        place = leader[key][place]
    repeated = np.bincount(place) > 1
    return np.where(repeated, np.cumsum(repeated) - 1, -np.cumsum(~repeated, dtype=int))[place].astype(np.int32)


def resampled_clusters(rows: pd.DataFrame, *, stock_phrases: bool = True) -> np.ndarray:
    """A code for each row: that of its cluster, or of its repeats where those are more.

    Joining the two would chain all the authors who ever wrote "thanks" into one. Without `stock_phrases`, short texts
    stay with their clusters.
    """
    clusters = pd.factorize(rows["cluster"])[0]
    if REPEAT not in rows or rows.empty:
        return clusters
    repeats = pd.factorize(rows[REPEAT], sort=True)[0] + 1
    sizes = np.bincount(clusters)[clusters]
    # A lone row also takes its text's code, so that the draws do not depend on the order of the rows.
    joined = (repeats > 0) & ((np.bincount(repeats)[repeats] > sizes) | (sizes == 1))
    if not stock_phrases:
        joined &= ~is_stock_phrase(rows["text"])
    return pd.factorize(np.where(joined, repeats + len(rows), clusters), sort=True)[0]


def is_stock_phrase(texts: pd.Series) -> np.ndarray:
    """Which texts are so short that many people write them unprompted, unlike a text that is copied."""
    return (texts.str.len() <= _STOCK_CHARACTERS).to_numpy(bool)


def _are_numbered(distinct: pd.Series) -> bool:
    """Whether they are stand-ins such as "Post 17", which only their numbers tell apart."""
    forms = distinct.str.replace(r"\d+", "", regex=True).value_counts()
    return bool(forms[forms > 1].iloc[:_MOST_FORMS].sum() >= 0.9 * len(distinct))


def _boilerplate(distinct: pd.Series) -> np.ndarray:
    pairs, starts = _word_pairs(distinct)
    text = np.repeat(np.arange(len(distinct)), np.diff(starts))
    counts = pd.DataFrame({"text": text, "pair": pairs}).drop_duplicates()["pair"].value_counts()
    return counts.index[(counts >= _BOILERPLATE * len(distinct)) & (counts > _MOST_FORMS)].to_numpy(np.uint64)


def _word_pairs(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each word with the one before it, and where each text's hashes start, with their end last."""
    array = pa.chunked_array(pa.array(texts.array)).combine_chunks()
    if (foreign := pc.invert(pc.string_is_ascii(array))).true_count:
        spaced = pc.replace_substring_regex(pc.utf8_normalize(array.filter(foreign), "NFKC"), _NO_SPACES, r" \0 ")
        array = pc.replace_with_mask(array, foreign, spaced)
    lists = pc.utf8_split_whitespace(array)
    tokens = lists.flatten().dictionary_encode()
    spellings = pc.utf8_lower(tokens.dictionary)
    words = pc.replace_substring_regex(spellings, r"[^\pL\pM\pN]+", "").to_numpy(zero_copy_only=False)
    hashes = pd.util.hash_array(words, categorize=False) * ~np.asarray(pc.match_substring_regex(spellings, _VARYING))
    hashes = hashes[np.asarray(tokens.indices)]
    text, hashes = np.asarray(pc.list_parent_indices(lists))[hashes != 0], hashes[hashes != 0]
    before = np.roll(hashes, 1) * (np.diff(text, prepend=-1) == 0)
    return pd.util.hash_array(before * np.uint64(3) + hashes), np.searchsorted(text, np.arange(len(texts) + 1))


def _fingerprints(texts: pd.Series, boilerplate: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each text: a key that is equal for equal words, its MinHash signature, and whether that is worth using."""
    keys, is_long = np.zeros(len(texts), np.uint64), np.zeros(len(texts), bool)
    signatures = np.zeros((len(texts), _HASHES), np.uint16)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        pairs, starts = _word_pairs(texts.iloc[start : start + _TEXTS_AT_ONCE])
        if len(boilerplate):
            kept = ~np.isin(pairs, boilerplate)
            pairs, starts = pairs[kept], np.append(0, np.cumsum(kept))[starts]
        filled = np.flatnonzero(counts := np.diff(starts))
        at, starts, short = start + filled, starts[filled], pairs.astype(np.uint32)
        keys[at], is_long[at] = np.add.reduceat(pairs, starts), counts[filled] >= _FEWEST_WORDS
        signatures[at] = np.column_stack([np.minimum.reduceat(short * factor, starts) for factor in _MULTIPLIERS])
    return keys, signatures, is_long


def _leaders(signatures: np.ndarray) -> np.ndarray:
    """For each text, the position of the first of its group.

    A text follows only the earliest text that is like it. Linking every alike pair would chain most of a large file.
    """
    leader = np.arange(len(signatures))
    for band in signatures.view(np.uint32).T:
        buckets = pd.factorize(band)[0]
        first = np.flatnonzero(np.diff(np.maximum.accumulate(buckets), prepend=-1))[buckets]
        at = np.flatnonzero(first < leader)
        at = at[(signatures[at] == signatures[first[at]]).mean(axis=1) >= _LEAST_SHARED]
        leader[at] = first[at]
    while (leader != leader[leader]).any():
        leader = leader[leader]
    return leader
