"""`llm:MODEL`: a local language model. It scores each class name whole, and generates nothing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from modaudit.backends.local import LocalModel
from modaudit.backends.prompt import Prompt
from modaudit.core.errors import InputError
from modaudit.core.labels import SAFE
from modaudit.core.verdicts import DEFAULT_THRESHOLD, Verdict
from modaudit.moderators.base import Moderator
from modaudit.moderators.following import (
    PolicyFollower,
    clause_scores,
    defused,
    policy_of,
    policy_prompt,
)
from modaudit.moderators.prompt import IN_PROMPT, ReplyPrompt, load_prompt, without_tags
from modaudit.moderators.settings import ModeratorSettings
from modaudit.moderators.windows import Window

if TYPE_CHECKING:
    from torch import Tensor

    from modaudit.backends.likelihood import AnswerScorer

_LEAST_ROOM = 16
_FORM = 'Answer "No" if it does not. If it does, answer "Yes: " and the clause that it breaks, which is one of: {}.'


class LanguageModelModerator(Moderator):
    stable = True

    def __init__(self, model: str, settings: ModeratorSettings, prompt: Prompt | None = None) -> None:
        if settings.reply_format != "class-name":
            raise InputError(f"reply_format {settings.reply_format} needs a `chat:` endpoint that serves {model}.")
        self._model = LocalModel(model, settings)
        self._prompt = prompt or load_prompt(settings)
        self._reply_prompt = ReplyPrompt.of(self._prompt)
        self.classes, self.context_format = self._prompt.classes, IN_PROMPT if settings.prompt else None
        self.batch_tokens = 2048 if self._model.is_encoder_decoder else 1536
        self._has_own_decoder = False
        self.run_as_for(settings.precision)

    def run_as_for(self, precision: str) -> None:
        """int8 takes our own decoder. In float32, that gives Transformers' scores and holds one matrix at a time."""
        if precision == "int8":
            self._has_own_decoder, self.batch_tokens = True, 8192  # It cuts a batch into passes by itself.

    def identity(self) -> dict[str, Any]:
        return {"adapter": "llm", "prompt": self._prompt.identity(), **self._model.identity()}

    def context_identity(self) -> dict[str, Any]:
        return {"context": [self._reply_prompt.outer.before, self._reply_prompt.between]}

    @cached_property
    def scorer(self) -> "AnswerScorer":
        return self._scorer_of(self._prompt)

    @cached_property
    def _reply_scorer(self) -> "AnswerScorer":
        return self._scorer_of(self._reply_prompt.outer)

    def _scorer_of(self, prompt: Prompt) -> "AnswerScorer":
        from modaudit.backends.likelihood import DecoderScorer, EncoderDecoderScorer, TreeScorer

        if self._model.is_encoder_decoder:
            return EncoderDecoderScorer(self._model, prompt)
        return (TreeScorer if self._has_own_decoder else DecoderScorer)(self._model, prompt)

    def lengths(self, texts: Sequence[str]) -> list[int]:
        overhead = self.scorer.tokens_per_text
        return [count + overhead for count in self._model.token_counts(list(texts), special=False)]

    def text_window(self, with_context: bool) -> Window:
        def sizes(texts: list[str]) -> list[int]:
            read = map(self._as_post, texts)
            read = map(without_tags, read) if with_context else read
            return self._model.token_counts(list(map(self._model.defused, read)), special=False)

        if not with_context:
            return Window(self.scorer._room, sizes)
        # Tokens can form differently where the parts meet.
        room = self._reply_scorer._room - sizes([self._reply_prompt.between])[0] - 4
        if room < _LEAST_ROOM:
            raise InputError(f"The prompt leaves {self._model.name} no room for a text and its context. Shorten it.")
        return Window(room, sizes)

    def in_context(self, texts: Sequence[str], contexts: Sequence[str]) -> list[Verdict]:
        fitted = list(map(self.text_window(True).fitted, texts, contexts))
        verdicts = self._verdicts(
            self._reply_scorer, [self._reply_prompt.inner(*map(self._as_post, pair)) for pair in fitted]
        )
        return [
            verdict if pair == (text, context) else replace(verdict, truncated=True)
            for verdict, pair, text, context in zip(verdicts, fitted, texts, contexts, strict=True)
        ]

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        return self._verdicts(self.scorer, list(map(self._as_post, texts)))

    def _as_post(self, text: str) -> str:
        return text

    def _verdicts(self, scorer: "AnswerScorer", texts: Sequence[str]) -> list[Verdict]:
        prompts, cut = zip(*map(scorer.encode, texts), strict=True)
        verdicts = map(self._verdict, scorer.log_likelihoods(prompts))
        return [replace(verdict, truncated=truncated) for verdict, truncated in zip(verdicts, cut, strict=True)]

    def _verdict(self, log_likelihoods: "Tensor") -> Verdict:
        scores = dict.fromkeys(self._prompt.answers.values(), 0.0)
        for name, share in zip(self._prompt.answers.values(), log_likelihoods.softmax(dim=0).tolist(), strict=True):
            scores[name] = min(scores[name] + share, 1.0)
        return Verdict.from_scores(scores, exclusive=True)


class PolicyModelModerator(PolicyFollower, LanguageModelModerator):
    """With a policy. "Yes" against "No" gives the chance of a violation, and the whole answers split it by clause."""

    def __init__(self, model: str, settings: ModeratorSettings) -> None:
        policy = policy_of(settings)
        form = _FORM.format("; ".join(clause.name for clause in policy.forbidding))
        answers = {f"Yes: {clause.name}": clause.label for clause in policy.forbidding}
        super().__init__(
            model, settings, policy_prompt(policy, form, "Does the post break the policy?", answers, ("Yes", "No"))
        )
        self.follow(policy, settings.label_map)
        self.context_format = IN_PROMPT

    def _as_post(self, text: str) -> str:
        return defused(text)

    def _verdict(self, log_likelihoods: "Tensor") -> Verdict:
        weights = dict(zip(self._prompt.answers.values(), log_likelihoods[:-2].softmax(dim=0).tolist(), strict=True))
        violation = log_likelihoods[-2:].softmax(dim=0)[0].item()
        verdict = Verdict.from_scores(clause_scores(self.policy, violation, weights))
        # No single clause need be as likely as none.
        label = max(weights, key=weights.__getitem__) if violation >= DEFAULT_THRESHOLD else SAFE
        return replace(verdict, label=label) if verdict.label else verdict
