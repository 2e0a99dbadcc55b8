"""The column `key` of a sheet: which row this is, and its chance of being drawn, in a form that gives no hint.

It makes a sheet whole in itself, whatever is renamed, sorted or deleted, and whatever a spreadsheet does to the ids.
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
    """None for anything but a whole key."""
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
    """So that the keys of one stratum look no more alike than any others, and do not sort together."""
    return bytes(a ^ b for a, b in zip(plain, hashlib.shake_128(check).digest(len(plain)), strict=True))


def column_hash(ids: np.ndarray, column: pd.Series) -> str:
    """Of what each row holds, in any order of the rows. `ids` are the rows' `text_hashes`."""
    return short_hash(table_fingerprint(pd.DataFrame({"id": ids, "cell": text_hashes(column)})))


def moderator_hash(moderator: Moderator, whole: TextSet) -> str:
    """A column has no settings that tell it from another, so its cells do."""
    if isinstance(moderator, ColumnModerator):
        return column_hash(text_hashes(whole.rows["id"]), whole.rows[STORED_PREDICTION + moderator.name])
    return short_hash(moderator.identity())


def rule_hash(name: str, rules: Rules) -> str:
    threshold = rules.thresholds.get(name)
    return short_hash(None if threshold is None else float(threshold), rules.filtered_is_flagged)


def drawn_by(sample: TextSet, moderators: Mapping[str, object], rules: Rules) -> frozenset[str]:
    """The names of those whose verdicts, under these rules, the strata were cut by."""
    if (facts := SampleFacts.of(sample)) is None:
        return frozenset()

    def same(moderator: object) -> bool:
        if isinstance(moderator, ColumnModerator):
            return STORED_PREDICTION + moderator.name == facts.column
        return isinstance(moderator, Moderator) and moderator_hash(moderator, sample) == facts.moderator

    return frozenset(name for name, found in moderators.items() if rule_hash(name, rules) == facts.rule and same(found))
