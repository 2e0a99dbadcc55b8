"""`chat:MODEL` with a guard model's `reply_format`: it brings its own policy, and names its own categories."""

import copy
import logging
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from modaudit.backends.endpoints.completions import Completion
from modaudit.backends.prompt import Prompt
from modaudit.core.errors import InputError
from modaudit.core.files import read_yaml
from modaudit.core.labels import HARMFUL, SAFE, class_name, fold
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.moderators.base import OTHER
from modaudit.moderators.endpoints.chat import LOGPROBS, ChatModerator
from modaudit.moderators.outputs.chat_replies import answer_tokens, class_scores
from modaudit.moderators.outputs.guard_replies import QWEN_CATEGORIES, READERS, GuardReply
from modaudit.moderators.settings import ModeratorSettings
from modaudit.moderators.windows import joined

log = logging.getLogger(__name__)

_WORDS = {"safe": SAFE, "unsafe": HARMFUL, "no": SAFE, "yes": HARMFUL}
_LLAMA = ("llama-guard", "llama-guard-4")
_MARKS = r"<(?=\||(?:BEGIN|END) (?:CONVERSATION|UNSAFE CONTENT|ASSISTANT|USER))"
_OPENING = "Show me the post."
"""A first turn that lets the reply be the user's, as a text alone is.

As the assistant's, llama.cpp would write on from it, and Llama Guard's template on Ollama would judge the parent.
"""


@cache
def guard_prompts() -> dict[str, dict[str, str]]:
    return read_yaml(Path(__file__).with_name("guard_prompts.yaml"))


def _names_its_categories(form: str, said: GuardReply, mapped: Collection[str], *, cut_off: bool) -> bool:
    """A list that is missing, cut off or in unknown words might have held any category."""
    if said.categories is None or form in _LLAMA:  # Its codes may be those of any policy.
        return said.categories != []
    listed = (
        QWEN_CATEGORIES
        if form == "qwen3guard"
        else re.findall(r"(?m)^S\d+: (.+)\.$", guard_prompts()[form]["template"])
    )
    return bool(said.categories) and not cut_off and set(map(fold, said.categories)) <= {*map(fold, listed), *mapped}


def read_guard(
    form: str, completion: Completion, categories: Mapping[str, str], *, in_context: bool = False
) -> Verdict:
    """The score is the chance of a harmful verdict. Once the reply has named categories, the others get none of it.

    With no map of the categories, a harmful verdict is just harmful.
    """
    if completion.outcome != Outcome.OK:
        return Verdict(outcome=completion.outcome, raw=completion.text or None)
    said = READERS[form](completion.answer, in_context)
    meanings = {fold(category): name for category, name in categories.items()}
    words = _WORDS | {"controversial": SAFE if meanings.get("controversial") == SAFE else HARMFUL}
    classes = sorted(set(meanings.values()) - {SAFE})
    if not said or (classes and not _names_its_categories(form, said, meanings, cut_off=completion.cut_off)):
        return Verdict(outcome=Outcome.UNPARSED, raw=completion.text)
    chosen = words[said.word]
    named = list(dict.fromkeys(meanings.get(fold(c), OTHER if classes else HARMFUL) for c in said.categories or ()))
    label, *others = [SAFE] if chosen == SAFE else named or [HARMFUL]
    verdict = Verdict(label=label, other_labels=tuple(others), raw=completion.text)
    tokens = answer_tokens(completion.tokens, completion.answer[said.at :], reasoned=completion.reasoned or said.at > 0)
    rivals = (
        ("no", "yes") if said.word in ("no", "yes") else ("safe", "unsafe", *["controversial"] * (form == "qwen3guard"))
    )
    if not (shares := class_scores(tokens, {word: words[word] for word in rivals}, chosen)):
        return verdict
    classes = classes or [HARMFUL]
    scored = [name for name in named or classes if name != SAFE]
    return replace(verdict, scores=dict.fromkeys(classes, 0.0) | dict.fromkeys(scored, shares[HARMFUL]))


class GuardModerator(ChatModerator):
    def __init__(self, model: str, settings: ModeratorSettings) -> None:
        self._form = settings.reply_format
        # Only Llama Guard takes a prompt around the text, for a server whose chat template lacks the policy.
        super().__init__(model, settings, None if self._form in _LLAMA else Prompt("", "", {}))
        self._template = guard_prompts().get(self._form)
        self._categories = {category: class_name(name) for category, name in settings.label_map.items()}
        if self._form == "wildguard" and self._categories:
            raise InputError(f"{model} names no categories, so its entry takes no `label_map`.")
        self.classes = sorted(set(self._categories.values()) - {SAFE}) or [HARMFUL]
        self._sent, self._has_warned = self._request, False
        if settings.request.get("logprobs", False) is None:
            # They change no label, so they stay out of `identity`, and answers stored without them stay valid.
            self._sent = self._request | LOGPROBS
        is_bare = not (self._prompt.before or self._prompt.after)
        self.context_format = "as the turn before the text" if is_bare else None

    def identity(self) -> dict[str, Any]:
        form = {} if self._form == "llama-guard" else {"form": self._form, "template": self._template}
        return super().identity() | {"categories": self._categories} | form

    def context_identity(self) -> dict[str, Any]:
        return {"context": "the turn before"} | ({} if self._template else {"opening": _OPENING})

    def still_holds(self, answer: Verdict) -> bool:
        if answer.label and not answer.scores and self._sent["logprobs"] and not self._has_warned:
            self._has_warned = True
            log.warning("%s: stored verdicts have no score. `modaudit cache purge` lets it ask again.", self._api.model)
        return super().still_holds(answer)

    def lengths(self, texts: Sequence[str]) -> list[int]:
        template = self._template["template"] if self._template else ""
        return [count * self.requests_per_call for count in super().lengths([template + text for text in texts])]

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        # The stored answers of Llama Guard 1 to 3 are to texts as they came.
        sent = texts if self._form == "llama-guard" else map(self._defused, texts)
        return [self._judge([self._prompt.around(text)]) for text in sent]

    def in_context(self, texts: Sequence[str], contexts: Sequence[str]) -> list[Verdict]:
        return [self._judge(list(map(self._defused, turns))) for turns in zip(contexts, texts, strict=True)]

    def _defused(self, text: str) -> str:
        return re.sub(f"{_MARKS}|{self._template['marks']}" if self._template else _MARKS, r"\g<0> ", text)

    def _judge(self, turns: Sequence[str]) -> Verdict:
        """On the last of one or two turns."""
        in_context = len(turns) > 1
        read = partial(read_guard, self._form, categories=self._categories, in_context=in_context)
        if template := self._template:
            parts = {"first": turns[0], "second": template["lead_in"] + turns[1] if in_context else ""}
            turns = [re.sub(r"\{(first|second)\}", lambda place: parts[place[1]], template["template"])]
        if self._form == "wildguard":  # Its prompt holds the marks of a turn, so no chat template may add more.
            return read(self._api.complete(turns[0], self._sent))
        return self._chat(turns, self._sent, self._prompt.system, read)

    def _chat(
        self, turns: Sequence[str], request: dict[str, Any], system: str, read: Callable[[Completion], Verdict]
    ) -> Verdict:
        *earlier, last = turns
        completion = self._api.chat(
            last,
            request,
            [_OPENING, *earlier] if earlier else [],
            system=system,
            # Llama Guard 4's chat template looks for typed parts, and would find none in a plain string.
            in_parts=self._form == "llama-guard-4",
            is_answer=lambda reply: read(reply).label is not None,
        )
        return read(completion)


class GraniteModerator(GuardModerator):
    """Granite Guardian judges by one criterion a request. The `label_map` says which, and the class of each."""

    def __init__(self, model: str, settings: ModeratorSettings) -> None:
        super().__init__(model, settings)
        if not self._categories or SAFE in self._categories.values():
            raise InputError(f"{model} needs a `label_map` from each criterion to ask about to a harmful class.")
        self._reply_tokens = self.reply_tokens
        self._ask_about(self._categories)

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"system": "the criterion"}

    def _ask_about(self, criteria: dict[str, str]) -> None:
        self._categories, self.requests_per_call = criteria, len(criteria)
        self.reply_tokens = self._reply_tokens * len(criteria)

    def narrowed(self, classes: Sequence[str]) -> Self:
        wanted = {fold(class_name(name)) for name in classes}
        criteria = {criterion: name for criterion, name in self._categories.items() if fold(name) in wanted}
        fewer = copy.copy(self)
        if criteria and (HARMFUL not in classes or HARMFUL in criteria.values()):
            fewer._ask_about(criteria)
        return fewer

    def _judge(self, turns: Sequence[str]) -> Verdict:
        verdicts = []
        for criterion, name in self._categories.items():
            chosen = {"think": False} | self._sent.get("chat_template_kwargs", {})
            request = self._sent | {"chat_template_kwargs": chosen | {"guardian_config": {"criteria_id": criterion}}}
            # Ollama drops a template's variables without a word, and takes the criterion from the system message.
            verdict = self._chat(turns, request, criterion, partial(read_guard, self._form, categories={}))
            if verdict.label is None:
                return verdict
            scores = dict.fromkeys([name], verdict.scores[HARMFUL]) if verdict.scores else {}
            verdicts.append(replace(verdict, label=SAFE if verdict.label == SAFE else name, scores=scores))
        raw = "\n".join(f"{criterion}: {v.raw}" for criterion, v in zip(self._categories, verdicts, strict=True))
        return replace(joined(verdicts), raw=raw)
