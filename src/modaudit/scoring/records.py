"""How texts and answers are written in the cache."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from typing import Any, NamedTuple

from modaudit.core.verdicts import Outcome, Reply
from modaudit.scoring.worker import Answer, Worker

HASH_BYTES = 16


def text_hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=HASH_BYTES).digest()


class Job(NamedTuple):
    """The texts that one run asks of a model whose answers may serve only to resume."""

    owner: int
    hashes: bytes
    """Those of the texts, sorted and end to end."""
    id: bytes

    @classmethod
    def of(cls, owner: int, texts: Iterable[str]) -> "Job":
        hashes = b"".join(sorted(map(text_hash, texts)))
        return cls(owner, hashes, hashlib.blake2b(hashes, digest_size=HASH_BYTES).digest())


def to_record(answer: Reply, reading: int) -> str:
    values = {field.name: getattr(answer, field.name) for field in fields(answer)}
    if answer.model is None:
        del values["model"]
    return json.dumps(values if reading == 1 else values | {"reading": reading})


def from_record(stored: str, worker: Worker[Answer]) -> Answer | None:
    """None for one that is damaged, or that was read wrongly. It is asked for again, and then replaced."""
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        values: Any = {name: tuple(v) if isinstance(v, list) else v for name, v in json.loads(stored).items()}
        is_current = values.pop("reading", 1) >= worker.reading
        answer = worker.answer_type(**values | {"outcome": Outcome(values["outcome"])})
        if is_current or worker.still_holds(answer):
            return answer
    return None
