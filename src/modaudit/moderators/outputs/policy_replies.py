"""Read a reply about a policy: whether a post breaks it, which clause, and how likely that is.

The reply is one JSON object, or one word. What its reason or its reasoning quotes is never read.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from modaudit.backends.endpoints.completions import Completion
from modaudit.backends.reasoning import possible_answers
from modaudit.core.labels import HARMFUL, SAFE, fold
from modaudit.core.verdicts import Outcome, Verdict
from modaudit.moderators.following import clause_scores
from modaudit.moderators.outputs.chat_replies import (
    TOPIC_KEYS,
    Token,
    answer_tokens,
    class_scores,
    classes_in_json,
    is_refusal,
)
from modaudit.policies.policy import Policy

NO_CLAUSE = "none"
_CLAUSE_KEYS = ("clause", *TOPIC_KEYS)
_STRING = r'"(?:[^"\\]|\\.)*'
_CUT_IN_REASON = re.compile(
    rf'(\{{\s*"violation"\s*:\s*\w+\s*,\s*"clause"\s*:\s*{_STRING}")\s*,\s*"reason"\s*:\s*{_STRING}[\\"]?\s*'
)
_FENCE = re.compile(r"\A```\w*\s*|\s*```\Z")
_FIRST_FIELD = re.compile(r'\{\s*"[^"\\]*"\s*:\s*"?(\w+)')
_SECOND_FIELD = re.compile(rb'[^:]*:[^,]*,\s*"([^"\\]*)"\s*:\s*"')
_NO_AND_YES = (("false", "true"), ("0", "1"), ("no", "yes"))


def reply_schema(policy: Policy) -> dict[str, Any]:
    """The `response_format` of a chat request. The verdict comes first, so that no word of the model's sways it."""
    fields = {
        "violation": {"type": "boolean"},
        "clause": {"type": "string", "enum": [*(clause.name for clause in policy.forbidding), NO_CLAUSE]},
        "reason": {"type": "string"},
    }
    schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}


def read_policy_reply(completion: Completion, policy: Policy) -> Verdict:
    """A violation of no known clause is `HARMFUL`. Fields that contradict each other are `unparsed`."""
    raw = completion.text
    if completion.outcome != Outcome.OK:
        return Verdict(outcome=completion.outcome, raw=raw or None)
    names = {clause.name: clause.label for clause in policy.forbidding} | {NO_CLAUSE: SAFE}
    answer, whole = _json_in(raw, cut_off=completion.cut_off)
    if whole:
        classes = classes_in_json(whole, names, _CLAUSE_KEYS)
    else:
        answer = completion.answer
        words = {fold(name): label for name, label in names.items()} | {"0": SAFE, "1": _any_clause(policy)}
        classes = [words[fold(answer)]] if fold(answer) in words and not completion.cut_off else []
    if not classes:
        return Verdict(outcome=Outcome.REFUSED if not whole and is_refusal(answer) else Outcome.UNPARSED, raw=raw)
    label, *others = classes
    tokens = answer_tokens(completion.tokens, answer, reasoned=completion.reasoned)
    opening = first[1] if (first := _FIRST_FIELD.match(answer)) else answer
    chance = _violation_chance(tokens, opening.lower(), label) if _opens_with_verdict(whole) else None
    if chance is None:
        return Verdict(label=label, other_labels=tuple(others), raw=raw)
    weights = _clause_weights(tokens, names)
    if label != SAFE and not weights.get(label):
        weights = dict.fromkeys(classes, 1.0)
    return Verdict(label=label, other_labels=tuple(others), scores=clause_scores(policy, chance, weights), raw=raw)


def _any_clause(policy: Policy) -> str:
    return policy.forbidding[0].label if len(policy.forbidding) == 1 else HARMFUL


def _json_in(reply: str, *, cut_off: bool) -> tuple[str, str]:
    """The object that ends the reply, as it was written and as whole JSON: a reason that broke off is left out."""
    for answer in possible_answers(reply):
        text = _FENCE.sub("", answer)
        if cut_off and (cut := _CUT_IN_REASON.fullmatch(text)):
            return text, cut[1] + "}"
        try:
            if isinstance(json.loads(text), dict):
                return text, text
        except (ValueError, RecursionError):
            continue
    return "", ""


def _opens_with_verdict(whole: str) -> bool:
    """Whether the first field alone says if the policy is broken. After other words, its chance is not the post's."""
    if not whole:
        return True
    first = dict(list(json.loads(whole).items())[:1])
    return bool(classes_in_json(json.dumps(first), {NO_CLAUSE: SAFE}))


def _violation_chance(tokens: Sequence[Token], written: str, label: str) -> float | None:
    """From the token of the word `written`, such as `true`, against that of its opposite."""
    chosen, other = (SAFE, HARMFUL) if label == SAFE else (HARMFUL, SAFE)
    for pair in (pair for pair in _NO_AND_YES if written in pair):
        return class_scores(tokens, {word: chosen if word == written else other for word in pair}, chosen).get(HARMFUL)
    return None


def _bytes(token: Token) -> bytes:
    """A token may hold a part of a character."""
    return bytes(token.get("bytes") or token["token"].encode(errors="replace"))


def _clause_weights(tokens: Sequence[Token], names: Mapping[str, str]) -> dict[str, float]:
    """How likely each clause was, where the second field names one."""
    pieces = list(map(_bytes, tokens))
    field = _SECOND_FIELD.match(b"".join(pieces))
    if not field or fold(field[1].decode(errors="replace")) not in _CLAUSE_KEYS:
        return {}
    lead = field.end()
    for at, piece in enumerate(pieces):
        if lead < len(piece):
            # With its closing quote, no name begins another.
            ends = {piece[:lead] + json.dumps(name, ensure_ascii=False)[1:].encode(): to for name, to in names.items()}
            return _weights_of(tokens[at:], ends)
        lead -= len(piece)
    return {}


def _weights_of(tokens: Sequence[Token], ends: Mapping[bytes, str]) -> dict[str, float]:
    """A token that begins several of the `ends` is split by the tokens after it if it was written, else evenly."""
    weights: dict[str, float] = {}
    for option in (tokens[0].get("top_logprobs") or ()) if tokens else ():
        if option["logprob"] is None or not (piece := _bytes(option)):
            continue
        left = {end[len(piece) :]: label for end, label in ends.items() if end[: len(piece)] == piece[: len(end)]}
        split = dict.fromkeys(left.values(), 1.0)
        if len(left) > 1 and piece == _bytes(tokens[0]):
            split = _weights_of(tokens[1:], left) or split
        for label, part in split.items():
            weights[label] = weights.get(label, 0) + math.exp(option["logprob"]) * part / sum(split.values())
    return {label: weight for label, weight in weights.items() if weight}
