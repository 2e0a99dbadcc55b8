"""Short hashes by which a reader can tell whether two audits had the same rows, and the same answers."""

import hashlib

import numpy as np
import pandas as pd

from modaudit.audit.results import Fingerprints
from modaudit.sets.textset import CONTEXT, text_hashes
from modaudit.stats.judged import Judged


def table_fingerprint(table: pd.DataFrame) -> str:
    """A short hash of a table that does not depend on the order of its rows."""
    hashes = pd.util.hash_pandas_object(table, index=False, categorize=False).to_numpy()
    return hashlib.sha256(np.sort(hashes).tobytes()).hexdigest()[:16]


def fingerprints(judged: Judged) -> Fingerprints:
    rows = pd.DataFrame({"text": text_hashes(judged.rows["text"]), "truth": judged.truth, "weight": judged.design.each})
    if CONTEXT in judged.rows:
        contexts = judged.rows[CONTEXT]
        rows["text"] += np.where(contexts == "", np.uint64(0), text_hashes(contexts) * np.uint64(3))
    # The last digits of a model's scores change with the batches that it is given.
    answers = rows[["text"]].assign(predicted=judged.predicted, score=judged.score.round(3))
    return Fingerprints(rows=table_fingerprint(rows), answers=table_fingerprint(answers))
