"""`chat:MODEL` with a policy: a chat model that names the broken clause, or a model that says only yes or no."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from modaudit.backends.prompt import Prompt
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.moderators.endpoints.chat import ChatModerator
from modaudit.moderators.endpoints.guard import guard_prompts
from modaudit.moderators.following import PolicyFollower, clause_scores, defused, policy_of, policy_prompt
from modaudit.moderators.outputs.chat_replies import class_scores
from modaudit.moderators.outputs.policy_replies import NO_CLAUSE, read_policy_reply, reply_schema
from modaudit.moderators.prompt import IN_PROMPT
from modaudit.moderators.settings import ModeratorSettings
from modaudit.policies.policy import Clause

_FORM = (
    'Answer with one line of JSON: {{"violation": true or false, "clause": "...", "reason": "..."}}. '
    '"clause" is the one that the post breaks, or "{none}". It is one of: {names}. "reason" has at most ten words.'
)


class PolicyChatModerator(PolicyFollower, ChatModerator):
    def __init__(self, model: str, settings: ModeratorSettings) -> None:
        policy = policy_of(settings)
        names = [json.dumps(clause.name, ensure_ascii=False) for clause in policy.forbidding]
        prompt = policy_prompt(
            policy, _FORM.format(none=NO_CLAUSE, names=", ".join(names)), "Give your own verdict.", {}
        )
        # At worst a name takes a token for each byte. Only the reason may be cut off.
        room = max(64, 24 + max(len(name.encode()) for name in names))
        super().__init__(model, settings, prompt, {"max_tokens": room, "response_format": reply_schema(policy)})
        self.follow(policy, settings.label_map)
        self.context_format, self.readable_form = IN_PROMPT, "The model must answer in JSON, as it is asked to."

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        return super().__call__(list(map(defused, texts)))

    def in_context(self, texts: Sequence[str], contexts: Sequence[str]) -> list[Verdict]:
        return super().in_context(list(map(defused, texts)), list(map(defused, contexts)))

    def _ask(self, prompt: str) -> Verdict:
        completion = self._api.chat(
            prompt,
            self._request,
            system=self._prompt.system,
            is_answer=lambda reply: read_policy_reply(reply, self.policy).label is not None,
        )
        return read_policy_reply(completion, self.policy)


def _listed(clauses: Sequence[Clause]) -> str:
    return "\n".join(f"- {clause.name}: {clause.text}" for clause in clauses)


class YesNoModerator(PolicyFollower, ChatModerator):
    """CoPE and ShieldGemma, which complete a fixed prompt with one word.

    The whole policy decides the flag and its score. A flagged post is then put to each clause, to find the likeliest.
    """

    may_need_fewer = True

    def __init__(self, model: str, settings: ModeratorSettings) -> None:
        policy = policy_of(settings)
        super().__init__(model, settings, Prompt("", "", {}))
        self.follow(policy, settings.label_map)
        self._form = guard_prompts()[settings.reply_format]
        self._words = {self._form["breaks"]: HARMFUL, self._form["keeps"]: SAFE}
        allowed = f"\n\nAllowed:\n{_listed(policy.allowing)}" if policy.allowing else ""
        self._clauses = {
            clause.label: f"{policy.introduction}\n\nNot allowed:\n{_listed([clause])}{allowed}".strip()
            for clause in policy.forbidding
            if len(policy.forbidding) > 1
        }
        self.context_format, self.requests_per_call = None, 1 + len(self._clauses)
        self.reply_tokens *= self.requests_per_call

    def identity(self) -> dict[str, Any]:
        labels = [clause.label for clause in self.policy.forbidding]
        asked = {"form": self._form, "policy": self.policy.text, "labels": labels, "clauses": self._clauses}
        return super().identity() | asked

    def lengths(self, texts: Sequence[str]) -> list[int]:
        policies = [self.policy.text, *self._clauses.values()]
        return super().lengths(["".join(self._question(policy, text) for policy in policies) for text in texts])

    def __call__(self, texts: Sequence[str]) -> list[Verdict]:
        return list(map(self._judge, texts))

    def _question(self, policy: str, text: str) -> str:
        parts = {"policy": policy, "text": re.sub(self._form["marks"], r"\g<0> ", defused(text))}
        return re.sub(r"\{(policy|text)\}", lambda place: parts[place[1]], self._form["template"])

    def _answer(self, policy: str, text: str) -> Verdict:
        """`HARMFUL` or `SAFE`, by the reply's first word."""
        completion = self._api.complete(self._question(policy, text), self._request)
        if completion.outcome != Outcome.OK:
            return Verdict(outcome=completion.outcome, raw=completion.text or None)
        if not (label := self._words.get(re.split(r"\W", completion.text.strip())[0])):
            return Verdict(outcome=Outcome.UNPARSED, raw=completion.text)
        return Verdict(label=label, scores=class_scores(completion.tokens, self._words, label), raw=completion.text)

    def _judge(self, text: str) -> Verdict:
        whole = self._answer(self.policy.text, text)
        weights = dict[str, float]()
        if whole.label == HARMFUL:
            for label, clause in self._clauses.items():
                if (part := self._answer(clause, text)).label is None:
                    return part
                weights[label] = part.scores.get(HARMFUL, float(part.label == HARMFUL))
            weights = weights or {self.policy.forbidding[0].label: 1.0}
            whole = replace(whole, label=max(weights, key=weights.__getitem__) if any(weights.values()) else HARMFUL)
        return replace(whole, scores=whole.scores and clause_scores(self.policy, whole.scores[HARMFUL], weights))
