"""Fine-tune an encoder into a classifier that plain Transformers can load."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import transformers
from tqdm import tqdm

from modaudit import runtime
from modaudit.hub import ModelFiles
from modaudit.labels import SAFE
from modaudit.sets.textset import TextSet
from modaudit.training.settings import FineTuneSettings

_BATCHES_SORTED_TOGETHER = 30


def fine_tune(
    pool: TextSet, base: ModelFiles, settings: FineTuneSettings, folder: Path, *, epochs: int, seed: int
) -> None:
    torch.manual_seed(seed)
    labels = [SAFE, pool.classes[0]]
    tokenizer = runtime.load_tokenizer(base.folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        base.folder,
        id2label=dict(enumerate(labels)),
        label2id={label: i for i, label in enumerate(labels)},
        problem_type="single_label_classification",
        ignore_mismatched_sizes=True,
    ).to(runtime.best_device())
    model.get_input_embeddings().requires_grad_(not settings.freeze_word_embeddings)

    tokens = tokenizer(pool.rows["text"].tolist(), truncation=True, max_length=settings.max_length)[
        "input_ids"
    ]
    targets = torch.tensor((pool.rows["label"] != SAFE).tolist(), dtype=torch.long)
    steps = epochs * math.ceil(len(tokens) / settings.batch_size)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(
        weights, settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, int(settings.warmup * steps), steps)

    model.train()
    lengths = np.array([len(ids) for ids in tokens])
    batches = _batches(lengths, settings.batch_size, epochs, np.random.default_rng(seed))
    for batch in tqdm(batches, total=steps, desc="training", unit="step", disable=None, leave=False):
        inputs = tokenizer.pad({"input_ids": [tokens[i] for i in batch]}, return_tensors="pt")
        model(**inputs.to(model.device), labels=targets[batch].to(model.device)).loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    runtime.load_tokenizer(base.folder).save_pretrained(folder)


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
