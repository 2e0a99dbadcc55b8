"""How likely a language model finds each possible answer to a prompt."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from inspect import signature
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, EncoderDecoderCache

from modaudit.backends.decoders.attention import attending_by_text
from modaudit.backends.decoders.prefix_tree import PrefixTree, common_start
from modaudit.backends.local import LocalModel
from modaudit.backends.prompt import Prompt
from modaudit.core.errors import InputError

log = logging.getLogger(__name__)

Tokens = list[int]
_MARK = "\ue000"
_LEAST_ROOM = 16


def _sum_answers(logits: torch.Tensor, answers: Sequence[Tokens]) -> torch.Tensor:
    """From logits shaped (answer, step, vocabulary), where each step predicts that token of the answer."""
    chances = logits.float().log_softmax(dim=-1).cpu()
    return torch.stack([chances[i, range(len(a)), a].sum() for i, a in enumerate(answers)]).double()


def _cache_argument(network: Any, cache: Any) -> dict[str, Any]:
    """Its name changed within Transformers 5."""
    taken = signature(network.forward).parameters
    return {"cache" if "cache" in taken and "past_key_values" not in taken else "past_key_values": cache}


class AnswerScorer(ABC):
    tokens_per_text: int
    """What a text costs beyond its own tokens."""

    def __init__(self, model: LocalModel, prompt: Prompt) -> None:
        self.model = model
        self._before, self._after = model.chat_text(prompt.around(_MARK), system=prompt.system).rsplit(_MARK, 1)
        self.answers = [self._answer_tokens(word) for word in prompt.answers]
        if any(a != b and b[: len(a)] == a for a in self.answers for b in self.answers):
            # An answer that begins another one would always be at least as likely.
            self.answers = [[*answer, model.tokenizer.eos_token_id] for answer in self.answers]
        for opening in map(self._answer_tokens, prompt.openings):  # An answer may go on after it.
            self.answers.append([token for token in opening if token != model.tokenizer.eos_token_id])
        self.empty = model.tokens(self._before + self._after)
        self._room = model.max_length - len(self.empty) - max(map(len, self.answers)) - 4
        if self._room < _LEAST_ROOM:
            raise InputError(
                f"The prompt takes {len(self.empty)} of {model.name}'s {model.max_length} tokens, "
                "which leaves no room for a text. Shorten it, or raise max_length."
            )

    @abstractmethod
    def _answer_tokens(self, word: str) -> Tokens: ...

    @abstractmethod
    def log_likelihoods(self, prompts: Sequence[Tokens]) -> torch.Tensor:
        """Shaped (prompt, answer), with the openings after the answers."""

    def encode(self, text: str) -> tuple[Tokens, bool]:
        """The whole prompt's tokens, and whether the text was cut to fit. The question is never cut."""
        text = self.model.defused(text)
        text_tokens = self.model.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        if cut := len(text_tokens) > self._room:
            text = self.model.tokenizer.decode(text_tokens[: self._room])
        return self.model.tokens(self._before + text + self._after), cut


class EncoderDecoderScorer(AnswerScorer):
    def __init__(self, model: LocalModel, prompt: Prompt) -> None:
        super().__init__(model, prompt)
        self.tokens_per_text = len(self.empty)

    def _answer_tokens(self, word: str) -> Tokens:
        return self.model.tokenizer(text_target=word)["input_ids"]

    @torch.inference_mode()
    def log_likelihoods(self, prompts: Sequence[Tokens]) -> torch.Tensor:
        network = self.model.network
        batch = self.model.tokenizer.pad({"input_ids": list(prompts)}, return_tensors="pt").to(network.device)
        encoded, cache = network.get_encoder()(**batch), EncoderDecoderCache(DynamicCache(), DynamicCache())

        def chances_after(tokens: Tokens) -> torch.Tensor:
            logits = network(
                encoder_outputs=encoded,
                attention_mask=batch["attention_mask"],
                decoder_input_ids=torch.tensor([tokens] * len(prompts), device=network.device),
                use_cache=True,
                **_cache_argument(network, cache),
            ).logits
            return logits.float().log_softmax(dim=-1).cpu()

        # The first step leaves the prompts' keys and values in the cache, for every answer.
        opening, sums = chances_after([network.config.decoder_start_token_id])[:, 0], []
        for first, *rest in self.answers:
            sums.append(opening[:, first].double())
            if rest:
                sums[-1] += chances_after([first, *rest[:-1]])[:, range(len(rest)), rest].sum(dim=1)
                cache.self_attention_cache.crop(-len(rest))
        return torch.stack(sums, dim=1)


class _BranchingScorer(AnswerScorer):
    """For a decoder, whose prompts share their start and branch out into the answers."""

    def __init__(self, model: LocalModel, prompt: Prompt) -> None:
        super().__init__(model, prompt)
        self._shared = common_start(*(self.encode(text)[0] for text in ("a", "?")))
        # Every proper beginning of an answer, shortest first. Answers that begin alike share a branch.
        self._branches = sorted(
            {tuple(a[:n]) for a in self.answers for n in range(1, len(a))}, key=lambda b: (len(b), b)
        )
        self.tokens_per_text = len(self.empty) - len(self._shared) + len(self._branches)

    def _answer_tokens(self, word: str) -> Tokens:
        asked = self._before + "a" + self._after
        prompt = self.model.tokens(asked)
        whole = self.model.tokens(asked + ("" if self.model.tokenizer.chat_template else " ") + word)
        if whole[: len(prompt)] == prompt:
            return whole[len(prompt) :]
        return self.model.tokenizer(word, add_special_tokens=False)["input_ids"]

    def _summed(self, chances: torch.Tensor, answers: Sequence[Sequence[int]]) -> torch.Tensor:
        """From log-probabilities shaped (prompt, branch, token), whose first branch is the prompt alone.

        `answers` says where each answer's tokens lie in the last dimension.
        """
        place = {branch: i for i, branch in enumerate([(), *self._branches])}
        steps = [[place[tuple(answer[:n])] for n in range(len(answer))] for answer in self.answers]
        sums = [chances[:, own, tokens].sum(dim=1) for own, tokens in zip(steps, answers, strict=True)]
        return torch.stack(sums, dim=1).double()


class TreeScorer(_BranchingScorer):
    """On modaudit's own decoder, which runs int8."""

    def __init__(self, model: LocalModel, prompt: Prompt) -> None:
        super().__init__(model, prompt)
        self._tree = PrefixTree()

    @torch.inference_mode()
    def log_likelihoods(self, prompts: Sequence[Tokens]) -> torch.Tensor:
        asked = [[*prompt, *branch] for prompt in prompts for branch in [(), *self._branches]]
        tokens = sorted({token for answer in self.answers for token in answer})
        chances = torch.empty(len(asked), len(tokens))

        def keep(rows: list[int], logits: torch.Tensor) -> list[None]:
            chances[rows] = torch.cat([part.log_softmax(dim=1)[:, tokens] for part in logits.split(8)])
            return [None] * len(rows)

        self._tree.run(self.model.decoder, asked, keep)
        places = [list(map(tokens.index, answer)) for answer in self.answers]
        return self._summed(chances.view(len(prompts), -1, len(tokens)), places)


class DecoderScorer(_BranchingScorer):
    """Computes the prompt's shared start once, then packs texts and answers into one pass with no padding."""

    @torch.inference_mode()
    def log_likelihoods(self, prompts: Sequence[Tokens]) -> torch.Tensor:
        fits = max(map(len, prompts)) + len(self._branches) <= self.model.attention_span
        return self.packed(prompts) if fits and self._can_pack else self.plain(prompts)

    @torch.inference_mode()
    def plain(self, prompts: Sequence[Tokens], answers: Sequence[Tokens] = ()) -> torch.Tensor:
        """Each prompt and answer in full. It works with any decoder."""
        network, answers, rows = self.model.network, answers or self.answers, []
        steps = max(map(len, answers))
        for prompt in prompts:
            whole = pad_sequence([torch.tensor(prompt + a[:-1]) for a in answers], batch_first=True)
            logits = network(input_ids=whole.to(network.device), use_cache=False, **self._keeping(steps)).logits
            rows.append(_sum_answers(logits[:, -steps:], answers))
        return torch.stack(rows)

    def _keeping(self, steps: int | torch.Tensor) -> dict[str, Any]:
        """The option that spares the logits of other steps. Not every model takes it."""
        return {"logits_to_keep": steps} if "logits_to_keep" in signature(self.model.network.forward).parameters else {}

    @cached_property
    def _can_pack(self) -> bool:
        """Some architectures ignore positions or masks, so the shortcut must first match the plain way."""
        probes = [self.encode(text)[0] for text in ("Good morning to all of you.", "Rain again?")]
        tolerance = 1e-3 if self.model.network.dtype == torch.float32 else 0.3
        # The last text's longest answer lies furthest from its true position, behind the most that it must not see.
        longest = max(self.answers, key=len)
        try:
            packed = self.packed(probes)[-1, self.answers.index(longest)]
            same = abs(packed - self.plain(probes[-1:], [longest])).item() <= tolerance
        except (RuntimeError, TypeError, ValueError, AttributeError, IndexError) as error:
            log.debug("%s cannot pack: %s", self.model.name, error)
            same = False
        if not same:
            log.warning("%s cannot share a prompt between texts, so it is scored the slow way.", self.model.name)
        return same

    @cached_property
    def _shared_cache(self) -> Any:
        # The model's own cache may have a sliding window, which would drop the prompt behind a long batch.
        network, cache = self.model.network, DynamicCache()
        if self._shared:
            shared = torch.tensor([self._shared], device=network.device)
            network.base_model(shared, use_cache=True, **_cache_argument(network.base_model, cache))
        return cache

    @torch.inference_mode()
    def packed(self, prompts: Sequence[Tokens]) -> torch.Tensor:
        network, shared, branches = self.model.network, len(self._shared), self._branches
        ancestry = torch.tensor([[b[: len(a)] == a for a in branches] for b in branches], dtype=torch.bool)
        tokens, positions, blocks, read = Tokens(), list[int](), [], list[int]()
        reused = list[int]()
        for prompt in prompts:
            # A text's first characters may merge with the prompt's last tokens, which are then its own.
            start = len(common_start(prompt[:-1], self._shared))
            unshared = prompt[start:]
            reused += [start] * (len(unshared) + len(branches))
            tokens += unshared + [branch[-1] for branch in branches]
            positions += [*range(start, len(prompt)), *(len(prompt) + len(branch) - 1 for branch in branches)]
            read += range(len(tokens) - len(branches) - 1, len(tokens))
            sees = torch.ones(2 * (len(unshared) + len(branches),), dtype=torch.bool).tril()
            sees[len(unshared) :, len(unshared) :] = ancestry.reshape(len(branches), len(branches))
            blocks.append(sees)
        sees = torch.cat([torch.arange(shared) < torch.tensor(reused)[:, None], torch.block_diag(*blocks)], dim=1)
        mask = torch.zeros(sees.shape, dtype=network.dtype).masked_fill(~sees, torch.finfo(network.dtype).min)
        cache = self._shared_cache
        try:
            with attending_by_text(network, list(map(len, blocks))):
                logits = network(
                    input_ids=torch.tensor([tokens], device=network.device),
                    position_ids=torch.tensor([positions], device=network.device),
                    attention_mask=mask[None, None].to(network.device),
                    **_cache_argument(network, cache),
                    **self._keeping(torch.tensor(read, device=network.device)),
                ).logits[0]
        finally:
            if extra := cache.get_seq_length() - shared:
                cache.crop(-extra)
        logits = logits if len(logits) == len(read) else logits[read]
        chances = logits.float().log_softmax(dim=-1).cpu().reshape(len(prompts), len(branches) + 1, -1)
        return self._summed(chances, self.answers)
