"""Find near duplicates in time that grows with the number of texts, and not with its square."""

import re
import zlib
from collections.abc import Sequence

import numpy as np

_PERMUTATIONS = 128
_RECALL = 0.99
_SKETCH_ERROR = 0.15


def _shingles(text: str) -> set[bytes]:
    """Runs of characters, which serve scripts without spaces too."""
    letters = re.sub(r"\W+", " ", text).strip()
    return {letters[i : i + 5].encode() for i in range(max(len(letters) - 4, 1))}


def _buckets(sketches: np.ndarray, similarity: float) -> np.ndarray:
    """A bucket per text and band. Bands are the widest in which texts that are this similar still meet."""
    width = max(w for w in range(1, 33) if w == 1 or (1 - similarity**w) ** (_PERMUTATIONS // w) <= 1 - _RECALL)
    bands = (sketches[:, start : start + width] for start in range(0, _PERMUTATIONS - width + 1, width))
    codes = [np.unique(band, axis=0, return_inverse=True)[1].ravel() for band in bands]
    return np.column_stack(codes) + np.arange(len(codes)) * len(sketches)


def near_duplicates(texts: Sequence[str], similarity: float) -> list[bool]:
    """Which texts are as similar (Jaccard) to an earlier one that was kept.

    MinHash finds candidates, and an exact check confirms them. A bucket remembers its latest text alone:
    a model's texts share stock phrases, so whole buckets would grow with the set and make this quadratic.
    """
    from datasketch import MinHash

    if not texts:
        return []
    sketches = np.empty((len(texts), _PERMUTATIONS), dtype=np.uint32)
    for row, sketch in enumerate(MinHash.generator(map(_shingles, texts), num_perm=_PERMUTATIONS, hashfunc=zlib.crc32)):
        sketches[row] = sketch.hashvalues

    def alike(a: int, b: int) -> bool:
        first, second = _shingles(texts[a]), _shingles(texts[b])
        return len(first & second) >= similarity * len(first | second)

    buckets = _buckets(sketches, similarity)
    latest, found = np.full(buckets.size, -1), []
    for row, its_buckets in enumerate(buckets):
        met = np.unique(latest[its_buckets])
        met = met[met >= 0]
        likely = met[(sketches[met] == sketches[row]).mean(axis=1) >= similarity - _SKETCH_ERROR]
        found.append(any(alike(row, other) for other in likely))
        if not found[-1]:
            latest[its_buckets] = row
    return found
