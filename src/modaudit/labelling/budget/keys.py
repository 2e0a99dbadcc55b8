"""What a sample's keys hold: the row, its chance of being drawn, and the file and moderator that it was drawn by.

They make a sheet whole in itself, whatever is renamed, sorted or deleted, and give no hint of a row's verdict.
"""

import base64
import hashlib
import struct
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from modaudit.audit.fingerprints import table_fingerprint
from modaudit.audit.rules import Rules
from modaudit.audit.sampled import SampleFacts, short_hash
from modaudit.moderators.base import Moderator
from modaudit.moderators.column import ColumnModerator
from modaudit.sets.textset import STORED_PREDICTION, TextSet, text_hashes

_LAYOUT = struct.Struct(">4s4s4s4sIQIIII")
_CHECK_BYTES = 6


class Stamp(NamedTuple):
    """What all rounds of a sample share: four short hashes, and the budget that the strata were cut for."""

    file: str
    strata: str
    moderator: str
    rule: str
    first_budget: int


class DrawnRow(NamedTuple):
    """What one key holds. A block is the rows with the same groups and verdict, and a stratum a band of it."""

    stamp: Stamp
    row: int
    """A hash of its id."""
    stratum: int
    block: int
    stratum_rows: int
    block_rows: int

    def encoded(self) -> str:
        plain = _LAYOUT.pack(*map(bytes.fromhex, self.stamp[:4]), self.stamp.first_budget, *self[1:])
        check = _check(plain)
        return base64.b32encode(check + _masked(plain, check)).decode().lower()


def decode(code: str) -> DrawnRow | None:
    """The row that a key's code stands for, or None if the code was changed."""
    try:
        coded = base64.b32decode(code, casefold=True)
    except ValueError:
        return None
    check = coded[:_CHECK_BYTES]
    if _check(plain := _masked(coded[_CHECK_BYTES:], check)) != check:
        return None
    file, strata, moderator, rule, budget, *row = _LAYOUT.unpack(plain)
    return DrawnRow(Stamp(file.hex(), strata.hex(), moderator.hex(), rule.hex(), budget), *row)


def _check(plain: bytes) -> bytes:
    return hashlib.blake2b(plain, digest_size=_CHECK_BYTES).digest()


def _masked(plain: bytes, check: bytes) -> bytes:
    """The bytes XORed with a stream from their checksum, so that the keys of one stratum do not look alike."""
    return bytes(a ^ b for a, b in zip(plain, hashlib.shake_128(check).digest(len(plain)), strict=True))


def column_hash(ids: np.ndarray, column: pd.Series) -> str:
    """A hash of what each row holds, in any order of the rows. `ids` are the rows' `text_hashes`."""
    return short_hash(table_fingerprint(pd.DataFrame({"id": ids, "cell": text_hashes(column)})))


def moderator_hash(moderator: Moderator, whole: TextSet) -> str:
    """A hash of the moderator's identity, or of its cells if it is a column."""
    if isinstance(moderator, ColumnModerator):
        return column_hash(text_hashes(whole.rows["id"]), whole.rows[STORED_PREDICTION + moderator.name])
    return short_hash(moderator.identity())


def rule_hash(name: str, rules: Rules) -> str:
    """A hash of the rules that turn this moderator's scores into flags."""
    threshold = rules.thresholds.get(name)
    return short_hash(None if threshold is None else float(threshold), rules.filtered_is_flagged)


def drawn_by(sample: TextSet, moderators: Mapping[str, object], rules: Rules) -> frozenset[str]:
    """The names of the moderators whose verdicts, under these rules, the sample was stratified by."""
    if (facts := SampleFacts.of(sample)) is None:
        return frozenset()

    def same(moderator: object) -> bool:
        if isinstance(moderator, ColumnModerator):
            return STORED_PREDICTION + moderator.name == facts.column
        return isinstance(moderator, Moderator) and moderator_hash(moderator, sample) == facts.moderator

    return frozenset(name for name, found in moderators.items() if rule_hash(name, rules) == facts.rule and same(found))
