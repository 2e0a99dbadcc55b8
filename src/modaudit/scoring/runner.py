"""Get one answer per text from any worker, asking for nothing twice."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from modaudit.scoring.cache import FILE_NAME, AnswerCache, ResumableJob
from modaudit.scoring.calls import Call, CostEstimate
from modaudit.scoring.engines import Engine, fill_batches
from modaudit.scoring.resuming import Watch, has_changed, is_pinned, spot_checks, when_finished
from modaudit.scoring.retries import Pacer, RemoteRun
from modaudit.scoring.worker import Answer, Worker

log = logging.getLogger(__name__)


class _Known(NamedTuple, Generic[Answer]):
    answers: dict[str, Answer]
    owner: int | None = None
    job: ResumableJob | None = None


def _finish(path: Path, jobs: Iterable[ResumableJob]) -> None:
    with closing(AnswerCache(path)) as cache:
        cache.finish(jobs)


class Runner:
    """One run, as a context manager. When it ends with no call left to make, it drops its unpinned answers."""

    def __init__(
        self, *, use_cache: bool = True, local_salt: str = "", engine: Engine | None = None, is_last: bool = True
    ) -> None:
        """`local_salt` joins the cache key of workers on this machine, which are free to ask again.

        Without `is_last`, its end drops nothing, so that the next run on the same texts resumes from it.
        """
        self._use_cache = use_cache
        self._cache: AnswerCache | None = None
        self._local_salt, self._engine = local_salt, engine or Engine()
        self._pacers: dict[str, Pacer] = {}
        self._jobs: set[ResumableJob] = set()
        self._watches: dict[int | str, Watch] = {}
        self._is_last = is_last
        self.unfinished = False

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

    def _key(self, name: str, worker: Worker[Any]) -> str:
        # Two workers of one class that states no identity can be told apart only by their names.
        named = [name] if type(worker).identity is Worker.identity else []
        state = [worker.state] if worker.state and not worker.stable else []
        return digest([worker.identity(), worker.stable, "" if worker.host else self._local_salt, *named, *state])

    def _known(self, name: str, worker: Worker[Answer], texts: list[str]) -> _Known[Answer]:
        if not (self._use_cache and worker.cached):
            return _Known({})
        self._cache = self._cache or AnswerCache(cache_folder() / FILE_NAME)
        owner = self._cache.owner(self._key(name, worker), name, stable=worker.stable)
        job = None if worker.stable and not worker.expected_model else ResumableJob.of(owner, texts)
        return _Known(self._cache.read(owner, texts, worker, job), owner, job)

    def _store(self, known: _Known[Answer], worker: Worker[Answer], pairs: Iterable[tuple[str, Answer]]) -> None:
        if self._cache and known.owner is not None:
            answered = [pair for pair in pairs if pair[1].outcome != Outcome.FAILED]
            own = (pair for pair in answered if not worker.stable or is_pinned(worker, pair[1]))
            self._cache.write(known.owner, own, reading=worker.reading)
            self._hold(known.job, worker, answered)

    def _hold(self, job: ResumableJob | None, worker: Worker[Answer], pairs: Iterable[tuple[str, Answer]]) -> None:
        if self._cache and job and worker.host and (unpinned := _unpinned(worker, pairs)):
            self._cache.hold(job, unpinned.items(), reading=worker.reading)

    def estimate(self, name: str, worker: Worker[Any], texts: Sequence[str]) -> CostEstimate:
        unique = list(dict.fromkeys(texts))
        known = self._known(name, worker, unique).answers
        new = [text for text in unique if text not in known]
        return CostEstimate.of(name, worker, new + spot_checks(worker, _unpinned(worker, known.items())))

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
        truncated, unparsed, causes = 0, 0, Counter[str]()
        with tqdm(total=len(texts), desc=name, unit="text", disable=None, leave=False, delay=0.5) as progress:
            for start in range(0, len(texts), engine.chunk_rows):
                chunk = texts[start : start + engine.chunk_rows].tolist()
                answers = worker.checked(self._answers(name, worker, chunk, engine, progress, calls))
                for answer, rows in zip(answers, repeats[start : start + len(chunk)], strict=True):
                    truncated += answer.truncated * rows
                    if answer.outcome == Outcome.FAILED:
                        causes[str(answer.raw).partition("\n")[0]] += rows
                    elif answer.outcome == Outcome.UNPARSED:
                        unparsed += rows
                yield answers
        if truncated:
            log.warning("%s: %d %s", name, truncated, worker.truncation)
        if unparsed:  # They are not quoted, since they may hold a text.
            log.warning(
                "%s: %d results cannot be read, and are kept in `raw`. %s", name, unparsed, worker.readable_form
            )
        if causes:
            log.warning("%s: %d rows failed. Commonest cause: %s.", name, causes.total(), causes.most_common(1)[0][0])

    def _answers(
        self, name: str, worker: Worker[Answer], texts: list[str], engine: Engine, progress: tqdm, calls: list[Call]
    ) -> list[Answer]:
        known = self._known(name, worker, texts)
        answers, ask = known.answers, partial(self._ask, name, worker, engine, calls)
        worker.has_answered |= bool(answers)
        watch = self._watch(name, known)
        earlier_model = watch.model
        if known.job:
            self._jobs.add(known.job)
            self._resume(worker, known, watch, ask)
        progress.total -= len(answers)

        def keep(batch: Sequence[str], replies: list[Answer]) -> None:
            pairs = list(zip(batch, replies, strict=True))
            self._store(known, worker, pairs)
            answers.update(pairs)
            progress.update(len(batch))
            if worker.host and any(reply.outcome == Outcome.FAILED for reply in replies):
                self._is_last = False  # A rerun asks again for these rows alone.
            watch.check_model(replies)
            if len(answers) < len(texts):
                watch.check_readable(worker, worker.checked(replies))

        ask([text for text in texts if text not in answers], keep)
        if watch.model not in (None, worker.expected_model, earlier_model):
            unkept = " To keep its verdicts for later runs, give its entry a `version`." if worker.stable else ""
            log.info("%s: the server calls the model %r.%s", name, watch.model, unkept)
        return [answers[text] for text in texts]

    def _watch(self, name: str, known: _Known[Answer]) -> Watch:
        if (key := name if known.owner is None else known.owner) not in self._watches:
            is_new = not (self._cache and known.job) or self._cache.is_empty(known.job.owner)
            self._watches[key] = Watch(name, is_trusted=is_new)
        return self._watches[key]

    def _resume(self, worker: Worker[Answer], known: _Known[Answer], watch: Watch, ask: Callable[..., None]) -> None:
        """Take out of `known` the answers that an unfinished run got from another model than today's."""
        assert self._cache and known.job
        stored, fresh = _unpinned(worker, known.answers.items()), dict[str, Answer]()
        if stored and not watch.is_trusted:
            if not watch.has_resumed:
                log.info("%s: resuming an unfinished run, with %d answers from it.", watch.name, len(stored))
            watch.has_resumed = True
            ask(spot_checks(worker, stored), lambda batch, replies: fresh.update(zip(batch, replies, strict=True)))
            fresh = {text: answer for text, answer in fresh.items() if answer.outcome != Outcome.FAILED}
            watch.is_trusted = bool(fresh)
            watch.check_model(fresh.values())
        stale = {text for text, old in known.answers.items() if watch.model and old.model not in (None, watch.model)}
        if has_changed(worker, stored, fresh):
            self._cache.drop_unpinned(known.job.owner)
            stale.update(stored)
        if stale:
            log.info("%s has changed since then, so %d texts are asked about afresh.", watch.name, len(stale))
        for text in stale:
            del known.answers[text]
        self._store(known, worker, fresh.items())
        known.answers.update(fresh)
        self._hold(known.job, worker, known.answers.items())
        watch.check_model(known.answers.values())

    def _ask(
        self,
        name: str,
        worker: Worker[Answer],
        engine: Engine,
        calls: list[Call],
        texts: list[str],
        keep: Callable[[Sequence[str], list[Answer]], None],
    ) -> None:
        if texts and worker.host is None:
            for batch, replies, call in engine.answers(worker, _batches(worker, texts)):
                if len(replies) != len(batch):
                    raise InputError(f"{name} gave {len(replies)} results for {len(batch)} texts.")
                keep(batch, replies)
                calls.append(call)
        elif texts:
            key = f", with the key in {worker.key_variable}" if worker.key_variable else ""
            log.info("%s: sending %d texts to %s%s.", name, len(texts), worker.host, key)
            pacer = self._pacers.setdefault(digest([worker.host, worker.limits]), Pacer(worker.limits))
            remote = RemoteRun(worker, pacer, keep)
            earlier, self.unfinished = self.unfinished, True  # It stays so if the endpoint is lost.
            remote.run(_batches(worker, texts))
            self.unfinished = earlier or remote.unfinished
            calls += remote.calls


def _unpinned(worker: Worker[Answer], pairs: Iterable[tuple[str, Answer]]) -> dict[str, Answer]:
    return {text: answer for text, answer in pairs if not is_pinned(worker, answer)}


def _batches(worker: Worker[Any], texts: list[str]) -> list[list[str]]:
    if worker.batch_tokens is None:
        return [texts[start : start + worker.batch_rows] for start in range(0, len(texts), worker.batch_rows)]
    batches = fill_batches(
        worker.lengths(texts), tokens=worker.batch_tokens, rows=worker.batch_rows, padding=worker.padding_share()
    )
    return [[texts[position] for position in batch] for batch in batches]
