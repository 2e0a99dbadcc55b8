"""`--engine ray`: batches go to Ray Data, where each actor holds one copy of the model."""

import logging
import os
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from modaudit.core.errors import InputError, ModauditError
from modaudit.core.files import digest
from modaudit.scoring.engines import Engine, Keep
from modaudit.scoring.retries import Batch, Caller
from modaudit.scoring.worker import Answer, Worker

log = logging.getLogger(__name__)

_TEXTS_PER_BLOCK = 128


class _Actor:
    def __init__(self, name: str, pickled: bytes, identity: str) -> None:
        self._name, self._pickled, self._identity = name, pickled, identity
        self._worker: Worker[Any] | None = None

    def _loaded(self) -> Worker[Any]:
        """Not in `__init__`, where Ray would answer an error by starting the actor again."""
        if self._worker is None:
            worker = pickle.loads(self._pickled)
            if digest(worker.identity()) != self._identity:
                raise InputError("The model there differs from the one on this machine.")
            self._worker, worker.has_been_called = worker, False
        return self._worker

    def __call__(self, block: dict[str, np.ndarray]) -> dict[str, list[bytes]]:
        result: Any
        try:
            batches = [batch for pickled in block["batches"] for batch in pickle.loads(pickled)]
            caller = Caller(self._name, self._loaded())
            result = [part for batch in batches for part in caller.answers(batch)], caller.calls
        except (ModauditError, ImportError, OSError) as error:
            result = InputError(f"On a Ray node: {error}")
        return {"result": [pickle.dumps(result)]}


class RayEngine(Engine):
    chunk_rows = 500_000  # Actors start anew for each chunk.

    def __init__(self, address: str | None = None, actors: int | None = None) -> None:
        try:
            import ray.data
        except ImportError as error:
            raise InputError("--engine ray needs the extra `ray`: pip install '.[ray]' in a clone.") from error
        self._ray, self._address, self._actors = ray, address or os.environ.get("RAY_ADDRESS") or "auto", actors
        self._connected = False

    def _connect(self) -> None:
        ray = self._ray
        if not ray.is_initialized():
            try:
                ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError) as error:
                raise InputError(
                    f"Found no Ray cluster at {self._address!r}. Run `ray start --head`, or pass --ray-address."
                ) from error
            self._connected = True
            logging.getLogger("ray.data").setLevel(logging.ERROR)
            context = ray.data.DataContext.get_current()
            context.enable_progress_bars = context.print_on_execution_start = False

    def run(self, caller: Caller[Answer], batches: Sequence[Batch], keep: Keep[Answer]) -> None:
        """The batches are those of the local engine. Ray runs a dead actor's batches again on a new one."""
        self._connect()
        ray, resources = self._ray, self._ray.cluster_resources()
        cpus, gpus, blocks = int(resources.get("CPU", 0)), int(resources.get("GPU", 0)), _blocks(batches)
        actors = self._actors or gpus or cpus
        if not 0 < actors <= min(cpus, gpus or cpus):
            raise InputError(f"The Ray cluster has {cpus} CPUs and {gpus} GPUs, too few for {actors or 1} actors.")
        try:
            pickled = ray.cloudpickle.dumps(caller.worker)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"The moderator cannot be sent to Ray's actors: {error}") from error
        hosts = sorted({node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]})
        log.info("Sending %d texts to Ray on %s.", sum(map(len, batches)), ", ".join(hosts))
        results = ray.data.from_items([{"batches": pickle.dumps(b)} for b in blocks], override_num_blocks=len(blocks))
        results = results.map_batches(
            _Actor,
            fn_constructor_args=(caller.name, pickled, digest(caller.worker.identity())),
            compute=ray.data.ActorPoolStrategy(size=min(actors, len(blocks))),
            batch_size=1,  # A row is a block of our batches. With GPUs, Ray refuses to choose a size itself.
            num_cpus=1,
            num_gpus=int(gpus > 0),
        )
        try:
            for row in results.iter_rows():
                if isinstance(result := pickle.loads(row["result"]), InputError):
                    raise result
                parts, calls = result
                caller.calls += calls
                for texts, answers in parts:
                    keep(texts, answers)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"Scoring on Ray failed: {cause} Run again to resume.") from error

    def close(self) -> None:
        if self._connected:
            self._ray.shutdown()
            self._connected = False


def _blocks(batches: Sequence[Batch]) -> list[list[Batch]]:
    """Enough batches in each to outweigh the cost of a task."""
    blocks: list[list[Batch]] = []
    for batch in batches:
        if not blocks or sum(map(len, blocks[-1])) >= _TEXTS_PER_BLOCK:
            blocks.append([])
        blocks[-1].append(batch)
    return blocks
