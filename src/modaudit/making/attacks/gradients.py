"""Which words matter to a classifier, by its gradients."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

from modaudit.backends import runtime

_BATCH_ROWS = 32


class WordGradients:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = runtime.load_tokenizer(folder)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
        self._model = model.to(runtime.best_device()).eval().requires_grad_(False)

    def __call__(self, items: Sequence[tuple[str, tuple[str, ...]]]) -> list[np.ndarray]:
        """For each text and its words, the largest gradient of the harm logit among each word's tokens."""
        return [
            w for start in range(0, len(items), _BATCH_ROWS) for w in self._batch(items[start : start + _BATCH_ROWS])
        ]

    def _batch(self, items: Sequence[tuple[str, tuple[str, ...]]]) -> list[np.ndarray]:
        options = {"padding": True, "truncation": True, "return_offsets_mapping": True, "return_tensors": "pt"}
        batch = self._tokenizer([text for text, _ in items], **options).to(self._model.device)
        with torch.enable_grad():
            vectors = self._model.get_input_embeddings()(batch["input_ids"]).requires_grad_()
            logits = self._model(inputs_embeds=vectors, attention_mask=batch["attention_mask"]).logits
            sizes = torch.autograd.grad((logits[:, 1] - logits[:, 0]).sum(), vectors)[0].norm(dim=-1).cpu().numpy()
        weights = []
        for (text, words), size, spans in zip(items, sizes, batch["offset_mapping"].cpu().numpy(), strict=True):
            by_word, end = [], 0
            for word in words:
                start = max(text.find(word, end), end)
                end = start + len(word)
                by_word.append(size[(spans[:, 0] < end) & (spans[:, 1] > start)].max(initial=0))
            weights.append(np.array(by_word))
        return weights
