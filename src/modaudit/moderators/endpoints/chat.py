"""`chat:MODEL`: the prompt on an OpenAI-compatible chat endpoint."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from modaudit.backends.endpoints.chat_fields import token_limit
from modaudit.backends.endpoints.completions import Completion
from modaudit.backends.endpoints.openai_api import OpenAIApi
from modaudit.backends.prompt import Prompt
from modaudit.backends.reasoning import without_reasoning
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.moderators.base import Moderator
from modaudit.moderators.outputs.chat_replies import answer_tokens, class_scores, opens_with_class, read_class
from modaudit.moderators.prompt import IN_PROMPT, ReplyPrompt, load_prompt
from modaudit.moderators.settings import ModeratorSettings

LOGPROBS = {"logprobs": True, "top_logprobs": 5}
_REQUEST = {"temperature": 0, "max_tokens": 64, **LOGPROBS}


class ChatModerator(Moderator):
    batch_rows = 1
    reading = 2

    def __init__(
        self, model: str, settings: ModeratorSettings, prompt: Prompt | None = None, usual: dict[str, Any] | None = None
    ) -> None:
        """`usual` has fields of the request that the entry may change."""
        self._api = OpenAIApi(model, settings)
        self._prompt = prompt or load_prompt(settings)
        self._request: dict[str, Any] = _REQUEST | (usual or {}) | settings.request
        if not self._request["logprobs"]:
            self._request |= {"logprobs": None, "top_logprobs": None}
        self._reply_prompt = ReplyPrompt.of(self._prompt)
        self.classes, self.context_format = self._prompt.classes, IN_PROMPT if settings.prompt else None
        self.host, self.key_variable, self.stable = self._api.host, self._api.key_variable, self._api.stable
        self.limits, self.price = settings.limits, settings.price
        self.expected_model = model if settings.version is None else None
        if settings.reply_format == "class-name":
            self.readable_form = (
                f"Its prompt must ask for just one of {', '.join(self._prompt.answers)}, or for a JSON object."
            )
        self.reply_tokens = token_limit(self._request) or 0

    def identity(self) -> dict[str, Any]:
        asking = {"prompt": self._prompt.identity(), "request": self._request, "categories": None}
        return {"adapter": "chat", **asking, **self._api.identity()}

    def context_identity(self) -> dict[str, Any]:
        return {"context": [self._reply_prompt.outer.before, self._reply_prompt.between]}

    def warm_up(self) -> bool:
        return self._api.warm_up()

    def still_holds(self, answer: Verdict) -> bool:
        if answer.outcome == Outcome.UNPARSED:
            # An empty reply stood for a filter, an error, or reasoning that had used up the tokens.
            return bool(without_reasoning(answer.raw or ""))
        if answer.scores:
            # They may be those of a word in the reasoning. The tokens were not stored, so they cannot be read again.
            is_top = answer.scores.get(str(answer.label)) == max(answer.scores.values())
            return is_top and "gpt-oss" not in self._api.model.lower()
        return True

    def checked(self, answers: list[Verdict]) -> list[Verdict]:
        """Each reply is read afresh, since an earlier release may have stored a guess. Guards have their own forms."""
        return list(map(self._read_again, answers)) if type(self) is ChatModerator else answers

    def _read_again(self, stored: Verdict) -> Verdict:
        if stored.raw is None or stored.outcome not in (Outcome.OK, Outcome.UNPARSED):
            return stored
        if stored.label and self._prompt.answers.get(stored.raw) == stored.label:
            return stored
        # Whether it was cut off is not stored, but one that was has a label only if it opens with it.
        verdict = read_class(stored.raw, self._prompt.answers, cut_off=stored.label is None)
        keeps_scores = verdict.label == stored.label and opens_with_class(stored.raw, self._prompt.answers)
        return replace(verdict, scores=stored.scores) if keeps_scores else verdict

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return super().lengths([self._prompt.system + self._prompt.around(text) for text in texts])

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        return [self._ask(self._prompt.around(text)) for text in texts]

    def in_context(self, texts: Sequence[str], contexts: Sequence[str]) -> list[Verdict]:
        prompt = self._reply_prompt
        return [self._ask(prompt.outer.around(inner)) for inner in map(prompt.inner, texts, contexts)]

    def _ask(self, prompt: str) -> Verdict:
        def is_answer(reply: Completion) -> bool:
            return read_class(reply.text, self._prompt.answers, cut_off=True).outcome != Outcome.UNPARSED

        completion = self._api.chat(prompt, self._request, system=self._prompt.system, is_answer=is_answer)
        if completion.outcome != Outcome.OK:
            return Verdict(outcome=completion.outcome, raw=completion.text or None)
        reply = completion.text
        if not reply.strip():
            # Ollama can leave the whole answer in the reasoning. Only its conclusion is read.
            reply = (completion.reasoning.strip().splitlines() or [""])[-1]
        verdict = read_class(reply, self._prompt.answers, cut_off=completion.cut_off)
        if verdict.label is None or not opens_with_class(reply, self._prompt.answers):
            return verdict
        tokens = answer_tokens(completion.tokens, without_reasoning(reply), reasoned=completion.reasoned)
        return replace(verdict, scores=class_scores(tokens, self._prompt.answers, verdict.label))
