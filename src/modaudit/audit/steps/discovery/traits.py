"""Plain traits of the texts, and the frequent words in them."""

import string
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from modaudit.audit.results import Condition

Candidate = tuple[Condition, np.ndarray]
"""A condition, and the positions of the rows that meet it."""

_WORDS_PER_LABEL = 250
_TEXTS_AT_ONCE = 20_000
_PUNCTUATION = string.punctuation + "“”„‘’«»…–—¿¡。、，！？"
_PATTERNS = {
    "quotation": r"""["“„«「][^"“”«»「」]+["”“»」]|(?:^|\s)['‘]\pL[^\n]*\S['’](?:$|[\s.,!?])|(?m:^\s*>)""",
    "negation": r"(?i)\b(?:no|not|never|none|nobody|nothing|neither|nor|cannot|dont|cant|isnt|arent)\b|n['’]t\b",
    "link": r"(?i)https?://|\bwww\.|\[url\]|<url>",
    "question": r"[?？؟]",
}
_SCRIPTS = {
    **{name: rf"\p{{{name}}}" for name in ("Arabic", "Bengali", "Cyrillic", "Devanagari", "Greek", "Han", "Hangul")},
    **{name: rf"\p{{{name}}}" for name in ("Armenian", "Ethiopic", "Georgian", "Hebrew", "Myanmar", "Tamil", "Thai")},
    "Kana": r"[\p{Hiragana}\p{Katakana}]",
    "accented Latin": r"[À-ÖØ-öø-ɏḀ-ỿ]",
    "emoji": r"[\x{1F300}-\x{1FAFF}\x{2600}-\x{27BF}]",
}


def ranges(numbers: np.ndarray, unit: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """The lowest and the highest tenth, quarter and half."""
    low, high = (np.nanquantile(numbers, shares, method="lower") for shares in ([0.1, 0.25, 0.5], [0.5, 0.75, 0.9]))
    for edge in np.unique(low):
        yield f"up to {edge:.15g}{unit}", np.flatnonzero(numbers <= edge)
    for edge in np.unique(high):
        yield f"over {edge:.15g}{unit}", np.flatnonzero(numbers > edge)


def text_traits(texts: pd.Series) -> Iterator[Candidate]:
    def trait(name: str, value: str) -> Condition:
        return Condition(kind="trait", name=name, value=value)

    array = pa.array(texts.array)
    for value, rows in ranges(np.asarray(pc.utf8_length(array), dtype=float), " characters"):
        yield trait("length", value), rows
    for name, pattern in _PATTERNS.items():
        found = np.asarray(pc.match_substring_regex(array, pattern))
        yield trait(name, "yes"), np.flatnonzero(found)
        yield trait(name, "no"), np.flatnonzero(~found)
    yield trait("letters", "all capitals"), np.flatnonzero(pc.utf8_is_upper(array))
    beyond_ascii = np.flatnonzero(pc.invert(pc.string_is_ascii(array)))
    array = array.take(beyond_ascii)
    for name, pattern in _SCRIPTS.items():
        yield trait("script", name), beyond_ascii[np.asarray(pc.match_substring_regex(array, pattern), dtype=bool)]


def frequent_words(texts: pd.Series, samples: Sequence[np.ndarray]) -> Iterator[Candidate]:
    """The commonest words in each sample of rows, each with all the rows that hold it."""
    vocabulary: list[str] = []
    for sample in samples:
        rows, words = _words(texts.iloc[sample[:: len(sample) // _TEXTS_AT_ONCE + 1]])
        counts = pd.DataFrame({"row": rows, "word": words.to_pandas()}).drop_duplicates().groupby("word").size()
        vocabulary += counts.drop("", errors="ignore").nlargest(_WORDS_PER_LABEL).index.tolist()
    known = pa.array(sorted(set(vocabulary)), pa.large_string())
    parts: list[list[np.ndarray]] = [[] for _ in known]
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        rows, words = _words(texts.iloc[start : start + _TEXTS_AT_ONCE])
        codes = np.asarray(pc.index_in(words, known).fill_null(-1), dtype=np.int64)
        keys = np.sort((codes * _TEXTS_AT_ONCE + rows)[codes >= 0])
        codes, rows = np.divmod(keys[np.diff(keys, prepend=-1) > 0], _TEXTS_AT_ONCE)
        ends = np.searchsorted(codes, np.arange(len(known) + 1))
        for code, part in enumerate(parts):
            part.append((start + rows[ends[code] : ends[code + 1]]).astype(np.int32))
    for word, part in zip(known.to_pylist(), parts, strict=True):
        yield Condition(kind="word", name="word", value=None, quotation=word), np.concatenate(part)


def _words(texts: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """Every word in lower case, after the position of its text."""
    lists = pc.utf8_split_whitespace(pc.utf8_lower(pa.chunked_array(pa.array(texts.array)).combine_chunks()))
    return np.asarray(pc.list_parent_indices(lists)), pc.utf8_trim(lists.flatten(), _PUNCTUATION)
