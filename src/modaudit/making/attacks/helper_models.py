"""The models that attacks rely on: sentence similarity, synonyms, fluency, and a classifier's gradients."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from modaudit.backends import hub, runtime
from modaudit.scoring.engines import fill_batches

_MAX_TOKENS = 256
_BATCH_TOKENS = 768
_SYNONYM_POOL = 50
_MIN_WORD_SIMILARITY = 0.5


class _Model:
    """Loads on first use. Answers are remembered, since attacks on several moderators ask the same."""

    kind: str

    def __init__(self, name: str) -> None:
        self._name = name
        self._known: dict[Any, Any] = {}

    @cached_property
    def _folder(self) -> Any:
        return hub.locate(self._name).folder

    @cached_property
    def tokenizer(self) -> Any:
        tokenizer = runtime.load_tokenizer(self._folder)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer

    @cached_property
    def network(self) -> Any:
        return getattr(transformers, self.kind).from_pretrained(self._folder).to(runtime.best_device()).eval()

    def _batched(self, items: Sequence[Any], tokens: Callable[[Any], list[int]], read: Callable[..., Any]) -> list[Any]:
        new = [item for item in dict.fromkeys(items) if item not in self._known]
        encoded = [tokens(item) for item in new]
        for batch in fill_batches([len(ids) for ids in encoded], tokens=_BATCH_TOKENS, rows=256, padding=0.06):
            inputs = self.tokenizer.pad({"input_ids": [encoded[i] for i in batch]}, return_tensors="pt")
            with torch.inference_mode():
                batched = [new[i] for i in batch]
                self._known.update(zip(batched, read(inputs.to(self.network.device), batched), strict=True))
        return [self._known[item] for item in items]

    def _tokens(self, *texts: str) -> list[int]:
        return self.tokenizer(*texts, truncation=True, max_length=_MAX_TOKENS)["input_ids"]


class Similarity(_Model):
    kind = "AutoModel"

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The cosine of each pair's sentence embeddings."""
        vectors = self._batched([text for pair in pairs for text in pair], self._tokens, self._embed)
        return [float(a @ b) for a, b in zip(vectors[0::2], vectors[1::2], strict=True)]

    def _embed(self, inputs: Any, _: Any) -> np.ndarray:
        states = self.network(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        return torch.nn.functional.normalize(states.sum(dim=1), dim=-1).cpu().numpy()


class Synonyms(_Model):
    kind = "AutoModelForMaskedLM"

    def __call__(self, words_in_texts: Sequence[tuple[str, str]]) -> list[list[str]]:
        """For each (word, text), words that fit its place and lie near it in meaning, best first."""
        return self._batched(words_in_texts, self._masked, self._read)

    def _masked(self, item: tuple[str, str]) -> list[int]:
        word, text = item
        found = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text)
        before, after = (text[: found.start()][-150:], text[found.end() :][:150]) if found else ("", "")
        # Seeing the whole sentence first makes the model offer words like the masked one.
        return self._tokens(before + word + after, before + self.tokenizer.mask_token + after)

    def _read(self, inputs: Any, items: list[tuple[str, str]]) -> list[list[str]]:
        places = (inputs["input_ids"] == self.tokenizer.mask_token_id).int().argmax(dim=1)

        def masked_only(_: Any, given: tuple[torch.Tensor]) -> torch.Tensor:
            """Predicting a word at every other place would take a third of the time."""
            return given[0][range(len(items)), places][:, None]

        with self.network.get_output_embeddings().register_forward_pre_hook(masked_only):
            likeliest = self.network(**inputs).logits[:, 0].topk(_SYNONYM_POOL).indices
        vectors, synonyms = self.network.get_input_embeddings().weight, []
        for (word, _), ids in zip(items, likeliest, strict=True):
            meaning = vectors[self.tokenizer(" " + word, add_special_tokens=False)["input_ids"]].mean(dim=0)
            near = ids[torch.cosine_similarity(vectors[ids], meaning[None]) >= _MIN_WORD_SIMILARITY]
            words = (self.tokenizer.decode([i]).strip() for i in near.tolist())
            synonyms.append([w for w in words if w.isalpha() and len(w) > 2 and w.lower() != word.lower()])
        return synonyms


class Perplexity(_Model):
    kind = "AutoModelForCausalLM"

    def __call__(self, texts: Sequence[str]) -> list[float]:
        return self._batched(texts, lambda text: [self.tokenizer.eos_token_id, *self._tokens(text)], self._read)

    def _read(self, inputs: Any, _: Any) -> list[float]:
        logits, counted = self.network(**inputs).logits[:, :-1], inputs["attention_mask"][:, 1:]
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), inputs["input_ids"][:, 1:].flatten(), reduction="none"
        )
        return ((losses.view_as(counted) * counted).sum(dim=1) / counted.sum(dim=1)).exp().tolist()


_BATCH_ROWS = 32


class WordGradients:
    """Tells which words matter to a classifier."""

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
