"""A classifier on ONNX Runtime, used only after it has agreed with Transformers on a few texts."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from modaudit.backends.encoders.graph import INLINE_SIZE, Graph
from modaudit.backends.encoders.layouts import LAYOUTS, is_supported, read_weights
from modaudit.backends.encoders.relative import RelativeGraph
from modaudit.backends.hub import ModelFiles
from modaudit.core.errors import InputError
from modaudit.core.files import cache_folder, digest, file_digest, read_json, write_json

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_PROBES = ["Good morning to ALL of you, and à bientôt 🙂", "Rain?", "It said <pad> and [PAD] in 2 places. " * 4]
_TOLERANCE = 2e-4
Reference = Callable[[list[str], list[str] | None], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Tokenizing:
    """What Transformers made of a model's tokenizer files."""

    tokenizer: str
    max_length: int
    truncation_side: str
    gives_types: bool
    marks: list[str]
    """The special tokens that a text could spell."""


class Encoder:
    def __init__(self, files: ModelFiles, tokenizing: Tokenizing, *, int8: bool = False) -> None:
        from tokenizers import Tokenizer

        self._files, self._config, self.tokenizing, self._int8 = files, files.config, tokenizing, int8
        self._graph = RelativeGraph if LAYOUTS[files.config["model_type"]].relative else Graph
        self.tokenizer = Tokenizer.from_str(tokenizing.tokenizer)
        self.tokenizer.no_padding()

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        graph = self._graph(self._config, read_weights(self._files.folder), int8=self._int8)
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, _threads()
        # Between batches, a spinning thread would take a core from the tokenizer and from other models.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        large = {name: array for name, array in graph.arrays.items() if array.size > INLINE_SIZE}
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, large.values()))
        options.add_external_initializers(list(large), values)
        return onnxruntime.InferenceSession(graph.serialized(), options, ["CPUExecutionProvider"])

    def token_counts(self, texts: Sequence[str], *, special: bool) -> list[int]:
        self.tokenizer.no_truncation()
        return list(map(len, self.tokenizer.encode_batch_fast(texts, add_special_tokens=special)))

    def logits(self, texts: list[str], pairs: list[str] | None, max_length: int) -> np.ndarray:
        self.tokenizer.enable_truncation(max_length, strategy="only_first", direction=self.tokenizing.truncation_side)
        encoded = self.tokenizer.encode_batch_fast(list(zip(texts, pairs, strict=True)) if pairs else texts)
        types = [encoding.type_ids if self.tokenizing.gives_types else [0] * len(encoding) for encoding in encoded]
        inputs = self._graph.feed([encoding.ids for encoding in encoded], types, self._config)
        try:
            return self._session.run(None, inputs)[0].astype(float)
        except Exception as error:
            if "Failed to allocate" in str(error) or "bad_alloc" in str(error):
                raise MemoryError from error
            raise


def _threads() -> int:
    """As many as PyTorch would take. 0 leaves it to ONNX Runtime, which does not see a limit on the process."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        return int(asked)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    return allowed if allowed <= 2 or allowed < (os.cpu_count() or 0) else 0


def checks_folder() -> Path:
    return cache_folder() / "encoders"


def checked_encoder(
    name: str, files: ModelFiles, describe: Callable[[], Tokenizing | None], reference: Reference, *, int8: bool
) -> Encoder | None:
    """None where PyTorch must serve. `describe` and `reference` are called only until the check is on disk."""
    if not is_supported(files.folder, files.config):
        return None
    code = [file_digest(path) for path in sorted(Path(__file__).parent.glob("*.py"))]
    key = digest([FORMAT_VERSION, files.revision, code, version("onnxruntime"), version("transformers")])
    path = checks_folder() / f"check-{key[:24]}.json"
    with suppress(InputError, LookupError, TypeError):  # A damaged check is made again.
        stored = read_json(path)
        if stored["checksum"] == digest(stored["tokenizing"]):
            return Encoder(files, Tokenizing(**stored["tokenizing"]), int8=int8)
    if not (tokenizing := describe()):
        return None
    encoder = Encoder(files, tokenizing)
    if problem := _disagreement(encoder, reference):
        log.warning("%s runs on PyTorch, since on ONNX Runtime %s.", name, problem)
        return None
    with suppress(InputError):  # With no room for it, the next run checks again.
        stored = asdict(tokenizing)
        write_json(
            path, {"format_version": FORMAT_VERSION, "model": name, "checksum": digest(stored), "tokenizing": stored}
        )
    return Encoder(files, tokenizing, int8=True) if int8 else encoder


def _disagreement(encoder: Encoder, reference: Reference) -> str | None:
    for pairs in (None, ["So."] * len(_PROBES)):
        try:
            expected = reference(_PROBES, pairs)
        except (IndexError, RuntimeError):
            if pairs:
                continue  # A model with one token type takes no pairs.
            raise
        try:
            found = encoder.logits(_PROBES, pairs, encoder.tokenizing.max_length)
        except Exception as error:  # noqa: BLE001 - ONNX Runtime's errors share no base class
            return f"it failed: {type(error).__name__}"
        if found.shape != expected.shape or not np.allclose(found, expected, rtol=_TOLERANCE, atol=_TOLERANCE):
            return "its scores differ"
    return None
