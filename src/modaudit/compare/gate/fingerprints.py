"""Each row's decision in a few bytes, so that a commit's metrics can be paired with a later run's."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from modaudit.core.files import digest
from modaudit.stats.judged import Judged

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Fingerprint:
    data: str
    """A digest of the texts, labels and weights, in their order."""
    decisions: np.ndarray
    class_rows: Mapping[str, int]
    """The number of rows of each class. Empty where the stored file has none."""

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Fingerprint)
            and self.data == other.data
            and np.array_equal(self.decisions, other.decisions)
        )

    @property
    def unanswered(self) -> float:
        """The share of the rows that have no verdict. 0 where the classes are not known."""
        return float((self.decisions == len(self.class_rows)).mean()) if self.class_rows else 0

    @classmethod
    def of(cls, judged: Judged) -> Self:
        weights = [] if judged.design.weights is None else [judged.design.weights.tolist()]
        data = digest([judged.classes, judged.truth.tolist(), judged.rows["text"].tolist(), *weights])[:16]
        counts = np.bincount(judged.truth, minlength=len(judged.classes)).tolist()
        return cls(data, judged.predicted, dict(zip(judged.classes, counts, strict=True)))


def pack(judged: Judged) -> dict[str, Any]:
    """Return the fingerprint of these rows, as decisions.json and gate.json store it."""
    fingerprint = Fingerprint.of(judged)
    decisions = base64.b64encode(zlib.compress(fingerprint.decisions.astype(np.uint8).tobytes(), 9)).decode()
    return {"data": fingerprint.data, "decisions": decisions, "class_rows": fingerprint.class_rows}


def unpack(packed: Mapping[str, Any]) -> Fingerprint:
    decisions = np.frombuffer(zlib.decompress(base64.b64decode(packed["decisions"])), np.uint8).astype(int)
    return Fingerprint(packed["data"], decisions, packed.get("class_rows", {}))
