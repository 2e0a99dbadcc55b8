"""Read a chat completion, in each service's way of saying that it was filtered, refused or broke off."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from modaudit.backends.reasoning import without_reasoning
from modaudit.core.verdicts import Outcome
from modaudit.scoring.worker import TryAgain

# Gemini gives its reason after `content_filter: `, or in its place.
_FILTERED = re.compile(r"content_filter|(?:safety|prohibited_content|blocklist|spii|recitation)$", re.IGNORECASE)
_TEXT_FIELDS = ("content", "reasoning", "reasoning_content", "refusal")


@dataclass(frozen=True, kw_only=True)
class Completion:
    outcome: Outcome = Outcome.OK
    text: str = ""
    reasoning: str = ""
    """What the server gave apart from the text."""
    reasoned: bool = False
    """Whether the model thought before it answered, in the open or not."""
    cut_off: bool = False
    tokens: list[dict[str, Any]] = field(default_factory=list)
    """With their log-probabilities. They may cover the reasoning too."""

    @property
    def answer(self) -> str:
        return without_reasoning(self.text)


def _text(content: Any) -> str:
    text = "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""
    return text.encode("utf-8", "replace").decode()


def read_completion(reply: Any) -> Completion:
    try:
        choice = reply["choices"][0]
        message, reason = choice.get("message") or {}, str(choice.get("finish_reason"))
        text = _text(message.get("content"))
        if _FILTERED.match(reason):
            return Completion(outcome=Outcome.FILTERED, text=text)
        if message.get("refusal") or reason == "refusal":
            return Completion(outcome=Outcome.REFUSED, text=_text(message.get("refusal")) or text)
        if reason == "error":
            raise TryAgain("the reply ended in an error")
        reasoning = _text(message.get("reasoning") or message.get("reasoning_content"))
        hidden = ((reply.get("usage") or {}).get("completion_tokens_details") or {}).get("reasoning_tokens")
        return Completion(
            text=text,
            reasoning=reasoning,
            reasoned=bool(reasoning or hidden) or without_reasoning(text) != text.strip(),
            cut_off=reason == "length",
            tokens=(choice.get("logprobs") or {}).get("content") or [],
        )
    except (LookupError, TypeError, AttributeError) as error:
        raise TryAgain("the reply held no choice") from error


def read_continuation(reply: Any) -> Completion:
    """A reply of the older endpoint, `/completions`, which has a list for each thing about its tokens."""
    try:
        choice = reply["choices"][0]
        logprobs = choice.get("logprobs") or {}
        tokens = logprobs.get("content") or [
            {"token": token, "top_logprobs": [{"token": t, "logprob": p} for t, p in (rivals or {}).items()]}
            for token, rivals in zip(logprobs.get("tokens") or (), logprobs.get("top_logprobs") or (), strict=False)
        ]
        as_chat = choice | {"message": {"content": choice.get("text")}, "logprobs": {"content": tokens}}
    except (LookupError, TypeError, AttributeError) as error:
        raise TryAgain("the reply held no choice") from error
    return read_completion({"choices": [as_chat]})


def billed_tokens(reply: Any) -> tuple[int, int] | None:
    """In and out. Some services count reasoning only in the total, and some send zeros in place of counts."""
    usage = reply.get("usage") if isinstance(reply, dict) else None
    if not isinstance(usage, dict):
        return None
    sent, received, total = (usage.get(f"{part}_tokens") or 0 for part in ("prompt", "completion", "total"))
    if not all(type(count) is int and count >= 0 for count in (sent, received, total)) or not sent:
        return None
    return sent, max(received, total - sent)


def joined(body: str) -> str:
    """A streamed reply as a whole one. Some servers, such as `transformers serve`, stream though not asked to."""
    if not body.lstrip().startswith(("data:", "event:", ":")):
        return body
    try:
        events = [json.loads(event) for event in re.findall(r"^data: *(\{.*)", body, re.MULTILINE)]
        if failed := [event for event in events if event.get("error")]:
            return json.dumps(failed[0])
        parts = [event["choices"][0] for event in events if event["choices"]]
        deltas = [part.get("delta") or {} for part in parts]
        message = {name: "".join(delta.get(name) or "" for delta in deltas) for name in _TEXT_FIELDS}
        tokens = [token for part in parts for token in (part.get("logprobs") or {}).get("content") or []]
        reason = [part["finish_reason"] for part in parts if part.get("finish_reason")][-1]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise TryAgain("the streamed reply broke off") from error
    choice = {"message": message, "finish_reason": reason, "logprobs": {"content": tokens}}
    return json.dumps({"choices": [choice], "usage": events[-1].get("usage")})
