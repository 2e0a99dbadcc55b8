"""Check a language model against `Decoder` and convert it to int8, a matrix at a time. Both are kept in the cache."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from modaudit.backends.decoders import decoder, kernels, prefix_tree
from modaudit.backends.decoders.decoder import Decoder, DecoderDesign
from modaudit.backends.decoders.int8 import Int8Linear, Int8Matrix, Kernels
from modaudit.backends.decoders.sampling import end_tokens
from modaudit.backends.hub import ModelFiles
from modaudit.core.errors import InputError, OutOfMemory, is_out_of_memory
from modaudit.core.files import cache_folder, digest, file_digest, read_json, replacing, write_text

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
"""Of the checks and the converted weights. It is part of their names, so no release reads another's."""
_PROBE_TOKENS = 12
_TOLERANCE = 1e-3


class _NoWeights(KeyError):
    pass


class _Checkpoint(Mapping[str, torch.Tensor]):
    """A model's weights as stored. Each is mapped from its file, and takes memory only while it is held."""

    def __init__(self, files: ModelFiles) -> None:
        self._paths: dict[str, Path] = {}
        for path in files.weights:
            self._paths |= dict.fromkeys(self._tensors(path).keys(), path)

    @staticmethod
    def _tensors(path: Path) -> Any:
        return torch.load(path, "cpu", weights_only=True, mmap=True) if path.suffix == ".bin" else safe_open(path, "pt")

    def __getitem__(self, name: str) -> torch.Tensor:
        if name not in self._paths:
            raise _NoWeights(name)
        tensors = self._tensors(self._paths[name])
        return tensors[name] if isinstance(tensors, dict) else tensors.get_tensor(name)

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def joined(self, modules: Iterable[str], part: str) -> torch.Tensor:
        first, *others = (self[f"{module}.{part}"] for module in modules)
        return torch.cat([first, *others]) if others else first

    def bias(self, modules: tuple[str, ...]) -> torch.Tensor | None:
        return self.joined(modules, "bias").to(torch.float32, copy=True) if f"{modules[0]}.bias" in self else None


def _path(files: ModelFiles, name: str) -> Path:
    return cache_folder() / "decoders" / f"int8-v{FORMAT_VERSION}-{files.revision[:24]}-{name}"


@lru_cache(maxsize=2)
def checked_decoder(name: str, files: ModelFiles) -> Decoder:
    """The latest two stay loaded, such as a generator and its judge."""
    packer = Kernels()

    def linear(*modules: str) -> Int8Linear:
        return Int8Linear(packer.product(_converted(files, weights, modules)), weights.bias(modules))

    try:
        weights = _Checkpoint(files)
        return Decoder(_checked_design(name, files, weights), weights, linear)
    except (OSError, ValueError, RuntimeError, MemoryError, SafetensorError, UnpicklingError) as error:
        from modaudit.backends.runtime import first_line

        kind_of_error = OutOfMemory if is_out_of_memory(error) else InputError
        raise kind_of_error(f"Cannot load the model in {files.folder}: {first_line(error)}") from error


def unrounded_decoder(name: str, files: ModelFiles) -> Decoder:
    """The same model in float32, which holds one matrix at a time."""
    weights = _Checkpoint(files)
    return Decoder(_checked_design(name, files, weights), weights, partial(_ExactLinear, weights))


def _converted(files: ModelFiles, weights: _Checkpoint, modules: tuple[str, ...]) -> Int8Matrix:
    path = _path(files, f"{modules[0]}.safetensors")
    with suppress(OSError, SafetensorError, TypeError):  # A missing or damaged file is made again.
        return Int8Matrix(**load_file(path))
    matrix = Int8Matrix.rounded(weights.joined(modules, "weight"))
    with suppress(InputError, SafetensorError), replacing(path) as scratch:  # With no room, the next run converts too.
        save_file(matrix._asdict(), scratch, {"format_version": str(FORMAT_VERSION)})
    return matrix


def _checked_design(name: str, files: ModelFiles, weights: _Checkpoint) -> DecoderDesign:
    sources = (__file__, decoder.__file__, kernels.__file__, prefix_tree.__file__)
    code, path = (
        [*(file_digest(Path(str(source))) for source in sources), version("transformers")],
        _path(files, "check.json"),
    )
    with suppress(InputError, LookupError, TypeError):  # A damaged or outdated check is made again.
        stored = read_json(path)
        if stored["checksum"] == digest([code, stored["design"]]):
            return DecoderDesign(**stored["design"])
    log.info("%s: checking it and converting it to int8. Later runs will load it from the cache.", name)
    found = _compared(files, weights)
    if isinstance(found, str):
        raise InputError(
            f"{name} cannot run in int8, which is for decoders of Llama's design: {found}. Use float16 or bfloat16."
        )
    fields = {"format_version": FORMAT_VERSION, "model": name, "design": asdict(found)}
    with suppress(InputError):  # `write_json` would round the frequencies.
        write_text(path, json.dumps(fields | {"checksum": digest([code, fields["design"]])}))
    return found


@torch.inference_mode()
def _compared(files: ModelFiles, weights: _Checkpoint) -> DecoderDesign | str:
    """The model's design if `Decoder` gives the logits of Transformers in float32, and otherwise why not."""
    from modaudit.backends import runtime

    if "quantization_config" in files.config:
        return "it is already quantised"
    network = runtime.without_weights(files.folder, weights.keys())
    try:
        design = _design(network, files)
        ours = Decoder(design, weights, partial(_ExactLinear, weights))
        probe = torch.linspace(0, network.config.vocab_size - 1, _PROBE_TOKENS).long()
        expected = _plain_logits(network, weights, design, probe)
        found = torch.empty_like(expected)

        def keep(rows: list[int], logits: torch.Tensor) -> list[None]:
            found[rows] = logits
            return [None] * len(rows)

        prefix_tree.PrefixTree().run(ours, [probe[:end].tolist() for end in range(1, len(probe) + 1)], keep)
        # Some models switch to other frequencies in a long text.
        rotary, last = network.model.rotary_emb, network.config.max_position_embeddings - 1
        rotary(expected, torch.tensor([[last]]))
    except _NoWeights as error:
        return f"it has no weights for {error}"
    except (AttributeError, LookupError, RuntimeError, TypeError) as error:
        if is_out_of_memory(error):
            raise
        log.debug("%s: %r", files.folder, error)
        return "its layers are of another kind"
    if rotary.inv_freq.tolist() != design.frequencies:
        return "its position embedding depends on the text's length"
    if not (found - expected).abs().max() <= _TOLERANCE * expected.abs().max():
        return "its logits differ from those of Transformers"
    return design


def _design(network: Any, files: ModelFiles) -> DecoderDesign:
    from transformers import GenerationConfig

    config, layers = network.config, network.model.layers
    rotary = network.model.rotary_emb = type(network.model.rotary_emb)(config)  # Its frequencies are in no checkpoint.
    kinds = getattr(config, "layer_types", None) or ["sliding_attention"] * len(layers)
    # A probe is too short to show these.
    windows = {"full_attention": None, "sliding_attention": getattr(config, "sliding_window", None)}
    has_own_ends = (files.folder / "generation_config.json").is_file()
    return DecoderDesign(
        heads=config.num_attention_heads,
        key_heads=config.num_key_value_heads,
        head_size=layers[0].self_attn.head_dim,
        epsilon=config.rms_norm_eps,
        frequencies=rotary.inv_freq.tolist(),
        amplitude=float(rotary.attention_scaling),
        rotary=[bool(getattr(layer.self_attn, "use_rope", True)) for layer in layers],
        windows=[windows[kind] for kind in kinds],
        head="model.embed_tokens" if config.tie_word_embeddings else "lm_head",
        end_tokens=end_tokens(GenerationConfig.from_pretrained(files.folder) if has_own_ends else config),
    )


class _ExactLinear(decoder.Linear):
    """In float32. It reads its weights from the checkpoint in each call, so they take next to no memory."""

    rounds = False

    def __init__(self, weights: _Checkpoint, *modules: str) -> None:
        super().__init__(weights.bias(modules))
        self._weights, self._modules = weights, modules

    def product(self, inputs: torch.Tensor) -> torch.Tensor:
        pieces = (piece for module in self._modules for piece in self._weights[f"{module}.weight"].split(512))
        return torch.cat([inputs @ piece.float().T for piece in pieces], dim=1)


def _plain_logits(network: Any, weights: _Checkpoint, design: DecoderDesign, tokens: torch.Tensor) -> torch.Tensor:
    """Each module holds its weights only while it runs."""

    def load(name: str, module: Any, _arguments: object) -> None:
        own = {part: weights[f"{name}.{part}"].float() for part, _ in module.named_parameters(recurse=False)}
        module.load_state_dict(own, strict=False, assign=True)

    def unload(module: Any, *_: object) -> None:
        module.to_empty(device="meta", recurse=False)

    for name, module in network.named_modules():
        if list(module.parameters(recurse=False)):
            module.register_forward_pre_hook(partial(load, design.head if name == "lm_head" else name))
            module.register_forward_hook(unload)
    return network(tokens[None], use_cache=False).logits[0]
