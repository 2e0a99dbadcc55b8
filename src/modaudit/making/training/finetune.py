"""Fine-tune an encoder into a classifier that plain Transformers can load."""

import copy
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tqdm import tqdm

from modaudit.backends import runtime
from modaudit.backends.hub import ModelFiles
from modaudit.backends.shortcuts import skip_unread_tokens, trim_relative_positions
from modaudit.core.errors import InputError
from modaudit.core.labels import SAFE
from modaudit.making.training.normaliser import with_normaliser
from modaudit.making.training.settings import FineTuneSettings
from modaudit.making.training.spelling import Lexicon
from modaudit.sets.textset import TextSet

_BATCHES_SORTED_TOGETHER = 30


def fine_tune(
    pool: TextSet,
    base: ModelFiles,
    settings: FineTuneSettings,
    folder: Path,
    *,
    epochs: int,
    seed: int,
    normalise: bool = False,
    lexicon: Lexicon | None = None,
) -> None:
    """A column `soft_label`, where the pool has one, is learnt in place of the label."""
    torch.manual_seed(seed)
    labels = [SAFE, pool.classes[0]]
    tokenizer = runtime.load_tokenizer(base.folder)
    tokenizer = with_normaliser(tokenizer, lexicon) if normalise else tokenizer
    untouched = copy.deepcopy(tokenizer)  # Tokenizing stores its truncation in the tokenizer.
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        base.folder,
        id2label=dict(enumerate(labels)),
        label2id={label: i for i, label in enumerate(labels)},
        problem_type="single_label_classification",
        ignore_mismatched_sizes=True,
        dtype=torch.float32,  # Transformers 5 would keep a base that is stored in half precision so.
    ).to(runtime.best_device())
    trim_relative_positions(model)
    model.get_input_embeddings().requires_grad_(not settings.freeze_word_embeddings)
    if settings.frozen_layers:
        _freeze_lower_layers(model, settings.frozen_layers)
    if not settings.dropout:
        skip_unread_tokens(model)

    tokens = tokenizer(pool.rows["text"].tolist(), truncation=True, max_length=settings.max_length)["input_ids"]
    harm = torch.tensor(pool.rows.get("soft_label", pool.rows["label"] != SAFE).tolist(), dtype=torch.float)
    targets = torch.stack([1 - harm, harm], dim=1).to(model.device)
    steps = epochs * math.ceil(len(tokens) / settings.batch_size)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, int(settings.warmup * steps), steps)

    model.train(settings.dropout)
    mixed = settings.mixed_precision and _multiplies_bfloat16(model.device)
    lengths = np.array([len(ids) for ids in tokens])
    batches = _batches(lengths, settings.batch_size, epochs, np.random.default_rng(seed))
    for batch in tqdm(batches, total=steps, desc="training", unit="step", disable=None, leave=False):
        inputs = tokenizer.pad({"input_ids": [tokens[i] for i in batch]}, return_tensors="pt")
        with torch.autocast(model.device.type, torch.bfloat16, enabled=mixed):
            logits = model(**inputs.to(model.device)).logits
        torch.nn.functional.cross_entropy(logits.float(), targets[batch]).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    untouched.save_pretrained(folder)


def _multiplies_bfloat16(device: torch.device) -> bool:
    """In hardware. Where it is emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def _freeze_lower_layers(model: Any, share: float) -> None:
    """With all that lies under them, so that the backward pass stops there."""
    count = model.config.num_hidden_layers
    stacks = [
        part for part in model.base_model.modules() if isinstance(part, torch.nn.ModuleList) and len(part) == count
    ]
    if not stacks:
        raise InputError(f"The layers of a {model.config.model_type} model cannot be frozen. Set `frozen_layers` to 0.")
    model.base_model.requires_grad_(False)
    for part in (stacks[0][int(share * count) :], getattr(model.base_model, "pooler", None)):
        if part is not None:
            part.requires_grad_(True)


def _batches(lengths: np.ndarray, size: int, epochs: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Random batches of texts of like length, which halves the padding."""
    span = size * _BATCHES_SORTED_TOGETHER
    for _ in range(epochs):
        order = rng.permutation(len(lengths))
        for start in range(0, len(order), span):
            part = order[start : start + span]
            order[start : start + span] = part[np.argsort(lengths[part], kind="stable")]
        for start in rng.permutation(range(0, len(order), size)):
            yield order[start : start + size]
