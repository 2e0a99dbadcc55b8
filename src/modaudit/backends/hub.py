"""Find a model's files, in a folder or on the Hugging Face hub, without importing torch."""

import errno
import logging
import os
import re
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from modaudit.core.errors import InputError, Unavailable
from modaudit.core.files import digest, file_digest, read_json

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 5
_SMALL_FILES = (".json", ".txt", ".model", ".spm", ".jinja", ".codes")
# In Transformers' order of preference. A repository may hold several copies of its weights, and one is enough.
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
_CANNOT_STORE = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)
# Two calls of `snapshot_download` at once remove the lock of each other's progress bar.
_ONE_DOWNLOAD = threading.Lock()


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    revision: str
    """The hub's commit, or a hash of a folder's files."""

    @property
    def config(self) -> dict[str, Any]:
        return read_json(self.folder / "config.json")

    @property
    def weights(self) -> list[Path]:
        """The files that Transformers would read."""
        for name in _WEIGHTS:
            if (self.folder / name).is_file():
                return [self.folder / file for file in sorted(_weight_files(self.folder, name))]
        raise InputError(f"Cannot load the model in {self.folder}: it has none of {', '.join(_WEIGHTS)}.")

    @property
    def template_source(self) -> str:
        """Of the chat template, wherever it is stored, with whatever else those files hold."""
        paths = (self.folder / name for name in ("chat_template.jinja", "tokenizer_config.json"))
        return "".join(path.read_text(encoding="utf-8", errors="replace") for path in paths if path.is_file())


def folder_digest(folder: Path) -> str:
    files = (path for path in sorted(folder.iterdir()) if path.is_file() and path.suffix != ".md")
    return digest({path.name: file_digest(path) for path in files})


def locate(model: str, revision: str | None = None) -> ModelFiles:
    folder = Path(model).expanduser()
    if (folder / "config.json").is_file():
        return ModelFiles(folder, folder_digest(folder))
    if folder.exists() or not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", model) or model.startswith("models/"):
        raise InputError(f"{model} is neither a folder with a config.json nor the name of a hub model.")
    return _from_hub(model, revision)


@cache
def _from_hub(model: str, revision: str | None) -> ModelFiles:
    """The newest revision; or, with the hub out of reach, the one that was downloaded before."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if revision and re.fullmatch("[0-9a-f]{40}", revision) and (files := _downloaded(model, revision)):
        return files
    try:
        return _download(model, revision)
    except InputError:
        raise
    except Exception as error:  # Each major version of the hub's client raises another HTTP library's errors.
        log.debug("%s: %r", model, error)
        if files := _downloaded(model, revision):
            return files
        raise _explained(model, error) from error


def _download(model: str, revision: str | None) -> ModelFiles:
    """The client sends the user's token. The weights come last, so a snapshot that has them all has everything."""
    from huggingface_hub import hf_hub_download, model_info, snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    # `snapshot_download` alone would wait for ever on a network that drops its packets.
    info = model_info(model, revision=revision, timeout=_TIMEOUT_SECONDS)
    names = [file.rfilename for file in info.siblings or [] if "/" not in file.rfilename]
    if "config.json" not in names or not set(names) & set(_WEIGHTS):
        raise InputError(f"{model} holds no Transformers model: it has no config.json or no weights.")
    folder = _home(model) / "snapshots" / str(info.sha)

    def fetch(wanted: Collection[str]) -> None:
        if lacking := [name for name in wanted if not (folder / name).is_file()]:
            with _ONE_DOWNLOAD, suppress(LocalEntryNotFoundError):
                snapshot_download(model, revision=revision, allow_patterns=lacking)
            # It can end without the files: version 2 needs a listing that not every mirror of the hub has.
            for name in lacking:
                hf_hub_download(model, name, revision=info.sha)

    fetch([name for name in names if name.endswith(_SMALL_FILES)])
    fetch(_weight_files(folder, next(name for name in _WEIGHTS if name in names)))
    return ModelFiles(folder, folder.name)


def _weight_files(folder: Path, name: str) -> set[str]:
    """The file itself, or the shards that it lists."""
    return set(read_json(folder / name)["weight_map"].values()) if name.endswith(".json") else {name}


def _explained(model: str, error: Exception) -> InputError | Unavailable:
    from huggingface_hub.errors import GatedRepoError

    if isinstance(error, OSError) and error.errno in _CANNOT_STORE:
        return InputError(f"Cannot store {model} in {_home(model)}: {error.strerror}. HF_HOME names another folder.")
    # The client wraps some of the errors that it meets.
    causes = [error, error.__cause__]
    if any(isinstance(cause, GatedRepoError) for cause in causes):
        return Unavailable(
            f"{model} is gated. Accept its terms on its page on the hub, then run `hf auth login` or set HF_TOKEN."
        )
    if any(getattr(getattr(cause, "response", None), "status_code", 0) in (401, 403, 404) for cause in causes):
        return Unavailable(
            f"The hub does not serve {model}. Check the name and your access, or give a folder that holds it."
        )
    # Not in the message, since the pipeline stores that, and reruns stages when it changes.
    log.warning("Asking the hub for %s: %s: %s", model, type(error).__name__, str(error).partition("\n")[0])
    return Unavailable(
        f"The hub cannot be reached, and {model} has not been downloaded. Check your connection and that "
        "HF_HUB_OFFLINE is not set, or give a folder that holds the model."
    )


def _home(model: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE) / f"models--{model.replace('/', '--')}"


def _downloaded(model: str, revision: str | None) -> ModelFiles | None:
    """The client's own look-up would accept half a download, and miss a snapshot that no ref points to."""
    home = _home(model)
    ref = home / "refs" / (revision or "main")
    commit = ref.read_text().strip() if ref.is_file() else revision
    snapshots = home.glob(f"snapshots/{commit if revision else '*'}")
    for folder in sorted(snapshots, key=lambda folder: (folder.name != commit, -folder.stat().st_mtime)):
        choices = (_weight_files(folder, name) for name in _WEIGHTS if (folder / name).is_file())
        if any(all((folder / name).is_file() for name in {"config.json", *names}) for names in choices):
            return ModelFiles(folder, folder.name)
    return None
