"""What the adapters for Transformers models share. Nothing is loaded until a text needs it."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from modaudit.backends import hub
from modaudit.backends.prompt import chat_messages
from modaudit.backends.reasoning import mentions_reasoning, reasoning_skipped
from modaudit.backends.settings import ModelSettings
from modaudit.core.errors import InputError

if TYPE_CHECKING:
    from modaudit.backends.decoders.decoder import Decoder

_USUAL_MAX_LENGTH = 512
_TODAY = date(2025, 1, 1)
"""For the templates that print the date, whose scores would otherwise change from day to day."""


def _dated(template: str, today: date) -> str:
    """With the date in place of each call of `strftime_now`, since Transformers 5 hands a template no function."""
    return re.sub(
        r"""strftime_now\(\s*(?:(["'])(.*?)\1\s*\))?""",
        # Where the format is computed, `format` takes it and ignores it.
        lambda call: repr(today.strftime(call[2])) if call[1] else f"'{today}'.format(",
        template,
    )


def _positions(config: dict[str, Any]) -> int | None:
    return config.get("max_position_embeddings") or config.get("n_positions")


class LocalModel:
    kind: str | None = None
    """The name of an auto class. By default, the language-model class that fits."""

    def __init__(self, model: str, settings: ModelSettings) -> None:
        self.name, self.settings = model, settings
        self.files = hub.locate(model, settings.revision)
        self.config = self.files.config
        self.is_encoder_decoder = bool(self.config.get("is_encoder_decoder"))
        if settings.precision == "int8" and not self.kind:
            if self.is_encoder_decoder:
                raise InputError(f"{model}: int8 is not for encoder-decoder models. Use float16 or bfloat16.")
            if settings.device not in (None, "cpu"):
                raise InputError(f"{model}: int8 runs on the CPU. On {settings.device}, use float16 or bfloat16.")

    def __reduce__(self) -> tuple[type[Self], tuple[str, ModelSettings]]:
        """Another machine finds the same revision by itself, and loads it there."""
        if self.files.folder == Path(self.name).expanduser():
            return type(self), (str(self.files.folder.absolute()), self.settings)
        return type(self), (self.name, self.settings.model_copy(update={"revision": self.files.revision}))

    def identity(self) -> dict[str, Any]:
        settings = self.settings
        usual = {"revision": self.files.revision, "precision": settings.precision, "max_length": settings.max_length}
        return usual | self._particulars

    @cached_property
    def _particulars(self) -> dict[str, Any]:
        """What only a few models' answers depend on. For the rest, finding it loads nothing."""
        found: dict[str, Any] = {}
        if self._nests_its_length:
            found["length"] = "nested"
        if str(self.config.get("position_embedding_type")).startswith("relative_key") and version("transformers") > "5":
            found["transformers"] = 5  # It cannot run them, so no stored answer may stand in.
        source = "" if self.kind or self.is_encoder_decoder else self.files.template_source
        may_amend = ("strftime_now" in source or mentions_reasoning(source)) and self.tokenizer.chat_template
        if may_amend and self.chat_text("?") != self._rendered(["?"], "", today=date(2026, 12, 31)):
            found["template"] = self.chat_text("?")
        return found

    @property
    def output_labels(self) -> list[str]:
        labels = self.config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        return [labels[key] for key in sorted(labels, key=int)]

    @cached_property
    def tokenizer(self) -> Any:
        from modaudit.backends import runtime

        return runtime.load_tokenizer(self.files.folder)

    @property
    def network(self) -> Any:
        from modaudit.backends import runtime

        files, settings = self.files, self.settings
        kind = self.kind or ("AutoModelForSeq2SeqLM" if self.is_encoder_decoder else "AutoModelForCausalLM")
        return runtime.load_model(files.folder, files.revision, kind, settings.device, settings.precision)

    @property
    def decoder(self) -> "Decoder":
        """What runs a language model in int8, in place of `network`, and in float32 to check that."""
        from modaudit.backends.decoders.conversion import checked_decoder, unrounded_decoder

        return (checked_decoder if self.settings.precision == "int8" else unrounded_decoder)(self.name, self.files)

    @cached_property
    def text_config(self) -> dict[str, Any]:
        """With its class's defaults. A model that also reads images nests it in its config.json."""
        from modaudit.backends import runtime

        return runtime.load_text_config(self.files.folder)

    @property
    def _nests_its_length(self) -> bool:
        return "text_config" in self.config and not _positions(self.config)

    def _own_max_length(self) -> int:
        positions = _positions(self.text_config if self._nests_its_length else self.config)
        if positions and "roberta" in self.config.get("model_type", ""):
            positions -= 2  # Their positions start after the padding index.
        limits = [limit for limit in (self.tokenizer.model_max_length, positions) if limit and limit < 10**7]
        return min(limits, default=_USUAL_MAX_LENGTH)

    @property
    def attention_span(self) -> int:
        """Up to this many tokens, every layer sees all of them."""
        spans = (self.text_config.get(name) for name in ("sliding_window", "attention_chunk_size"))
        return min(filter(None, [*spans, self.max_length]))

    @cached_property
    def max_length(self) -> int:
        limit, asked = self._own_max_length(), self.settings.max_length
        # T5's positions are relative, so its stated length is a habit that a setting may raise.
        return asked if asked and (asked < limit or "relative_attention_num_buckets" in self.config) else limit

    def _count(self, texts: list[str], *, special: bool) -> list[int]:
        return list(map(len, self.tokenizer(texts, add_special_tokens=special, verbose=False)["input_ids"]))

    def token_counts(self, texts: list[str], *, special: bool = True) -> list[int]:
        return [n for at in range(0, len(texts), 4096) for n in self._count(texts[at : at + 4096], special=special)]

    def chat_text(self, *turns: str, system: str = "") -> str:
        """The user's and the model's turns as the model was trained to see them, up to where its reply begins."""
        if self.is_encoder_decoder or not self.tokenizer.chat_template:
            return "\n\n".join([system, *turns] if system else turns)
        if system and not self._takes_system_message:
            turns, system = (f"{system}\n\n{turns[0]}", *turns[1:]), ""
        return reasoning_skipped(self._rendered(turns, system))

    @cached_property
    def _takes_system_message(self) -> bool:
        """Gemma 2's template refuses one, and some leave it out."""
        from jinja2 import TemplateError

        try:
            return "Follow the policy." in self._rendered(["?"], "Follow the policy.")
        except TemplateError:
            return False

    def _rendered(self, turns: Sequence[str], system: str, today: date = _TODAY) -> str:
        template = _dated(self.tokenizer.get_chat_template(), today)
        fixed = {"enable_thinking": False, "date_string": "1 Jan 2025"}
        return self.tokenizer.apply_chat_template(
            chat_messages(turns, system), chat_template=template, add_generation_prompt=True, tokenize=False, **fixed
        )

    def tokens(self, chat_text: str) -> list[int]:
        """A chat template writes its own special tokens."""
        templated = bool(self.tokenizer.chat_template) and not self.is_encoder_decoder
        return self.tokenizer(chat_text, add_special_tokens=not templated, verbose=False)["input_ids"]

    def _marks(self) -> list[str]:
        added = {token.content for token in self.tokenizer.added_tokens_decoder.values()}
        return sorted(token for token in added | set(self.tokenizer.all_special_tokens) if token[0] in "<[")

    @cached_property
    def _special_tokens(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, self._marks())) or "(?!)")

    def defused(self, text: str) -> str:
        """With a space in anything that spells a special token, so that a text cannot end its own turn."""
        return self._special_tokens.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)
