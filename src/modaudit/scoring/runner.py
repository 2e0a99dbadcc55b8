"""The scoring loop: one answer per text from a moderator, judge or generator, asking for nothing twice."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from tqdm import tqdm

from modaudit.core.files import cache_folder, digest
from modaudit.core.verdicts import Outcome, Reply
from modaudit.scoring.cache import FILE_NAME, AnswerCache, ResumableJob
from modaudit.scoring.calls import Call, CostEstimate
from modaudit.scoring.engines import Engine, Keep, ThreadEngine, batches_for
from modaudit.scoring.resuming import CachedAnswers, Watch, when_finished
from modaudit.scoring.retries import Batch, Caller, Pacer
from modaudit.scoring.worker import Answer, Worker

log = logging.getLogger(__name__)


class Runner:
    """One run, as a context manager. When it ends with no call left to make, it drops its unpinned answers."""

    def __init__(
        self, *, use_cache: bool = True, local_salt: str = "", engine: Engine | None = None, is_last: bool = True
    ) -> None:
        """`engine` runs the batches of local models. `local_salt` joins their cache keys, since asking is free.

        Without `is_last`, its end drops nothing, so that the next run on the same texts resumes from it.
        """
        self._use_cache, self._local_salt, self._is_last = use_cache, local_salt, is_last
        self._engine = engine or Engine()
        self._cache: AnswerCache | None = None
        self._pacers: dict[str, Pacer] = {}
        self._jobs: set[ResumableJob] = set()
        self._watches: dict[int | str, Watch] = {}
        self.unfinished = False
        """Whether calls failed or reached their cap, so that a rerun could answer more."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._engine.close()
        if self._cache:
            self._cache.close()
            if self._jobs and self._is_last and not (error_type or self.unfinished):
                when_finished(partial(_finish, self._cache.path, self._jobs))

    @contextmanager
    def past_the_cache(self) -> Iterator[None]:
        """Ask afresh within the block. The limits on calls go on counting."""
        earlier, self._use_cache = self._use_cache, False
        try:
            yield
        finally:
            self._use_cache = earlier

    def estimate(self, name: str, worker: Worker[Any], texts: Sequence[str]) -> CostEstimate:
        """What `run` would ask for, and its price. Nothing is asked."""
        new = list(dict.fromkeys(texts))
        if cached := self._cached(name, worker, new):
            new = [text for text in new if text not in cached.answers] + cached.spot_checks()
        return CostEstimate.of(name, worker, new)

    def run(
        self, name: str, worker: Worker[Answer], texts: Sequence[str], calls: list[Call] | None = None
    ) -> list[Answer]:
        """An answer for each text, in order. The calls that it makes are added to `calls`."""
        counts = Counter(texts)
        chunks = self.stream(name, worker, np.array(list(counts), dtype=object), list(counts.values()), calls)
        answers = dict(zip(counts, chain.from_iterable(chunks), strict=True))
        return [answers[text] for text in texts]

    def stream(
        self, name: str, worker: Worker[Answer], texts: Any, repeats: Sequence[int], calls: list[Call] | None = None
    ) -> Iterator[list[Answer]]:
        """As `run`, a chunk at a time, for an array of distinct texts. `repeats` counts the rows of each."""
        calls, losses, size = [] if calls is None else calls, Losses(), self._engine_for(worker).chunk_rows
        with tqdm(total=len(texts), desc=name, unit="text", disable=None, leave=False, delay=0.5) as progress:
            for start in range(0, len(texts), size):
                chunk = texts[start : start + size].tolist()
                answers = worker.checked(self._answers(name, worker, chunk, calls, progress))
                losses.count(answers, repeats[start : start + size])
                yield answers
        losses.warn(name, worker)

    def _answers(
        self, name: str, worker: Worker[Answer], texts: list[str], calls: list[Call], progress: tqdm
    ) -> list[Answer]:
        """Read what the cache has, check it if it is an unfinished run's, and ask for the rest."""
        cached = self._cached(name, worker, texts)
        answers = cached.answers if cached else {}
        worker.has_answered |= bool(answers)
        watch = self._watch(name, cached)
        earlier_model = watch.model

        def ask_again(texts: list[str]) -> dict[str, Answer]:
            fresh: dict[str, Answer] = {}
            self._ask(name, worker, texts, calls, lambda batch, new: fresh.update(zip(batch, new, strict=True)))
            return fresh

        def keep(batch: Batch, replies: list[Answer]) -> None:
            new = dict(zip(batch, replies, strict=True))
            if cached:
                cached.store(new)
            answers.update(new)
            progress.update(len(batch))
            if worker.host and any(reply.outcome == Outcome.FAILED for reply in replies):
                self._is_last = False  # A rerun asks again for these rows alone.
            watch.check_model(replies)
            if len(answers) < len(texts):
                watch.check_readable(worker, worker.checked(replies))

        if cached and cached.job:
            self._jobs.add(cached.job)
            cached.resume(watch, ask_again)
        progress.total -= len(answers)
        self._ask(name, worker, [text for text in texts if text not in answers], calls, keep)
        if watch.model not in (None, worker.expected_model, earlier_model):
            unkept = " To keep its verdicts for later runs, give its entry a `version`." if worker.stable else ""
            log.info("%s: the server calls the model %r.%s", name, watch.model, unkept)
        return [answers[text] for text in texts]

    def _ask(self, name: str, worker: Worker[Answer], texts: list[str], calls: list[Call], keep: Keep[Answer]) -> None:
        if not texts:
            return
        pacer = None
        if worker.host:
            key = f", with the key in {worker.key_variable}" if worker.key_variable else ""
            log.info("%s: sending %d texts to %s%s.", name, len(texts), worker.host, key)
            pacer = self._pacers.setdefault(digest([worker.host, worker.limits]), Pacer(worker.limits))
        caller, earlier = Caller(name, worker, pacer), self.unfinished
        self.unfinished |= bool(worker.host)  # It stays so if the endpoint is lost.
        self._engine_for(worker).run(caller, batches_for(worker, texts), keep)
        self.unfinished = earlier or caller.unfinished
        calls += caller.calls

    def _engine_for(self, worker: Worker[Any]) -> Engine:
        if worker.host:
            return ThreadEngine()
        return self._engine if worker.portable else Engine()

    def _cached(self, name: str, worker: Worker[Answer], texts: list[str]) -> CachedAnswers[Answer] | None:
        if not (self._use_cache and worker.cached):
            return None
        self._cache = self._cache or AnswerCache(cache_folder() / FILE_NAME)
        return CachedAnswers(self._cache, self._key(name, worker), name, worker, texts)

    def _key(self, name: str, worker: Worker[Any]) -> str:
        """The worker's cache key. Any change to it loses answers that users have paid for."""
        # Two workers of one class that states no identity can be told apart only by their names.
        named = [name] if type(worker).identity is Worker.identity else []
        state = [worker.state] if worker.state and not worker.stable else []
        return digest([worker.identity(), worker.stable, "" if worker.host else self._local_salt, *named, *state])

    def _watch(self, name: str, cached: CachedAnswers[Any] | None) -> Watch:
        if (key := cached.owner if cached else name) not in self._watches:
            self._watches[key] = Watch(name, is_trusted=not (cached and cached.needs_checks()))
        return self._watches[key]


def _finish(path: Path, jobs: Iterable[ResumableJob]) -> None:
    with closing(AnswerCache(path)) as cache:
        cache.finish(jobs)


@dataclass
class Losses:
    """The number of rows that were cut short, could not be read, or failed."""

    truncated: int = 0
    unparsed: int = 0
    failed: Counter[str] = field(default_factory=Counter)
    """By cause."""

    def count(self, answers: Sequence[Reply], repeats: Sequence[int]) -> None:
        for answer, rows in zip(answers, repeats, strict=True):
            self.truncated += answer.truncated * rows
            if answer.outcome == Outcome.FAILED:
                self.failed[str(answer.raw).partition("\n")[0]] += rows
            elif answer.outcome == Outcome.UNPARSED:
                self.unparsed += rows

    def warn(self, name: str, worker: Worker[Any]) -> None:
        if self.truncated:
            log.warning("%s: %d %s", name, self.truncated, worker.truncation)
        if self.unparsed:  # They are not quoted, since they may hold a text.
            form = worker.readable_form
            log.warning("%s: %d results cannot be read, and are kept in `raw`. %s", name, self.unparsed, form)
        if failed := self.failed.total():
            log.warning("%s: %d rows failed. Commonest cause: %s.", name, failed, self.failed.most_common(1)[0][0])
