"""Where each family of BERT-like classifiers keeps its weights."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Layout:
    layer: str = "encoder.layer"
    attention: tuple[str, str, str] = ("attention.self.query", "attention.self.key", "attention.self.value")
    attended: tuple[str, str] = ("attention.output.dense", "attention.output.LayerNorm")
    widen: str = "intermediate.dense"
    narrow: tuple[str, str] = ("output.dense", "output.LayerNorm")
    head: tuple[str, str, str]
    """A dense layer on the first token, its activation, and the output layer."""
    positions_follow_padding: bool = False
    relative: bool = False
    """Whether attention weighs distances, in place of positions."""


_ROBERTA = Layout(head=("classifier.dense", "Tanh", "classifier.out_proj"), positions_follow_padding=True)
LAYOUTS = {
    "bert": Layout(head=("pooler.dense", "Tanh", "classifier")),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "electra": replace(
        _ROBERTA, head=("classifier.dense", "Gelu", "classifier.out_proj"), positions_follow_padding=False
    ),
    "deberta-v2": Layout(
        attention=("attention.self.query_proj", "attention.self.key_proj", "attention.self.value_proj"),
        head=("pooler.dense", "Gelu", "classifier"),
        relative=True,
    ),
    "distilbert": Layout(
        layer="transformer.layer",
        attention=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        attended=("attention.out_lin", "sa_layer_norm"),
        widen="ffn.lin1",
        narrow=("ffn.lin2", "output_layer_norm"),
        head=("pre_classifier", "Relu", "classifier"),
    ),
}


def _is_deberta_v3(config: dict[str, Any]) -> bool:
    """Its type also covers older designs, with a convolution or other terms in attention."""
    terms = config.get("pos_att_type") or []
    return (
        all(config.get(name) for name in ("relative_attention", "share_att_key"))
        and not any(config.get(name) for name in ("conv_kernel_size", "type_vocab_size"))
        and not config.get("position_biased_input", True)
        and config.get("position_buckets", -1) > 0
        and config.get("norm_rel_ebd") == "layer_norm"
        and set(terms.split("|") if isinstance(terms, str) else terms) == {"c2p", "p2c"}
    )


def is_supported(folder: Path, config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in LAYOUTS
        and (not LAYOUTS[config["model_type"]].relative or _is_deberta_v3(config))
        and config.get("hidden_act", config.get("activation", "gelu")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and any(folder.glob("model*.safetensors"))
    )


def read_weights(folder: Path) -> dict[str, np.ndarray]:
    """By their names within the base model, in today's spelling."""
    import ml_dtypes  # noqa: F401 - it teaches NumPy bfloat16
    from safetensors.numpy import load_file

    weights = {}
    for path in sorted(folder.glob("model-*.safetensors")) or [folder / "model.safetensors"]:
        for name, array in load_file(path).items():
            base, _, rest = name.partition(".")
            name = (
                (rest if base in (*LAYOUTS, "deberta") else name).replace(".gamma", ".weight").replace(".beta", ".bias")
            )
            weights[name] = array.astype(np.float32, copy=False)
    return weights
