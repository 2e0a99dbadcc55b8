"""A classifier's logits, from ONNX Runtime where it can serve, and from PyTorch otherwise."""

import os
import platform
import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from modaudit.backends.encoders.encoder import Encoder, Tokenizing, checked_encoder
from modaudit.backends.local import LocalModel
from modaudit.core.errors import InputError


def _may_have_gpu() -> bool:
    """Asking torch costs seconds, so a machine that plainly has none is not asked."""
    apple = platform.system() == "Darwin" and platform.machine() == "arm64"
    return (
        apple or bool(shutil.which("nvidia-smi")) or any(Path("/dev", n).exists() for n in ("nvidiactl", "kfd", "dxg"))
    )


class LocalClassifier(LocalModel):
    kind = "AutoModelForSequenceClassification"
    _is_warm = False

    def _on_cpu(self) -> bool:
        chosen = self.settings.device or os.environ.get("MODAUDIT_DEVICE")
        if chosen or not _may_have_gpu():
            return not chosen or chosen == "cpu"
        from modaudit.backends import runtime

        return runtime.best_device() == "cpu"

    @cached_property
    def encoder(self) -> Encoder | None:
        int8, encoder = self.settings.precision == "int8", None
        if int8 or (self.settings.precision == "float32" and self._on_cpu()):
            encoder = checked_encoder(self.name, self.files, self._describe, self._reference, int8=int8)
        if int8 and not encoder:
            raise InputError(
                f"{self.name} cannot run in int8, which is for BERT, RoBERTa, ELECTRA, DistilBERT and DeBERTa-v3 "
                "classifiers with safetensors weights."
            )
        return encoder

    def _describe(self) -> Tokenizing | None:
        tokenizer = self.tokenizer
        if not tokenizer.is_fast or tokenizer.split_special_tokens:
            return None
        return Tokenizing(
            tokenizer=tokenizer.backend_tokenizer.to_str(),
            max_length=super()._own_max_length(),
            truncation_side=tokenizer.truncation_side,
            gives_types="token_type_ids" in tokenizer.model_input_names,
            marks=super()._marks(),
        )

    def _reference(self, texts: list[str], pairs: list[str] | None) -> np.ndarray:
        from modaudit.backends import runtime

        network = runtime.read_model(self.files.folder, self.kind, "cpu", "float32")
        return self._through_torch(network, texts, pairs, super()._own_max_length())

    def _own_max_length(self) -> int:
        return self.encoder.tokenizing.max_length if self.encoder else super()._own_max_length()

    def _marks(self) -> list[str]:
        return self.encoder.tokenizing.marks if self.encoder else super()._marks()

    def _count(self, texts: list[str], *, special: bool) -> list[int]:
        return (self.encoder.token_counts if self.encoder else super()._count)(texts, special=special)

    @property
    def tokens_around_pair(self) -> int:
        return (self.encoder.tokenizer if self.encoder else self.tokenizer).num_special_tokens_to_add(True)

    def warm_up(self) -> bool:
        """One short pass, the first time, loads the weights."""
        if not self._is_warm:
            self.classify(["Hello."])
            self._is_warm = True
        return True

    def text_sizes(self, texts: list[str], *, paired: bool) -> list[int]:
        """In tokens, as `classify` reads them, without those that it adds."""
        return self.token_counts(
            list(map(self.defused, texts)) if paired or self.is_encoder_decoder else texts, special=False
        )

    def classify(self, texts: list[str], pairs: list[str] | None = None) -> np.ndarray:
        """An over-long text is cut, and its pair kept whole."""
        if pairs or self.is_encoder_decoder:
            # A separator in the text would start a pair of its own, and BART refuses a batch with a spare one.
            texts = [self.defused(text) for text in texts]
        if self.encoder:
            return self.encoder.logits(texts, pairs, self.max_length)
        return self._through_torch(self.network, texts, pairs, self.max_length)

    def _through_torch(self, network: Any, texts: list[str], pairs: list[str] | None, max_length: int) -> np.ndarray:
        import torch

        if len(texts) > 1 and None in (self.tokenizer.pad_token, network.config.pad_token_id):
            alone = (self._through_torch(network, [t], pairs and [pairs[i]], max_length) for i, t in enumerate(texts))
            return np.concatenate(list(alone))
        batch = self.tokenizer(
            texts,
            pairs,
            padding=len(texts) > 1,
            padding_side="right",  # On the left it would shift the positions, and with them the scores.
            truncation="only_first",
            max_length=max_length,
            return_tensors="pt",
        )
        with torch.inference_mode():
            return network(**batch.to(network.device)).logits.cpu().double().numpy()
