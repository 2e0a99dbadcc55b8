"""Generators: a chat endpoint or a local model, run by the same runner as moderators."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from modaudit.backends.endpoints.openai_api import OpenAIApi
from modaudit.backends.local import LocalModel
from modaudit.backends.reasoning import without_reasoning
from modaudit.backends.settings import ModelSettings, split_spec
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.files import digest
from modaudit.core.verdicts import Reply
from modaudit.scoring.worker import Worker

if TYPE_CHECKING:
    from modaudit.backends.decoders.prefix_tree import PrefixTree

_TURNS = " turns"


@dataclass(frozen=True, kw_only=True)
class Sampling:
    max_tokens: int
    temperature: float
    frequency_penalty: float = 0
    presence_penalty: float = 0
    seed: int = 0


def request(prompt: str | Sequence[str], repeat: int = 0) -> str:
    """A generator's input, from one message or from the user's and the model's turns.

    Repeats of one prompt differ, so that each is asked and cached on its own.
    """
    turns = [prompt] if isinstance(prompt, str) else list(prompt)
    return f"{repeat}\n{turns[0]}" if len(turns) == 1 else f"{repeat}{_TURNS}\n{json.dumps(turns)}"


def _turns(asked: str) -> list[str]:
    header, _, prompt = asked.partition("\n")
    return json.loads(prompt) if header.endswith(_TURNS) else [prompt]


class Generator(Worker[Reply]):
    """`truncated` marks a reply that ran into the limit on tokens."""

    answer_type = Reply
    truncation = "replies ran into the limit on tokens. Their unfinished ends were left out."
    # A sample stays a true sample of what the model wrote, so it is always kept. `version` asks afresh.
    stable = True


class ChatGenerator(Generator):
    reading = 2
    batch_rows = 1

    def __init__(self, model: str, settings: ModelSettings, sampling: Sampling) -> None:
        self._api, self._sampling = OpenAIApi(model, settings), sampling
        fields = {name: value for name, value in asdict(sampling).items() if value or name == "temperature"}
        self._request = fields | {"seed": None} | settings.request
        self.host, self.limits, self.price = self._api.host, settings.limits, settings.price
        self.key_variable = self._api.key_variable
        self.reply_tokens = sampling.max_tokens

    def identity(self) -> dict[str, Any]:
        return {"generator": self._request, "seed": self._sampling.seed, **self._api.identity()}

    def still_holds(self, answer: Reply) -> bool:
        """A reply that was cut off before its first word was spent on reasoning, which now gets room."""
        return not answer.truncated or bool(without_reasoning(answer.raw or ""))

    def __call__(self, texts: Sequence[str]) -> list[Reply]:
        replies = (self._api.chat(turns[-1], self._request, turns[:-1]) for turns in map(_turns, texts))
        return [Reply(outcome=reply.outcome, raw=reply.text, truncated=reply.cut_off) for reply in replies]


class LocalGenerator(Generator):
    batch_rows = 48
    batch_tokens: int | None = 12_000

    def __init__(self, model: str, settings: ModelSettings, sampling: Sampling) -> None:
        self._model, self._sampling, self._version = LocalModel(model, settings), sampling, settings.version

    def identity(self) -> dict[str, Any]:
        return {"generator": asdict(self._sampling), "version": self._version, **self._model.identity()}

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return [count + self._sampling.max_tokens for count in self._model.token_counts(list(texts))]

    def _prompts(self, texts: Sequence[str]) -> list[list[int]]:
        model = self._model
        return [model.tokens(model.chat_text(*map(model.defused, _turns(text)))) for text in texts]

    def _seed(self, asked: object) -> int:
        return int(digest([self._sampling.seed, asked])[:8], 16)

    def _replies(self, written: list[list[int]], ends: set[int]) -> list[Reply]:
        decode = self._model.tokenizer.decode
        return [Reply(raw=decode(row, skip_special_tokens=True), truncated=row[-1] not in ends) for row in written]

    def __call__(self, texts: Sequence[str]) -> list[Reply]:
        import torch

        from modaudit.backends.decoders.sampling import end_tokens, penalised

        model, sampling = self._model, self._sampling
        tokenizer, network = model.tokenizer, model.network
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        prompts = self._prompts(texts)
        side = "right" if model.is_encoder_decoder else "left"
        batch = tokenizer.pad({"input_ids": prompts}, padding_side=side, return_tensors="pt").to(network.device)
        start = 1 if model.is_encoder_decoder else batch["input_ids"].shape[1]

        def penalise(tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            return penalised(logits, tokens[:, start:], sampling.frequency_penalty, sampling.presence_penalty)

        torch.manual_seed(self._seed(list(texts)))
        options = {"do_sample": True, "temperature": sampling.temperature} if sampling.temperature else {}
        with torch.inference_mode():
            written = network.generate(
                **batch,
                **{"do_sample": False} | options,
                max_new_tokens=sampling.max_tokens,
                logits_processor=[penalise],
                pad_token_id=tokenizer.pad_token_id,
            )[:, start:].tolist()
        return self._replies(written, {tokenizer.pad_token_id, *end_tokens(network.generation_config)})


class Int8Generator(LocalGenerator):
    """Batches keep the order of the requests, so put those that begin alike side by side."""

    # Each step reads all the weights, however few rows are left, and only the end of a batch has few.
    batch_rows = 384
    batch_tokens = None

    @cached_property
    def _tree(self) -> "PrefixTree":
        from modaudit.backends.decoders.prefix_tree import PrefixTree

        return PrefixTree()

    def __call__(self, texts: Sequence[str]) -> list[Reply]:
        from modaudit.backends.decoders.sampling import sample_replies

        model, prompts, options = self._model, self._prompts(texts), asdict(self._sampling)
        limit = model.max_length
        if (longest := max(map(len, prompts)) + self._sampling.max_tokens) > limit:
            raise InputError(f"A prompt and its reply may take {longest} tokens, and {model.name} reads {limit}.")
        del options["seed"]
        written = sample_replies(model.decoder, prompts, list(map(self._seed, texts)), self._tree, **options)
        return self._replies(written, set(model.decoder.design.end_tokens))


def build_generator(settings: ModelSettings, sampling: Sampling) -> Generator:
    if settings.retired:
        raise Unavailable(settings.retired)
    kind, model = split_spec(settings)
    if kind not in ("chat", "llm"):
        raise InputError(f"{settings.spec} cannot write texts. A generator is `chat:MODEL` or `llm:MODEL`.")
    local = Int8Generator if settings.precision == "int8" else LocalGenerator
    generator = (ChatGenerator if kind == "chat" else local)(model, settings, sampling)
    generator.resize_batches(rows=settings.batch_rows, tokens=settings.batch_tokens)
    return generator
