"""Work that Transformers' encoders do and that cannot change their logits."""

from functools import partial
from typing import Any

import torch

_USUAL_TOKENS = 1024
_BERT_LIKE = ("encoder.layer", ("attention.output.dense", "intermediate"))
_LAST_STEPS = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "electra", "deberta-v2"), _BERT_LIKE),
    "distilbert": ("transformer.layer", ("attention.out_lin", "ffn")),
}


def skip_unread_tokens(model: Any) -> None:
    """For a head that reads the first token: after the last layer's attention, compute that token alone.

    That is three quarters of the layer. The result is broadcast over the other tokens, which nothing reads.
    """
    if not type(model).__name__.endswith("ForSequenceClassification") or model.config.model_type not in _LAST_STEPS:
        return
    layers, steps = _LAST_STEPS[model.config.model_type]
    last = model.base_model.get_submodule(layers)[-1]
    for step in steps:
        last.get_submodule(step).register_forward_pre_hook(lambda _, given: (given[0][:, :1], *given[1:]))


def trim_relative_positions(model: Any) -> None:
    """Make DeBERTa attend to the distances that a batch can hold, and not to all 512. The outputs stay the same.

    It projects and scores its whole table of distances in every layer, which for a post of 25 tokens is half
    of the work of training. Any other model, or a layout that this does not know, is left alone.
    """
    encoder: Any = getattr(model.base_model, "encoder", None)
    if model.config.model_type != "deberta-v2" or not getattr(encoder, "relative_attention", False):
        return
    attentions = [layer.attention.self for layer in encoder.layer]
    if not hasattr(encoder, "get_rel_embedding") or not hasattr(attentions[0], "pos_ebd_size"):
        return
    whole, middle = encoder.get_rel_embedding, attentions[0].pos_ebd_size

    def trim(_module: Any, arguments: tuple[Any, ...]) -> None:
        span = min(arguments[0].shape[1], middle)
        encoder.get_rel_embedding = lambda: whole()[middle - span : middle + span]
        for attention in attentions:
            attention.pos_ebd_size = span

    encoder.register_forward_pre_hook(trim)


def pack_weights(model: Any) -> None:
    """Lay out a classifier's bfloat16 weights for oneDNN once, where torch would do so in every product."""
    if not (
        type(model).__name__.endswith("ForSequenceClassification")
        and model.config.model_type in _LAST_STEPS
        and (model.device.type, model.dtype) == ("cpu", torch.bfloat16)
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    ):
        return
    for module in model.base_model.modules():
        if type(module) is torch.nn.Linear:
            packed = torch.ops.mkldnn._reorder_linear_weight(module.weight.detach(), _USUAL_TOKENS)
            module.forward = partial(_packed_product, packed, module.bias)


def _packed_product(packed: torch.Tensor, bias: torch.Tensor | None, states: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(states, packed, bias, "none", [], "")
