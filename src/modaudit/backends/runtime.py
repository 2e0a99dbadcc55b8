"""Load Transformers models. Importing this module imports torch, so do it where it is used."""

import os
import re
from collections.abc import Iterable, Set
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers

from modaudit.backends.shortcuts import pack_weights, skip_unread_tokens, trim_relative_positions
from modaudit.core.errors import InputError, OutOfMemory, is_out_of_memory
from modaudit.core.files import read_json

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def best_device() -> str:
    if chosen := os.environ.get("MODAUDIT_DEVICE"):
        return chosen
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def load_tokenizer(folder: Path) -> Any:
    """`AutoTokenizer` takes seconds to import, so it is left out where the files name the plain class."""
    path = folder / "tokenizer_config.json"
    is_plain = path.is_file() and read_json(path).get("tokenizer_class") == "PreTrainedTokenizerFast"
    try:
        return (transformers.PreTrainedTokenizerFast if is_plain else transformers.AutoTokenizer).from_pretrained(
            folder
        )
    except (OSError, ValueError, TypeError, ImportError) as error:
        raise InputError(f"Cannot load the tokenizer in {folder}: {first_line(error)}") from error


def load_text_config(folder: Path) -> dict[str, Any]:
    try:
        return transformers.AutoConfig.from_pretrained(folder).get_text_config().to_dict()
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the model in {folder}: {first_line(error)}") from error


@lru_cache(maxsize=2)
def load_model(folder: Path, revision: str, kind: str, device: str | None, precision: str) -> Any:
    """`kind` names an auto class. The latest two stay loaded, such as a generator and its judge."""
    model = read_model(folder, kind, device, precision)
    trim_relative_positions(model)
    skip_unread_tokens(model)
    pack_weights(model)
    return model


def read_model(folder: Path, kind: str, device: str | None, precision: str) -> Any:
    """As Transformers runs it, with no shortcut."""
    from safetensors import SafetensorError

    try:
        model, report = getattr(transformers, kind).from_pretrained(folder, dtype=precision, output_loading_info=True)
        model = model.to(device or best_device()).eval()
    except (OSError, ValueError, RuntimeError, AssertionError, MemoryError, SafetensorError) as error:
        kind_of_error = OutOfMemory if is_out_of_memory(error) else InputError
        raise kind_of_error(f"Cannot load the model in {folder}: {first_line(error)}") from error
    _check_weights(folder, model, report["missing_keys"], report["unexpected_keys"])
    return model


def without_weights(folder: Path, stored: Set[str]) -> Any:
    """A decoder in float32 whose weights take no memory. `stored` names those of its checkpoint."""
    config = transformers.AutoConfig.from_pretrained(folder)
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float32).eval()
    _check_weights(folder, model, (), stored - model.state_dict().keys())
    return model


def _check_weights(folder: Path, model: Any, missing: Iterable[str], unexpected: Iterable[str]) -> None:
    if missing := sorted(missing):
        raise InputError(f"{folder} was not trained for this: it has no weights for {', '.join(missing[:3])}.")
    if unused := _unused_weights(model, unexpected):
        raise InputError(
            f"Transformers {transformers.__version__} would run {folder} without some of its weights, such as "
            f"{unused[0]}. Install the version that its config.json names."
        )


def _unused_weights(model: Any, unexpected: Iterable[str]) -> list[str]:
    """Those of a layer that the model has. Another task's head, or a layer that was cut off, changes no output."""
    modules = dict(model.base_model.named_modules()).keys() | dict(model.named_modules()).keys()
    layers = {key: re.match(r"(.+?\.\d+)\..+\.weight$", key) for key in unexpected}
    return sorted(key for key, layer in layers.items() if layer and layer[1] in modules)


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
