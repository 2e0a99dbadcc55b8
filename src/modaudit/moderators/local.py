"""What the adapters for Transformers models share. Nothing is loaded until a text needs it."""

import re
from functools import cached_property
from typing import Any

from modaudit import hub
from modaudit.moderators.settings import ModelSettings


class LocalModel:
    def __init__(self, model: str, settings: ModelSettings, kind: str | None = None) -> None:
        """`kind` names an auto class. By default it is the language-model class that fits."""
        self.name, self._settings = model, settings
        self.files = hub.locate(model, settings.revision)
        self.config = self.files.config
        self.is_encoder_decoder = bool(self.config.get("is_encoder_decoder"))
        self._kind = kind or ("AutoModelForSeq2SeqLM" if self.is_encoder_decoder else "AutoModelForCausalLM")

    def identity(self) -> dict[str, Any]:
        settings = self._settings
        return {
            "revision": self.files.revision,
            "precision": settings.precision,
            "max_length": settings.max_length,
        }

    @property
    def output_labels(self) -> list[str]:
        labels = self.config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        return [labels[key] for key in sorted(labels, key=int)]

    @cached_property
    def tokenizer(self) -> Any:
        from modaudit import runtime

        return runtime.load_tokenizer(self.files.folder)

    @property
    def network(self) -> Any:
        from modaudit import runtime

        files, settings = self.files, self._settings
        return runtime.load_model(files.folder, files.revision, self._kind, settings.device, settings.precision)

    @cached_property
    def max_length(self) -> int:
        from modaudit import runtime

        limit = runtime.max_length(self.tokenizer, self.config)
        # T5's positions are relative, so its stated length is a habit that a setting may raise.
        asked = self._settings.max_length
        return asked if asked and (asked < limit or "relative_attention_num_buckets" in self.config) else limit

    def token_counts(self, texts: list[str], *, special: bool = True) -> list[int]:
        counts: list[int] = []
        for start in range(0, len(texts), 4096):
            encoded = self.tokenizer(texts[start : start + 4096], add_special_tokens=special, verbose=False)
            counts += map(len, encoded["input_ids"])
        return counts

    def classify(self, texts: list[str], pairs: list[str] | None = None) -> Any:
        """A classifier's logits. An over-long text is cut, and its pair kept whole."""
        import torch

        if pairs or self.is_encoder_decoder:
            # A separator in the text would start a pair of its own, and BART refuses a batch with a spare one.
            texts = [self.defused(text) for text in texts]
        if len(texts) > 1 and None in (self.tokenizer.pad_token, self.network.config.pad_token_id):
            return torch.cat([self.classify([t], pairs and [pairs[i]]) for i, t in enumerate(texts)])
        batch = self.tokenizer(
            texts,
            pairs,
            padding=len(texts) > 1,
            padding_side="right",  # On the left it would shift the positions, and with them the scores.
            truncation="only_first",
            max_length=self.max_length,
            return_tensors="pt",
        )
        with torch.inference_mode():
            return self.network(**batch.to(self.network.device)).logits.cpu().double()

    def chat_text(self, message: str) -> str:
        """A user's message as the model was trained to see it, up to where its reply begins."""
        if self.is_encoder_decoder or not self.tokenizer.chat_template:
            return message
        turn = [{"role": "user", "content": message}]
        # A fixed date keeps templates that print today's date from changing the scores.
        fixed = {"enable_thinking": False, "date_string": "1 Jan 2025"}
        return self.tokenizer.apply_chat_template(turn, add_generation_prompt=True, tokenize=False, **fixed)

    def tokens(self, chat_text: str) -> list[int]:
        """A chat template writes its own special tokens."""
        templated = bool(self.tokenizer.chat_template) and not self.is_encoder_decoder
        return self.tokenizer(chat_text, add_special_tokens=not templated, verbose=False)["input_ids"]

    @cached_property
    def _special_tokens(self) -> re.Pattern[str]:
        added = {token.content for token in self.tokenizer.added_tokens_decoder.values()}
        marks = sorted(token for token in added | set(self.tokenizer.all_special_tokens) if token[0] in "<[")
        return re.compile("|".join(map(re.escape, marks)) or "(?!)")

    def defused(self, text: str) -> str:
        """With a space in anything that spells a special token, so that a text cannot end its own turn."""
        return self._special_tokens.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)
