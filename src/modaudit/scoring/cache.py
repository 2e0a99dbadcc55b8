"""Answers in SQLite, keyed by who answered and a hash of the text. The texts are not stored."""

import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from modaudit.core.errors import InputError
from modaudit.core.files import check_version
from modaudit.core.verdicts import Outcome, Reply
from modaudit.scoring.worker import Answer, Worker

_HASH_BYTES = 16
FORMAT_VERSION = 1
FILE_NAME = "answers.sqlite"
RESUME_WITHIN_SECONDS = 7 * 24 * 3600
_LOOKUPS_AT_ONCE = 900
_BUSY_SECONDS = 60
_UNPINNED = "owner = (SELECT id FROM owners WHERE id = ? AND NOT stable)"
_TABLES = f"""
CREATE TABLE IF NOT EXISTS owners (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, name TEXT, stable INTEGER, opened REAL);
CREATE TABLE IF NOT EXISTS answers (
    owner INTEGER, text_hash BLOB, answer TEXT, PRIMARY KEY (owner, text_hash)) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
"""
# A copy of the paid answers of each unfinished job, which no other run's end takes away. Older files lack the table.
_HELD = """
CREATE TABLE IF NOT EXISTS held (
    owner INTEGER, job BLOB, text_hash BLOB, answer TEXT, stored REAL,
    PRIMARY KEY (owner, job, text_hash)) WITHOUT ROWID
"""


def _text_hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=_HASH_BYTES).digest()


class ResumableJob(NamedTuple):
    """The texts that one run asks of a model whose answers may serve only to resume."""

    owner: int
    hashes: bytes
    """Those of the texts, sorted and end to end."""
    id: bytes

    @classmethod
    def of(cls, owner: int, texts: Iterable[str]) -> "ResumableJob":
        hashes = b"".join(sorted(map(_text_hash, texts)))
        return cls(owner, hashes, hashlib.blake2b(hashes, digest_size=_HASH_BYTES).digest())


def _to_json(answer: Reply, reading: int) -> str:
    values = {field.name: getattr(answer, field.name) for field in fields(answer)}
    if answer.model is None:
        del values["model"]
    return json.dumps(values if reading == 1 else values | {"reading": reading})


def _from_json(stored: str, worker: Worker[Answer]) -> Answer | None:
    """None for one that is damaged, or that was read wrongly. It is asked for again, and then replaced."""
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        values: Any = {name: tuple(v) if isinstance(v, list) else v for name, v in json.loads(stored).items()}
        is_current = values.pop("reading", 1) >= worker.reading
        answer = worker.answer_type(**values | {"outcome": Outcome(values["outcome"])})
        if is_current or worker.still_holds(answer):
            return answer
    return None


class Owner(NamedTuple):
    """A model with its settings, under whose cache key answers are stored."""

    id: int
    key: str
    name: str
    stable: bool
    opened: float
    answers: int


class AnswerCache:
    """Safe to share between threads and between processes. Each write is committed before it returns."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._is_swept = False
        with self._guarded():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=_BUSY_SECONDS, check_same_thread=False)
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            check_version(version, FORMAT_VERSION, f"The cache {path}")
            if version == 0:
                self._create()
            self._db.execute(_HELD)
            self._db.execute("PRAGMA synchronous = NORMAL")

    def _create(self) -> None:
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                # SQLite does not wait for the lock that this needs, and another run may hold it.
                self._db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
        self._db.executescript(_TABLES)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"Cannot use the cache {self.path}: {error}. Free some disk space, clear a damaged file with "
                "`modaudit cache purge --all`, or point MODAUDIT_CACHE at another folder."
            ) from error

    def owner(self, key: str, name: str, *, stable: bool) -> int:
        """The id under which one model's answers are kept. Abandoned unfinished runs are cleared first."""
        now = time.time()
        expired = now - RESUME_WITHIN_SECONDS
        with self._guarded(), self._db:
            # The owners stay, since another run may be writing under their ids.
            abandoned = "SELECT id FROM owners WHERE NOT stable AND opened < ?"
            self._db.execute(f"DELETE FROM answers WHERE owner IN ({abandoned})", [expired])
            empty = "NOT EXISTS (SELECT 1 FROM answers WHERE owner = id)"
            self._db.execute(f"UPDATE owners SET opened = ? WHERE key = ? AND NOT stable AND {empty}", [now, key])
            if not self._is_swept:
                self._db.execute("DELETE FROM held WHERE stored < ?", [expired])
                self._is_swept = True
            self._db.execute(
                "INSERT OR IGNORE INTO owners (key, name, stable, opened) VALUES (?, ?, ?, ?)", [key, name, stable, now]
            )
            return self._db.execute("SELECT id FROM owners WHERE key = ?", [key]).fetchone()[0]

    def read(
        self, owner: int, texts: Sequence[str], worker: Worker[Answer], job: ResumableJob | None = None
    ) -> dict[str, Answer]:
        found = {}
        with self._guarded():
            for start in range(0, len(texts), _LOOKUPS_AT_ONCE):
                by_hash = {_text_hash(text): text for text in texts[start : start + _LOOKUPS_AT_ONCE]}
                wanted = f"owner = ? AND text_hash IN ({','.join('?' * len(by_hash))})"
                rows = list(
                    self._db.execute(f"SELECT text_hash, answer FROM answers WHERE {wanted}", [owner, *by_hash])
                )
                if job:
                    query = f"SELECT text_hash, answer FROM held WHERE {wanted} AND job = ?"
                    rows += self._db.execute(query, [owner, *by_hash, job.id])
                for hashed, stored in rows:
                    if (answer := _from_json(stored, worker)) is not None:
                        found[by_hash[hashed]] = answer
        return found

    def write(self, owner: int, answers: Iterable[tuple[str, Reply]], *, reading: int = 1) -> None:
        rows = [(owner, _text_hash(text), _to_json(answer, reading)) for text, answer in answers]
        with self._guarded(), self._db:
            self._db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)

    def hold(self, job: ResumableJob, answers: Iterable[tuple[str, Reply]], *, reading: int) -> None:
        rows = [
            (job.owner, job.id, _text_hash(text), _to_json(answer, reading), time.time()) for text, answer in answers
        ]
        with self._guarded(), self._db:
            # An answer that is held already keeps its time, so that it expires however often the run is resumed.
            self._db.executemany(
                "INSERT INTO held VALUES (?, ?, ?, ?, ?) ON CONFLICT (owner, job, text_hash) "
                "DO UPDATE SET answer = excluded.answer",
                rows,
            )

    def is_empty(self, owner: int) -> bool:
        with self._guarded():
            query = "SELECT 1 FROM answers WHERE owner = ? UNION ALL SELECT 1 FROM held WHERE owner = ? LIMIT 1"
            return not self._db.execute(query, [owner, owner]).fetchall()

    def drop_unpinned(self, owner: int) -> None:
        """Drop all of a model's answers that serve only to resume."""
        with self._guarded(), self._db:
            self._db.execute(f"DELETE FROM answers WHERE {_UNPINNED}", [owner])
            self._db.execute("DELETE FROM held WHERE owner = ?", [owner])

    def finish(self, jobs: Iterable[ResumableJob]) -> None:
        """Drop the unpinned answers to these jobs' texts, but for the copies that other unfinished jobs hold."""
        with self._guarded(), self._db:
            for job in jobs:
                starts = range(0, len(job.hashes), _HASH_BYTES)
                rows = ((job.owner, job.hashes[start : start + _HASH_BYTES]) for start in starts)
                self._db.executemany(f"DELETE FROM answers WHERE {_UNPINNED} AND text_hash = ?", rows)
                self._db.execute("DELETE FROM held WHERE owner = ? AND job = ?", [job.owner, job.id])

    def forget(self, owners: Iterable[int]) -> None:
        with self._guarded(), self._db:
            for owner in owners:
                self._db.execute("DELETE FROM answers WHERE owner = ?", [owner])
                self._db.execute("DELETE FROM held WHERE owner = ?", [owner])
                self._db.execute("DELETE FROM owners WHERE id = ?", [owner])

    def owners(self) -> list[Owner]:
        texts = "SELECT text_hash FROM answers WHERE owner = id UNION SELECT text_hash FROM held WHERE owner = id"
        count = f"SELECT count(*) FROM ({texts})"
        with self._guarded():
            return [Owner(*row) for row in self._db.execute(f"SELECT *, ({count}) FROM owners ORDER BY name, opened")]

    def compact(self) -> None:
        """Give back the space of forgotten answers, and leave no trace of them in the file."""
        with self._guarded():
            self._db.execute("VACUUM")
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._db.close()
