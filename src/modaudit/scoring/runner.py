"""Get one answer per text from any worker, asking for nothing twice."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self

import numpy as np
from tqdm import tqdm

from modaudit.core.errors import InputError
from modaudit.core.files import cache_folder, digest
from modaudit.core.verdicts import Outcome
from modaudit.scoring.batching import fill_batches
from modaudit.scoring.cache import FILE_NAME, AnswerCache
from modaudit.scoring.calls import Call
from modaudit.scoring.engine import Engine
from modaudit.scoring.estimate import Estimate
from modaudit.scoring.pacing import Pacer
from modaudit.scoring.records import Job
from modaudit.scoring.remote import RemoteRun
from modaudit.scoring.resuming import when_finished
from modaudit.scoring.worker import Answer, Worker

log = logging.getLogger(__name__)


class _Known(NamedTuple, Generic[Answer]):
    answers: dict[str, Answer]
    owner: int | None = None
    job: Job | None = None


def _finish(path: Path, jobs: Iterable[Job]) -> None:
    with closing(AnswerCache(path)) as cache:
        cache.finish(jobs)


class Runner:
    """One run, as a context manager. When it ends finished, it drops its answers from unstable workers."""

    def __init__(self, *, use_cache: bool = True, local_salt: str = "", engine: Engine | None = None) -> None:
        """`local_salt` joins the cache key of workers on this machine, which are free to ask again."""
        self._use_cache = use_cache
        self._cache: AnswerCache | None = None
        self._local_salt, self._engine = local_salt, engine or Engine()
        self._pacers: dict[str, Pacer] = {}
        self._jobs: set[Job] = set()
        self._met: set[int] = set()
        self.unfinished = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._engine.close()
        if self._cache:
            self._cache.close()
            if error_type is None and not self.unfinished and self._jobs:
                when_finished(partial(_finish, self._cache.path, self._jobs))

    @contextmanager
    def past_the_cache(self) -> Iterator[None]:
        """Ask afresh within the block. The limits on calls go on counting."""
        earlier, self._use_cache = self._use_cache, False
        try:
            yield
        finally:
            self._use_cache = earlier

    def _key(self, name: str, worker: Worker[Any]) -> str:
        # Two workers of one class that states no identity can be told apart only by their names.
        named = [name] if type(worker).identity is Worker.identity else []
        return digest([worker.identity(), worker.stable, "" if worker.host else self._local_salt, *named])

    def _known(self, name: str, worker: Worker[Answer], texts: list[str]) -> _Known[Answer]:
        if not (self._use_cache and worker.cached):
            return _Known({})
        self._cache = self._cache or AnswerCache(cache_folder() / FILE_NAME)
        owner = self._cache.owner(self._key(name, worker), name, stable=worker.stable)
        job = None if worker.stable else Job.of(owner, texts)
        return _Known(self._cache.read(owner, texts, worker, job), owner, job)

    def _hold(self, job: Job | None, worker: Worker[Answer], answers: Iterable[tuple[str, Answer]]) -> None:
        if self._cache and job and worker.host:
            self._cache.hold(job, answers, reading=worker.reading)

    def estimate(self, name: str, worker: Worker[Any], texts: Sequence[str]) -> Estimate:
        unique = list(dict.fromkeys(texts))
        known = self._known(name, worker, unique).answers
        new = [text for text in unique if text not in known]
        return Estimate.of(name, worker, new)

    def run(
        self, name: str, worker: Worker[Answer], texts: Sequence[str], calls: list[Call] | None = None
    ) -> list[Answer]:
        counts = Counter(texts)
        chunks = self.stream(name, worker, np.array(list(counts), dtype=object), list(counts.values()), calls)
        answers = dict(zip(counts, chain.from_iterable(chunks), strict=True))
        return [answers[text] for text in texts]

    def stream(
        self, name: str, worker: Worker[Answer], texts: Any, repeats: Sequence[int], calls: list[Call] | None = None
    ) -> Iterator[list[Answer]]:
        """Answers to an array of distinct texts, in order and a chunk at a time. `repeats` counts their rows.

        The calls that it makes are added to `calls`.
        """
        calls = [] if calls is None else calls
        engine = self._engine if worker.portable and worker.host is None else Engine()
        truncated, causes = 0, Counter[str]()
        with tqdm(total=len(texts), desc=name, unit="text", disable=None, leave=False, delay=0.5) as progress:
            for start in range(0, len(texts), engine.chunk_rows):
                chunk = texts[start : start + engine.chunk_rows].tolist()
                answers = worker.checked(self._answers(name, worker, chunk, engine, progress, calls))
                for answer, rows in zip(answers, repeats[start : start + len(chunk)], strict=True):
                    truncated += answer.truncated * rows
                    if answer.outcome == Outcome.FAILED:
                        causes[str(answer.raw).partition("\n")[0]] += rows
                yield answers
        if truncated:
            log.warning("%s: %d %s", name, truncated, worker.truncation)
        if causes:
            log.warning("%s: %d rows failed. Commonest cause: %s.", name, causes.total(), causes.most_common(1)[0][0])

    def _answers(
        self, name: str, worker: Worker[Answer], texts: list[str], engine: Engine, progress: tqdm, calls: list[Call]
    ) -> list[Answer]:
        answers, owner, job = self._known(name, worker, texts)
        worker.has_answered |= bool(answers)
        if job:
            if answers and job.owner not in self._met:
                log.info("%s: resuming an unfinished run, with %d answers from it.", name, len(answers))
            self._jobs.add(job)
            self._met.add(job.owner)
            self._hold(job, worker, answers.items())
        progress.total -= len(answers)

        def keep(batch: Sequence[str], replies: list[Answer]) -> None:
            if len(replies) != len(batch):
                raise InputError(f"{name} gave {len(replies)} results for {len(batch)} texts.")
            pairs = list(zip(batch, replies, strict=True))
            if self._cache and owner is not None:
                answered = [pair for pair in pairs if pair[1].outcome != Outcome.FAILED]
                self._cache.write(owner, answered, reading=worker.reading)
                self._hold(job, worker, answered)
            answers.update(pairs)
            progress.update(len(batch))

        new = [text for text in texts if text not in answers]
        if new and worker.host is None:
            for batch, replies, call in engine.answers(worker, _batches(worker, new)):
                keep(batch, replies)
                calls.append(call)
        elif new:
            key = f", with the key in {worker.key_variable}" if worker.key_variable else ""
            log.info("%s: sending %d texts to %s%s.", name, len(new), worker.host, key)
            pacer = self._pacers.setdefault(digest([worker.host, worker.limits]), Pacer(worker.limits))
            remote = RemoteRun(worker, pacer, keep)
            earlier, self.unfinished = self.unfinished, True  # It stays so if the endpoint is lost.
            remote.run(_batches(worker, new))
            self.unfinished = earlier or remote.unfinished
            calls += remote.calls
        return [answers[text] for text in texts]


def _batches(worker: Worker[Any], texts: list[str]) -> list[list[str]]:
    if worker.batch_tokens is None:
        return [texts[start : start + worker.batch_rows] for start in range(0, len(texts), worker.batch_rows)]
    batches = fill_batches(
        worker.lengths(texts), tokens=worker.batch_tokens, rows=worker.batch_rows, padding=worker.padding_share()
    )
    return [[texts[position] for position in batch] for batch in batches]
